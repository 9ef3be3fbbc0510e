package causes

import (
	"fmt"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/text/units"
)

// atTheCap is the share of a disk cap from which it is taken to bind. The kernel counts no waits for it.
const atTheCap = 0.75

// diskCap finds the disk cap, the cage's or a process's own, that was used up during most of the slow operations' time.
func (in *slowRequests) diskCap() Cause {
	top := in.diskCapOf("", in.Run.Cap.Binding.Disk)
	for _, p := range in.Run.Scenario.Processes {
		if c := in.diskCapOf(p.Name, p.Limits.Disk); c.Share > top.Share {
			top = c
		}
	}
	return top
}

func (in *slowRequests) diskCapOf(process string, limit artifacts.Disk) (top Cause) {
	for _, figure := range []struct {
		limit int64
		words string
		used  func(artifacts.DiskUse) int64
	}{
		{limit.Read, units.Size(limit.Read) + "/s of reads", func(u artifacts.DiskUse) int64 { return u.Read }},
		{limit.Write, units.Size(limit.Write) + "/s of writes", func(u artifacts.DiskUse) int64 { return u.Written }},
		{int64(limit.IOPS), units.Count(limit.IOPS) + " reads a second", func(u artifacts.DiskUse) int64 { return u.Reads }},
		{int64(limit.IOPS), units.Count(limit.IOPS) + " writes a second", func(u artifacts.DiskUse) int64 { return u.Writes }},
	} {
		if figure.limit == 0 {
			continue
		}
		share, added := in.share(func(s artifacts.Sample) float64 {
			var used int64
			var length time.Duration
			in.during(s, func(i int, _ time.Duration) {
				used += figure.used(in.counters(process, i).Disk) - figure.used(in.counters(process, i-1).Disk)
				length += in.Readings[i].At - in.Readings[i-1].At
			})
			needed := float64(used) / float64(figure.limit) * float64(time.Second)
			if needed < atTheCap*float64(length) {
				return 0
			}
			return needed
		})
		if share > top.Share {
			who := "the system"
			if process != "" {
				who = process
			}
			text := in.sentence(share, fmt.Sprintf("at the disk cap: %s used up its %s", who, figure.words))
			top = Cause{Kind: Disk, Service: process, Share: share, AddedNs: added, Text: text}
		}
	}
	return top
}
