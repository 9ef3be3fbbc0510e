// Package gotest is a user's test package, with no TestMain, that dies in the phase named by
// $PHASE and in the way named by $DEATH.
package gotest

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/perfcage/perfcage/perf"
)

func TestDies(t *testing.T) {
	go func() {
		for os.Getenv("DEATH") == "panic" {
			if _, err := os.Stat("die"); err == nil {
				panic("as planned")
			}
			time.Sleep(5 * time.Millisecond)
		}
	}()
	phase := os.Getenv("PHASE")
	script, _ := filepath.Abs("system.sh")
	idle := perf.Func(func(context.Context, perf.Op) error {
		if phase == "warm-up" || phase == "measure" {
			return os.WriteFile("reached", nil, 0o600)
		}
		return nil
	})
	s := perf.Scenario{
		Build: []perf.Step{{Command: []string{"sh", script, "build"}}},
		Processes: []perf.Process{{
			Name: "api", Command: []string{"sh", script, "start"}, StopGrace: 50 * time.Millisecond,
			Ready: perf.Ready{Log: "ready", Stable: time.Millisecond},
		}},
		Load: perf.Load{Target: idle, Rate: 100, Duration: time.Minute},
	}
	switch phase {
	case "warm-up":
		s.Load.Warmup = time.Minute
	case "stop":
		s.Load.Duration, s.Processes[0].StopGrace = 50*time.Millisecond, time.Minute
	}
	if os.Getenv("DEATH") == "timeout" {
		// perf.Test would stop short of the deadline. Run does not know of it.
		options, _ := perf.OptionsFromEnv()
		_, _ = perf.Run(context.Background(), s, options)
	} else {
		perf.Test(t, s)
	}
}

func TestBuilds(t *testing.T) {
	if _, err := os.Stat(perf.Build(t, "./tiny")); err != nil {
		t.Fatal(err)
	}
}
