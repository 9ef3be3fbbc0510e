package perf

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/text/units"
)

// Options are the caller's choices, as against the scenario's. The zero value is ready to use.
type Options struct {
	// CPU, in cores, and Memory, in bytes, replace the scenario's cap where they are not zero.
	CPU    float64
	Memory int64
	// Uncapped opts out of the cap, and every report then says so.
	Uncapped bool

	Multiplier float64 // relaxes time limits; the default is 1
	Strict     bool    // a met SLO on weak evidence makes the run invalid
	// Accept has the deliberate costs of a change, one on each line, as in [analyze.CompareOptions].
	Accept string

	Artifacts string // where runs are kept; the default is _artifacts
	// Lock is the file or folder on which scenarios take turns; the default, /tmp, covers the machine.
	Lock string

	Progress io.Writer // takes a live line on a terminal and plain lines elsewhere; nil is silent
	Repeat   string    // the command that repeats the run, for its report
	Labels   string    // are stored with each run: KEY=VALUE, one on each line

	// Shard of Shards, counting from 1, has [Run] send only that part of the load, at StartAt if that is set.
	// The scenario must start no process. [Merge] judges the parts together.
	Shard, Shards int
	StartAt       time.Time

	// Tests script the processes and the clock.
	runtime     proc.Runtime
	plainTimers bool
}

// OptionsFromEnv reads the PERF_* variables. Its error names each malformed one.
func OptionsFromEnv() (Options, error) {
	o := Options{Artifacts: os.Getenv("PERF_ARTIFACTS"), Lock: os.Getenv("PERF_LOCK")}
	err := errors.Join(
		variable("PERF_CPU", &o.CPU, parseQuota),
		variable("PERF_MEM", &o.Memory, units.ParseSize),
		variable("PERF_SLO_MULTIPLIER", &o.Multiplier, units.ParseMultiplier),
		variable("PERF_UNCAPPED", &o.Uncapped, units.ParseSwitch),
		variable("PERF_STRICT", &o.Strict, units.ParseSwitch),
		variable("PERF_ACCEPT", &o.Accept, parseAccepts),
		variable("PERF_LABELS", &o.Labels, parseLabels),
	)
	return o, err
}

func variable[T any](name string, into *T, parse func(string) (T, error)) (err error) {
	if value := os.Getenv(name); value != "" {
		*into, err = parse(value)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func parseLabels(text string) (string, error) {
	text = strings.ReplaceAll(text, ",", "\n")
	_, err := scenario.ParseLabels(text)
	return text, err
}

func parseAccepts(text string) (string, error) {
	text = strings.ReplaceAll(text, ";", "\n")
	return text, analyze.CompareOptions{Accept: text}.Validate()
}

func parseQuota(text string) (float64, error) {
	cores, err := units.ParseCPU(text)
	if err == nil {
		err = scenario.CheckQuota(cores, cgroup.DefaultPeriod)
	}
	return cores, err
}
