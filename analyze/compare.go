package analyze

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/compare"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// CompareOptions say what gates a comparison. For a stored one, zero values keep what it was run with.
type CompareOptions struct {
	// Metric is a percentile, mean, max, throughput, cpu_per_op, memory or calls_per_trace; the default is p50.
	Metric    string
	Tolerance float64 // 0.05, the default, is 5%
	Strict    bool    // Inconclusive exits as Invalid does
}

// Validate reports an unknown metric or an impossible tolerance.
func (o CompareOptions) Validate() error {
	_, err := o.rule()
	return err
}

func (o CompareOptions) rule() (compare.Rule, error) {
	if !(o.Tolerance >= 0) || math.IsInf(o.Tolerance, 0) {
		return compare.Rule{}, fmt.Errorf("the tolerance is %v; it must be above zero", o.Tolerance)
	}
	gate, err := compare.ParseMetric(cmp.Or(o.Metric, "p50"))
	return compare.Rule{Gate: gate, Tolerance: cmp.Or(o.Tolerance, 0.05)}, err
}

func newComparison(f Finding, r compare.Rule) *Comparison {
	return &Comparison{Finding: f, Metric: r.Gate.Name, Tolerance: r.Tolerance, Changes: []float64{}, Metrics: []Change{}, Causes: []Cause{}}
}

// CheckComparison judges the rounds that perf.Compare stored in dir.
func CheckComparison(ctx context.Context, dir string, opts CompareOptions) (*Comparison, error) {
	study, finding, err := openStudy(dir, artifacts.Compare)
	if err != nil {
		return nil, err
	}
	r, err := CompareOptions{Metric: cmp.Or(opts.Metric, study.Metric), Tolerance: cmp.Or(opts.Tolerance, study.Tolerance)}.rule()
	if err != nil {
		return nil, err
	}
	c := newComparison(finding, r)
	c.Design, c.Strict = study.Design, c.Strict || opts.Strict
	finished := study.State != artifacts.Running

	runs, sides := map[artifacts.Role][]*artifacts.Run{}, map[artifacts.Role][]compare.Side{}
	var crashes, doubts []string
	var calm unstalled
	for _, entry := range study.Runs {
		if entry.Role == artifacts.Pilot {
			continue
		}
		in, err := judge.Open(ctx, filepath.Join(study.Dir, entry.Dir), 0)
		if err != nil {
			return nil, err
		}
		c.Run, c.Uncapped = in.Stored, in.Stored.Cap.Uncapped
		r.ErrorsAllowed = r.ErrorsAllowed || in.AllowsErrors()
		if !judge.Clean(in.Stored) || in.All.Len() != in.Stored.Planned {
			for _, reason := range judge.Reasons(in.Stored, in.All.Len(), nil) {
				brief, more := (&Report{Run: in.Stored, Load: Load{Planned: in.All.Len()}}).say(reason)
				switch words := string(entry.Role) + ": " + brief + more; {
				case reason.Kind == judge.Death && entry.Role == artifacts.Head:
					crashes = append(crashes, words)
				case reason.Kind >= judge.Death && reason.Kind <= judge.LostSamples:
					doubts = append(doubts, words)
				}
			}
			continue
		}
		if cut := in.CutOff(); len(cut) > 0 && (r.Gate.Kind == slo.Memory || r.Gate.Kind == slo.CPUPerOp) {
			doubts = append(doubts, string(entry.Role)+": "+cut[0])
		}
		// Spans are slow to read, and until the end only the gating metric is needed.
		s, err := compare.Observe(ctx, in, r.Metrics(), 1, finished || r.Gate.Kind == slo.PerTrace)
		if err == nil {
			err = calm.add(ctx, entry.Role, in, r, s)
		}
		if err != nil {
			return nil, err
		}
		runs[entry.Role], sides[entry.Role] = append(runs[entry.Role], in.Stored), append(sides[entry.Role], s...)
	}
	rounds := compare.PairUp(sides[artifacts.Base], sides[artifacts.Head])
	c.conclude(r, rounds, r.Apply(rounds, finished))
	calm.check(c, func(rounds []compare.Pair) compare.Ruling { return r.Apply(rounds, finished) }, finished)
	switch {
	case len(doubts) > 0:
		c.invalidate(doubts...)
	case len(crashes) > 0:
		c.Verdict, c.Summary, c.Reasons = Regression, "head died under a load that the base bore", crashes
	case c.Verdict == Regression && finished:
		c.explain(ctx, runs[artifacts.Base][:c.Rounds], runs[artifacts.Head][:c.Rounds])
	}
	c.Clear = c.Verdict != Inconclusive
	c.settle(study)
	return c, nil
}

