package judge

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/metrics"
	"github.com/perfcage/perfcage/slo"
)

// scrapes are the system's own metrics.
type scrapes struct {
	table *metrics.Table // nil without any
	cut   string         // why their file cannot be trusted, or nothing
	// clock puts their times on the run's, from which stalls may have been cut.
	clock func(time.Duration) time.Duration
}

func (r *Run) readScrapes() {
	if !slices.ContainsFunc(r.Stored.Scenario.Processes, func(p artifacts.Process) bool { return p.Scraped }) {
		return
	}
	table, err := metrics.Read(r.Stored, func(yield func(time.Duration) bool) {
		for i := range r.All.Len() {
			if op := r.All.At(i); op.Outcome() == artifacts.OK && !yield(op.Done()) {
				return
			}
		}
	})
	r.scrapes = scrapes{table: table, clock: func(t time.Duration) time.Duration { return t }}
	if err != nil {
		r.scrapes.cut = cutOff(artifacts.MetricsFile, "%v", err)
	}
}

// Scrapes is nil for a run that has none.
func (r *Run) Scrapes() *metrics.Table { return r.scrapes.table }

// Scraped is the figure of a selector of the system's own metrics. If it has none, its Note says why.
func (r *Run) Scraped(o slo.Objective) metrics.Figure { return r.scrapedBetween(o)(r.Start, r.End) }

func (r *Run) scrapedBetween(o slo.Objective) func(from, to time.Duration) metrics.Figure {
	var query *metrics.Query
	lacking := r.scrapes.cut
	if r.scrapes.table != nil {
		var err error
		if query, err = r.scrapes.table.Query(o); err != nil {
			lacking = err.Error()
		}
	} else if lacking == "" {
		lacking = "the run scraped no process; give one the key metrics, and run it again"
	}
	return func(from, to time.Duration) metrics.Figure {
		if lacking != "" {
			return metrics.Figure{Note: lacking}
		}
		// The scrape after the load has what its last operations did.
		if to >= r.loadEnd && r.End >= r.scrapes.clock(r.Stored.Measure.End) {
			to = math.MaxInt64
		}
		return query.Over(from, to, r.scrapes.clock)
	}
}

func (r *Run) judgeScraped(o slo.Objective) Result {
	between := r.scrapedBetween(o)
	whole := between(r.Start, r.End)
	if warning := o.Text + ": " + whole.Note; whole.N > 0 && whole.Note != "" && !slices.Contains(r.Warnings, warning) {
		r.Warnings = append(r.Warnings, warning)
	}
	if o.Every == 0 || whole.N == 0 {
		return holdRange(o, whole, r.Multiplier)
	}
	var undecided Result
	result := newResult(o, o.JudgeWindows(r.Start, r.loadEnd, r.Multiplier, func(from, to time.Duration) slo.Result {
		if r.timeApart(from, to) > 0 {
			return o.Judge(0, 0, r.Multiplier)
		}
		window := holdRange(o, between(from, to), r.Multiplier)
		if window.Untrusted && window.N > 0 && !undecided.Untrusted {
			undecided = window
		}
		return window.Result
	}))
	switch {
	case undecided.Untrusted && !result.Missed():
		return undecided
	case result.Evidence == slo.NoData:
		result.Note = "no window is left to judge"
	}
	return result
}

// holdRange meets an objective only if every figure in the range would, and misses it only if none would.
func holdRange(o slo.Objective, f metrics.Figure, multiplier float64) Result {
	if f.N == 0 {
		return noData(o, multiplier, "%s", f.Note)
	}
	result := newResult(o, o.Judge(f.Value, f.N, multiplier))
	result.LowerBound = math.IsInf(f.High, 1) && !math.IsInf(f.Low, -1)
	// A bucket's bound is the limit that users write, and it need not survive a change of unit to the last bit.
	low, high, limit := f.Low, f.High, result.Limit
	if margin := math.Abs(limit) * 1e-9; low < high && f.Doubt == "" {
		low, high = low+margin, high-margin
	}
	switch format := o.Unit().Format; {
	case o.Allows(low, multiplier) == o.Allows(high, multiplier):
		if result.Met = o.Allows(low, multiplier); f.Doubt != "" {
			result.Note = "it may have been more: " + f.Doubt
		}
	case math.IsInf(low, -1):
		Distrust(&result, "it is unknown: "+f.Doubt)
	case f.Doubt != "":
		Distrust(&result, fmt.Sprintf("it was at least %s, and may have been more: %s", format(f.Low), f.Doubt))
	case result.LowerBound:
		Distrust(&result,
			fmt.Sprintf("it is above the last bucket, which ends at %s; add buckets up to the limit", format(f.Low)))
	default:
		Distrust(&result, fmt.Sprintf("the series place it between %s and %s, and so on either side of the limit; "+
			"make one of those the limit, give a histogram a bucket that ends at it, or select one series",
			format(f.Low), format(f.High)))
	}
	return result
}
