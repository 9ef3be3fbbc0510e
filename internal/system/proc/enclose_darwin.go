package proc

import (
	"context"
	"errors"

	"github.com/perfcage/perfcage/internal/system/cgroup"
)

var errNoCgroups = &cgroup.UnavailableError{Cause: errors.New("macOS has no cgroups"), Fix: "run in a Linux virtual machine"}

func locate(context.Context, string, Engine) (*cgroup.Site, error) { return nil, errNoCgroups }
func enclose(cgroup.Site, cgroup.Limits) (enclosure, error)        { return nil, errNoCgroups }
func destroy(cgroup.Site) error                                    { return errNoCgroups }
func abandonedCgroups() map[string]*cgroup.Site                    { return nil }
