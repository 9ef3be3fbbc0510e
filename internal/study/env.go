package study

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/text/units"
)

// OptionsFromEnv reads the PERF_* variables. Its error names each malformed one.
func OptionsFromEnv() (Options, error) {
	o := Options{Artifacts: os.Getenv("PERF_ARTIFACTS"), Lock: os.Getenv("PERF_LOCK")}
	err := errors.Join(
		Variable("PERF_CPU", &o.CPU, parseQuota),
		Variable("PERF_MEM", &o.Memory, units.ParseSize),
		Variable("PERF_SLO_MULTIPLIER", &o.Multiplier, units.ParseMultiplier),
		Variable("PERF_UNCAPPED", &o.Uncapped, units.ParseSwitch),
		Variable("PERF_STRICT", &o.Strict, units.ParseSwitch),
		Variable("PERF_ACCEPT", &o.Accept, parseAccepts),
		Variable("PERF_LABELS", &o.Labels, parseLabels),
	)
	return o, err
}

// Variable parses a variable of the environment, if it is set.
func Variable[T any](name string, into *T, parse func(string) (T, error)) (err error) {
	if value := os.Getenv(name); value != "" {
		*into, err = parse(value)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func parseLabels(text string) (map[string]string, error) {
	return scenario.ParseLabels(strings.ReplaceAll(text, ",", "\n"))
}

func parseAccepts(text string) ([]string, error) {
	costs := gate.Lines(strings.Split(text, ";")...)
	return costs, analyze.CompareOptions{Accept: costs}.Validate()
}

func parseQuota(text string) (float64, error) {
	cores, err := units.ParseCPU(text)
	if err == nil {
		err = scenario.CheckQuota(cores, cgroup.DefaultPeriod)
	}
	return cores, err
}
