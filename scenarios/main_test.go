// Package scenarios holds the performance tests of the reference cluster, one file for each stage.
// They skip unless the gate is open; ./test.sh opens it. See docs/reference.md.
//
// Each stage's baseline is the median of three runs of scripts/measure-stages, on an idle machine whose two cores the
// generator shares. One scenario's p50 differed by up to half between runs, so read a small cost from the spans.
package scenarios

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/perfcage/perfcage/internal/cluster/client"
	"github.com/perfcage/perfcage/internal/cluster/stage"
	"github.com/perfcage/perfcage/perf"
)

const µs = time.Microsecond

// settings is set before any test runs, and only read after that.
var settings stage.Settings

// TestMain reports a malformed variable once, where each subtest would otherwise repeat it.
func TestMain(m *testing.M) {
	flag.Parse()
	var err error
	settings, err = stage.ReadSettings(os.Getenv, testing.Short())
	_, optionsErr := perf.OptionsFromEnv()
	if err := errors.Join(optionsErr, err); err != nil && os.Getenv("PERF_RUN")+os.Getenv("PERF_RUN_SHORT") != "" {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	os.Exit(m.Run())
}

// binary returns the cluster's command. test.sh builds it beforehand, so that an
// unchanged one is not linked again, and so that under sudo root compiles nothing.
func binary(t *testing.T) string {
	t.Helper()
	if path := os.Getenv("PERF_CLUSTER_BINARY"); path != "" {
		return perf.Prebuilt(t, path, os.Getenv("PERF_CLUSTER_BASE_BINARY"))
	}
	return perf.Build(t, stage.Package)
}

func newDriver(shape client.Shape) *stage.Driver {
	return &stage.Driver{Coordinator: stage.CoordinatorAddr, Shape: shape}
}

// run measures the driver's tasks on a fresh cluster, against the limits that follow from baseline.
func run(t *testing.T, s stage.Settings, driver *stage.Driver, baseline stage.Baseline, traced bool, slos ...string) {
	t.Helper()
	scenario := s.Scenario(binary(t), driver, traced)
	scenario.SLOs = append(baseline.SLOs(s.Tasks), slos...)
	scenario.Compare = comparing(baseline)
	if testing.Short() && !isStage(s, driver.Shape, traced) {
		t.Setenv("PERF_BASE_REF", "")
	}
	perf.Test(t, scenario)
}

// comparing spends little on a stage that looks unchanged, and goes on while one looks slower or is not yet bounded.
func comparing(baseline stage.Baseline) perf.Comparing {
	// In a round of under 16 operations' time, the sides could not take turns in slices.
	least := min(20*baseline.P50, time.Second)
	if testing.Short() {
		return perf.Comparing{
			Gates: []string{"p50 +15%", "cpu_per_op +15%", "memory +30%"},
			Round: max(least, 400*time.Millisecond), Budget: 8 * time.Second, Patience: 24 * time.Second,
		}
	}
	return perf.Comparing{Round: time.Second + least, Budget: 20 * time.Second, Patience: time.Minute}
}

// isStage reports whether a scenario is one of the six stages themselves, untraced. Under -short, only those are compared.
func isStage(s stage.Settings, shape client.Shape, traced bool) bool {
	for each := stage.Framework; each <= stage.Plugin; each++ {
		if shape == each.Shape(s.Reads) {
			return !traced && s.Concurrency == settings.Concurrency
		}
	}
	return false
}

// runCase runs one case of a stage that has several. To save time, -short
// traces only the case that the next stage builds on.
func runCase(t *testing.T, name string, of stage.Stage, shape client.Shape, plain, traced stage.Baseline, spanSLOs ...string) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		if testing.Short() && shape != of.Shape(settings.Reads) {
			runPlain(t, shape, plain)
		} else {
			runBoth(t, shape, plain, traced, spanSLOs...)
		}
	})
}

func runPlain(t *testing.T, shape client.Shape, baseline stage.Baseline) {
	t.Helper()
	t.Run("plain", func(t *testing.T) {
		run(t, settings, newDriver(shape), settings.Scale(baseline, shape.Reads > 0), false)
	})
}

// runBoth runs a stage without and with spans and profiles, so that their cost shows.
// Both baselines were measured at the default settings.
func runBoth(t *testing.T, shape client.Shape, plain, traced stage.Baseline, spanSLOs ...string) {
	t.Helper()
	runPlain(t, shape, plain)
	t.Run("with_trace", func(t *testing.T) {
		run(t, settings, newDriver(shape), settings.Scale(traced, shape.Reads > 0), true, spanSLOs...)
	})
}
