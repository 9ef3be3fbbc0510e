// Package turn lets one measurement at a time have the machine.
//
// The lock is an flock on a folder that already exists, so it works between users, leaves no
// file behind, and is let go by the kernel however its holder dies.
package turn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/perfcage/perfcage/internal/system/clock"
	"github.com/perfcage/perfcage/internal/text/progress"
)

const machine = "/tmp"

// Take waits for the lock on path, or on the machine if path is empty. It says so once if
// the lock is held.
func Take(ctx context.Context, path string, say *progress.Printer) (release func(), err error) {
	f, err := os.Open(cmp.Or(path, machine))
	if errors.Is(err, fs.ErrNotExist) {
		f, err = os.OpenFile(cmp.Or(path, os.TempDir()), os.O_RDONLY|os.O_CREATE, 0o666)
	}
	if err != nil {
		return nil, fmt.Errorf("the lock on which scenarios take turns (PERF_LOCK): %w", err)
	}
	for tries := 0; ; tries++ {
		err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return func() { _ = f.Close() }, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errors.Join(fmt.Errorf("locking %s: %w; set PERF_LOCK to a path on a local disk", f.Name(), err), f.Close())
		}
		if tries == 0 {
			say.Line("waiting for another scenario on this machine to finish")
		}
		if !clock.Sleep(ctx, 50*time.Millisecond) {
			return nil, errors.Join(ctx.Err(), f.Close())
		}
	}
}
