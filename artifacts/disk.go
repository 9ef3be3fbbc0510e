package artifacts

import (
	"cmp"
	"strings"

	"github.com/perfcage/perfcage/internal/text/units"
)

// Disk is a cap on each disk, for each second. A zero leaves that figure alone.
type Disk struct {
	Read  int64 `json:"read_bytes,omitempty"`
	Write int64 `json:"write_bytes,omitempty"`
	IOPS  int   `json:"iops,omitempty"` // of reads, and of writes
}

// String is "read 50M/s, write 20M/s, 1,000 IOPS", or "none".
func (d Disk) String() string {
	var parts []string
	if d.Read > 0 {
		parts = append(parts, "read "+units.Size(d.Read)+"/s")
	}
	if d.Write > 0 {
		parts = append(parts, "write "+units.Size(d.Write)+"/s")
	}
	if d.IOPS > 0 {
		parts = append(parts, units.Count(d.IOPS)+" IOPS")
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}

// DiskUse is what has passed through the io controller, on the busiest disk. It is counted only under a disk cap.
type DiskUse struct {
	Read    int64 `json:"read_bytes,omitempty"`
	Written int64 `json:"written_bytes,omitempty"`
	Reads   int64 `json:"reads,omitempty"`
	Writes  int64 `json:"writes,omitempty"`
}
