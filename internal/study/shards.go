package study

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/shard"
	"github.com/perfcage/perfcage/internal/text/progress"
)

// Merge is perf.Merge.
func Merge(ctx context.Context, dirs []string, o MergeOptions) (*analyze.Report, error) {
	return merge(ctx, shard.Merging{Paths: dirs, Spans: o.Spans}, o.Options, func(run *artifacts.Run) error {
		run.Multiplier = cmp.Or(o.Multiplier, run.Multiplier)
		run.Strict = run.Strict || o.Strict
		run.Repeat = o.Repeat
		if run.Origin.Labels == nil {
			run.Origin.Labels = maps.Clone(o.Labels)
		}
		maps.Copy(run.Origin.Labels, o.Labels)
		return nil
	})
}

// merge gives edit the run before it is judged.
func merge(ctx context.Context, m shard.Merging, o Options, edit func(*artifacts.Run) error) (*analyze.Report, error) {
	say := progress.New(o.Progress)
	defer say.Clear()
	say.Status("merging")
	run, err := shard.Merge(ctx, m, o.root())
	if err == nil {
		err = errors.Join(edit(run), run.Save())
	}
	if err != nil {
		return nil, err
	}
	debug.FreeOSMemory() // judging takes one large block, which the shards' small ones cannot serve
	say.Status("judging")
	return runReport(ctx, run, nil), nil
}

// A Cluster runs a plan's shards, and leaves each one's run in a folder of its own under dir.
type Cluster func(ctx context.Context, plan *scenario.Plan, dir string, say *progress.Printer) error

// ErrNothingRan wraps a cluster's error that is the user's to mend, before anything was started.
var ErrNothingRan = errors.New("nothing was started")

// RunOnCluster is [Run] with all the shards sent from a cluster. spans is as in [MergeOptions].
func RunOnCluster(ctx context.Context, s schema.Scenario, o Options, cluster Cluster, spans []string) (*analyze.Report, error) {
	plan, err := planRun(ctx, s, o)
	if err != nil {
		return nil, err
	}
	m := shard.Merging{Like: plan.Record(), Spans: spans}
	if len(spans) > 0 && !plan.Trace {
		return nil, shard.CheckSpans(m.Like, spans)
	}
	dir := filepath.Join(o.root(), "perfcage-shards-"+rand.Text()) // it is made with the first result
	unmerged := false
	defer func() {
		if !unmerged {
			_ = os.RemoveAll(dir)
		}
	}()
	say := progress.New(o.Progress)
	err = cluster(ctx, plan, dir, say)
	say.Clear()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, ErrNothingRan):
		return nil, err
	case err != nil:
		m.Problems = []string{err.Error()}
	}
	if runs, _ := filepath.Glob(filepath.Join(dir, "*", artifacts.RunFile)); len(runs) > 0 {
		m.Paths = runs
	}
	// The collector writes them during the load, so they are looked for only now.
	absent := shard.CheckSpans(m.Like, spans)
	if absent != nil {
		m.Spans = nil
	}
	merged, err := merge(ctx, m, o, func(run *artifacts.Run) error {
		if absent != nil {
			run.Warnings = append(run.Warnings, absent.Error()+"; add the span files with perfcage merge "+run.Dir+" --spans FILE")
		}
		if len(m.Paths) == 0 {
			return nil
		}
		return os.Rename(dir, filepath.Join(run.Dir, artifacts.ShardsDir))
	})
	unmerged = err != nil && len(m.Paths) > 0
	if unmerged {
		err = fmt.Errorf("%w; the results are kept, for perfcage merge %s", err, dir)
	}
	return merged, err
}
