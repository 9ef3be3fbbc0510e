package analyze

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/profiles"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// CheckOptions change how a stored run is judged. The zero value judges it as it was judged live.
type CheckOptions struct {
	SLOs       []string // replace the stored ones
	Multiplier float64  // replaces the stored one
	Strict     bool     // a met SLO on weak evidence makes the run invalid
}

// Check judges a run directory. An error means that the directory or the options cannot be read;
// a run that went wrong has a report that says so.
func Check(ctx context.Context, dir string, opts CheckOptions) (*Report, error) {
	in, err := judge.Open(ctx, dir, opts.Multiplier, opts.SLOs...)
	if err != nil {
		return nil, err
	}
	if len(opts.SLOs) > 0 {
		if err := refuseMistakes(in); err != nil {
			return nil, err
		}
	}
	if err := in.ReadSpans(ctx); err != nil {
		return nil, err
	}
	r, results := measure(in), in.Results()
	read, unread := profiles.ReadDir(filepath.Join(in.Stored.Dir, artifacts.ProfilesDir))
	read = slices.DeleteFunc(read, func(p *profiles.Profile) bool { return p.Total == 0 })
	r.Profiles, r.Warnings = summariseProfiles(read), append(r.Warnings, unread...)
	if in.Stored.Shard != nil && len(opts.SLOs) == 0 {
		return ofShard(r, in), nil
	}
	if opts.Strict || in.Stored.Strict {
		judge.Strictly(results)
	}
	r.SLOs, r.Coverage = results, in.Coverage
	r.Verdict, r.Reasons = judge.Tell(judge.Reasons(in.Stored, in.All.Len(), results), r)
	r.Warnings = append(r.Warnings, in.Warnings...)
	said := in.Spans != nil && slices.ContainsFunc(results, func(x judge.Result) bool { return x.Untrusted && in.Objective(x.SLO).Scope == slo.Span })
	if judge.ThinCoverage(in.Coverage) && !said && in.Stored.State == artifacts.Complete {
		r.Warnings = append(r.Warnings, judge.DescribeCoverage(in.Coverage))
	}
	r.Warnings = append(r.Warnings, looseSLOs(in)...)
	explain(in, read, r)
	if in.Spans != nil {
		r.Spans = describe(in.Spans, nil, false, defaultSlowest)
		r.Spans.Heat = heat(in.Spans.Store)
		addExamples(r.Spans, r.Causes, r.Shift, in.Spans.Store)
	}
	return r, nil
}

// ofShard judges no SLO: a part of the load can miss one that the whole meets, and meet one that it misses.
func ofShard(r *Report, in *judge.Run) *Report {
	reasons := slices.DeleteFunc(judge.Reasons(in.Stored, in.All.Len(), nil), func(reason judge.Reason) bool { return reason.Kind == judge.NoSamples })
	r.SLOs = []SLOResult{}
	r.Verdict, r.Reasons = judge.Tell(reasons, r)
	if r.Verdict == Pass {
		r.Verdict = Partial
		r.Reasons = append(r.Reasons, fmt.Sprintf("this is shard %d/%d, and no SLO is judged until perfcage merge has them all", in.Stored.Shard.Index, in.Stored.Shard.Of))
	}
	return r
}

// measure fills in what the samples and the readings say.
func measure(in *judge.Run) *Report {
	run := in.Stored
	r := &Report{
		Scenario: run.Scenario.Name, Dir: run.Dir, Uncapped: run.Cap.Uncapped, Multiplier: in.Multiplier, Run: run, Shards: run.Shards,
		Warnings: append([]string{}, run.Warnings...), Causes: []Cause{},
		Load: summarise(in.All, in.Elapsed, in.Errors...), Curve: curve(in.All), Timeline: timeline(in),
	}
	for i, name := range in.Names {
		if name != "" {
			l := summarise(in.Named[i], in.Elapsed, in.Errors[i])
			l.Name = name
			r.Operations = append(r.Operations, l)
		}
	}
	slices.SortFunc(r.Operations, func(a, b Load) int { return cmp.Compare(a.Name, b.Name) })
	if run.Relogins > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("users were answered 401 and logged in again %s, off the clock, beside %s",
			units.Counted(run.Relogins, "time"), units.Counted(run.Planned+run.WarmupPlanned, "operation")))
	}
	for _, p := range run.Scenario.Load.Phases {
		phase := in.InPhase(p.Name)
		l := summarise(phase.All, phase.Elapsed)
		l.Name, l.Throughput = p.Name, phase.Measure(slo.Objective{Scope: slo.Run, Metric: slo.Throughput}).Observed
		r.Phases = append(r.Phases, l)
	}
	r.Steps, r.Figures = steps(in), run.Figures
	if run.Counted != "" || run.Counting != nil {
		addCalls(r, in)
	}
	r.Resources = resources(in, r.Load.OK)
	addGrowth(r, in)
	for i, o := range in.Outages {
		ops := in.All.Where(func(op judge.Operation) bool { return o.Holds(op.Due(), op.Done()) })
		r.Recoveries = append(r.Recoveries, Recovery{
			Fault: judge.DescribeFault(run.Faults[i]), At: o.From - in.Start, Took: o.To - o.From, Recovered: o.Recovered, Load: summarise(ops, o.To-o.From),
		})
	}
	if ops, elapsed := in.OutsideFaults(); ops != nil {
		r.OutsideFaults = new(summarise(ops, elapsed))
	}
	return r
}
