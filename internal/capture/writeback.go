package capture

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/text/units"
)

// writeback makes a run invalid in which more than a cap on writes allows went around it, on a host where that can happen.
type writeback struct {
	round Round
	first *writeTotals // nil where it cannot
}

// writeTotals has bytes by process, and under "" for the cage.
type writeTotals struct {
	at time.Duration
	// uncharged is what was dirtied, less what passed through the io controller.
	uncharged map[string]int64
	// host is what the whole host has written or has yet to. A process is also said to have dirtied a file that
	// it removed in time, and all of a large page for a small change, and those never reach a disk.
	host int64
}

func (w *writeback) Start(round Round, _ *Taps) error {
	w.round = round
	return nil
}

func (*writeback) Stop() error { return nil }

func (w *writeback) Mark(_ context.Context, m Moment) {
	var free bool
	w.round.Edit(func(run *artifacts.Run) { free = run.Cap.FreeWriteback })
	switch {
	case m == Begin && free:
		w.first = w.read()
	case m == End && w.first != nil:
		last := w.read()
		w.round.Problem(last.exceed(w.first, "", w.round.Plan.Limits.Disk.Write))
		for _, member := range w.round.Plan.Members() {
			w.round.Problem(last.exceed(w.first, member.Name, member.Limits.Disk.Write))
		}
	}
}

func (w *writeback) read() *writeTotals {
	usage, _ := w.round.Cage.Usage() // the readings report an error
	t := &writeTotals{at: w.round.Now(), uncharged: map[string]int64{"": -usage.Disk.Written}, host: hostWritten()}
	for name, written := range w.round.Cage.(proc.WriteCounter).Written() {
		t.uncharged[""] += written
		t.uncharged[name] = written - usage.Processes[name].Disk.Written
	}
	return t
}

// exceed allows for a second more, so that one burst in a short round is no reason.
func (t *writeTotals) exceed(first *writeTotals, name string, limit int64) error {
	escaped, elapsed := float64(min(t.uncharged[name]-first.uncharged[name], t.host-first.host)), t.at-first.at
	if limit == 0 || escaped <= float64(limit)*(elapsed+time.Second).Seconds() {
		return nil
	}
	if name == "" {
		name = "the system"
	}
	return fmt.Errorf("the disk cap did not hold: %s wrote %s/s without syncing, under a cap of %s/s, and this host cannot hold "+
		"such writes back; use cgroup v2 with ext4, XFS or btrfs, or have it sync what it writes",
		name, units.Size(int64(escaped/elapsed.Seconds())), units.Size(limit))
}

func hostWritten() (bytes int64) {
	unit := map[string]int64{"pgpgout": 1 << 10, "nr_dirty": int64(os.Getpagesize())}
	content, _ := os.ReadFile("/proc/vmstat")
	for line := range strings.Lines(string(content)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		n, _ := strconv.ParseInt(value, 10, 64)
		bytes += n * unit[name]
	}
	return bytes
}
