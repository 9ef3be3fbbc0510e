package main

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/judge/stats"
)

// size is the gate that a change's long rounds moved furthest for its tolerance, and by how much.
func size(trials []trial) (metric string, change, tolerances float64) {
	changes, limits := map[string][]float64{}, map[string]float64{}
	for _, t := range trials {
		for _, g := range t.Gates {
			// One round says too little of a tail or of errors.
			if t.Kind == long && !strings.HasSuffix(g.Metric, "errors") && !strings.HasPrefix(g.Metric, "p9") {
				changes[g.Metric], limits[g.Metric] = append(changes[g.Metric], g.Change), g.Tolerance
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		if median := stats.Median(changes[name]); metric == "" || median/limits[name] > tolerances {
			metric, change, tolerances = name, median, median/limits[name]
		}
	}
	return metric, change, tolerances
}

// roundsToSee adds a change to the rounds of identical code, and finds the first look that calls it a
// regression. Past the rounds that were run, it supposes more like them, centred on the change.
func roundsToSee(identical []float64, change, tolerance float64) int {
	var rounds []float64
	for _, c := range identical {
		rounds = append(rounds, math.Log1p(c)+math.Log1p(change))
	}
	for n := 2; ; n++ {
		centre := stats.NewCentre(rounds[:min(n, len(rounds))], 0).After(n)
		if n > len(rounds) {
			centre.Estimate = math.Log1p(change)
		}
		if centre.Interval(stats.FalseAlarms*stats.Spend(n)).Direction(math.Log1p(tolerance)) == stats.Up {
			return n
		}
	}
}

// tally counts the trials of one kind.
type tally struct {
	trials, regressions, unchanged, passed int
	seconds                                []float64
}

func (t *tally) add(trials []trial, kind string) *tally {
	for _, one := range trials {
		if one.Kind != kind {
			continue
		}
		t.trials, t.seconds = t.trials+1, append(t.seconds, one.Seconds)
		if one.Exit == 0 {
			t.passed++
		}
		switch analyze.Verdict(one.Verdict) {
		case analyze.Regression:
			t.regressions++
		case analyze.NoChange:
			t.unchanged++
		default:
		}
	}
	return t
}

func (t *tally) String() string {
	return fmt.Sprintf("%d / %d / %d of %d, %.0f s, %.0f s", t.regressions, t.unchanged, t.passed, t.trials, stats.Median(t.seconds), slices.Max(append(t.seconds, 0)))
}

// printScores prints a row for each change, then the totals, and reports whether they meet the targets.
func printScores(trials []trial) bool {
	groups := map[string][]trial{}
	for _, t := range trials {
		groups[t.System+" | "+t.Change] = append(groups[t.System+" | "+t.Change], t)
	}
	fmt.Println("| System | Change | True size | Quiet: regression / no-change / exit 0, median and longest time | Busy |\n|---|---|---|---|---|")
	large, same := map[string]*tally{quiet: {}, busy: {}}, map[string]*tally{quiet: {}, busy: {}}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		group, trueSize := groups[name], ""
		metric, change, tolerances := size(group)
		if metric != "" {
			trueSize = fmt.Sprintf("%s %+.0f%%", metric, 100*change)
		}
		fmt.Printf("| %s | %s | %s | %s |\n", name, trueSize, new(tally).add(group, quiet), new(tally).add(group, busy))
		for _, kind := range []string{quiet, busy} {
			if group[0].Change == identical {
				same[kind].add(group, kind)
			} else if tolerances >= 2 {
				large[kind].add(group, kind)
			}
		}
	}
	fmt.Printf("\ntwice the tolerance or more: quiet %s; busy %s\nidentical: quiet %s; busy %s\n", large[quiet], large[busy], same[quiet], same[busy])
	for _, t := range trials {
		if t.Kind == fine && len(t.Changes) > 1 {
			n := roundsToSee(t.Changes, 0.02, 0.01)
			fmt.Printf("%s: 2%% at a tolerance of 1%% takes %d rounds and %.0f s; %d rounds were run\n", t.System, n, float64(n)*t.Seconds/float64(t.Rounds), t.Rounds)
		}
	}
	return 20*large[quiet].regressions >= 19*large[quiet].trials && 20*large[busy].regressions >= 19*large[busy].trials &&
		60*(same[quiet].regressions+same[busy].regressions) <= max(60, same[quiet].trials+same[busy].trials) && 5*same[quiet].unchanged >= 4*same[quiet].trials &&
		50*(same[quiet].passed+same[busy].passed) >= 49*(same[quiet].trials+same[busy].trials)
}
