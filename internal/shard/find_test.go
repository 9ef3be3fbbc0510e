package shard

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/store"
)

func found(t *testing.T, paths ...string) (ids, leftOut []string) {
	t.Helper()
	runs, leftOut, err := find(paths)
	must(t, err)
	for _, run := range runs {
		ids = append(ids, run.ID)
	}
	return ids, leftOut
}

func TestEachShardIsFoundOnceHoweverItIsNamed(t *testing.T) {
	root, first, second := t.TempDir(), newShard(1), newShard(2)
	second.Epoch = epoch.Add(time.Second)
	a, b := first.write(t, root), second.write(t, root)
	latest := filepath.Join(filepath.Dir(a), store.Latest)
	must(t, os.CopyFS(filepath.Join(root, "unpacked"), os.DirFS(b)))
	merged, err := Merge(t.Context(), Merging{Paths: []string{a, b}}, filepath.Join(root, "merged"))
	must(t, err)

	for name, paths := range map[string][]string{
		"a folder, with a copy and a merge in it": {root},
		"a file and a directory":                  {filepath.Join(a, artifacts.RunFile), b},
		"a link":                                  {a, latest},
		"a link and its target":                   {a, b, latest},
		"beside an earlier merge":                 {a, b, merged.Dir},
	} {
		if ids, leftOut := found(t, paths...); !slices.Equal(ids, []string{first.ID, second.ID}) || len(leftOut) > 0 {
			t.Errorf("%s: found %q, and left out %q", name, ids, leftOut)
		}
	}
}

func TestAFolderLosesItsEarlierAttemptsAndWholeRuns(t *testing.T) {
	root, earlier, whole, current := t.TempDir(), newShard(1), newShard(1), newShard(1)
	earlier.Epoch = epoch.Add(-time.Hour)
	earlier.Shard.StartAt = earlier.Epoch
	whole.Epoch = epoch.Add(time.Hour)
	whole.Shard = nil
	want := []string{
		"left out, as an earlier attempt at the same load: " + earlier.write(t, root),
		"left out, as whole runs and no shards: " + whole.write(t, root),
	}
	current.write(t, root)
	if ids, leftOut := found(t, root); !slices.Equal(ids, []string{current.ID}) || !slices.Equal(leftOut, want) {
		t.Errorf("found %q, and left out %q", ids, leftOut)
	}
}
