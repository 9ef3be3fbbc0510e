package cgroup

import (
	"errors"
	"os"
	"strconv"
	"syscall"

	"github.com/containerd/cgroups/v3/cgroup1"
	"github.com/opencontainers/runtime-spec/specs-go"
)

// v1Path gives the library the directories that resolve found. A controller rooted at "/" looks
// under /<its name>, hence the step up.
func (s Site) v1Path(name cgroup1.Name) (string, error) {
	dirs := map[cgroup1.Name]string{cgroup1.Freezer: s.Freezer, cgroup1.Cpu: s.CPU, cgroup1.Cpuacct: s.Acct, cgroup1.Memory: s.Memory}
	return ".." + dirs[name], nil
}

// v1Controllers keeps the library out of the hierarchies that we have no use for.
var v1Controllers = cgroup1.WithHierarchy(func() ([]cgroup1.Subsystem, error) {
	return []cgroup1.Subsystem{cgroup1.NewFreezer("/"), cgroup1.NewCpu("/"), cgroup1.NewCpuacct("/"), cgroup1.NewMemory("/")}, nil
})

// createV1 makes the group. It returns the site without Unified where that hierarchy refuses us,
// which costs only the pressure figures.
func (s Site) createV1() (Site, error) {
	if _, err := cgroup1.New(s.v1Path, &specs.LinuxResources{}, v1Controllers); err != nil {
		return s, err
	}
	// Before Linux 5.11 a group's limit covers its children only on request.
	if on, _ := read(s.Memory, "memory.use_hierarchy"); on == "0" {
		if err := write(s.Memory, "memory.use_hierarchy", "1"); err != nil {
			return s, err
		}
	}
	if s.Unified != "" && os.MkdirAll(s.Unified, 0o755) != nil {
		s.Unified = ""
	}
	return s, nil
}

func (s Site) addV1(pid int) error {
	group, err := cgroup1.Load(s.v1Path, v1Controllers)
	if err != nil {
		return err
	}
	if s.Unified != "" {
		_ = write(s.Unified, "cgroup.procs", strconv.Itoa(pid)) // pressure is optional
	}
	return group.AddProc(uint64(pid))
}

func (s Site) limitV1(l Limits) error {
	group, err := cgroup1.Load(s.v1Path, v1Controllers)
	if err != nil {
		return err
	}
	if l.Memory > 0 {
		memory := specs.LinuxMemory{Limit: &l.Memory, Swappiness: new(uint64(0))}
		if exists(s.Memory, "memory.memsw.limit_in_bytes") {
			// This limit is on memory plus swap, and may never be below the one on memory. The library
			// writes the two in the wrong order for a raise, so it is lifted first.
			if err := write(s.Memory, "memory.memsw.limit_in_bytes", "-1"); err != nil {
				return err
			}
			memory.Swap = &l.Memory
		}
		if err := group.Update(&specs.LinuxResources{Memory: &memory}); err != nil {
			return err
		}
	}
	setQuota := func(quota int64) error {
		return group.Update(&specs.LinuxResources{CPU: &specs.LinuxCPU{Quota: &quota, Period: new(uint64(l.period()))}})
	}
	if l.CPU == 0 {
		// The library writes the period first, and the old quota may be too much for it.
		if err := s.liftQuota(); err != nil {
			return err
		}
		return setQuota(-1)
	}
	return largestQuota(l.quota(), setQuota)
}

// largestQuota sets want, or else the most that the kernel takes. v1 refuses a quota above an
// ancestor's, and from a container that ancestor may be out of sight, so it is found by bisection.
func largestQuota(want int64, set func(int64) error) error {
	if err := set(want); !errors.Is(err, syscall.EINVAL) {
		return err
	}
	taken, refused := int64(minQuota), want
	for refused-taken > 1 {
		if middle := taken + (refused-taken)/2; set(middle) == nil {
			taken = middle
		} else {
			refused = middle
		}
	}
	return set(taken)
}
