package analyze

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/causes"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/compare"
	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/text/units"
)

// CompareOptions say what gates a comparison. With neither Metric nor Gates, the default family does:
// the median, the tail, CPU, memory, errors, each named request, and calls per request. For a stored
// comparison, zero values keep what it was run with.
type CompareOptions struct {
	// Metric is a gate: an SLO's selector or calls_per_trace, and if wanted a tolerance, as in "op(*).p50 +10%".
	Metric string
	// Gates is more of them, one on each line.
	Gates string
	// Tolerance is for the gates that state none: 0.05, the default, is 5%. In the family it is the
	// median's, and the others follow in proportion.
	Tolerance float64
	Strict    bool // Inconclusive exits as Invalid does
}

// Validate reports an unknown metric or an impossible tolerance.
func (o CompareOptions) Validate() error {
	_, err := gate.ParseAll(o.gates(), o.Tolerance)
	return err
}

func (o CompareOptions) gates() []string { return gate.Lines(o.Metric, o.Gates) }

func newComparison(f Finding) *Comparison {
	return &Comparison{Finding: f, Changes: []float64{}, Gates: []Gate{}, Metrics: []Change{}, Causes: []Cause{}}
}

// A referee judges rounds by one of the two rules.
type referee interface {
	add(ctx context.Context, base, head *judge.Run) error
	conclude(c *Comparison, finished bool, round time.Duration)
}

// byGates is the rule of today's comparisons.
type byGates struct{ *compare.Rounds }

func (r byGates) add(ctx context.Context, base, head *judge.Run) error { return r.Add(ctx, base, head) }

func (r byGates) conclude(c *Comparison, finished bool, round time.Duration) {
	c.sum(r.Rule(finished), round)
}

// refereeOf keeps the first release's rule for what it stored, unless it is asked what that rule cannot answer.
func refereeOf(study *artifacts.Study, opts CompareOptions) (referee, error) {
	texts, tolerance := opts.gates(), cmp.Or(opts.Tolerance, study.Tolerance)
	if len(texts) == 0 {
		texts = append(gate.Lines(study.Metric), study.Gates...)
	}
	gates, err := gate.ParseAll(texts, tolerance)
	if err != nil {
		return nil, err
	}
	if r, answers := newByRanks(texts, tolerance); answers && study.FalseAlarms == 0 {
		return r, nil
	}
	return byGates{compare.New(gates, cmp.Or(study.FalseAlarms, stats.FalseAlarms))}, nil
}

// CheckComparison judges the rounds that perf.Compare stored in dir.
func CheckComparison(ctx context.Context, dir string, opts CompareOptions) (*Comparison, error) {
	study, finding, err := openStudy(dir, artifacts.Compare)
	if err != nil {
		return nil, err
	}
	rule, err := refereeOf(study, opts)
	if err != nil {
		return nil, err
	}
	c := newComparison(finding)
	c.Design, c.Changed, c.Strict = study.Design, study.Changed, c.Strict || opts.Strict
	finished := study.State != artifacts.Running

	runs := map[artifacts.Role][]*artifacts.Run{}
	var base *judge.Run // of the round that is being read
	var crashes, doubts []string
	for _, entry := range study.Runs {
		if entry.Role == artifacts.Pilot {
			continue
		}
		in, err := judge.Open(ctx, filepath.Join(study.Dir, entry.Dir), 0)
		if err != nil {
			return nil, err
		}
		if entry.Role != artifacts.Base && entry.Role != artifacts.Head {
			if judge.Clean(in.Stored) {
				runs[entry.Role] = append(runs[entry.Role], in.Stored)
			}
			continue
		}
		c.Run, c.Uncapped = in.Stored, in.Stored.Cap.Uncapped
		died, doubted := troubles(entry.Role, in)
		crashes, doubts = append(crashes, died...), append(doubts, doubted...)
		switch {
		case len(died)+len(doubted) > 0 || !judge.Clean(in.Stored):
			base = nil
		case entry.Role == artifacts.Base:
			base = in
		case base != nil:
			if err := rule.add(ctx, base, in); err != nil {
				return nil, err
			}
			runs[artifacts.Base], runs[artifacts.Head] = append(runs[artifacts.Base], base.Stored), append(runs[artifacts.Head], in.Stored)
			base = nil
		}
	}
	rule.conclude(c, finished, roundLength(runs[artifacts.Head]))
	switch {
	case len(doubts) > 0:
		c.invalidate(doubts...)
	case len(crashes) > 0:
		c.Verdict, c.Summary, c.Reasons = Regression, "head died under a load that the base bore", crashes
	case c.Verdict == Regression && finished:
		// The profiled round comes whole or not at all, so that both sides have the same share of it.
		n := min(len(runs[artifacts.ProfiledBase]), len(runs[artifacts.ProfiledHead]))
		c.explain(ctx, slices.Concat(runs[artifacts.Base][:c.Rounds], runs[artifacts.ProfiledBase][:n]),
			slices.Concat(runs[artifacts.Head][:c.Rounds], runs[artifacts.ProfiledHead][:n]))
	}
	c.Clear = c.Verdict != Inconclusive
	c.settle(study)
	return c, nil
}

