package proc

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/perfcage/perfcage/internal/system/cgroup"
)

// AmpleDisk is a disk cap that has everything counted and nothing held back.
var AmpleDisk = cgroup.Disk{Read: 1 << 40, Write: 1 << 40, IOPS: math.MaxInt32}

// A DiskTrier is a cage that can see whether the io controller knows of what is written to a folder.
type DiskTrier interface {
	// TryDisk fails unless it does, for the scratch folder and each of folders. own is the cap of the process
	// that writes; it or the cage's must be [AmpleDisk]. freeWriteback is true if in some folder the controller
	// misses what the kernel writes back by itself, as it does on v1 and on a file system without cgroup writeback.
	TryDisk(ctx context.Context, own cgroup.Disk, folders ...string) (freeWriteback bool, err error)
}

const trialBytes = 256 << 10

func (c *cage) TryDisk(ctx context.Context, own cgroup.Disk, folders ...string) (freeWriteback bool, err error) {
	tried := map[uint64]bool{}
	for i, folder := range append([]string{c.Scratch()}, folders...) {
		var stat unix.Stat_t
		if err := unix.Stat(folder, &stat); err != nil {
			return false, fmt.Errorf("trying the disk cap in %s: %w", folder, err)
		}
		device := uint64(stat.Dev) //nolint:unconvert // it is narrower on macOS
		readOnlyDisk := unix.Major(device) != 0 && unix.Access(folder, unix.W_OK) != nil
		if tried[device] || readOnlyDisk {
			continue
		}
		tried[device] = true
		shown, fix := folder, "keep the scenario and its processes' folders on a local disk"
		if i == 0 {
			shown, fix = os.TempDir(), "set TMPDIR to a folder on a local disk, such as /var/tmp"
		}
		synced, err := c.charged(ctx, own, folder, "notrunc,fsync")
		if err == nil && !synced {
			err = fmt.Errorf("a disk cap would not hold in %s: the io controller saw nothing of a write there, "+
				"as happens on tmpfs, ZFS, FUSE and network file systems", shown)
			return false, &cgroup.UnavailableError{Cause: err, Fix: fix}
		}
		writtenBack := false
		if err == nil {
			writtenBack, err = c.charged(ctx, own, folder, "notrunc")
		}
		if _, explained := errors.AsType[*cgroup.UnavailableError](err); explained || ctx.Err() != nil {
			return false, err
		} else if err != nil {
			return false, &cgroup.UnavailableError{Cause: fmt.Errorf("the disk cap cannot be tried in %s: %w", shown, err), Fix: fix}
		}
		freeWriteback = freeWriteback || !writtenBack
	}
	return freeWriteback, nil
}

// charged has a caged process write a file, syncs it from outside the cage as the kernel would in its
// own time, and reports whether the cage was charged. The file has no name, so nothing can be left of it.
func (c *cage) charged(ctx context.Context, own cgroup.Disk, folder, conv string) (bool, error) {
	file, err := os.CreateTemp(folder, "perfcage-disk-")
	if err != nil {
		return false, err
	}
	defer file.Close() //nolint:errcheck // its content is of no use
	if err := os.Remove(file.Name()); err != nil {
		return false, err
	}
	const name = "disk-trial"
	written := func() (int64, error) {
		usage, err := c.Usage()
		return max(usage.Disk.Written, usage.Processes[name].Disk.Written), err
	}
	before, err := written()
	if err != nil {
		return false, err
	}
	var said strings.Builder
	p, err := c.Start(Spec{
		Name: name, Dir: c.Scratch(), Env: []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")},
		Limits: cgroup.Limits{Disk: own}, Output: &said,
		Command: []string{ // random bytes, since a file system may compress
			"dd", "if=/dev/urandom", fmt.Sprintf("of=/proc/%d/fd/%d", os.Getpid(), file.Fd()),
			"bs=4096", fmt.Sprint("count=", trialBytes/4096), "conv=" + conv,
		},
	})
	if err != nil {
		return false, err
	}
	defer p.Stop(ctx, syscall.SIGKILL, 0)
	select {
	case <-ctx.Done():
		return false, ctx.Err()
	case <-p.Done():
	}
	if exit := p.Exit(); exit != (Exit{}) {
		return false, fmt.Errorf("dd %s: %s", exit, strings.TrimSpace(said.String()))
	}
	if err := file.Sync(); err != nil {
		return false, err
	}
	after, err := written()
	return after-before >= trialBytes, err
}
