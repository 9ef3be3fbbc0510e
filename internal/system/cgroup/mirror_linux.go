package cgroup

import (
	"cmp"
	"strconv"
	"time"
)

// Go, Node and the JVM size themselves by their own cgroup and look no higher, so a leaf with no
// tighter cap of its own mirrors the group's.

// capLeaf writes a leaf's memory limit and quota. It needs the group's lock.
func (l *Leaf) capLeaf(own Limits) error {
	l.own = own
	if err := l.node.site.liftQuota(); err != nil {
		return err
	}
	shared := l.group.node.applied.Memory
	// A restart writes nothing anew, so that it cannot hide someone's change from Verify.
	memory := min(cmp.Or(own.Memory, shared), cmp.Or(shared, own.Memory))
	if l.node.applied.Period == 0 || memory != l.node.applied.Memory {
		if err := l.node.apply(Limits{Period: own.Period, Memory: memory}); err != nil {
			return err
		}
	}
	return l.setQuota()
}

// use puts the mirror in place before the leaf's first process.
func (l *Leaf) use() error {
	l.group.mu.Lock()
	defer l.group.mu.Unlock()
	if l.used || l.own.CPU > 0 {
		return nil
	}
	l.used = true
	return l.setQuota()
}

// setQuota gives a leaf whose quota is lifted its own, or else a mirror of the group's.
//
// The periods of two cgroups are out of step, so a plain copy would stall a process that the group
// lets run, and take the count of stalls from the group. The mirror has the same number of cores
// over the longest period, and may carry a period's quota over: the group's always runs out first.
func (l *Leaf) setQuota() error {
	shared := l.group.node.applied
	if !l.used && l.own.CPU == 0 {
		return nil // it is only reserved, and may yet get a quota of its own
	}
	if shared.CPU == 0 || l.own.CPU > 0 && l.own.quota() <= (Limits{CPU: shared.CPU, Period: l.own.Period}).quota() {
		return l.node.requota(l.own)
	}
	mirror := Limits{CPU: shared.CPU, Period: time.Second.Truncate(shared.Period)}
	if l.own.CPU > 0 {
		// A running period is not cut short, so a long one would starve it when its own quota returns.
		mirror.Period = max(l.own.Period, shared.Period)
	}
	if err := l.node.requota(mirror); err != nil {
		return err
	}
	l.node.site.allowBurst(mirror.quota())
	return nil
}

// liftQuota comes before any change of a leaf's quota: the kernel refuses a quota below the burst,
// and v1 any passing combination of quota and period that exceeds the parent's.
func (s Site) liftQuota() error {
	s.allowBurst(0)
	return write(s.CPU, s.pick("cpu.cfs_quota_us", "cpu.max"), s.pick("-1", "max"))
}

// allowBurst does nothing before Linux 5.14. There a mirror can run out too, but only at the end
// of a second in which nearly all of the group's quota was used.
func (s Site) allowBurst(micros int64) {
	if file := s.pick("cpu.cfs_burst_us", "cpu.max.burst"); exists(s.CPU, file) {
		_ = write(s.CPU, file, strconv.FormatInt(micros, 10))
	}
}
