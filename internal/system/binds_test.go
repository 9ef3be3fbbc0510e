package system

import (
	"os"
	"slices"
	"testing"

	"github.com/perfcage/perfcage/internal/system/container"
)

func TestOnlyTheOutermostBindsThatHoldWritableDataAreCopied(t *testing.T) {
	dir := resolved(t.TempDir())
	if err := os.Symlink(dir, dir+"/link"); err != nil {
		t.Fatal(err)
	}
	binds := []container.Bind{{Source: dir + "/app"}, {Source: dir + "/conf"}}
	for _, written := range []string{dir + "/app/data", dir + "/link/db", dir + "/db", dir + "/scratch/own", "/", "/dev/shm", "/sys/fs"} {
		binds = append(binds, container.Bind{Source: written, Writable: true})
	}
	if roots := writtenRoots(binds, dir+"/scratch"); !slices.Equal(roots, []string{dir + "/app", dir + "/db"}) {
		t.Error(roots)
	}
}
