package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/system/proc"
)

// diagnoseDisk makes the trial that a run with a disk cap would make in this folder.
func diagnoseDisk(ctx context.Context) hostCheck {
	var freeWriteback bool
	cage, err := proc.Host().Open(ctx, cgroup.Limits{Disk: proc.AmpleDisk})
	if err == nil {
		freeWriteback, err = cage.(proc.DiskTrier).TryDisk(ctx, cgroup.Disk{}, ".")
		err = errors.Join(err, cage.Close())
	}
	if unavailable, ok := errors.AsType[*cgroup.UnavailableError](err); ok {
		err = fmt.Errorf("%w; %s", unavailable.Cause, unavailable.Fix)
	}
	switch {
	case err != nil:
		return hostCheck{"disk", false, "cannot be capped: " + err.Error()}
	case freeWriteback:
		return hostCheck{"disk", true, "reads, and direct and synced writes, can be capped; other writes need cgroup v2, and ext4, XFS or btrfs"}
	}
	return hostCheck{"disk", true, "reads and writes can be capped"}
}
