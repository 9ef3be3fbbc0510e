package perf_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"testing"
	"time"

	"github.com/perfcage/perfcage/perf"
)

// With no processes, the load goes to whatever the target reaches: here, a function.
func ExampleRun() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()

	report, err := perf.Run(context.Background(), perf.Scenario{
		Name: "nothing",
		Load: perf.Load{Target: perf.Func(func(context.Context, perf.Op) error { return nil }), Count: 300},
		SLOs: []string{"p99 < 20s"},
	}, perf.Options{Artifacts: dir, Lock: dir})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Verdict, report.Load.OK, report.SLOs[0].Evidence)
	// Output: pass 300 supported
}

// A performance test is an ordinary one, which skips unless PERF_RUN=1.
func ExampleTest() {
	// In a test file, this is func TestCheckout(t *testing.T).
	testCheckout := func(t *testing.T) {
		perf.Test(t, perf.Scenario{
			Limits: perf.Limits{CPU: 1, Memory: 512 << 20},
			Processes: []perf.Process{{
				Name:    "api",
				Command: []string{perf.Build(t, "./cmd/api"), "-listen", "${api.addr}"},
				Ready:   perf.HTTPReady("http://${api.addr}/healthz"),
			}},
			Load: perf.Load{Target: perf.HTTP{URL: "http://${api.addr}/checkout"}, Rate: 200, Duration: 15 * time.Second},
			SLOs: []string{"p99 < 80ms"},
		})
	}
	_ = testCheckout
}

// Head takes twenty times as long as base, which the gate on the median finds.
func ExampleCompare() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()

	taking := func(d time.Duration) perf.Scenario {
		sleep := func(context.Context, perf.Op) error {
			time.Sleep(d)
			return nil
		}
		return perf.Scenario{Name: "sleep", Load: perf.Load{Target: perf.Func(sleep), Concurrency: 10, Count: 50}}
	}
	c, err := perf.Compare(context.Background(), taking(time.Millisecond), taking(20*time.Millisecond), perf.CompareOptions{
		Options: perf.Options{Artifacts: dir, Lock: dir},
		Gates:   []string{"p50 +10%"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(c.Verdict, c.ExitCode())
	// Output: regression 1
}
