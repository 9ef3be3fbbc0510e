package store

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func newRun(t *testing.T, root string) string {
	t.Helper()
	dir, err := NewDir(root, "shop", time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestLatestMovesOnAfterAnArchiveMadeAFolderOfIt(t *testing.T) {
	root := t.TempDir()
	latest := filepath.Join(root, "shop", Latest)
	if err := os.MkdirAll(filepath.Join(latest, "logs"), 0o755); err != nil {
		t.Fatal(err)
	}
	dir := newRun(t, root)
	MarkLatest(dir)
	if target, err := os.Readlink(latest); target != filepath.Base(dir) {
		t.Errorf("latest is %q, %v", target, err)
	}
	if kept, _ := filepath.Glob(filepath.Join(root, "shop", "*", "logs")); len(kept) != 1 {
		t.Errorf("the old run is at %q", kept)
	}
}

func TestLatestIsDroppedWhenItCannotBeMoved(t *testing.T) {
	root := t.TempDir()
	MarkLatest(newRun(t, root))
	MarkLatest(filepath.Join(root, "shop", "takes-no-link"))
	if target, err := os.Readlink(filepath.Join(root, "shop", Latest)); err == nil {
		t.Errorf("latest is still %s", target)
	}
}
