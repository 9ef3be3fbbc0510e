package cache

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/perfcage/perfcage/internal/text/progress"
)

func TestPruningTakesTheOldestThatNobodyHolds(t *testing.T) {
	t.Setenv("PERF_CACHE", t.TempDir())
	var dirs []string
	for i, name := range []string{"held", "old", "new"} {
		e, err := Hold(t.Context(), Key(name), nil)
		if err != nil {
			t.Fatal(err)
		}
		err = os.WriteFile(filepath.Join(e.Dir, "file"), make([]byte, 1<<20), 0o644)
		e.Release()
		if err := errors.Join(err, os.Chtimes(filepath.Join(e.Dir, sizeFile), time.Time{}, time.Unix(int64(i+1), 0))); err != nil {
			t.Fatal(err)
		}
		dirs = append(dirs, e.Dir)
	}
	held, err := Hold(t.Context(), Key("held"), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer held.Release()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Hold(ended, Key("held"), nil); !errors.Is(err, context.Canceled) {
		t.Errorf("a second holder got %v", err)
	}
	prune(filepath.Dir(held.Dir), 3<<19, mostEntries)
	for i, want := range []bool{true, false, true} {
		if _, err := os.Stat(dirs[i]); (err == nil) != want {
			t.Errorf("entry %d: kept should be %v: %v", i, want, err)
		}
	}
}

func TestAnEntryThatAnotherKeepsIsDoneWithout(t *testing.T) {
	t.Setenv("PERF_CACHE", t.TempDir())
	synctest.Test(t, func(t *testing.T) {
		held, err := Hold(t.Context(), Key("a"), nil)
		if err != nil {
			t.Fatal(err)
		}
		defer held.Release()
		var said strings.Builder
		if _, err := Hold(t.Context(), Key("a"), progress.New(&said)); !errors.Is(err, ErrNone) || !strings.Contains(said.String(), "waiting for a cached build") {
			t.Errorf("got %v, and it said %q", err, said.String())
		}
	})
}
