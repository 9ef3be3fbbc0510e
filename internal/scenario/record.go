package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/system/container"
)

// ParseLabels reads KEY=VALUE from each line. The last value of a key counts.
func ParseLabels(text string) (labels map[string]string, err error) {
	for line := range strings.Lines(text) {
		key, value, found := strings.Cut(line, "=")
		key = strings.TrimSpace(key)
		switch {
		case strings.TrimSpace(line) == "":
			continue
		case !found || key == "":
			return nil, fmt.Errorf("the label %q is not KEY=VALUE; write one such as runner=large", strings.TrimSpace(line))
		case labels == nil:
			labels = map[string]string{}
		}
		labels[key] = strings.TrimSpace(value)
	}
	return labels, nil
}

// Record is the plan as run.json keeps it. Texts go in unexpanded and blanked, environments by name only, and
// headers and bodies not at all, so that no secret does.
func (p *Plan) Record() *artifacts.Run {
	l := p.Load
	data, _ := l.DataFile()
	run := &artifacts.Run{
		Repeat: p.options.Repeat, Multiplier: cmp.Or(p.options.Multiplier, 1), Strict: p.options.Strict,
		Cap: artifacts.Cap{Uncapped: p.Uncapped}, Origin: p.Origin, Shard: p.shardRecord(),
		Scenario: artifacts.Scenario{
			Name: p.Name, Trace: p.Trace, Calls: p.Calls, Processes: []artifacts.Process{}, SLOs: append([]artifacts.SLO{}, p.SLOs...),
			Load: artifacts.Load{
				Target: l.Describe(), Names: l.Names(), Rate: l.Rate, RampTo: l.RampTo, Poisson: l.Poisson,
				Phases: l.Phases, Kind: l.Kind(),
				Concurrency: l.Concurrency, Users: p.users, Count: l.Count, Warmup: l.Warmup, Duration: l.Duration, Timeout: l.Timeout,
				Content: &artifacts.LoadContent{Shares: l.Shares(), Seed: l.Seed, HasData: data != "", Data: p.dataDigest},
			},
		},
	}
	if !p.Uncapped {
		run.Cap.Asked = artifacts.Limits(p.Limits)
	}
	for _, m := range p.Members() {
		process := artifacts.Process{
			Name: m.Name, Command: public(m.written.Command...), Env: slices.Sorted(maps.Keys(m.written.Env)),
			Limits: artifacts.Limits(m.Limits), Uncapped: m.Uncapped, Profiled: m.Pprof != nil, ExecTrace: m.ExecTrace,
			Loaded: m.Loaded, Delay: m.Delay,
		}
		if c := m.Container; c != nil {
			process.Image = cmp.Or(c.Image, cmp.Or(c.Service, &container.Service{}).Image)
			process.Command = append([]string{}, process.Command...)
		}
		if m.Name != m.Group {
			process.Group = m.Group
		}
		run.Scenario.Processes = append(run.Scenario.Processes, process)
	}
	return run
}
