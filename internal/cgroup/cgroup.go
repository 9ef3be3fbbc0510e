// Package cgroup caps and measures a group of processes, on cgroup v1 and v2.
package cgroup

import "time"

// Limits is a cap. A zero CPU or Memory leaves that resource alone. Swap is off wherever Memory is set.
type Limits struct {
	CPU    float64       // cores
	Period time.Duration // the window over which the CPU quota is enforced
	Memory int64         // bytes
}

// Info says what a cap turned out to be.
type Info struct {
	Version string // "v1", "v2", or "none" when uncapped
	Path    string
	Applied Limits   // as read back from the kernel
	Binding Limits   // the tightest of Applied, the ancestors' caps and the host's size
	Notes   []string // one sentence for each way in which Binding differs from what was asked
}

// Counters is one reading. All but Memory, Cache and Peak only grow, also across a restart
// of a process. What the host cannot measure stays zero.
type Counters struct {
	CPU              time.Duration
	Periods          int64 // quota periods in which something ran
	ThrottledPeriods int64
	Throttled        time.Duration // summed over CPUs
	Memory           int64         // anonymous and shared memory: what reclaim cannot drop
	Cache            int64         // page cache
	Peak             int64         // the kernel's high-water mark, page cache included
	OOMKills         int64
	CPUPressure      time.Duration // PSI "some" totals
	MemoryPressure   time.Duration
	IOPressure       time.Duration
}

// Usage is a reading of the whole cage and of each capped process in it, by name.
type Usage struct {
	Counters
	Processes map[string]Counters
}
