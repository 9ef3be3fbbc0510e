package document

import (
	"fmt"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/text/units"
)

// addDisk has a line for each disk cap, with what was used of it.
func (f *Figures) addDisk(used analyze.Resources, run *artifacts.Run) {
	if limit := run.Cap.Applied.Disk; limit != (artifacts.Disk{}) {
		f.line("disk", "%s", diskFact(used.Disk, limit))
	}
	for _, p := range run.Scenario.Processes {
		for _, own := range used.Processes {
			if own.Name == p.Name && p.Limits.Disk != (artifacts.Disk{}) && !run.Cap.Uncapped {
				f.line("disk", "%s: %s", p.Name, diskFact(own.Disk, p.Limits.Disk))
			}
		}
	}
}

func diskFact(used artifacts.DiskUse, limit artifacts.Disk) string {
	rate := func(bytes, most int64) string {
		return units.Size(bytes) + Only(most > 0, " of "+units.Size(most)) + "/s"
	}
	return fmt.Sprintf("read %s, wrote %s, in %s reads and %s writes a second%s", rate(used.Read, limit.Read), rate(used.Written, limit.Write),
		units.Count(used.Reads), units.Count(used.Writes), Only(limit.IOPS > 0, ", of "+units.Count(limit.IOPS)+" each"))
}
