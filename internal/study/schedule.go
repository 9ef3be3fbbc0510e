package study

import (
	"time"

	"github.com/perfcage/perfcage/internal/judge/compare"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/scenario/schema"
)

const (
	defaultBudget = 2 * time.Minute
	// overtime is how many times its budget a comparison may take in all, while a gate is open.
	overtime = 3
	// With the default budget, one that has lasted usualTime ends once no gate can be worse by nearEnough times its tolerance.
	usualTime, nearEnough = 30 * time.Second, 2
)

// schedule is how a comparison spends its time.
type schedule struct {
	round            time.Duration // zero is the whole load
	budget, patience time.Duration
	byDefault        bool // nobody asked for a budget that long
}

// agreeOnTime takes the longer of each time, so that a change cannot give itself less evidence. A budget that is asked for outranks both.
func agreeOnTime(asked time.Duration, base schema.Comparing, head *scenario.Plan) (s schedule) {
	own := head.Compare
	s.round = max(base.Round, own.Round)
	whole := min(base.Round, own.Round) == 0 && (head.Load.Count > 0 || head.Load.Duration >= s.round)
	if whole || len(head.Faults) > 0 || head.Load.FollowsClock() || head.HasTool() {
		s.round = 0
	}
	if s.budget = asked; asked == 0 {
		s.budget, s.patience = max(base.Budget, own.Budget), max(base.Patience, own.Patience)
		if min(base.Budget, own.Budget) == 0 && s.budget <= defaultBudget {
			s.budget, s.byDefault = defaultBudget, true
		}
	}
	return s
}

// goesOn reports whether a comparison that is not settled has another round, given how long the last took.
func (s schedule) goesOn(found compare.Ruling, spent, round time.Duration) bool {
	end := spent + round
	fit := func(limit time.Duration) int { return int((limit - spent) / max(round, 1)) }
	switch {
	case found.Rounds >= stats.MostRounds:
		return false
	case s.byDefault && found.Rounds < stats.LeastRounds: // with fewer, a gate could hardly fail
		return true
	case s.byDefault && end > usualTime && found.Under(nearEnough) && !found.Suspect(fit(s.budget)):
		return false
	case end <= s.budget:
		return true
	case !found.Bounded():
		return end <= max(overtime*s.budget, s.patience) || s.byDefault && found.Rounds < overtime*stats.LeastRounds
	}
	return found.Suspect(fit(s.patience))
}
