package perf

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/study"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/system/proc/fake"
	"github.com/perfcage/perfcage/test/suite"
)

const (
	soakLength     = 8 * time.Hour
	soakRate       = 2
	soakOperations = soakRate * int(soakLength/time.Second)
	// soakSlack is less than one word for each operation of three hours.
	soakSlack = 7 * soakOperations * 3 / 8
)

// soak is a load whose operations log, and now and then fail in words of their own. It looks at the heap each hour.
type soak struct {
	api func() proc.Spec

	mu   sync.Mutex
	done int
	heap []int
}

func newSoak(host *fake.Runtime) *soak {
	return &soak{api: sync.OnceValue(func() proc.Spec { return host.Spawned()[1] })}
}

func (s *soak) scenario(load Load, each func(ctx context.Context, op Op, n int) error) Scenario {
	scenario := dbAndAPI()
	scenario.SLOs = []string{"p99 < 1ns", "errors < 5%", "memory < 1G"} // a miss, so that the page has its causes too
	load.Target = Func(func(ctx context.Context, op Op) error {
		s.mu.Lock()
		s.done++
		n := s.done
		fmt.Fprintf(s.api().Output, "request %d %s\n", n, strings.Repeat("-", 400))
		if n%(soakOperations/8) == 0 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.GC() // which empties the pools
			runtime.ReadMemStats(&stats)
			s.heap = append(s.heap, int(stats.HeapAlloc))
		}
		s.mu.Unlock()
		if err := each(ctx, op, n); err != nil || n%50 > 0 {
			return err
		}
		return fmt.Errorf("order %d is unknown", n)
	})
	scenario.Load = load
	return scenario
}

// check leaves the first hours to the buffers, and takes the lowest of the last three looks, since a batch may be on its way.
func (s *soak) check(t *testing.T, r *analyze.Report) {
	t.Helper()
	if r.Load.Planned != soakOperations || len(s.heap) != 8 {
		t.Fatalf("%d operations, %d looks at the heap: %q", r.Load.Planned, len(s.heap), r.Reasons)
	}
	if grown := slices.Min(s.heap[5:]) - max(s.heap[1], s.heap[2]); grown > soakSlack {
		t.Errorf("the heap grew by %d bytes: %d", grown, s.heap)
	}
	t.Logf("the heap each hour: %d; %d readings", s.heap, r.Run.ReadingCount)
	checkPage(t, r)
}

func checkPage(t *testing.T, r *analyze.Report) {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(r.Dir, "report.html"))
	// Beyond this a page keeps to its 3 MB by leaving blocks out, which the length of a run must not bring about.
	if err != nil || len(page) > 2_500_000 {
		t.Errorf("the page has %d bytes: %v", len(page), err)
	}
	t.Logf("the page has %d bytes", len(page))
}

func TestEightHoursTakeNoMoreMemoryThanTwo(t *testing.T) {
	suite.Need(t, "SOAK")
	for name, load := range map[string]Load{
		"at a rate, for a duration":     {Rate: soakRate, Duration: soakLength},
		"in a closed loop, for a count": {Concurrency: 1, Count: soakOperations},
	} {
		scripted(t, name, func(s stage) {
			s.options.Progress = io.Discard
			s.script("api", fake.Script{Cores: 0.5, Memory: 64 << 20})
			soak := newSoak(s.Runtime)
			r := s.run(soak.scenario(load, func(ctx context.Context, _ Op, n int) error {
				return pause(ctx, time.Duration(450+n%101)*ms)
			}))
			soak.check(s.T, r)
			if took := r.Load.Elapsed; took < soakLength-time.Minute || r.Run.ReadingCount > 30_000 {
				s.Errorf("%d readings in %s", r.Run.ReadingCount, took)
			}
			if load.Rate > 0 {
				checkPage(s.T, withStalls(s, r.Run))
			}
		})
	}
}

// withStalls reports a run again, as if the harness had stalled every other second. A scripted clock has no stalls.
func withStalls(s stage, run *artifacts.Run) *analyze.Report {
	for at := run.Measure.Start; at < run.Measure.End-time.Second; at += 2 * time.Second {
		run.Stalls = append(run.Stalls, artifacts.Window{Start: at, End: at + 50*ms})
	}
	if err := run.Save(); err != nil {
		s.Fatal(err)
	}
	r, err := analyze.Check(s.Context(), run.Dir, analyze.CheckOptions{})
	if err == nil {
		err = render.SaveRun(r)
	}
	if err != nil {
		s.Fatal(err)
	}
	return r
}

// A scripted clock stands still while the receiver listens, so this makes the operations of eight hours without their pauses.
func TestEightHoursOfTracesTakeNoMoreMemoryThanTwo(t *testing.T) {
	suite.Need(t, "SOAK")
	host := &fake.Runtime{}
	soak := newSoak(host)
	var batch []string
	scenario := soak.scenario(Load{Concurrency: 1, Count: soakOperations}, func(_ context.Context, op Op, n int) error {
		ids, now := strings.Split(op.Traceparent, "-"), time.Now().UnixNano()
		batch = append(batch, fmt.Sprintf(
			`{"traceId":%q,"parentSpanId":%q,"spanId":"%016x","name":"GET /orders/%d","kind":2,"startTimeUnixNano":"%d","endTimeUnixNano":"%d"}`,
			ids[1], ids[2], n, n, now, now+100))
		if len(batch) < 100 {
			return nil
		}
		export := `{"resourceSpans":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"api"}}]},` +
			`"scopeSpans":[{"spans":[` + strings.Join(batch, ",") + `]}]}]}`
		batch = batch[:0]
		reply, err := http.Post(proc.Variables(soak.api().Env)["OTEL_EXPORTER_OTLP_ENDPOINT"]+"/v1/traces", "application/json", strings.NewReader(export))
		if err != nil {
			return err
		}
		return reply.Body.Close()
	})
	scenario.Trace = true
	for i := range scenario.Processes {
		scenario.Processes[i].Ready.Stable = ms
	}
	r, err := Run(t.Context(), scenario, study.Scripted(Options{Artifacts: t.TempDir(), Lock: t.TempDir()}, host))
	if err != nil {
		t.Fatal(err)
	}
	soak.check(t, r)
	if r.Coverage == nil || r.Coverage.Share < 0.99 {
		t.Errorf("coverage: %+v", r.Coverage)
	}
}
