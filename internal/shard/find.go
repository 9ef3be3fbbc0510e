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
	"github.com/perfcage/perfcage/internal/text"
)

// find opens the runs that the paths stand for. A folder that is no run, or a merged one, stands
// for the shards under it. leftOut names the runs there that do not count.
func find(paths []string) (runs []*artifacts.Run, leftOut []string, err error) {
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
				return nil, nil, err
			}
		}
		switch {
		case run != nil && len(run.Shards) > 0 && len(paths) > 1: // a pattern caught an earlier merge
		case run != nil && len(run.Shards) == 0 && filepath.Base(dir) == store.Latest:
			byLink = append(byLink, run)
		case run != nil && len(run.Shards) == 0:
			runs = append(runs, run)
		default:
			under, others, err := search(dir)
			if err != nil {
				return nil, nil, err
			}
			runs = append(runs, under...)
			leftOut = append(leftOut, others...)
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
		return nil, nil, errors.New("none of those is a shard; make them with perfcage run --shard i/n")
	}
	return runs, leftOut, nil
}

func search(root string) (runs []*artifacts.Run, leftOut []string, err error) {
	var whole, earlier []string
	seen := map[string]bool{} // archives turn a link into a copy
	err = filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != artifacts.RunFile {
			return err
		}
		run, err := artifacts.Open(path)
		switch {
		case err != nil || seen[run.ID] || len(run.Shards) > 0: // a merge has only what its shards have
			return err
		case run.Shard == nil:
			whole = append(whole, run.Dir)
		default:
			runs = append(runs, run)
		}
		seen[run.ID] = true
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	if len(runs) == 0 {
		return nil, nil, fmt.Errorf("%s holds no shard; make them with perfcage run --shard i/n", root)
	}
	// Only an earlier attempt at the very same load gives way. Those that ran beside the newest stay, so that one
	// with a start of its own is called late and not missing.
	last := slices.MaxFunc(runs, func(a, b *artifacts.Run) int { return a.Epoch.Compare(b.Epoch) })
	runs = slices.DeleteFunc(runs, func(run *artifacts.Run) bool {
		replaced := !run.Shard.StartAt.Equal(last.Shard.StartAt) &&
			run.Epoch.Add(run.Measure.End).Before(last.Epoch) && len(unlike(last, run)) == 0
		if replaced {
			earlier = append(earlier, run.Dir)
		}
		return replaced
	})
	if len(earlier) > 0 {
		leftOut = append(leftOut, "left out, as an earlier attempt at the same load: "+text.List(earlier, 5))
	}
	if len(whole) > 0 {
		leftOut = append(leftOut, "left out, as whole runs and no shards: "+text.List(whole, 5))
	}
	return runs, leftOut, nil
}
