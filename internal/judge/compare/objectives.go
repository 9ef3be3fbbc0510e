package compare

import (
	"slices"

	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/slo"
)

// An objective is an SLO of either side, and in how many rounds one side alone missed it.
type objective struct {
	slo.Objective
	Miss
}

// A Miss is an SLO that head has missed in rounds in which the base met it.
type Miss struct {
	SLO      string
	Selector string // by which it is accepted
	// Over is the largest share by which head was over a limit that an accept can raise; zero for another kind.
	Over      float64
	HeadAlone int
	Rounds    int
	Unjudged  int // rounds in which the base met it, and head has no figure for it, or has lost spans
	// Verdict is Up if that is more than chance, and Unclear if it may prove so.
	Verdict stats.Direction

	baseAlone int
}

// warmUp is held to as if it were an SLO.
var warmUp = slo.Objective{Text: "no errors in the warm-up", Scope: slo.Run, Metric: slo.Errors}

// allowedInWarmUp is the share of its operations that may fail, where the SLOs expect errors.
const allowedInWarmUp = 0.1

// holdToSLOs holds both sides to the SLOs of both. Those on errors have a rule of their own.
func (r *Rounds) holdToSLOs(base, head *judge.Run) {
	if r.n == 0 {
		all := []slo.Objective{warmUp}
		for _, o := range slices.Concat(head.Objectives, base.Objectives) {
			if (o.Metric != slo.Errors || o.Scope == slo.Span) && !o.Metric.IsCounted() &&
				!slices.ContainsFunc(all, func(other slo.Objective) bool { return other.Text == o.Text }) {
				all = append(all, o.Objective)
			}
		}
		for _, o := range all {
			if raised, holds := accepted(o, r.accepts(o)); holds {
				r.objectives = append(r.objectives, &objective{raised, Miss{SLO: o.Text, Selector: gate.Gate{Objective: o}.String()}})
			}
		}
	}
	judged := func(run *judge.Run, o slo.Objective) (result judge.Result) {
		if o.Text != warmUp.Text {
			return run.Judge(o)
		}
		allowed := o.Limit
		if base.AllowsErrors() && head.AllowsErrors() {
			allowed += allowedInWarmUp
		}
		result.Evidence = slo.Observed
		result.Met = float64(run.Stored.WarmupFailed) <= allowed*float64(run.Stored.WarmupPlanned)
		return result
	}
	for _, o := range r.objectives {
		switch b, h := judged(base, o.Objective), judged(head, o.Objective); {
		case b.Met && !b.Untrusted && (h.Evidence == slo.NoData || h.Untrusted && o.Scope == slo.Span):
			o.Unjudged++
		case b.Untrusted || h.Untrusted:
		case h.Missed() && b.Met:
			if o.HeadAlone++; scales(o.Objective) && h.Limit > 0 {
				o.Over = max(o.Over, h.Observed/h.Limit-1)
			}
		case b.Missed() && h.Met:
			o.baseAlone++
		}
	}
}

// scales reports whether a limit is one that a larger figure misses, and no share.
func scales(o slo.Objective) bool { return o.Unit() != slo.Share && !o.IsFloor() }

// accepted moves a limit by the largest tolerance that is accepted for it. It reports false if the limit is waived.
func accepted(o slo.Objective, accepts []gate.Accept) (moved slo.Objective, holds bool) {
	var tolerance float64
	for _, a := range accepts {
		tolerance = max(tolerance, a.Tolerance)
		if a.Tolerance == 0 {
			return o, false
		}
	}
	switch {
	case scales(o):
		o.Limit *= 1 + tolerance
	case o.IsFloor():
		o.Limit *= 1 - tolerance
	default:
		o.Limit += tolerance
	}
	return o, true
}

// Where the sides are alike, head alone misses an SLO in at most a quarter of the rounds: when each misses it in half.
const byChance, missAlpha = 0.25, 0.001

// misses is the SLOs that head is worse at, or may be.
func (r *Rounds) misses() (all []Miss) {
	for _, o := range r.objectives {
		o.Rounds = r.n
		switch miss := o.Miss; {
		case stats.AtLeast(o.HeadAlone, r.n, byChance) <= missAlpha && 4*o.baseAlone <= o.HeadAlone:
			miss.Verdict = stats.Up
			all = append(all, miss)
		case 2*(o.HeadAlone+o.Unjudged) > r.n:
			all = append(all, miss)
		}
	}
	return all
}
