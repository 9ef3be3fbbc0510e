package artifacts

import (
	"encoding/json"
	"path/filepath"
	"time"
)

// Counters is what the cage, or one process in it, has used. All but Memory, Cache and Peak are
// totals since the cage was made. What the host cannot measure is zero.
type Counters struct {
	CPU              time.Duration `json:"cpu_ns"`
	Periods          int64         `json:"periods,omitempty"`
	ThrottledPeriods int64         `json:"throttled_periods,omitempty"`
	Throttled        time.Duration `json:"throttled_ns,omitempty"` // summed over CPUs
	Memory           int64         `json:"memory_bytes"`           // without the page cache
	Cache            int64         `json:"cache_bytes,omitempty"`
	Peak             int64         `json:"peak_bytes,omitempty"` // the kernel's high-water mark, with the page cache
	Charged          int64         `json:"-"`                    // all that counts towards Peak now, with the kernel's own memory
	OOMKills         int64         `json:"oom_kills,omitempty"`
	CPUPressure      time.Duration `json:"cpu_pressure_ns,omitempty"`
	MemoryPressure   time.Duration `json:"memory_pressure_ns,omitempty"`
	IOPressure       time.Duration `json:"io_pressure_ns,omitempty"`
	// Written is the bytes bound for storage: the pages of files that were dirtied, and the output, which is
	// logged. It is exact in the first and the last reading, and may lag by a second in between.
	Written int64   `json:"written_bytes,omitempty"`
	Disk    DiskUse `json:"disk,omitzero"`
}

// Reading is one line of cgroup.jsonl. The first is taken as the measurement starts, the last as it ends.
type Reading struct {
	At time.Duration `json:"at_ns"`
	Counters
	Processes map[string]Counters `json:"processes,omitempty"`
	// HostIdle is the idle time of the host's cores, or zero where it is not known, and HarnessCPU is
	// perfcage's own use. What they and the cage leave of the cores, other programs had.
	HostIdle   time.Duration `json:"host_idle_ns,omitempty"`
	HarnessCPU time.Duration `json:"harness_cpu_ns,omitempty"`
}

// Readings returns the cage's counters in time order.
func (r *Run) Readings() ([]Reading, error) {
	var readings []Reading
	err := eachLine(filepath.Join(r.Dir, ReadingsFile), func(_ int, line []byte) error {
		var reading Reading
		if err := json.Unmarshal(line, &reading); err != nil {
			return err
		}
		readings = append(readings, reading)
		return nil
	})
	return readings, err
}
