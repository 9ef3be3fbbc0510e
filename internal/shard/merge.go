// Package shard makes one run of the shards of a load. Package kube, beneath it, runs them on a cluster.
package shard

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/internal/text/input"
)

// Merging is what to merge.
type Merging struct {
	Paths []string
	Spans []string // files or folders of the system's spans
	// Like stands for the scenario, where there may be no shard at all, and Problems say why some are absent.
	Like     *artifacts.Run
	Problems []string
}

// Merge writes the run under root. It holds one shard's operations at a time. What is wrong with the shards is among the run's problems.
func Merge(ctx context.Context, m Merging, root string) (*artifacts.Run, error) {
	runs, leftOut, err := find(m.Paths)
	if err != nil {
		return nil, err
	}
	if len(m.Paths) == 1 && m.Like == nil { // a run that is merged again keeps what it was asked for with
		if earlier, err := artifacts.Open(m.Paths[0]); err == nil && len(earlier.Shards) > 0 {
			m.Like = earlier
		}
	}
	like := m.Like
	if len(runs) > 0 {
		like = typical(runs)
	} else if like == nil {
		return nil, errors.New("no shards were given")
	}
	if err := CheckSpans(like, m.Spans); err != nil {
		return nil, err
	}
	r := &merger{run: &artifacts.Run{
		State:      artifacts.Running,
		Epoch:      time.Now(),
		Scenario:   like.Scenario,
		Origin:     like.Origin,
		Multiplier: like.Multiplier,
		Strict:     like.Strict,
		Cap:        like.Cap,
		Host:       like.Host,
		Problems:   m.Problems,
		Warnings:   leftOut,
	}}
	if asked := m.Like; asked != nil {
		r.run.Scenario = asked.Scenario
		r.run.Origin = asked.Origin
		r.run.Multiplier = asked.Multiplier
		r.run.Strict = asked.Strict
		r.run.Repeat = asked.Repeat
	}
	if err := r.checkShards(ctx, like, runs); err != nil {
		return nil, err
	}
	secrets := secretsOf(like, r.members)
	collected, err := readCollected(ctx, r.run, m.Spans, secrets)
	if err != nil {
		return nil, err
	}
	r.run.Secrets = secrets
	out, err := artifacts.Create(root, r.run)
	if err != nil {
		return nil, store.Failed(err)
	}
	for _, shard := range r.members {
		err = cmp.Or(err, ctx.Err())
		if err == nil {
			err = r.copy(out, shard)
		}
	}
	if r.spans != nil {
		err = errors.Join(err, r.spans.Close())
	}
	if err := errors.Join(err, out.Close(), storeCollected(collected, r.run)); err != nil {
		return nil, store.Failed(err)
	}
	// With a part of the load amiss, a missed SLO would tell of that and not of the system.
	r.run.State = artifacts.Complete
	if len(r.run.Problems) > 0 {
		r.run.State = artifacts.Aborted
	}
	return r.run, r.run.Save()
}

// copy adds a shard's samples and spans. It fails only if they cannot be written: checkShards has named a shard that cannot be read.
func (r *merger) copy(out *artifacts.Writer, shard *artifacts.Run) (err error) {
	shift := r.shift(shard)
	batch := make([]artifacts.Sample, 0, 4096)
	for part := artifacts.Whole; part < artifacts.Pause; part++ {
		flush := func() {
			if part == artifacts.Whole {
				r.run.Planned += len(batch)
				err = cmp.Or(err, out.WriteSamples(batch))
			} else if len(batch) > 0 {
				r.run.AddParts(batch)
				err = cmp.Or(err, out.WriteParts(batch))
			}
			batch = batch[:0]
		}
		_ = shard.Parts(part, func(s artifacts.Sample) {
			s.Due, s.Done = max(0, s.Due+shift), max(0, s.Done+shift)
			if s.Sent > 0 {
				s.Sent = max(1, s.Sent+shift)
			}
			batch = append(batch, s)
			if len(batch) == cap(batch) {
				flush()
			}
		})
		flush()
	}
	for _, warning := range shard.Warnings {
		if len(r.run.Warnings) < 20 && !slices.Contains(r.run.Warnings, warning) {
			r.run.Warnings = append(r.run.Warnings, warning)
		}
	}
	r.run.SpanCount += shard.SpanCount
	r.run.Relogins += shard.Relogins
	return cmp.Or(err, r.copySpans(out, shard))
}

// copySpans ends a last line that was cut off, so that it takes no other with it.
func (r *merger) copySpans(out *artifacts.Writer, shard *artifacts.Run) error {
	in, err := input.Open(filepath.Join(shard.Dir, artifacts.SpansFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	if r.spans == nil {
		r.spans, err = out.Create(artifacts.SpansFile)
		if err != nil {
			return err
		}
	}
	_, err = io.Copy(r.spans, io.MultiReader(in, strings.NewReader("\n")))
	return err
}