// troubles is head's deaths under load, and all else that makes a round unfit.
func troubles(role artifacts.Role, in *judge.Run) (crashes, doubts []string) {
	doubts = convert(in.CutOff(), func(cut string) string { return string(role) + ": " + cut })
	if judge.Clean(in.Stored) && in.All.Len() == in.Stored.Planned {
		return nil, doubts
	}
	report := &Report{Run: in.Stored, Load: Load{Planned: in.All.Len()}}
	for _, reason := range report.against() {
		brief, more := report.say(reason)
		switch words := string(role) + ": " + brief + more; {
		case reason.Kind == judge.Death && role == artifacts.Head:
			crashes = append(crashes, words)
		case reason.Kind >= judge.Death && reason.Kind <= judge.LostSamples:
			doubts = append(doubts, words)
		}
	}
	return crashes, doubts
}

// roundLength is the mean time from one round to the next.
func roundLength(runs []*artifacts.Run) time.Duration {
	if len(runs) < 2 {
		return 0
	}
	return runs[len(runs)-1].Epoch.Sub(runs[0].Epoch) / time.Duration(len(runs)-1)
}

// leastCPU is how much a function must have grown to bear on the regression. Where requests
// wait longer, the little CPU that the waiting takes is no cause of it.
func (c *Comparison) leastCPU() float64 {
	var slower, costlier float64
	for _, m := range c.Metrics {
		switch m.Metric {
		case "p50":
			slower = m.Head - m.Base
		case "cpu_per_op":
			costlier = m.Head - m.Base
		}
	}
	if costlier < slower/5 {
		return slower / 5
	}
	return 0
}

func (c *Comparison) explain(ctx context.Context, base, head []*artifacts.Run) {
	earlier, now := roundRequests(ctx, base), roundRequests(ctx, head)
	grew, profiles := explainGrowth(causes.Growth(earlier, now).Causes, base, head, c.leastCPU())
	var failing []Cause
	if len(earlier) > 0 {
		failing, _ = findTrouble(storesOf(earlier), storesOf(now), false, clockIn(time.UTC))
		// Between two rounds nothing begins or falls silent.
		failing = slices.DeleteFunc(failing, func(c Cause) bool { return c.Kind == causes.Silent && c.SinceUnixNs != 0 })
	}
	c.Causes, c.Profiles = append(c.Causes, slices.Concat(failing, grew)...), profiles
	var drawn SpanReport
	for _, s := range storesOf(now) {
		addExamples(&judge.Spans{Store: s}, &drawn, c.Causes, nil)
	}
	c.Examples = append(drawn.Examples, drawn.MoreExamples...)
	if before, after := throttling(base), throttling(head); after-before >= 0.1 {
		c.Hints = append(c.Hints, fmt.Sprintf("head was throttled in %s of the quota's periods, and the base in %s", units.Percent(after), units.Percent(before)))
	}
	scenario := head[0].Scenario
	if len(scenario.Processes) > 0 && !scenario.Trace {
		c.Hints = append(c.Hints, "set trace: true to learn which span grew")
	}
	// The last run is the profiled one, if there is one, and its warnings say what a profile lacks.
	last := head[len(head)-1]
	if !slices.ContainsFunc(last.Scenario.Processes, func(p artifacts.Process) bool { return p.Profiled || p.Sampled }) {
		if len(scenario.Processes) > 0 {
			c.Hints = append(c.Hints, "set profile: true to learn which function grew")
		}
		return
	}
	for _, warning := range last.Warnings {
		if !slices.Contains(head[0].Warnings, warning) {
			c.Hints = append(c.Hints, warning)
		}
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
