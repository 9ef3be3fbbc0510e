package cgroup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/containerd/cgroups/v3/cgroup2"

	"github.com/perfcage/perfcage/internal/system/clock"
)

// harnessLeaf holds the processes of the caller's cgroup while there are cages beside it: on v2
// a group may hold processes or hand controllers to its children, but not both.
const harnessLeaf = "perfcage-harness"

// createV2 makes the group and enables cpu and memory in its parent. Naming the parent as the
// mount point keeps the library from writing to every ancestor.
func (s Site) createV2() error {
	both := &cgroup2.Resources{CPU: &cgroup2.CPU{}, Memory: &cgroup2.Memory{}}
	_, err := cgroup2.NewManager(filepath.Dir(s.Unified), "/"+filepath.Base(s.Unified), both)
	return err
}

func (s Site) limitV2(l Limits) error {
	group, err := cgroup2.Load("/", cgroup2.WithMountpoint(s.Unified))
	if err != nil {
		return err
	}
	var quota *int64
	if l.CPU > 0 {
		quota = new(l.quota())
	}
	resources := cgroup2.Resources{CPU: &cgroup2.CPU{Max: cgroup2.NewCPUMax(quota, new(uint64(l.period())))}}
	if l.Memory > 0 {
		resources.Memory = &cgroup2.Memory{Max: &l.Memory}
		if exists(s.Memory, "memory.swap.max") {
			resources.Memory.Swap = new(int64(0))
		} else if _, swap := hostMemory(); swap > 0 {
			return &UnavailableError{
				errors.New("this host has swap, and its kernel cannot keep a cgroup out of it"),
				"boot with swapaccount=1, or run swapoff -a",
			}
		}
	}
	return group.Update(&resources)
}

// missingController names a controller that we need and dir was not given.
func missingController(dir string) string {
	for _, controller := range []string{"cpu", "memory"} {
		if !offers(dir, controller) {
			return controller
		}
	}
	return ""
}

func errNoController(dir string) error {
	return &UnavailableError{fmt.Errorf("the %s controller is not available in %s", missingController(dir), dir),
		"have the owner of the enclosing cgroup delegate cpu and memory (under systemd, put Delegate=cpu memory in the [Service] section of " +
			"/etc/systemd/system/user@.service.d/delegate.conf and log in again), or run as root"}
}

// createTopV2 makes a cage's own group, after clearing its parent of processes.
func (s Site) createTopV2() error {
	parent := filepath.Dir(s.Unified)
	if missingController(parent) != "" {
		return errNoController(parent)
	}
	return locked(parent, func() error {
		if exists(parent, "cgroup.type") { // the host's root has none, and may hold processes
			if err := vacate(parent); err != nil {
				return err
			}
		}
		return s.createV2()
	})
}

// vacate moves every process of dir, the caller's shell included, down into harnessLeaf, where
// dir's limits still apply to them.
func vacate(dir string) error {
	leaf := filepath.Join(dir, harnessLeaf)
	if err := os.Mkdir(leaf, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return whileBusy(func() error {
		if err := move(dir, leaf); err != nil {
			return err
		}
		return write(dir, "cgroup.subtree_control", "+cpu +memory")
	})
}

// restore undoes vacate once the last cage in dir is gone, whichever program made it.
func restore(dir string) error {
	leaf := filepath.Join(dir, harnessLeaf)
	if !exists(dir, harnessLeaf) {
		return nil
	}
	return locked(dir, func() error {
		entries, err := os.ReadDir(dir)
		if err != nil || !exists(dir, harnessLeaf) {
			return err
		}
		for _, entry := range entries {
			if name := entry.Name(); strings.HasPrefix(name, "perfcage-") && name != harnessLeaf {
				return nil
			}
		}
		// A container engine turns on more than we do.
		enabled, _ := read(dir, "cgroup.subtree_control")
		for controller := range strings.FieldsSeq(enabled) {
			if err := write(dir, "cgroup.subtree_control", "-"+controller); err != nil {
				return err
			}
		}
		return whileBusy(func() error {
			if err := move(leaf, dir); err != nil {
				return err
			}
			return os.Remove(leaf)
		})
	})
}

func move(from, to string) error {
	for _, pid := range members(from) {
		if err := write(to, "cgroup.procs", strconv.Itoa(pid)); err != nil && !errors.Is(err, syscall.ESRCH) {
			return err
		}
	}
	return nil
}

// locked runs f while no other program runs one for the same directory.
func locked(dir string, f func() error) error {
	lock, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer lock.Close() //nolint:errcheck // nothing was written
	fd := int(lock.Fd())
	if !poll(patience, func() bool { return syscall.Flock(fd, syscall.LOCK_EX|syscall.LOCK_NB) == nil }) {
		return fmt.Errorf("another program has kept %s locked for %s", dir, patience)
	}
	// A child between fork and exec shares the lock, so closing alone might not release it.
	defer syscall.Flock(fd, syscall.LOCK_UN) //nolint:errcheck // closing follows
	return f()
}

// patience bounds each wait for the kernel. Only a process stuck in I/O comes near it.
const patience = 10 * time.Second

// whileBusy repeats f while it fails with EBUSY: processes fork, and take a moment to die.
func whileBusy(f func() error) (err error) {
	poll(patience, func() bool {
		err = f()
		return !errors.Is(err, syscall.EBUSY)
	})
	return err
}

// poll reports whether done came true within limit.
func poll(limit time.Duration, done func() bool) bool {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	return clock.Poll(ctx, done)
}
