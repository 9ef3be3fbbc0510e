package engine

import (
	"context"
	"errors"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/proc"
)

const freeWritebackNote = "Here the disk cap holds for reads and for direct and synced writes, but not for " +
	"what the kernel writes back later: that needs cgroup v2, and ext4, XFS or btrfs."

// diskTrial is what was seen of the disk cap before the first round.
type diskTrial struct{ done, freeWriteback bool }

// tryDisk refuses a disk cap that would not hold. It uses a cage of the same shape
// as the round's, so that the trial takes nothing from that one's caps or counters.
func (e *Engine) tryDisk(ctx context.Context, plan *scenario.Plan) (err error) {
	shared, own := plan.DiskCaps()
	if e.disk.done || !shared && !own {
		return nil
	}
	limits, ownDisk := scenario.Limits{Memory: scenario.DefaultMemory}, artifacts.Disk{}
	if shared {
		limits.Disk = proc.AmpleDisk
	}
	if own {
		ownDisk = proc.AmpleDisk
	}
	cage, err := e.openCage(ctx, plan, limits)
	if err != nil {
		return err
	}
	if trier, can := cage.(proc.DiskTrier); can {
		e.disk.freeWriteback, err = trier.TryDisk(ctx, ownDisk, plan.DiskFolders()...)
	}
	e.disk.done = err == nil
	return errors.Join(err, cage.Close())
}

// record says so in a run whose cap on writes does not hold for all of them.
func (t diskTrial) record(run *artifacts.Run) {
	onWrites := func(d artifacts.Disk) bool { return d.Write > 0 || d.IOPS > 0 }
	capped := onWrites(run.Cap.Asked.Disk)
	for _, p := range run.Scenario.Processes {
		capped = capped || onWrites(p.Limits.Disk)
	}
	if capped && t.freeWriteback {
		run.Cap.FreeWriteback, run.Cap.Notes = true, append(run.Cap.Notes, freeWritebackNote)
	}
}
