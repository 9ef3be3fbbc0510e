package regression

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/calls"
	"github.com/perfcage/perfcage/internal/judge/figures"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/profiles"
	"github.com/perfcage/perfcage/slo"
)

// mostRounds give a median as well as more would.
const mostRounds = 7

// side is one version's figures. Those of the timed rounds are medians over them.
type side struct {
	latency, throughput, throttled float64            // the mean in nanoseconds, operations a second, a share
	requests                       map[string]float64 // the mean latency of each
	processes                      map[string]usage   // replicas together
	rounds                         map[string][]usage // what those are the medians of
	times                          *calls.Times       // nil without recorded calls
	profiled                       float64            // the length of that round
	profiles                       map[string]map[string]profiles.Set
}

// usage is one process's. cpu and written are for each operation.
type usage struct{ cpu, memory, startup, written float64 }

// read leaves out what cannot be read: judging the round reports it. A tool's costs are for the work that the base's does.
func read(ctx context.Context, rounds, base Side) *side {
	s := &side{requests: map[string]float64{}, processes: map[string]usage{}, rounds: map[string][]usage{}}
	work := figures.Work(base.Timed, rounds.Timed)
	var latencies, throughputs, throttled []float64
	requests := map[string][]float64{}
	for _, stored := range rounds.Timed[max(0, len(rounds.Timed)-mostRounds):] {
		run, err := judge.Open(ctx, stored.Dir, 0)
		if err != nil {
			continue
		}
		measure := func(scope slo.Scope, name string, metric slo.Metric) float64 {
			return run.Whole().Measure(slo.Objective{Scope: scope, Name: name, Metric: metric}).Observed
		}
		latencies = append(latencies, measure(slo.Run, "", slo.Mean))
		throughputs = append(throughputs, measure(slo.Run, "", slo.Throughput))
		throttled = append(throttled, measure(slo.Run, "", slo.Throttled))
		for _, name := range stored.Scenario.Load.Names {
			requests[name] = append(requests[name], measure(slo.Op, name, slo.Mean))
		}
		for name, u := range usageOf(stored, run.Readings, work) {
			s.rounds[name] = append(s.rounds[name], u)
		}
	}
	s.latency, s.throughput, s.throttled = stats.Median(latencies)/work, stats.Median(throughputs)*work, stats.Median(throttled)
	for name, means := range requests {
		s.requests[name] = stats.Median(means)
	}
	for name, all := range s.rounds {
		s.processes[name] = medianUsage(all)
	}
	if run := rounds.Explained; run != nil {
		s.profiles = profiles.Sets(figures.Work([]*artifacts.Run{cmp.Or(base.Explained, run)}, []*artifacts.Run{run}), run)
		s.profiled = float64(run.Measure.End - run.Measure.Start)
		if len(run.Links) > 0 {
			s.times, _ = calls.Time(run)
		}
	}
	return s
}

func usageOf(run *artifacts.Run, readings []artifacts.Reading, work float64) map[string]usage {
	all, operations := map[string]usage{}, work*float64(max(1, run.Planned))
	for _, p := range run.Scenario.Processes {
		u := all[cmp.Or(p.Group, p.Name)]
		u.startup = max(u.startup, float64(p.Startup))
		if len(readings) > 1 {
			first, last := readings[0].Processes[p.Name], readings[len(readings)-1].Processes[p.Name]
			u.cpu += float64(last.CPU-first.CPU) / operations
			u.written += float64(last.Written-first.Written) / operations
			u.memory += float64(judge.Used(readings, p.Name, 0).PeakMemory)
		}
		all[cmp.Or(p.Group, p.Name)] = u
	}
	return all
}

func medianUsage(all []usage) usage {
	median := func(figure func(usage) float64) float64 {
		values := make([]float64, len(all))
		for i, u := range all {
			values[i] = figure(u)
		}
		return stats.Median(values)
	}
	return usage{
		cpu:     median(func(u usage) float64 { return u.cpu }),
		memory:  median(func(u usage) float64 { return u.memory }),
		startup: median(func(u usage) float64 { return u.startup }),
		written: median(func(u usage) float64 { return u.written }),
	}
}

// processes visits each of head's, in the order of their names. One that is new used nothing in the base.
func (c *comparison) processes(visit func(name string, base, head usage)) {
	for _, name := range slices.Sorted(maps.Keys(c.sides[1].processes)) {
		visit(name, c.sides[0].processes[name], c.sides[1].processes[name])
	}
}

// surelyComputesMore reports whether a process's CPU has grown by more than its pairs of rounds differ among themselves.
// One that is new has.
func (c *comparison) surelyComputesMore(process string) bool {
	base, head := c.sides[0].rounds[process], c.sides[1].rounds[process]
	differences := make([]float64, min(len(base), len(head)))
	for i := range differences {
		differences[i] = head[i].cpu - base[i].cpu
	}
	return len(base) == 0 || stats.NewCentre(differences, 0).Interval(stats.FalseAlarms).Low > 0
}

// grown is the function that grew most between two sets, if that is more than chance. Of two that are level, it is one that changed.
func (c *comparison) grown(process string, base, head profiles.Set) (g profiles.Growth, found bool) {
	if all := c.allGrown(process, base, head); len(all) > 0 {
		return all[0], true
	}
	return g, false
}

func (c *comparison) allGrown(process string, base, head profiles.Set) []profiles.Growth {
	// A side that never waited has no profile of that.
	base.Operations = cmp.Or(base.Operations, float64(cmp.Or(c.Base.Explained, &artifacts.Run{}).Planned))
	functions := profiles.Compare(process, base, head, 1, c.Changed).Functions
	return slices.DeleteFunc(functions, func(g profiles.Growth) bool { return !g.Likely || g.Head <= g.Base })
}
