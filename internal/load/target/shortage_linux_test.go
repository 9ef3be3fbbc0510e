package target

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/scenario/schema"
)

// lacked performs one operation, with no descriptor to be had if exhausted, and says what it lacked.
func lacked(t *testing.T, operation schema.Target, exhausted bool) artifacts.Resource {
	opened, err := Workload{Target: operation}.Open(t.Context(), System{Warn: func(string) {}}, nil, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	g := load.New(opened)
	defer g.Close()
	var limit syscall.Rlimit
	if exhausted {
		if err := errors.Join(syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit), syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Max: limit.Max})); err != nil {
			t.Fatal(err)
		}
		defer syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit) //nolint:errcheck // it is what it was
	}
	var s artifacts.Sample
	err = g.Run(t.Context(), load.Plan{Count: 1, Concurrency: 1, Timeout: time.Minute}, func(batch []artifacts.Sample) { s = batch[0] })
	if err != nil || s.Outcome != artifacts.Failed {
		t.Fatalf("%+v, %v", s, err)
	}
	return s.Lacked
}

func TestEveryKindOfOperationTellsWhatTheGeneratorLacked(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	addr := server.Listener.Addr().String()
	function := func(call func() error) Connect {
		return func(context.Context, *schema.System) (schema.Func, func(), error) {
			return func(context.Context, Op) error { return call() }, nil, nil
		}
	}
	dial := func() error {
		_, err := net.Dial("tcp", addr)
		return err
	}
	// An address that varies is not dialled before the load.
	rpc := GRPC{Addr: "127.0.0.1:${var.seq}" + addr[len("127.0.0.1:"):], Method: "grpc.health.v1.Health/Check"}
	for name, c := range map[string]struct {
		operation schema.Target
		exhausted bool
		want      artifacts.Resource
	}{
		"HTTP/1.1":                  {HTTP{URL: server.URL}, true, artifacts.Descriptors},
		"HTTP/2":                    {HTTP{URL: server.URL, HTTP2: true}, true, artifacts.Descriptors},
		"gRPC":                      {rpc, true, artifacts.Descriptors},
		"a flow":                    {Flow{{Request: HTTP{URL: server.URL}}, {Request: HTTP{URL: server.URL}}}, true, artifacts.Descriptors},
		"a function":                {function(dial), true, artifacts.Descriptors},
		"one that keeps only words": {function(func() error { return errors.New(dial().Error()) }), true, artifacts.Descriptors},
		"one without a port":        {function(func() error { return fmt.Errorf("dial: %w", os.NewSyscallError("connect", syscall.EADDRNOTAVAIL)) }), false, artifacts.Ports},
		"a server's own words":      {function(func() error { return errors.New("500: too many open files") }), false, 0},
		"a server's own error":      {HTTP{URL: server.URL}, false, 0},
	} {
		t.Run(name, func(t *testing.T) {
			if got := lacked(t, c.operation, c.exhausted); got != c.want {
				t.Errorf("it lacked %d, want %d", got, c.want)
			}
		})
	}
}
