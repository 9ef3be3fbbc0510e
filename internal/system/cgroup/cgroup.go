// Package cgroup caps and measures a group of processes, on cgroup v1 and v2.
package cgroup

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/text/units"
)

// Limits is a cap. A zero CPU, Memory or Disk leaves that resource alone. Swap is off wherever Memory is set.
type Limits artifacts.Limits

// Info says what a cap turned out to be.
type Info struct {
	Version string // "v1", "v2", or "none" when uncapped
	Path    string
	Applied Limits   // as read back from the kernel
	Binding Limits   // the tightest of Applied, the ancestors' caps and the host's size
	Notes   []string // one sentence for each way in which Binding differs from what was asked
}

// Counters is one reading. Its totals only grow, also across a restart of a process.
type Counters = artifacts.Counters

// Usage is a reading of the whole cage and of each capped process in it, by name.
type Usage struct {
	Counters
	Processes map[string]Counters
}

// DefaultPeriod is the kernel's own quota period, used when Limits states none.
const DefaultPeriod = 100 * time.Millisecond

// None reports whether the limits ask for no cap at all.
func (l Limits) None() bool { return l.CPU == 0 && l.Memory == 0 && l.Disk == Disk{} }

// Check refuses what the kernel would refuse with a bare EINVAL.
func (l Limits) Check() error {
	period := cmp.Or(l.Period, DefaultPeriod)
	switch {
	case !(l.CPU >= 0 && l.CPU <= 1e6) || l.Memory < 0:
		return fmt.Errorf("a cap of %g cores and %d bytes is out of range", l.CPU, l.Memory)
	case period < time.Millisecond || period > time.Second:
		return fmt.Errorf("the CPU period is %s, and the kernel takes 1ms to 1s", period)
	case l.CPU > 0 && l.quota() < minQuota:
		return fmt.Errorf("%s of each %s period is less than the kernel's smallest quota, 1ms: raise the CPU cap or lengthen the period",
			units.Percent(l.CPU), period)
	}
	return CheckDisk(l.Disk)
}

// Disk is the part of a cap that the io controller enforces.
type Disk = artifacts.Disk

// The kernel takes no rate of 1, counts operations in 32 bits, and moves no less than a page.
const (
	minIOPS, maxIOPS = 2, math.MaxInt32
	minDiskRate      = 4 << 10
)

// CheckDisk refuses a disk cap that the kernel would refuse or ignore.
func CheckDisk(d Disk) error {
	for _, rate := range []int64{d.Read, d.Write} {
		if rate != 0 && rate < minDiskRate {
			return fmt.Errorf("%d bytes a second is too little for any disk; the least is %s", rate, units.Size(minDiskRate))
		}
	}
	if d.IOPS != 0 && (d.IOPS < minIOPS || d.IOPS > maxIOPS) {
		return fmt.Errorf("%d IOPS is outside the kernel's range of %d to %d", d.IOPS, minIOPS, maxIOPS)
	}
	return nil
}

const minQuota = 1000 // microseconds

// period and quota are in microseconds, as the kernel has them.
func (l Limits) period() int64 { return cmp.Or(l.Period, DefaultPeriod).Microseconds() }
func (l Limits) quota() int64  { return int64(math.Round(l.CPU * float64(l.period()))) }

// Site is the directories of one cgroup. On v2 they are all the same one.
type Site struct {
	V2                         bool
	CPU, Acct, Memory, Freezer string
	Unified                    string   // on v1 it serves pressure figures alone, and may be empty
	Blkio                      string   `json:",omitempty"` // on v1 alone, made only for a disk cap; may be empty
	Sharing                    *Sharing `json:",omitempty"` // nil unless it takes containers
}

// Driver is how a container engine makes its cgroups.
type Driver string

// The drivers.
const (
	Cgroupfs Driver = "cgroupfs"
	Systemd  Driver = "systemd"
)

// Sharing is what a group needs in order to take containers, and to be rid of them.
type Sharing struct {
	Slices bool   // it and its leaves are systemd's slices
	Root   string // of the hierarchy, from which an engine's paths start
	// On v1: the group in every hierarchy, and the directories above it that were not there before, deepest first.
	Others, Between []string
}

// UnavailableError says why this host will not enforce a cap, and how to change that.
type UnavailableError struct {
	Cause error
	Fix   string
}

func (e *UnavailableError) Error() string {
	return fmt.Sprintf("cannot apply the cap: %v. To fix it, %s; or set PERF_UNCAPPED=1 to run without a cap", e.Cause, e.Fix)
}

func (e *UnavailableError) Unwrap() error { return e.Cause }
