package perf

import (
	"context"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/study"
)

// Compare runs two versions of a system against each other until it is clear whether head is
// worse than base, or the budget ends. They must have the same cap, load and capture settings.
//
// Each round starts both afresh and gives each the scenario's load, in short slices that take
// turns, so that what the machine does meanwhile falls on both alike. Errors are as for [Run].
func Compare(ctx context.Context, base, head Scenario, o CompareOptions) (*analyze.Comparison, error) {
	return study.Compare(ctx, base, head, o)
}

// CompareWithBase is [Compare] for one scenario, as a git revision has it and as the work tree does. Each side is built
// from its own checkout, which it sees at the workspace's path.
func CompareWithBase(ctx context.Context, s Scenario, ref string, o CompareOptions) (*analyze.Comparison, error) {
	return study.CompareWithBase(ctx, s, ref, o)
}

// Capacity finds the highest constant rate at which the scenario's SLOs hold under its cap.
//
// It searches from the scenario's rate, or from the throughput of its closed loop. Every try is an
// ordinary run on fresh processes. Errors are as for [Run].
func Capacity(ctx context.Context, s Scenario, o Options) (*analyze.Capacity, error) {
	return study.Capacity(ctx, s, o)
}

// Fit finds the smallest CPU quota and memory under which the scenario's SLOs hold at its load,
// and recommends them plus headroom.
//
// It runs the scenario with the whole machine, searches for the quota, then for the memory, and
// last tries the recommendation itself. Errors are as for [Run].
func Fit(ctx context.Context, s Scenario, o FitOptions) (*analyze.Fit, error) {
	return study.Fit(ctx, s, o)
}

// Bisect shows that the git revision bad has regressed from good, and finds the commit that did it.
//
// Every commit is built in a checkout of its own, and given the load, cap and gates of s. One that does
// not build or start is stepped over. Errors are as for [Run].
func Bisect(ctx context.Context, s Scenario, good, bad string, o HistoryOptions) (*analyze.Bisection, error) {
	return study.Bisect(ctx, s, good, bad, o)
}

// Trend measures the commits after from, up to to, each against from, and marks the steps. It is as [Bisect] otherwise.
func Trend(ctx context.Context, s Scenario, from, to string, o HistoryOptions) (*analyze.Trend, error) {
	return study.Trend(ctx, s, from, to, o)
}

// Merge makes one run of the directories of its shards, stores it and judges it on all their samples. A folder
// stands for the shards under it. One that is missing, repeated, cut off, late, starved or foreign makes the run invalid.
func Merge(ctx context.Context, dirs []string, o MergeOptions) (*analyze.Report, error) {
	return study.Merge(ctx, dirs, o)
}
