// Package turn has the locks that perfcage's processes share: the one that lets one measurement at a time have
// the machine, and those of the cache of builds. They are taken in that order, and of the cache's only one at a time.
//
// A lock is an flock on a folder that already exists, so it works between users, leaves no
// file behind, and is let go by the kernel however its holder dies.
package turn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/perfcage/perfcage/internal/system/clock"
	"github.com/perfcage/perfcage/internal/text/progress"
	"github.com/perfcage/perfcage/internal/text/units"
)

const machine = "/tmp"

// A Wait is how one goes for a lock that is held.
type Wait struct {
	Say   *progress.Printer
	Limit time.Duration // zero for none; below zero, there is no wait
}

// ErrOutOfTime is in the error of a wait that reached its limit.
var ErrOutOfTime = errors.New("gave up")

// Take waits for the lock on path, or on the machine if path is empty.
func Take(ctx context.Context, path string, w Wait) (release func(), err error) {
	f, err := os.Open(cmp.Or(path, machine))
	if errors.Is(err, fs.ErrNotExist) {
		f, err = os.OpenFile(cmp.Or(path, os.TempDir()), os.O_RDONLY|os.O_CREATE, 0o666)
	}
	if err != nil {
		return nil, fmt.Errorf("the lock on which scenarios take turns (PERF_LOCK): %w", err)
	}
	if err := w.Lock(ctx, f, "another scenario on this machine to finish", "PERF_LOCK"); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return func() { _ = f.Close() }, nil
}

// Lock waits for f's lock, and says what for, at once and then each minute. variable is the one that chooses f.
func (w Wait) Lock(ctx context.Context, f *os.File, what, variable string) error {
	const pause = 50 * time.Millisecond
	for began, tries := time.Now(), 0; ; tries++ {
		err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		switch {
		case err == nil:
			return nil
		case !errors.Is(err, syscall.EWOULDBLOCK):
			return fmt.Errorf("locking %s: %w; set %s to a path on a local disk", f.Name(), err, variable)
		case w.Limit != 0 && time.Since(began) >= w.Limit:
			return fmt.Errorf("%w after waiting %s for %s: %s", ErrOutOfTime, units.Duration(w.Limit), what, holder(f, variable))
		case tries%int(time.Minute/pause) == 0:
			w.Say.Line("waiting for %s: %s", what, holder(f, variable))
		}
		if !clock.Sleep(ctx, pause) {
			return ctx.Err()
		}
	}
}

// holder names the process that has f's lock, where the kernel tells.
func holder(f *os.File, variable string) string {
	who := "another process"
	var file syscall.Stat_t
	_ = syscall.Fstat(int(f.Fd()), &file)
	locks, _ := os.ReadFile("/proc/locks")
	for line := range strings.Lines(string(locks)) {
		if lock := strings.Fields(line); len(lock) > 5 && lock[1] == "FLOCK" && strings.HasSuffix(lock[5], fmt.Sprint(":", file.Ino)) {
			if name, err := os.ReadFile(filepath.Join("/proc", lock[4], "comm")); err == nil {
				who = fmt.Sprintf("%s (process %s)", strings.TrimSpace(string(name)), lock[4])
			}
		}
	}
	return fmt.Sprintf("%s has the lock on %s (%s)", who, f.Name(), variable)
}
