package shard

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/load/target"
	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/internal/text/input"
	"github.com/perfcage/perfcage/internal/text/redact"
)

// CheckSpans refuses span files that could not be joined to a scenario's operations.
func CheckSpans(like *artifacts.Run, paths []string) error {
	if len(paths) > 0 && !like.Scenario.Trace {
		return errors.New("span files need a scenario with trace: true, so that its requests carry trace ids")
	}
	for _, path := range paths {
		f, err := input.Open(path)
		if err != nil {
			return err
		}
		_ = f.Close()
	}
	return nil
}

// secretsOf is the shards' secrets as far as they can be had here: the long ones by their digests, and the others
// from this machine's environment and files.
func secretsOf(like *artifacts.Run, shards []*artifacts.Run) *redact.Set {
	set, read := new(redact.Set), map[string]bool{"": true}
	for _, objective := range like.Scenario.SLOs {
		set.Spare(objective.Text)
	}
	for _, secret := range redact.Ambient().Secrets() {
		set.AddPassword(secret)
	}
	for _, run := range shards {
		digests, _ := os.ReadFile(filepath.Join(run.Dir, artifacts.DigestsFile)) // one without a long secret has none
		set.AddDigests(digests)
		for _, variable := range run.Shard.Variables {
			set.AddPassword(os.Getenv(variable.Name))
		}
		if !read[run.Shard.DataFile] {
			read[run.Shard.DataFile] = true
			target.HideData(run.Shard.DataFile, run.Shard.SecretColumns, set.Add)
		}
	}
	return set
}

// readCollected reads the system's spans whole, and tells the run what was wrong with them. It is nil if there are none.
func readCollected(ctx context.Context, run *artifacts.Run, paths []string, secrets *redact.Set) (*spans.Store, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	s, err := spans.Read(ctx, paths, spans.Options{Export: true, Secrets: secrets})
	if errors.Is(err, spans.ErrNoSpans) {
		run.Warnings = append(run.Warnings, err.Error())
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	q := s.Quality
	run.Warnings = append(run.Warnings, q.Problems...)
	run.LostSpans = q.Lost() > q.Loss.CutEnds
	if q.DetailsCut {
		run.Warnings = append(run.Warnings, "the added spans have more events and long attributes than are kept")
	}
	return s, nil
}

// storeCollected keeps them in the run, so that it can be judged again without their files.
func storeCollected(s *spans.Store, run *artifacts.Run) error {
	if s == nil {
		return nil
	}
	dir := filepath.Join(run.Dir, artifacts.CollectedDir)
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	}
	return store.Write(filepath.Join(dir, "spans.csv"), func(w io.Writer) error { return s.Export(w, func(int32) bool { return true }) })
}
