package system

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestTooFewDescriptorsBlameTheGeneratorAndNotTheCap(t *testing.T) {
	s := newAppSandbox(t)
	slow, _ := loadFixture(t, func(http.ResponseWriter, *http.Request, time.Duration) { time.Sleep(500 * time.Millisecond) })
	file := s.write("s.yaml", fmt.Sprintf("limits: {cpu: 100%%, memory: 256M}\nprocesses: [{name: api, command: [./app, -listen, '${api.addr}']}]\n"+
		"load: {http: %q, rate: 400, duration: 1s}\n", slow))
	report := s.startProgram("prlimit", "--nofile=100:100", binary(t, "./cmd/perfcage"), "run", "--json", file).wait().report(3, "raise ulimit -n")
	if len(report.Run.Shortages) != 1 || report.Run.Shortages[0].Operations != report.Load.Failed || len(report.Run.Problems) > 0 {
		t.Errorf("%+v, %v, %+v", report.Run.Shortages, report.Run.Problems, report.Load)
	}
}

func TestAStoppedClosedLoopBlamesItself(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	address, requests := loadFixture(t, func(http.ResponseWriter, *http.Request, time.Duration) { time.Sleep(20 * time.Millisecond) })
	j := s.start("load", address, "-c", "4", "-d", "5s", "--timeout", "1s", "--slo", "max < 900ms", "--json")
	j.await("load", func() bool { return requests.Load() > 20 })
	j.signal(syscall.SIGSTOP)
	time.Sleep(1200 * time.Millisecond)
	j.signal(syscall.SIGCONT)
	j.wait().expect(3, "stopped or starved")
}

// It is not parallel: other tests' resets would leave the check unable to tell.
func TestLoadMustReachTheCage(t *testing.T) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	inside := free.Addr().String()
	_ = free.Close()
	proxy := func(keepAlive bool) http.Handler {
		p := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: inside})
		p.Transport = &http.Transport{DisableKeepAlives: !keepAlive}
		return p
	}
	for name, c := range map[string]struct {
		outside http.Handler
		code    int
	}{
		"a stranger answers":                   {http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}), 3},
		"a proxy keeps its connection":         {proxy(true), 0},
		"a proxy connects for every operation": {proxy(false), 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSandbox(t)
			s.addApp()
			outside := httptest.NewServer(c.outside)
			defer outside.Close()
			report := s.judge(fmt.Sprintf(`
limits: {cpu: 20%%, memory: 256M}
processes:
  - {name: api, command: [./app, -listen, %[1]q], ready: {tcp: %[1]q, stable: 0}}
  - {name: busy, command: [sh, -c, "while :; do sleep 0.02; done"], ready: {stable: 0}}
load: {http: %q, rate: 5, duration: 1s}`, inside, outside.URL), c.code)
			if strings.Contains(strings.Join(report.Reasons, "\n"), "never reached the cage") != (c.code == 3) {
				t.Error(report.Reasons)
			}
		})
	}
}
