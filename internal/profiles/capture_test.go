package profiles

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	httppprof "net/http/pprof"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/exp/trace"
)

func serve(t *testing.T, handler http.HandlerFunc) Config {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return Config{URL: server.URL + "/debug/pprof/", Process: "api.v2", Dir: filepath.Join(t.TempDir(), "profiles")}
}

func realPprof(w http.ResponseWriter, r *http.Request) {
	switch filepath.Base(r.URL.Path) {
	case "profile":
		httppprof.Profile(w, r)
	case "trace":
		httppprof.Trace(w, r)
	default:
		httppprof.Index(w, r)
	}
}

func saved(t *testing.T, c Config) string {
	t.Helper()
	entries, _ := os.ReadDir(c.Dir)
	var names []string
	for _, e := range entries {
		names = append(names, strings.TrimSuffix(strings.TrimPrefix(e.Name(), c.Process+"."), suffix))
	}
	return strings.Join(names, " ")
}

var sink []byte

//go:noinline
func allocateBefore() { sink = make([]byte, 32<<20) }

//go:noinline
func allocateDuring() { sink = make([]byte, 32<<20) }

func TestCaptureCoversTheWindowAlone(t *testing.T) {
	for name, duration := range map[string]time.Duration{"a count": 0, "a duration that is cut short": time.Hour} {
		c := serve(t, realPprof)
		c.Duration, c.ExecTrace = duration, true
		allocateBefore()
		runtime.GC()
		capture := Start(t.Context(), c)
		allocateDuring()
		runtime.GC()
		result := capture.Stop(t.Context())
		if got := saved(t, c); got != "allocs block cpu heap mutex trace" || len(result.Files) != 6 || result.Warnings != nil {
			t.Fatalf("%s: saved %q, result %+v", name, got, result)
		}
		read, warnings := ReadDir(c.Dir)
		if len(read) != 5 || warnings != nil || read[0].Process != "api.v2" || read[0].Unit != "bytes" {
			t.Fatalf("%s: read %v, warnings %q", name, read, warnings)
		}
		has := func(function string) bool {
			return slices.ContainsFunc(read[0].Top(100), func(f Function) bool { return ShortName(f.Name) == function })
		}
		if !has("profiles.allocateDuring") || has("profiles.allocateBefore") {
			t.Errorf("%s: allocations %v", name, read[0].Top(5))
		}
		file, _ := os.ReadFile(filepath.Join(c.Dir, "api.v2.trace"))
		events, err := trace.NewReader(strings.NewReader(string(file)))
		for err == nil {
			_, err = events.ReadEvent()
		}
		if !errors.Is(err, io.EOF) {
			t.Errorf("%s: execution trace: %v", name, err)
		}
	}
}

func TestBusyProfilerIsReported(t *testing.T) {
	if err := pprof.StartCPUProfile(io.Discard); err == nil {
		defer pprof.StopCPUProfile()
	}
	c := serve(t, realPprof)
	result := Start(t.Context(), c).Stop(t.Context())
	if saved(t, c) != "allocs block heap mutex" || len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0], "api.v2: cpu profile: the profiler is busy") {
		t.Errorf("saved %q, warnings %q", saved(t, c), result.Warnings)
	}
}

func TestOnlyProfilesAreSaved(t *testing.T) {
	var followed atomic.Bool
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { followed.Store(true) })
	for name, handler := range map[string]http.HandlerFunc{
		"a page with status 200": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>Please sign in</html>") },
		"an empty answer":        func(http.ResponseWriter, *http.Request) {},
		"not found":              http.NotFound,
		"a redirect":             http.RedirectHandler(elsewhere.URL, http.StatusFound).ServeHTTP,
		"death in mid-answer": func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, "go 1.26 trace\x00\x00\x00")
			w.(http.Flusher).Flush()
			panic(http.ErrAbortHandler)
		},
	} {
		c := serve(t, handler)
		c.ExecTrace = true
		if result := Start(t.Context(), c).Stop(t.Context()); saved(t, c) != "" || result.Files != nil || len(result.Warnings) < 3 {
			t.Errorf("%s: saved %q, result %+v", name, saved(t, c), result)
		}
	}
	if followed.Load() {
		t.Error("a redirect was followed")
	}
}

func TestPausedProcessDoesNotHoldUpStop(t *testing.T) {
	ctx, giveUp := context.WithCancel(t.Context())
	resumed := make(chan struct{})
	defer close(resumed)
	c := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/profile") {
			realPprof(w, r)
			return
		}
		<-r.Context().Done() // Stop is waiting now
		giveUp()
		<-resumed
	})
	result := Start(t.Context(), c).Stop(ctx)
	if saved(t, c) != "" || !strings.Contains(strings.Join(result.Warnings, "\n"), "cpu profile") {
		t.Errorf("saved %q, warnings %q", saved(t, c), result.Warnings)
	}
}

func TestCheckURLTakesLoopbackOnly(t *testing.T) {
	for url, ok := range map[string]bool{
		"http://127.0.0.1:6060/debug/pprof": true, "http://localhost:1": true, "http://[::1]:1/p": true,
		"http://192.0.2.1/debug/pprof": false, "http://localhost.invalid/": false, "127.0.0.1:6060": false, "": false,
	} {
		if err := CheckURL(url); (err == nil) != ok {
			t.Errorf("%q: %v", url, err)
		}
	}
}
