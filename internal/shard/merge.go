// Package shard makes one run of the shards of a load. Package kube, beneath it, runs them on a cluster.
package shard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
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
	runs, err := find(m.Paths)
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
	r := &roll{run: &artifacts.Run{
		State: artifacts.Running, Epoch: time.Now(), Scenario: like.Scenario, Origin: like.Origin, Multiplier: like.Multiplier, Strict: like.Strict,
		Cap: like.Cap, Host: like.Host, Problems: m.Problems,
	}}
	if asked := m.Like; asked != nil {
		r.run.Scenario, r.run.Origin, r.run.Multiplier, r.run.Strict, r.run.Repeat = asked.Scenario, asked.Origin, asked.Multiplier, asked.Strict, asked.Repeat
	}
	if err := r.call(ctx, like, runs); err != nil {
		return nil, err
	}
	out, err := artifacts.Create(root, r.run)
	if err != nil {
		return nil, err
	}
	for _, shard := range r.members {
		err = cmp.Or(err, ctx.Err())
		if err == nil {
			err = r.copy(out, shard)
		}
	}
	if err := errors.Join(err, out.Close(), collect(m.Spans, filepath.Join(r.run.Dir, artifacts.CollectedDir))); err != nil {
		return nil, err
	}
	// With a part of the load amiss, a missed SLO would tell of that and not of the system.
	r.run.State = artifacts.Complete
	if len(r.run.Problems) > 0 {
		r.run.State = artifacts.Aborted
	}
	return r.run, r.run.Save()
}

// CheckSpans refuses span files that could not be joined to a scenario's operations.
func CheckSpans(like *artifacts.Run, paths []string) error {
	if len(paths) > 0 && !like.Scenario.Trace {
		return errors.New("span files need a scenario with trace: true, so that its requests carry trace ids")
	}
	for _, path := range paths {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		_ = f.Close()
	}
	return nil
}

// copy adds a shard's samples and spans. It fails only if they cannot be written: the roll has named a shard that cannot be read.
func (r *roll) copy(out *artifacts.Writer, shard *artifacts.Run) (err error) {
	shift, batch := r.shift(shard), make([]artifacts.Sample, 0, 4096)
	for part := artifacts.Whole; part < artifacts.Pause; part++ {
		flush := func() {
			if part == artifacts.Whole {
				r.run.Planned, err = r.run.Planned+len(batch), cmp.Or(err, out.WriteSamples(batch))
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
	absent := appendFile(filepath.Join(r.run.Dir, artifacts.SpansFile), filepath.Join(shard.Dir, artifacts.SpansFile))
	if errors.Is(absent, fs.ErrNotExist) {
		return err
	}
	return cmp.Or(err, absent)
}

func appendFile(to, from string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}

// collect copies span files as they are, so that the run can be judged again without them.
func collect(paths []string, dir string) error {
	for i, path := range paths {
		to := filepath.Join(dir, fmt.Sprintf("%d-%s", i+1, filepath.Base(path)))
		info, err := os.Stat(path)
		if err == nil && info.IsDir() {
			err = os.CopyFS(to, os.DirFS(path))
		} else if err == nil {
			err = cmp.Or(os.MkdirAll(dir, 0o777), appendFile(to, path))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
