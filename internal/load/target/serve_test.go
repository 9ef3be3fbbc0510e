package target

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/perfcage/perfcage/internal/load"
)

// site is a net/http server at ${api.addr}, and a folder for the workload's files.
type site struct {
	t *testing.T
	System
	mu                sync.Mutex
	secrets, warnings []string
}

func serve(t *testing.T, handler http.HandlerFunc) *site {
	server, dir := httptest.NewServer(handler), t.TempDir()
	t.Cleanup(server.Close)
	s := &site{t: t}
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
		if err := c.Call(s.t.Context(), load.Op{Seq: seq, Deadline: time.Now().Add(time.Minute)}); err != nil {
			return err
		}
	}
	return nil
}

const root = "http://${api.addr}/"
