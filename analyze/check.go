package analyze

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/text/units"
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
	run, err := artifacts.Open(dir)
	if err != nil {
		return nil, err
	}
	in, err := inquire(ctx, run, opts)
	if err != nil {
		return nil, err
	}
	r := in.measure()
	if err := in.capture(ctx, r); err != nil {
		return nil, err
	}
	in.decide(r, opts.Strict || run.Strict)
	explain(in, r)
	if in.spans != nil {
		in.spans.addExamples(r.Spans, r.Causes, r.Shift)
	}
	return r, nil
}

// inquiry is all that is known about one run while it is judged. Times are offsets from run.Epoch.
type inquiry struct {
	run        *artifacts.Run
	objectives []objective
	multiplier float64

	start, end time.Duration // the measurement, until its last operation ended
	loadEnd    time.Duration // when operations stopped falling due
	elapsed    time.Duration // end - start, less the time in which another system had the load

	samples *samples
	ops     *operations // all of them
	judged  *operations // without those in the outages that are set apart
	apart   []outage

	readings []artifacts.Reading
	spans    *spanData // nil without spans
}

// inquire reads the run's samples and readings.
func inquire(ctx context.Context, run *artifacts.Run, opts CheckOptions) (*inquiry, error) {
	in := &inquiry{run: run, multiplier: cmp.Or(opts.Multiplier, run.Multiplier, 1)}
	if !(in.multiplier > 0) || math.IsInf(in.multiplier, 0) {
		return nil, fmt.Errorf("the SLO multiplier is %v; it must be above zero", in.multiplier)
	}
	slos := run.Scenario.SLOs
	if len(opts.SLOs) > 0 {
		slos = nil
		for _, text := range opts.SLOs {
			slos = append(slos, artifacts.SLO{Text: text})
		}
	}
	var err error
	if in.objectives, err = parseObjectives(slos); err != nil {
		return nil, err
	}
	if in.samples, err = readSamples(ctx, run); err != nil {
		return nil, err
	}
	if in.readings, err = run.Readings(); err != nil {
		return nil, err
	}
	in.ops, in.judged = in.samples.operations, in.samples.operations
	in.start, in.end = run.Measure.Start, max(run.Measure.Start, run.Measure.End)
	if run.Measure.End == 0 {
		for i := range in.ops.Len() {
			in.end = max(in.end, in.ops.at(i).done())
		}
	}
	in.loadEnd, in.elapsed = in.end, in.end-in.start
	if len(run.Slices) > 0 {
		in.elapsed = 0
		for _, slice := range run.Slices {
			in.elapsed += slice.End - slice.Start
		}
	} else if d := run.Scenario.Load.Duration; d > 0 {
		in.loadEnd = min(in.end, in.start+d)
	} else if l := run.Scenario.Load; l.Rate > 0 && l.RampTo == 0 && !l.Poisson {
		// The last operation has its gap too, or n of them would seem to come at n/(n-1) times the rate.
		in.elapsed = max(in.elapsed, time.Duration(float64(in.ops.Len())/l.Rate*float64(time.Second)))
	}
	return in, nil
}

// measure fills in what the samples and the readings say.
func (in *inquiry) measure() *Report {
	run := in.run
	r := &Report{
		Scenario: run.Scenario.Name, Dir: run.Dir, Uncapped: run.Cap.Uncapped, Multiplier: in.multiplier, Run: run,
		Warnings: append([]string{}, run.Warnings...), Causes: []Cause{},
		Load: summarise(in.ops, in.elapsed, in.samples.errors...), Curve: curve(in.ops), Timeline: in.timeline(),
	}
	for i, name := range in.samples.names {
		if name != "" {
			l := summarise(in.samples.named[i], in.elapsed, in.samples.errors[i])
			l.Name = name
			r.Operations = append(r.Operations, l)
		}
	}
	slices.SortFunc(r.Operations, func(a, b Load) int { return cmp.Compare(a.Name, b.Name) })
	r.Resources = in.resources(r.Load.OK)
	r.Recoveries = in.recover()
	return r
}

