package shard

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/store"
)

// find opens the runs that the paths stand for. A folder that is no run, or a merged one, stands
// for the shards under it that started last.
func find(paths []string) (runs []*artifacts.Run, err error) {
	var byLink []*artifacts.Run
	for _, path := range paths {
		dir := filepath.Clean(path)
		if filepath.Base(dir) == artifacts.RunFile {
			dir = filepath.Dir(dir)
		}
		var run *artifacts.Run
		if _, absent := os.Stat(filepath.Join(dir, artifacts.RunFile)); absent == nil {
			run, err = artifacts.Open(dir)
			if err != nil {
				return nil, err
			}
		}
		switch {
		case run != nil && len(run.Shards) > 0 && len(paths) > 1: // a pattern caught an earlier merge
		case run != nil && len(run.Shards) == 0 && filepath.Base(dir) == store.Latest:
			byLink = append(byLink, run)
		case run != nil && len(run.Shards) == 0:
			runs = append(runs, run)
		default:
			under, err := search(dir)
			if err != nil {
				return nil, err
			}
			runs = append(runs, under...)
		}
	}
	// A pattern catches a run by its name and again by its link.
	named := slices.Clone(runs)
	for _, run := range byLink {
		if !slices.ContainsFunc(named, func(other *artifacts.Run) bool { return other.ID == run.ID }) {
			runs = append(runs, run)
		}
	}
	if len(paths) > 0 && !slices.ContainsFunc(runs, func(run *artifacts.Run) bool { return run.Shard != nil }) {
		return nil, errors.New("none of those is a shard; make them with perfcage run --shard i/n")
	}
	return runs, nil
}

func search(root string) (runs []*artifacts.Run, err error) {
	seen := map[string]bool{} // archives turn a link into a copy
	err = filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != artifacts.RunFile {
			return err
		}
		run, err := artifacts.Open(path)
		if err == nil && run.Shard != nil && !seen[run.ID] {
			runs, seen[run.ID] = append(runs, run), true
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(runs) == 0 {
		return nil, fmt.Errorf("%s holds no shard; make them with perfcage run --shard i/n", root)
	}
	// Those that ran beside the newest stay too, so that one with a start of its own is called late and not missing.
	last := slices.MaxFunc(runs, func(a, b *artifacts.Run) int { return a.Epoch.Compare(b.Epoch) })
	return slices.DeleteFunc(runs, func(run *artifacts.Run) bool {
		return !run.Shard.StartAt.Equal(last.Shard.StartAt) && run.Epoch.Add(run.Measure.End).Before(last.Epoch)
	}), nil
}
