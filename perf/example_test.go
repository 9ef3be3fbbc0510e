package perf_test

import (
	"context"
	"fmt"
	"log"
	"os"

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
