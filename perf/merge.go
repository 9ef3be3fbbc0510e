package perf

import (
	"cmp"
	"context"
	"maps"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/shard"
	"github.com/perfcage/perfcage/internal/study"
)

// MergeOptions are the options of [Merge].
type MergeOptions struct {
	Options
	// Spans are files or folders from the system's own collector, for span SLOs and causes.
	Spans []string
}

// Merge makes one run of the directories of its shards, stores it and judges it on all their samples. A folder
// stands for the shards under it. One that is missing, repeated, cut off, late, starved or foreign makes the run invalid.
func Merge(ctx context.Context, dirs []string, o MergeOptions) (*analyze.Report, error) {
	labels, err := scenario.ParseLabels(o.Labels)
	if err != nil {
		return nil, err
	}
	return study.Merge(ctx, shard.Merging{Paths: dirs, Spans: o.Spans}, o.study(), func(run *artifacts.Run) error {
		run.Multiplier, run.Strict, run.Repeat = cmp.Or(o.Multiplier, run.Multiplier), run.Strict || o.Strict, o.Repeat
		if run.Origin.Labels == nil {
			run.Origin.Labels = labels
		}
		maps.Copy(run.Origin.Labels, labels)
		return nil
	})
}
