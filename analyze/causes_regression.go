package analyze

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/causes"
	"github.com/perfcage/perfcage/internal/causes/regression"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/compare"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// evidenceOf is the rounds of base and head. The round that followed them comes whole or not at all.
func evidenceOf(replayed *compare.Replayed) (sides [2]regression.Side) {
	runs, counts := replayed.Runs, replayed.Counts()
	explained := min(len(runs[artifacts.ProfiledBase]), len(runs[artifacts.ProfiledHead]))
	for i, roles := range [2][2]artifacts.Role{{artifacts.Base, artifacts.ProfiledBase}, {artifacts.Head, artifacts.ProfiledHead}} {
		sides[i].Timed = runs[roles[0]]
		if explained > 0 {
			sides[i].Explained = runs[roles[1]][explained-1]
		}
		if len(counts) > 0 {
			sides[i].Counts = counts[len(counts)-1][i]
		}
	}
	return sides
}

// explainRegression joins what the system's own spans say, if it has any, with what needs none.
func explainRegression(ctx context.Context, c *Comparison, sides [2]regression.Side, soak compare.Soak, failed []slo.Objective) {
	var requests [2][]*causes.Request
	var explained [2][]*artifacts.Run
	for i, side := range sides {
		rounds := side.Timed
		if side.Explained != nil {
			explained[i] = append(explained[i], side.Explained)
			// The spans of recorded calls, in this round alone, would seem to come and go.
			if len(side.Explained.Links) == 0 && !slices.Contains(rounds, side.Explained) {
				rounds = slices.Concat(rounds, explained[i])
			}
		}
		if len(rounds) > 0 && rounds[0].Scenario.Trace {
			requests[i] = roundRequests(ctx, rounds)
		}
	}
	e := regression.Evidence{Base: sides[0], Head: sides[1], Soak: soak, Failed: failed, Changed: c.Changed}
	e.CPU, c.Profiles = differences(explained[0], explained[1], c.Changed)
	base, head := causes.StoresOf(requests[0]), causes.StoresOf(requests[1])
	if slices.ContainsFunc(base, hasSystemSpans) {
		e.BySpans = causes.Growth(requests[0], requests[1], clockIn(time.UTC))
	}
	c.Causes = listed(regression.Explain(ctx, e))

	var drawn SpanReport
	addExamples(&drawn, c.Causes, nil, slices.Concat(head, callExamples(ctx, sides[1], c.Causes), base)...)
	c.Examples = append(drawn.Examples, drawn.MoreExamples...)
	c.Hints = append(c.Hints, hints(sides, c.Causes)...)
}

func hasSystemSpans(s *spans.Store) bool {
	return slices.ContainsFunc(s.Ops, func(op spans.Operation) bool { return op.Service != artifacts.GeneratorService })
}

// callExamples gives each cause about recorded calls a typical trace with them, and returns the store that has those.
func callExamples(ctx context.Context, head regression.Side, found []Cause) []*spans.Store {
	run := head.Explained
	if head.Counts != nil && (run == nil || len(run.Links) == 0) {
		run = head.Counts.Run
	}
	if run == nil || len(run.Links) == 0 {
		return nil
	}
	d, err := judge.SpansOf(ctx, run)
	if d == nil || err != nil {
		return nil
	}
	s := d.Store
	for i := range found {
		c, times := &found[i], map[int]int64{}
		for span := range int32(s.Len()) {
			if op := s.Ops[s.Op[span]]; op.Service == c.Service && op.Name == c.Name && s.Parent[span] >= 0 {
				times[s.TraceOf(span)] += s.Dur[span]
			}
		}
		if len(times) > 0 && len(c.Examples) == 0 {
			traces := slices.SortedFunc(maps.Keys(times), func(a, b int) int { return cmp.Or(cmp.Compare(times[a], times[b]), a-b) })
			c.Examples = []string{s.TraceID(traces[len(traces)/2])}
		}
	}
	return []*spans.Store{s}
}

// hints says what else bears on a regression, and what would show more.
func hints(sides [2]regression.Side, found []Cause) (all []string) {
	head := sides[1]
	if len(head.Timed) == 0 {
		return nil
	}
	if before, after := throttling(sides[0].Timed), throttling(head.Timed); after-before >= 0.1 {
		all = append(all, fmt.Sprintf("head was throttled in %s of the quota's periods, and the base in %s", units.Percent(after), units.Percent(before)))
	}
	scenario := cmp.Or(head.Explained, head.Timed[0]).Scenario
	if len(scenario.Processes) == 0 {
		return all
	}
	if !scenario.Trace && (len(found) == 0 || found[0].Kind == causes.Waiting) {
		all = append(all, "set trace: true to learn which span grew")
	}
	if !slices.ContainsFunc(scenario.Processes, func(p artifacts.Process) bool { return p.Profiled || p.Sampled }) {
		return append(all, "set profile: true to learn which function grew")
	}
	// The warnings of the profiled round say what a profile lacks.
	for _, warning := range cmp.Or(head.Explained, head.Timed[0]).Warnings {
		if !slices.Contains(head.Timed[0].Warnings, warning) {
			all = append(all, warning)
		}
	}
	return all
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
