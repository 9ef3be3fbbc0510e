package target

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/scenario/schema"
)

// site is a net/http server at ${api.addr}, and a folder for the workload's files.
type site struct {
	t *testing.T
	System
	mu                sync.Mutex
	secrets, warnings []string
	handling          sync.RWMutex
}

// settle waits for the handlers. The race detector does not see the order that h1's system calls give.
func (s *site) settle() {
	s.handling.Lock()
	defer s.handling.Unlock()
}

func serve(t *testing.T, handler http.HandlerFunc) *site {
	s, dir := &site{t: t}, t.TempDir()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.handling.RLock()
		defer s.handling.RUnlock()
		handler(w, r)
	}))
	server.Config.Protocols = &http.Protocols{}
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	t.Cleanup(server.Close)
	s.System = System{
		Path: func(name string) string { return filepath.Join(dir, name) },
		Secret: func(secret string) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.secrets = append(s.secrets, secret)
		},
		Warn: func(warning string) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.warnings = append(s.warnings, warning)
		},
		Lookup: func(ref string) (string, error) {
			if ref != "api.addr" {
				return "", os.ErrNotExist
			}
			return server.Listener.Addr().String(), nil
		},
	}
	return s
}

func (s *site) write(name, content string) {
	if err := os.WriteFile(s.Path(name), []byte(content), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) open(w Workload) (load.Target, error) {
	s.settle()
	defer s.settle()
	checked := w.Check(s.System, false)
	if len(checked.Problems) > 0 {
		return nil, checked.Problems
	}
	target, err := w.Open(s.t.Context(), s.System, checked.Columns, time.Minute)
	if err == nil {
		s.t.Cleanup(target.Close)
	}
	return target, err
}

// send performs the first n operations in turn, up to the first error.
func (s *site) send(w Workload, n uint64) error {
	target, err := s.open(w)
	if err != nil {
		return err
	}
	c := target.NewCaller()
	defer c.Close()
	for seq := range n {
		err := c.Call(s.t.Context(), load.Op{Seq: seq, Deadline: time.Now().Add(time.Minute)})
		s.settle()
		if err != nil {
			return err
		}
	}
	return nil
}

const root = "http://${api.addr}/"

// measure performs one operation under a generator. It returns that, and its parts as "part name outcome".
func (s *site) measure(operation schema.Target, timeout time.Duration) (op artifacts.Sample, parts []artifacts.Sample, told string) {
	return s.measureWorkload(Workload{Target: operation}, timeout, func(*mix) {})
}

// measureWorkload lets arrange change the target first.
func (s *site) measureWorkload(w Workload, timeout time.Duration, arrange func(*mix)) (op artifacts.Sample, parts []artifacts.Sample, told string) {
	target, err := s.open(w)
	if err != nil {
		s.t.Fatal(err)
	}
	arrange(target.(*mix))
	g := load.New(target)
	defer s.settle()
	defer g.Close()
	plan := load.Plan{Concurrency: 1, Count: 1, Timeout: timeout, Parts: func(batch []artifacts.Sample) { parts = append(parts, batch...) }}
	if err := g.Run(s.t.Context(), plan, func(batch []artifacts.Sample) { op = batch[0] }); err != nil {
		s.t.Fatal(err)
	}
	var words []string
	for _, p := range parts {
		if p.Part != artifacts.Pause {
			words = append(words, fmt.Sprint([]string{"", "step", "first", "gap"}[p.Part], " ", p.Name, " ", p.Outcome))
		}
	}
	return op, parts, strings.Join(words, ", ")
}
