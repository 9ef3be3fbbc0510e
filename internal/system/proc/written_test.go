package proc

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestBytesWrittenOnlyGrow(t *testing.T) {
	var counts map[int]int64
	tally := &writeTally{pids: func() []int { return slices.Collect(maps.Keys(counts)) }}
	var got []int64
	// A child is waited for, and then the process is restarted.
	for _, counts = range []map[int]int64{{1: 10, 2: 5}, {1: 16}, {}, {3: 4}} {
		got = append(got, tally.read(func(pid int) int64 { return counts[pid] }))
	}
	fmt.Fprint(tally, "a log line")
	if got = append(got, tally.read(func(int) int64 { return 4 })); !slices.Equal(got, []int64{15, 16, 16, 20, 30}) {
		t.Error(got)
	}
}

func TestV8LogsAreRemovedOnlyForTrackedProcesses(t *testing.T) {
	const ended = 1 << 30 // no process has such an id
	c, dir := &cage{residue: residue{Scratch: t.TempDir()}}, filepath.Join(t.TempDir(), "my [app]")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{fmt.Sprintf("isolate-0x1a-%d-v8.log", ended), fmt.Sprintf("isolate-0x2b-%d-v8.log", ended), "isolate-0x1a-7-v8.log"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	TrackPerfMap(c, ended, "/absent", dir)
	removePerfMaps(c.Scratch())
	if left, _ := os.ReadDir(dir); len(left) != 1 || left[0].Name() != "isolate-0x1a-7-v8.log" {
		t.Error(left)
	}
}