// capture adds the spans and the profiles.
func (in *inquiry) capture(ctx context.Context, r *Report) (err error) {
	var warnings []string
	r.Profiles, warnings = readProfiles(filepath.Join(in.run.Dir, artifacts.ProfilesDir))
	r.Warnings = append(r.Warnings, warnings...)
	if !in.run.Scenario.Trace || in.ops.Len() == 0 {
		return nil
	}
	var keep func(int64) bool
	if len(in.apart) > 0 {
		keep = func(startUnixNs int64) bool {
			at := time.Duration(startUnixNs - in.run.Epoch.UnixNano())
			due := in.ops.between(at, at+time.Microsecond)
			return !in.setApart(at, at) && (due.Len() == 0 || !in.setApart(at, due.at(0).done()))
		}
	}
	if in.spans, err = readRunSpans(ctx, filepath.Join(in.run.Dir, artifacts.SpansFile), keep); err != nil {
		return err
	}
	r.Coverage = &Coverage{Operations: in.judged.Len() - in.judged.count(artifacts.Unsent)}
	if in.spans != nil {
		r.Spans, r.Coverage.Traced = in.spans.report(), in.spans.coverage()
	}
	r.Coverage.Share = min(1, float64(r.Coverage.Traced)/float64(max(r.Coverage.Operations, 1)))
	return nil
}

// decide judges the SLOs and gives the verdict. A known failure outranks a doubt, except in a run
// that was interrupted or killed.
func (in *inquiry) decide(r *Report, strict bool) {
	run := in.run
	r.SLOs = in.judgeAll(r)
	verdict, reasons := decide(r.SLOs, strict)
	deaths, doubts := in.incidents()
	if run.State != artifacts.Complete {
		// The load was cut short, so a figure such as throughput tells of that and not of the system.
		verdict, reasons = Invalid, nil
	}
	if in.ops.Len() == 0 && len(deaths)+len(doubts) == 0 && run.State != artifacts.Interrupted {
		doubts = append(doubts, "no operation was measured")
	}
	r.Reasons = append([]string{}, slices.Concat(deaths, doubts, reasons)...)
	switch {
	case run.State == artifacts.Interrupted:
		r.Verdict, r.Reasons = Invalid, slices.Insert(r.Reasons, 0, "the run was interrupted; what it had measured is kept")
	case run.State == artifacts.Running:
		r.Verdict, r.Reasons = Invalid, slices.Insert(r.Reasons, 0, "the run did not finish: it was killed, or is still going; what it had measured is kept")
	case len(deaths) > 0 || verdict == Fail:
		r.Verdict = Fail
	case len(doubts) > 0:
		r.Verdict = Invalid
	default:
		r.Verdict = verdict
	}
	thinSaid := slices.ContainsFunc(r.Reasons, func(reason string) bool { return strings.Contains(reason, "span coverage") })
	if c := r.Coverage; c != nil && c.Share < leastCoverage && !thinSaid && run.State == artifacts.Complete {
		r.Warnings = append(r.Warnings, c.describe())
	}
}

// incidents is what went wrong apart from the SLOs: deaths under load, and reasons to distrust the run.
func (in *inquiry) incidents() (deaths, doubts []string) {
	run := in.run
	doubts = slices.Clone(run.Problems)
	for _, exit := range run.Exits {
		if exit.UnderLoad {
			deaths = append(deaths, in.describeExit(exit))
		} else {
			doubts = append(doubts, in.describeExit(exit))
		}
	}
	if run.State == artifacts.Complete && in.ops.Len() != run.Planned {
		doubts = append(doubts, fmt.Sprintf("%s has %d operations, but the run made %d", artifacts.SamplesFile, in.ops.Len(), run.Planned))
	}
	return deaths, doubts
}

func (in *inquiry) describeExit(e artifacts.Exit) string {
	s := e.Process + " " + e.How
	switch {
	case !e.UnderLoad && in.run.Measure.Start == 0:
		s += " during start-up"
	case !e.UnderLoad:
		s += " after the load had ended"
	case in.run.Measure.Start == 0 || e.At < in.start:
		s += " under load, in the warm-up"
	default:
		s += fmt.Sprintf(" under load, %s into the measurement", units.Duration(e.At-in.start))
	}
	if e.OOM {
		limit := in.run.Cap.Binding.Memory
		for _, p := range in.run.Scenario.Processes {
			if p.Name == e.Process && p.Limits.Memory > 0 {
				limit = min(limit, p.Limits.Memory)
			}
		}
		if limit > 0 {
			s += fmt.Sprintf(", with memory capped at %s", units.Size(limit))
		}
	} else if strings.HasSuffix(e.How, "status 0") && !e.UnderLoad {
		s += " (a process must stay in the foreground; a command that is meant to end is a step)"
	}
	if e.Log != "" {
		s += "; the end of its log:\n" + e.Log
	}
	return s
}
