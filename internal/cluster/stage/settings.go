package stage

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/perfcage/perfcage/internal/cluster/workload"
)

// Settings size the cluster and its load.
type Settings struct {
	Tasks       int // PERF_N
	Concurrency int // PERF_C
	Executors   int // PERF_EXECUTOR_COUNT, for each worker
	Reads       int // PERF_IO_READS, for each call
	Workers     int // PERF_WORKERS

	Coordinator, Worker Capture
}

// Capture is what to record of a role even where a scenario is not traced.
type Capture struct {
	Profile   bool // <ROLE>_CPU_PROFILE
	ExecTrace bool // <ROLE>_TRACE
}

// Defaults returns the settings at which the stages' limits were measured.
func Defaults() Settings {
	return Settings{Tasks: 500, Concurrency: 4, Executors: 4, Reads: 5, Workers: 2}
}

// ReadSettings applies the variables to the defaults. Its error names each malformed one.
func ReadSettings(getenv func(string) string, short bool) (Settings, error) {
	s := Defaults()
	if short {
		s.Tasks = 20
	}
	var errs []error
	count := func(name string, into *int, least, most int) {
		text := strings.TrimSpace(getenv(name))
		if n, err := strconv.Atoi(text); err == nil && n >= least && n <= most {
			*into = n
		} else if text != "" {
			errs = append(errs, fmt.Errorf("%s: %q is not a whole number from %d to %d", name, text, least, most))
		}
	}
	toggle := func(name string, into *bool) {
		switch text := strings.TrimSpace(getenv(name)); strings.ToLower(text) {
		case "1", "true", "yes", "on":
			*into = true
		case "", "0", "false", "no", "off":
		default:
			errs = append(errs, fmt.Errorf("%s: %q is neither 1 (on) nor 0 (off)", name, text))
		}
	}
	count("PERF_N", &s.Tasks, 1, 10_000_000)
	count("PERF_C", &s.Concurrency, 1, 4096)
	count("PERF_EXECUTOR_COUNT", &s.Executors, 1, 4096)
	count("PERF_IO_READS", &s.Reads, 0, workload.MaxReads)
	count("PERF_WORKERS", &s.Workers, 1, 64)
	toggle("COORDINATOR_CPU_PROFILE", &s.Coordinator.Profile)
	toggle("COORDINATOR_TRACE", &s.Coordinator.ExecTrace)
	toggle("WORKER_CPU_PROFILE", &s.Worker.Profile)
	toggle("WORKER_TRACE", &s.Worker.ExecTrace)
	return s, errors.Join(errs...)
}
