package target

import (
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/load"
)

func inUse(t *testing.T) (descriptors, goroutines int) {
	entries, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		t.Fatal(err)
	}
	return len(entries), runtime.NumGoroutine()
}

func TestNoDescriptorOrGoroutineOutlivesClose(t *testing.T) {
	rpc := grpc.NewServer()
	grpc_health_v1.RegisterHealthServer(rpc, health.NewServer())
	reflection.Register(rpc)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			rpc.ServeHTTP(w, r)
		}
	}))
	server.Config.Protocols = &http.Protocols{}
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	defer server.Close()
	descriptors, goroutines := inUse(t)

	flow := Flow{
		{Request: HTTP{URL: server.URL}},
		{Request: HTTP{URL: server.URL, HTTP2: true}},
		{Request: GRPC{Addr: server.Listener.Addr().String(), Method: "grpc.health.v1.Health/Check"}},
	}
	opened, err := Workload{Target: flow}.Open(t.Context(), System{Warn: func(string) {}}, nil, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	g, good := load.New(opened), 0
	err = g.Run(t.Context(), load.Plan{Rate: 1e6, Count: 8, Concurrency: 4, Timeout: time.Minute}, func(batch []artifacts.Sample) {
		for _, s := range batch {
			if s.Outcome == artifacts.OK {
				good++
			}
		}
	})
	if open, _ := inUse(t); err != nil || good != 8 || open <= descriptors {
		t.Fatalf("%d operations succeeded, with %d descriptors more: %v", good, open-descriptors, err)
	}
	g.Close()

	// The server is in this process too, and takes a moment to see its connections end.
	for patience := time.Now().Add(30 * time.Second); ; runtime.Gosched() {
		d, n := inUse(t)
		if d <= descriptors && n <= goroutines {
			break
		} else if time.Now().After(patience) {
			t.Fatalf("%d descriptors and %d goroutines remain", d-descriptors, n-goroutines)
		}
	}
	runtime.KeepAlive(g) // or the collector could close what Close forgot
}
