package analyze

import (
	"cmp"
	"context"
	"fmt"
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

// CompareOptions say what gates a comparison. Without Gates, the default family does:
// the median, the tail, CPU, memory, throughput, start-up, each named request, and calls per request. For a stored
// comparison, zero values keep what it was run with.
type CompareOptions struct {
	// Gates are each an SLO's selector or calls_per_trace, and if wanted a tolerance, as in "op(*).p50 +10%".
	Gates []string
	// Tolerance is for the gates that state none: 0.05, the default, is 5%. In the family it is the
	// median's, and the others follow in proportion.
	Tolerance float64
	// Accept has deliberate costs: each a gate with its tolerance for this change, or a selector alone to waive its gates.
	Accept []string
	Strict bool // Inconclusive exits as Invalid does, even if it is bounded
}

// Validate reports an unknown metric or an impossible tolerance.
func (o CompareOptions) Validate() error {
	_, err := o.terms(&artifacts.Study{FalseAlarms: stats.FalseAlarms})
	return err
}

// terms are a study's, with what the options replace or add.
func (o CompareOptions) terms(stored *artifacts.Study) (compare.Terms, error) {
	study := *stored
	study.Tolerance, study.Accepted = cmp.Or(o.Tolerance, study.Tolerance), slices.Concat(study.Accepted, gate.Lines(o.Accept...))
	if gates := gate.Lines(o.Gates...); len(gates) > 0 {
		study.Metric, study.Gates, study.BaseGates = "", gates, nil
	}
	return compare.TermsOf(&study)
}

func newComparison(f Finding) *Comparison {
	return &Comparison{Finding: f, Changes: []float64{}, Gates: []Gate{}, Metrics: []Change{}, Causes: []Cause{}}
}

// CheckComparison judges the rounds that perf.Compare stored in dir.
func CheckComparison(ctx context.Context, dir string, opts CompareOptions) (*Comparison, error) {
	study, finding, err := judge.OpenStudy(dir, artifacts.Compare)
	if err != nil {
		return nil, err
	}
	terms, err := opts.terms(study)
	if err != nil {
		return nil, err
	}
	replayed, err := compare.Replay(ctx, study, terms)
	if err != nil {
		return nil, err
	}
	c, runs, finished := newComparison(finding), replayed.Runs, study.State != artifacts.Running
	c.Design, c.Changed, c.Strict, c.Run = study.Design, study.Changed, c.Strict || opts.Strict, replayed.Last
	c.Uncapped = c.Run != nil && c.Run.Cap.Uncapped
	var crashes, doubts []string
	for _, side := range []artifacts.Role{artifacts.Base, artifacts.Head} {
		for _, in := range replayed.Unfit[side] {
			died, doubted := troubles(side, in)
			crashes, doubts = append(crashes, died...), append(doubts, doubted...)
		}
	}
	compare.Summarise(c, replayed.Rule(finished), terms, roundLength(runs[artifacts.Head]))
	switch {
	case len(doubts) > 0:
		judge.Invalidate(&c.Finding, doubts...)
	case len(crashes) > 0:
		c.Verdict, c.Summary, c.Reasons, c.Bounded, c.ToAccept = Regression, "head died under a load that the base bore", slices.Compact(crashes), false, nil
	case c.Verdict == Regression && finished:
		// The profiled round comes whole or not at all, so that both sides have the same share of it.
		n := min(len(runs[artifacts.ProfiledBase]), len(runs[artifacts.ProfiledHead]))
		explainRegression(ctx, c, slices.Concat(runs[artifacts.Base][:c.Rounds], runs[artifacts.ProfiledBase][:n]),
			slices.Concat(runs[artifacts.Head][:c.Rounds], runs[artifacts.ProfiledHead][:n]))
	}
	judge.Settle(&c.Finding, study)
	return c, nil
}

// troubles is head's deaths under load, and all else that makes a round unfit.
func troubles(role artifacts.Role, in *judge.Run) (crashes, doubts []string) {
	doubts = convert(in.CutOff(), func(cut string) string { return string(role) + ": " + cut })
	if judge.Clean(in.Stored) && in.All.Len() == in.Stored.Planned {
		return nil, doubts
	}
	report := &Report{Run: in.Stored, Load: Load{Planned: in.All.Len()}}
	for _, reason := range judge.ReasonsOf(report) {
		brief, more := judge.Say(report, reason)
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
func leastCPU(c *Comparison) float64 {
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

func explainRegression(ctx context.Context, c *Comparison, base, head []*artifacts.Run) {
	earlier, now := roundRequests(ctx, base), roundRequests(ctx, head)
	grew, profiles := explainGrowth(causes.Growth(earlier, now).Causes, base, head, leastCPU(c), c.Changed)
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