// stretches is how many parts of two stored runs stand in for rounds.
const stretches = 12

// CompareRuns sets two stored runs against each other. The result is advisory: its intervals
// come from stretches of each run, and know nothing of how the machine changed between them.
// It refuses runs whose cap, load or capture settings differ.
func CompareRuns(ctx context.Context, baseDir, headDir string, opts CompareOptions) (*Comparison, error) {
	r, err := opts.rule()
	if err != nil {
		return nil, err
	}
	var both [2]*judge.Run
	for i, dir := range []string{baseDir, headDir} {
		both[i], err = judge.Open(ctx, dir, 0)
		if err != nil {
			return nil, err
		}
		if !judge.Clean(both[i].Stored) || both[i].All.Len() != both[i].Stored.Planned || len(both[i].CutOff()) > 0 {
			return nil, fmt.Errorf("%s did not complete cleanly, so it cannot be compared; perfcage check says why", dir)
		}
	}
	base, head := both[0], both[1]
	if unlike := base.Stored.Unlike(head.Stored); len(unlike) > 0 {
		return nil, fmt.Errorf("the runs cannot be compared, because they differ in %s", strings.Join(unlike, "; "))
	}
	c := newComparison(Finding{
		Scenario: head.Stored.Scenario.Name, Reasons: []string{}, Uncapped: head.Stored.Cap.Uncapped, Strict: opts.Strict, Run: head.Stored,
		Warnings: []string{"advisory: the runs were not made side by side, and a machine can drift by 30% within minutes; compare the scenario files to be sure"},
	}, r)
	c.Advisory, c.Design = true, "stretches of two stored runs"
	if base.Stored.Host != head.Stored.Host {
		c.Warnings = append(c.Warnings, "the runs were made on different kinds of host, or by different versions of perfcage")
	}
	parts := max(1, min(stretches, base.All.Len()/3, head.All.Len()/3))
	var sides [2][]compare.Side
	var calm unstalled
	for i, in := range both {
		r.ErrorsAllowed = r.ErrorsAllowed || in.AllowsErrors()
		sides[i], err = compare.Observe(ctx, in, r.Metrics(), parts, true)
		if err == nil {
			err = calm.add(ctx, []artifacts.Role{artifacts.Base, artifacts.Head}[i], in, r, sides[i])
		}
		if err != nil {
			return nil, err
		}
	}
	rounds := compare.PairUp(sides[0], sides[1])
	c.conclude(r, rounds, r.Look(rounds, stats.FalseAlarms, true))
	calm.check(c, func(rounds []compare.Pair) compare.Ruling { return r.Look(rounds, stats.FalseAlarms, true) }, true)
	if c.Verdict == Regression {
		c.explain(ctx, []*artifacts.Run{base.Stored}, []*artifacts.Run{head.Stored})
	}
	return c, nil
}

func (c *Comparison) explain(ctx context.Context, base, head []*artifacts.Run) {
	causes, profiles := explainChange(ctx, base, head)
	c.Causes, c.Profiles = append(c.Causes, causes...), profiles
	if before, after := throttling(base), throttling(head); after-before >= 0.1 {
		c.Hints = append(c.Hints, fmt.Sprintf("head was throttled in %s of the quota's periods, and the base in %s", units.Percent(after), units.Percent(before)))
	}
	scenario := head[0].Scenario
	if len(scenario.Processes) > 0 && !scenario.Trace {
		c.Hints = append(c.Hints, "set trace: true to learn which span grew")
	}
	if len(scenario.Processes) > 0 && !slices.ContainsFunc(scenario.Processes, func(p artifacts.Process) bool { return p.Profiled }) {
		c.Hints = append(c.Hints, "set pprof on a process to learn which function grew")
	}
}

// throttling is the median share of throttled periods. Unreadable readings were reported when the round was judged.
func throttling(runs []*artifacts.Run) float64 {
	var shares []float64
	for _, run := range runs {
		readings, _ := run.Readings()
		shares = append(shares, judge.Used(readings, "", 0).Throttled)
	}
	return stats.Median(shares)
}
