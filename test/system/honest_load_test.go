package system

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/perfcage/perfcage/analyze"
)

// loadFixture is a loopback server whose handler is told how long ago the first request came.
func loadFixture(t *testing.T, handle func(w http.ResponseWriter, r *http.Request, at time.Duration)) (url string, requests *atomic.Int64) {
	requests = &atomic.Int64{}
	first := sync.OnceValue(time.Now)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handle(w, r, time.Since(first()))
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func loadReport(o outcome) *analyze.Report {
	o.t.Helper()
	report := &analyze.Report{}
	o.decode(report)
	return report
}

// These tests mostly wait, and each bound leaves room for the others to run beside it.

func TestHonestAStallShowsInP99DespiteFewConnections(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	url, requests := loadFixture(t, func(_ http.ResponseWriter, _ *http.Request, at time.Duration) {
		if at >= 4*time.Second {
			time.Sleep(5*time.Second - at)
		}
	})
	l := loadReport(s.run("load", url, "--rate", "1000", "-c", "32", "-d", "10s", "--slo", "p99 < 100ms", "--json").expect(1)).Load
	if l.Planned != 10_000 || l.OK != 10_000 || requests.Load() != 10_000 {
		t.Errorf("the server saw %d requests; %+v", requests.Load(), l)
	}
	if l.P99 < 880*time.Millisecond || l.P99 > 1100*time.Millisecond {
		t.Errorf("p99 = %v, want about 900ms", l.P99)
	}
}

func TestHonestInstant503sNeitherImproveAPercentileNorPass(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	url, _ := loadFixture(t, func(w http.ResponseWriter, r *http.Request, _ time.Duration) {
		if strings.HasSuffix(r.URL.Path, "0") {
			time.Sleep(100 * time.Millisecond)
		} else {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	report := loadReport(s.run("load", url+"/${var.seq}", "--rate", "200", "-n", "200", "--slo", "p50 < 10s", "--json").expect(1, "status 503"))
	if l := report.Load; l.Failed != 180 || l.P50 < 100*time.Millisecond {
		t.Errorf("%+v", l)
	}
	s.run("check", report.Dir, "--slo", "p50 < 50ms", "--slo", "errors < 95%").expect(1)
	s.run("load", url+"/1", "-n", "50", "--slo", "p99 < 10s").expect(1, "status 503")
}

func TestHonestAShortOutagePassesOverallAndFailsItsWindow(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	// The outage is the operations due in the thirteenth second, however late the machine runs.
	url, _ := loadFixture(t, func(w http.ResponseWriter, r *http.Request, _ time.Duration) {
		var seq int
		if _, err := fmt.Sscanf(r.URL.Path, "/%d", &seq); err != nil || seq/100 == 12 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	report := loadReport(s.run("load", url+"/${var.seq}", "--rate", "100", "-d", "30s", "--slo", "errors < 5%", "--json").expect(0))
	if l := report.Load; l.Planned != 3000 || l.Failed != 100 {
		t.Errorf("%+v", l)
	}
	s.run("check", report.Dir, "--slo", "errors < 5% every 1s").expect(1, "12s", "13s")
}

func TestHonestASlowHealthyServerEndsWithNoErrors(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	url, requests := loadFixture(t, func(http.ResponseWriter, *http.Request, time.Duration) { time.Sleep(300 * time.Millisecond) })
	for _, loop := range []string{"--rate=100", "--concurrency=16"} {
		requests.Store(0)
		l := loadReport(s.run("load", url, loop, "-d", "1s", "--json").expect(0)).Load
		if l.OK != l.Planned || int64(l.OK) != requests.Load() || l.P50 < 300*time.Millisecond {
			t.Errorf("%s: the server saw %d requests; %+v", loop, requests.Load(), l)
		}
	}
}

func TestHonestNothingIsRetriedOrRedirected(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	url, requests := loadFixture(t, func(w http.ResponseWriter, r *http.Request, _ time.Duration) {
		switch r.URL.Path {
		case "/1":
			panic(http.ErrAbortHandler)
		case "/2":
			http.Redirect(w, r, "/0", http.StatusFound)
		}
	})
	l := loadReport(s.run("load", url+"/${var.seq}", "-n", "4", "--json").expect(1, "status 302", "connection closed")).Load
	if l.OK != 2 || l.Failed != 2 || requests.Load() != 4 {
		t.Errorf("the server saw %d requests; %+v", requests.Load(), l)
	}
}

func TestHonestAnSLOWithNoSamplesIsInvalidAndListsTheNames(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	url, _ := loadFixture(t, func(http.ResponseWriter, *http.Request, time.Duration) {})
	file := s.write("mix.yaml", fmt.Sprintf("load:\n  count: 20\n  mix:\n  - {name: browse, http: %q}\n  - {name: purchase, http: %[1]q}\n", url))
	dir := loadReport(s.run("run", file, "--json").expect(0)).Dir
	report := loadReport(s.run("check", dir, "--slo", "op(login).p95 < 1s", "--json").expect(3))
	if reasons := strings.Join(report.Reasons, "\n"); !strings.Contains(reasons, "browse") || !strings.Contains(reasons, "purchase") {
		t.Errorf("reasons: %s", reasons)
	}
}

func TestHonestAStarvedGeneratorBlamesItself(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	url, requests := loadFixture(t, func(http.ResponseWriter, *http.Request, time.Duration) {})
	j := s.start("load", url, "--rate", "200", "-d", "5s", "--slo", "p95 < 700ms", "--json")
	j.await("load", func() bool { return requests.Load() > 50 })
	j.signal(syscall.SIGSTOP)
	time.Sleep(1500 * time.Millisecond)
	j.signal(syscall.SIGCONT)
	report := loadReport(j.wait().expect(3))
	if reasons := strings.Join(report.Reasons, "\n"); !strings.Contains(reasons, "generator") || report.Load.OK != 1000 || report.Load.LateP99 < time.Second {
		t.Errorf("%s\n%+v", reasons, report.Load)
	}
}

func TestHonestAnInterruptCountsOnlyWhatWasDue(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	url, requests := loadFixture(t, func(_ http.ResponseWriter, r *http.Request, _ time.Duration) { <-r.Context().Done() })
	began := time.Now()
	j := s.start("load", url, "--rate", "100", "-c", "8", "-d", "1h", "--timeout", "1h", "--json")
	j.await("every slot to be taken", func() bool { return requests.Load() == 8 })
	j.signal(syscall.SIGINT)
	l := loadReport(j.wait().expect(130)).Load
	if l.TimedOut != 8 || l.Planned != 8+l.Unsent || float64(l.Planned) > 100*time.Since(began).Seconds() {
		t.Errorf("%+v", l)
	}
}

func TestLoadKeepsSecretsOutOfTheRunDirectory(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.Env = append(s.Env, "TENANT=s3cret-variable")
	url, _ := loadFixture(t, func(w http.ResponseWriter, r *http.Request, _ time.Duration) {
		if r.Header.Get("Authorization") != "Bearer s3cret-header" || r.Header.Get("X-Tenant") != "s3cret-variable" {
			t.Errorf("headers: %v", r.Header)
		}
		w.WriteHeader(http.StatusForbidden)
	})
	s.run("load", strings.Replace(url, "//", "//ann:s3cret-password@", 1)+"/?token=s3cret-query", "-n", "2", "--body", `{"password": "s3cret-body"}`,
		"-H", "Authorization: Bearer s3cret-header", "-H", "X-Tenant: ${env.TENANT}").expect(1, "status 403")
	files := 0
	err := filepath.WalkDir(s.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		files++
		if strings.Contains(string(content), "s3cret") {
			t.Errorf("%s holds a secret", path)
		}
		return err
	})
	if err != nil || files < 3 {
		t.Errorf("%d files, %v", files, err)
	}
}
