package cgroup

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/perfcage/perfcage/internal/text/units"
)

// setting is a group's cap as its control files have it.
type setting struct {
	Limits
	swap string
}

// limit writes a cap. A zero CPU lifts the quota; a zero Memory leaves the memory limit as it is.
func (s Site) limit(l Limits) error {
	if s.isSlice() {
		if err := s.limitSlice(l); err != nil {
			return err
		}
	}
	if s.V2 {
		return s.limitV2(l)
	}
	return s.limitV1(l)
}

func (s Site) setting() (setting, error) {
	cpu, period, errCPU := s.readCPU(s.CPU)
	memory, errMemory := s.readMemory(s.Memory)
	swap, _ := read(s.Memory, s.pick("memory.memsw.limit_in_bytes", "memory.swap.max")) // absent without swap accounting
	return setting{Limits{CPU: cpu, Period: period, Memory: memory}, swap}, errors.Join(errCPU, errMemory)
}

// pick chooses between the v1 and the v2 form of something.
func (s Site) pick(v1, v2 string) string {
	if s.V2 {
		return v2
	}
	return v1
}

// readCPU returns zero cores where there is no quota.
func (s Site) readCPU(dir string) (cores float64, period time.Duration, err error) {
	text, err := read(dir, s.pick("cpu.cfs_quota_us", "cpu.max"))
	quotaText, periodText, _ := strings.Cut(text, " ")
	if err == nil && !s.V2 {
		periodText, err = read(dir, "cpu.cfs_period_us")
	}
	if err != nil {
		return 0, 0, err
	}
	micros, err := strconv.ParseInt(periodText, 10, 64)
	if quota, _ := strconv.ParseInt(quotaText, 10, 64); quota > 0 && micros > 0 {
		cores = float64(quota) / float64(micros)
	}
	return cores, time.Duration(micros) * time.Microsecond, err
}

// readMemory returns zero where there is no limit.
func (s Site) readMemory(dir string) (int64, error) {
	text, err := read(dir, s.pick("memory.limit_in_bytes", "memory.max"))
	if err != nil || text == "max" {
		return 0, err
	}
	limit, err := strconv.ParseInt(text, 10, 64)
	if limit > math.MaxInt64/2 { // v1 spells "none" as the largest multiple of the page size
		limit = 0
	}
	return limit, err
}

// verify says how the group's cap differs from want.
func (s Site) verify(want setting) error {
	got, err := s.setting()
	switch {
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE):
		return err // which says nothing of the cap
	case err != nil:
		return fmt.Errorf("the cap is gone: %w", err)
	case got.CPU != want.CPU:
		return fmt.Errorf("the CPU cap changed from %s to %s", orNone(want.CPU, units.Percent), orNone(got.CPU, units.Percent))
	case got.Period != want.Period:
		return fmt.Errorf("the CPU period changed from %s to %s", want.Period, got.Period)
	case got.Memory != want.Memory:
		return fmt.Errorf("the memory cap changed from %s to %s", orNone(want.Memory, units.Size), orNone(got.Memory, units.Size))
	case got.swap != want.swap:
		return fmt.Errorf("the swap limit changed from %s to %s", want.swap, got.swap)
	}
	return nil
}

func orNone[T int64 | float64](value T, format func(T) string) string {
	if value == 0 {
		return "none"
	}
	return format(value)
}

// bound is the tightest limit seen so far on one resource, and who sets it.
type bound[T int64 | float64] struct {
	value T
	by    string
}

func (b *bound[T]) tighten(value T, by string) {
	if value > 0 && (b.value == 0 || value < b.value) {
		b.value, b.by = value, by
	}
}

// tightest finds the lowest caps on the group and those of its ancestors that we can see.
func (s Site) tightest() (cpu bound[float64], memory bound[int64]) {
	for dir := s.CPU; exists(dir, "cgroup.procs"); dir = filepath.Dir(dir) {
		cores, _, _ := s.readCPU(dir) // the root has no such file
		cpu.tighten(cores, "the enclosing cgroup "+dir)
	}
	for dir := s.Memory; exists(dir, "cgroup.procs"); dir = filepath.Dir(dir) {
		limit, _ := s.readMemory(dir)
		memory.tighten(limit, "the enclosing cgroup "+dir)
	}
	return cpu, memory
}

// describe works out what binds a group that was asked for one cap and read back with another.
func (s Site) describe(asked, applied Limits) Info {
	cpu, memory := s.Child("..").tightest()
	cpu.tighten(float64(runtime.NumCPU()), "this host")
	total, _ := hostMemory()
	memory.tighten(total, "this host")

	// The kernel rounds to microseconds and pages, which deserves no note.
	info := Info{Version: s.pick("v1", "v2"), Path: s.CPU, Applied: applied}
	if asked.CPU > 0 && applied.CPU*float64(asked.period()) < float64(asked.quota())-0.5 {
		cpu.tighten(applied.CPU, "an enclosing cgroup")
	}
	if asked.CPU > cpu.value {
		info.Notes = append(info.Notes, fmt.Sprintf("The CPU cap is %s, but %s allows only %s.",
			units.Percent(asked.CPU), cpu.by, units.Percent(cpu.value)))
	}
	if memory.value > 0 && asked.Memory > memory.value {
		info.Notes = append(info.Notes, fmt.Sprintf("The memory cap is %s, but %s allows only %s.",
			units.Size(asked.Memory), memory.by, units.Size(memory.value)))
	}
	cpu.tighten(applied.CPU, "")
	memory.tighten(applied.Memory, "")
	info.Binding = Limits{CPU: cpu.value, Period: applied.Period, Memory: memory.value}
	return info
}

// hostMemory returns zeros if the kernel will not say.
func hostMemory() (ram, swap int64) {
	var info syscall.Sysinfo_t
	if syscall.Sysinfo(&info) != nil {
		return 0, 0
	}
	return int64(info.Totalram) * int64(info.Unit), int64(info.Totalswap) * int64(info.Unit)
}
