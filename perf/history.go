package perf

import (
	"cmp"
	"context"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/scenario/slip"
	"github.com/perfcage/perfcage/internal/study"
)

// HistoryOptions are the options of [Bisect] and [Trend].
type HistoryOptions struct {
	Options
	// Metric, Gates, Tolerance and WholeRounds are as in [CompareOptions].
	Metric, Gates string
	Tolerance     float64
	WholeRounds   bool
	// Budget bounds the whole, builds included; the default is 30 minutes. The same call goes on
	// from where one that ran out, or was interrupted, stopped.
	Budget time.Duration
	// Merged follows the branch that each merge brought in, and not its first parent.
	Merged bool
	// Read is as in [BaseOptions].
	Read func(file string) (Scenario, error)

	// Commits is the most that a trend measures, evenly spaced; the default is 20. With Tags it takes only tagged ones.
	Commits int
	Tags    bool
}

// Bisect shows that the git revision bad has regressed from good, and finds the commit that did it.
//
// Every commit is built in a checkout of its own, and given the load, cap and gates of s. One that does
// not build or start is stepped over. Errors are as for [Run].
func Bisect(ctx context.Context, s Scenario, good, bad string, o HistoryOptions) (*analyze.Bisection, error) {
	h, err := o.history(s, good, bad)
	if err != nil {
		return nil, err
	}
	return study.Bisect(ctx, h, o.study())
}

// Trend measures the commits after from, up to to, each against from, and marks the steps. It is as [Bisect] otherwise.
func Trend(ctx context.Context, s Scenario, from, to string, o HistoryOptions) (*analyze.Trend, error) {
	h, err := o.history(s, from, to)
	if err != nil {
		return nil, err
	}
	return study.Trend(ctx, h, o.Commits, o.Tags, o.study())
}

func (o HistoryOptions) history(s Scenario, from, to string) (h study.History, err error) {
	h = study.History{From: from, To: to, Merged: o.Merged, Described: s.description(o.Read)}
	h.Comparison = CompareOptions{Options: o.Options, Metric: o.Metric, Gates: o.Gates, Tolerance: o.Tolerance, Budget: o.Budget, WholeRounds: o.WholeRounds}.comparison()
	h.Plans[1], err = s.resolve(o.Options)
	return h, cmp.Or(h.Rule.Validate(), slip.Gates(o.Metric+"\n"+o.Gates), err)
}
