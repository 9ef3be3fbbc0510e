package artifacts

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/perfcage/perfcage/internal/text/units"
)

// Unlike lists the cap, load and capture settings in which two runs differ, any of which would
// pass for a change in the system. The commands and the target may differ: they are what is compared.
func (r *Run) Unlike(other *Run) []string {
	var unlike []string
	theirs := other.settings()
	for i, ours := range r.settings() {
		if ours != theirs[i] {
			unlike = append(unlike, fmt.Sprintf("%s (%v against %v)", ours.name, ours.value, theirs[i].value))
		}
	}
	unlike = append(unlike, r.Scenario.Load.Content.unlike(other.Scenario.Load.Content)...)
	for _, ours := range r.Scenario.Processes {
		if slices.ContainsFunc(other.Scenario.Processes, func(p Process) bool {
			return p.Name == ours.Name && (p.Limits != ours.Limits || p.Uncapped != ours.Uncapped)
		}) {
			unlike = append(unlike, "the cap of "+ours.Name)
		}
		if slices.ContainsFunc(other.Scenario.Processes, func(p Process) bool { return p.Name == ours.Name && p.Delay != ours.Delay }) {
			unlike = append(unlike, "the delay of "+ours.Name)
		}
	}
	return unlike
}

func (c *LoadContent) unlike(other *LoadContent) (unlike []string) {
	if c == nil || other == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(c.Shares)) {
		if theirs, ok := other.Shares[name]; ok && math.Abs(c.Shares[name]-theirs) > 1e-9 {
			unlike = append(unlike, fmt.Sprintf("the mix's weights (%s has %s against %s)", name, units.Percent(c.Shares[name]), units.Percent(theirs)))
			break
		}
	}
	if c.Seed != other.Seed {
		unlike = append(unlike, fmt.Sprintf("seed (%d against %d)", c.Seed, other.Seed))
	}
	if c.HasData != other.HasData || c.Data != other.Data && c.Data != "" && other.Data != "" {
		unlike = append(unlike, "their data")
	}
	return unlike
}

type setting struct {
	name  string
	value any
}

func (r *Run) settings() []setting {
	load := r.Scenario.Load
	return []setting{
		{"being uncapped", r.Cap.Uncapped}, {"the CPU cap", units.Percent(r.Cap.Asked.CPU)},
		{"the CPU period", r.Cap.Asked.Period}, {"the memory cap", units.Size(r.Cap.Asked.Memory)},
		{"the disk cap", r.Cap.Asked.Disk},
		{"rate", load.Rate}, {"ramp", load.RampTo}, {"Poisson arrival", load.Poisson}, {"concurrency", load.Concurrency}, {"users", load.Users},
		{"duration", load.Duration}, {"count", load.Count}, {"warm-up", load.Warmup}, {"timeout", load.Timeout},
		{"phases", fmt.Sprint(load.Phases)}, {"the kind of load", cmp.Or(load.Kind, "requests")},
		{"named requests", fmt.Sprint(slices.Sorted(slices.Values(load.Names)))},
		{"the number of faults", len(r.Faults)},
		{"execution traces", slices.ContainsFunc(r.Scenario.Processes, func(p Process) bool { return p.ExecTrace })},
		{"trace", r.Scenario.Trace}, {"calls", r.Scenario.Calls},
		{"pprof", slices.ContainsFunc(r.Scenario.Processes, func(p Process) bool { return p.Profiled })},
		{"metrics", slices.ContainsFunc(r.Scenario.Processes, func(p Process) bool { return p.Answered })},
		{"profile", slices.ContainsFunc(r.Scenario.Processes, func(p Process) bool { return p.Sampled })},
	}
}
