package analyze

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/compare"
	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/judge/stats"
)

// CompareOptions say what gates a comparison. Without Gates, the default family does:
// the median, the tail, CPU, memory and its growth, throughput, start-up, each named request, and the calls that each makes. For a stored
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
	ruling := replayed.Rule(finished)
	compare.Summarise(c, ruling, terms, roundLength(runs[artifacts.Head]))
	switch {
	case len(doubts) > 0:
		judge.Invalidate(&c.Finding, doubts...)
	case len(crashes) > 0:
		c.Verdict, c.Summary, c.Reasons, c.Bounded, c.ToAccept = Regression, "head died under a load that the base bore", slices.Compact(crashes), false, nil
	case c.Verdict == Regression && finished:
		explainRegression(ctx, c, evidenceOf(replayed), replayed.Leak(), compare.Failed(ruling))
		c.Moved = moves(ctx, runs[artifacts.Base], runs[artifacts.Head])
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
