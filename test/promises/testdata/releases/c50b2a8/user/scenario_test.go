// These tests are written as a user of the release would write them. Their limits are far from what
// any machine measures: they check that the API still does its job, not how fast the shop is.
// They use only what names.go has.
package shop_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/perfcage/perfcage/perf"
)

func shop(t *testing.T, flags ...string) perf.Scenario {
	ready := perf.HTTPReady("http://${api.addr}/healthz")
	ready.Stable, ready.Timeout = time.Millisecond, 30*time.Second
	return perf.Scenario{
		Name:   "shop",
		Limits: perf.Limits{CPU: 1, Memory: 256 << 20},
		Processes: []perf.Process{{
			Name:    "api",
			Command: append([]string{perf.Build(t, "./shop"), "-listen", "${api.addr}", "-grpc", "${api.addr.rpc}"}, flags...),
			Env:     map[string]string{"COLOUR": "green"},
			Ready:   ready,
		}},
		Load: perf.Load{Target: perf.HTTP{URL: "http://${api.addr}/checkout"}, Count: 20},
		SLOs: []string{"p50 < 10s"},
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPerf_Deployed(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	perf.Test(t, perf.Scenario{
		Load: perf.Load{Target: perf.HTTP{URL: server.URL, TLS: &perf.TLS{Insecure: true}}, Count: 10},
		SLOs: []string{"p50 < 10s"},
	})
}

func TestPerf_Mix(t *testing.T) {
	variable := func(name, want string) perf.FlowStep {
		return perf.FlowStep{Request: perf.HTTP{URL: "http://${api.addr}/echo?variable=" + name, Expect: perf.Match{Regexp: `"variable":"` + want}}}
	}
	s := shop(t)
	s.Trace = true
	s.Build = []perf.Step{{Name: "assets", Command: []string{"touch", "${build.dir}/assets"}, Timeout: time.Minute}}
	s.Processes[0].Before = []perf.Step{{Command: []string{"cp", "${build.dir}/assets", "${self.dir}"}}}
	s.Processes[0].After = []perf.Step{{Command: []string{"test", "-f", "assets"}, Dir: "${api.dir}"}}
	s.Load = perf.Load{
		Concurrency: 2, Count: 40, Timeout: 30 * time.Second, Data: "rows.csv",
		Login: perf.Flow{{
			Request: perf.HTTP{URL: "http://${api.addr}/login", Body: "user=demo"},
			Capture: map[string]perf.Capture{"token": {JSON: "token"}, "sid": {Cookie: "sid"}, "region": {Header: "X-Region"}},
		}},
		Target: perf.Mix{
			{Name: "checkout", Weight: 2, Target: perf.HTTP{URL: "http://${api.addr}/checkout"}},
			{Name: "echo", Target: perf.HTTP{
				URL: "http://${api.addr}/echo?note=${data.note}", Method: http.MethodPut, BodyFile: "body.txt", HTTP2: true,
				Headers: map[string]string{"X-Note": "${var.token} ${var.sid} ${var.region}"},
				Expect: perf.Match{Status: []int{200}, Regexp: "note=(first|second)", JSON: map[string]string{
					"method": "PUT", "protocol": "HTTP/2.0", "body": "from a file", "note": "token-value cookie-value region-value",
				}},
			}},
			{Name: "job", Target: perf.Flow{
				{Request: perf.HTTP{URL: "http://${api.addr}/jobs", Body: "{}"}, Capture: map[string]perf.Capture{"id": {Regexp: `"id":(\d+)`}}},
				{Request: perf.HTTP{URL: "http://${api.addr}/jobs/${var.id}"}, Until: perf.Match{Contains: "true"}, Every: time.Millisecond},
				variable("COLOUR", "green"),
				variable("OTEL_SERVICE_NAME", "api"),
				variable("OTEL_RESOURCE_ATTRIBUTES", "service.instance.id=api"),
				variable("OTEL_EXPORTER_OTLP_ENDPOINT", "http://"),
			}},
			{Name: "health", Target: perf.GRPC{
				Addr: "${api.addr.rpc}", Method: "grpc.health.v1.Health/Check", Body: "{}",
				Metadata: map[string]string{"tenant": "maple"}, Expect: perf.Match{JSON: map[string]string{"status": "SERVING"}},
			}},
		},
	}
	s.SLOs = []string{"max < 30s", "op(job).p50 < 10s", "span(db.query).p50 < 10s"}
	perf.Test(t, s)
}

func TestPerf_Connect(t *testing.T) {
	var calls, cleanups atomic.Int64
	s := shop(t)
	s.Trace = true
	s.Load = perf.Load{Name: "checkout", Rate: 200, Arrival: "constant", Count: 20}
	s.Load.Target = perf.Connect(func(_ context.Context, sys *perf.System) (perf.Func, func(), error) {
		url, err := sys.Expand("http://${api.addr}/checkout")
		return func(ctx context.Context, op perf.Op) error {
			calls.Add(1)
			if op.Traceparent == "" {
				return fmt.Errorf("operation %d is %+v", op.Seq, op)
			}
			request, _ := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
			request.Header.Set("traceparent", op.Traceparent)
			reply, err := http.DefaultClient.Do(request)
			if err != nil {
				return err
			}
			return reply.Body.Close()
		}, func() { cleanups.Add(1) }, err
	})
	perf.Test(t, s)
	if calls.Load() != 20 || cleanups.Load() != 1 {
		t.Errorf("%d calls, %d clean-ups", calls.Load(), cleanups.Load())
	}
}

func TestRunReportsAFailure(t *testing.T) {
	s := perf.Scenario{Name: "refusals", SLOs: []string{"errors < 10%"}}
	s.Load = perf.Load{Count: 20, Target: perf.Func(func(_ context.Context, op perf.Op) error {
		if op.Seq%4 == 0 {
			return errors.New("out of stock")
		}
		return nil
	})}
	options, err := perf.OptionsFromEnv()
	check(t, err)
	report, err := perf.Run(t.Context(), s, options)
	check(t, err)
	var page strings.Builder
	check(t, perf.Print(&page, report))
	if !strings.Contains(page.String(), "FAIL") || !strings.Contains(page.String(), "errors < 10%") {
		t.Error(&page)
	}
}

func TestPerf_CappedFaults(t *testing.T) {
	s := shop(t)
	s.Processes[0].Pprof = "http://${api.addr}/debug/pprof"
	s.Processes = append(s.Processes, perf.Process{
		Name: "spare", Command: []string{perf.Build(t, "./shop"), "-listen", "${self.addr}"}, Replicas: 2,
		Limits: perf.Limits{Memory: 64 << 20}, Ready: perf.Ready{TCP: "${self.addr}", Log: "open", Stable: time.Millisecond},
		StopSignal: "SIGINT", StopGrace: 10 * time.Second,
	})
	s.Load = perf.Load{Target: s.Load.Target, Rate: 40, RampTo: 60, Arrival: "poisson", Seed: 7, Warmup: 100 * time.Millisecond, Duration: 3 * time.Second}
	s.Faults = []perf.Fault{
		{At: 200 * time.Millisecond, Pause: "api", For: 100 * time.Millisecond},
		{At: 400 * time.Millisecond, CPU: 0.9, For: 100 * time.Millisecond},
		{At: 600 * time.Millisecond, Restart: "spare-1"},
		{At: 800 * time.Millisecond, Kill: "spare-2"},
	}
	s.SLOs = append(s.SLOs, "recovery < 2s", "memory < 200M", "cpu_per_op < 500ms")
	perf.Test(t, s)
}
