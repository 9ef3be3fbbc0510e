package cgroup

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	systemd "github.com/coreos/go-systemd/v22/dbus"
	"github.com/godbus/dbus/v5"
)

// An engine with the systemd driver takes nothing but a slice as a parent. So the group is then a slice,
// with one beneath it for each leaf, and systemd is told each cap, or it would undo it when a container starts.

func (s Site) isSlice() bool { return s.Sharing != nil && s.Sharing.Slices }

var userManager = regexp.MustCompile(`^.*/user@\d+\.service`)

// locateSlice puts it at the top of the system's manager, or for another user than root, of that user's own.
func locateSlice(ctx context.Context, id string) (Site, error) {
	own, err := Current()
	if err == nil && !own.V2 {
		err = &UnavailableError{
			errors.New("the engine uses the systemd cgroup driver on cgroup v1"),
			"boot with cgroup v2, or give the engine the cgroupfs driver",
		}
	}
	top := rootOf(own.Unified)
	if err == nil && os.Geteuid() != 0 {
		own, err = delegate(ctx, id) // from anywhere else, this user could start no process in the slice
		top = userManager.FindString(own.Unified)
	}
	switch {
	case err != nil:
		return own, err
	case top == "":
		return own, &UnavailableError{fmt.Errorf("user %d has no systemd manager to make a slice", os.Geteuid()), fixSystemd}
	case missingController(top) != "":
		return own, errNoController(top)
	}
	return sliceAt(filepath.Join(top, strings.ReplaceAll(id, "-", "_")+".slice")), nil
}

func sliceAt(dir string) Site {
	return Site{V2: true, CPU: dir, Acct: dir, Memory: dir, Freezer: dir, Unified: dir, Sharing: &Sharing{Slices: true}}
}

var notInSliceName = regexp.MustCompile(`[^A-Za-z0-9]`)

// subslice is named after its parent, with a dash, which is how systemd nests them.
func (s Site) subslice(name string) Site {
	name = notInSliceName.ReplaceAllStringFunc(name, func(c string) string { return fmt.Sprintf("_%x", c) })
	return sliceAt(filepath.Join(s.Unified, strings.TrimSuffix(filepath.Base(s.Unified), ".slice")+"-"+name+".slice"))
}

// withManager gives do the manager that owns the slice, and the slice's name.
func (s Site) withManager(do func(ctx context.Context, manager *systemd.Conn, unit string) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), 3*patience)
	defer cancel()
	manager, err := connect(ctx, os.Geteuid() != 0)
	if err != nil {
		return &UnavailableError{fmt.Errorf("systemd does not answer: %w", err), fixSystemd}
	}
	defer manager.Close()
	return do(ctx, manager, filepath.Base(s.Unified))
}

func property(name string, value any) systemd.Property {
	return systemd.Property{Name: name, Value: dbus.MakeVariant(value)}
}

func (s Site) createSlice() error {
	return s.withManager(func(ctx context.Context, manager *systemd.Conn, unit string) error {
		// The weight is the usual one. Stating it turns the cpu controller on.
		return startUnit(ctx, manager, unit, systemd.PropDescription("perfcage"),
			property("CPUWeight", uint64(100)), property("MemoryAccounting", true))
	})
}

func (s Site) limitSlice(l Limits) error {
	quota := uint64(math.MaxUint64)
	if l.CPU > 0 {
		quota = uint64(math.Ceil(float64(l.quota()) * 1e6 / float64(l.period())))
	}
	properties := []systemd.Property{property("CPUQuotaPerSecUSec", quota), property("CPUQuotaPeriodUSec", uint64(l.period()))}
	if l.Memory > 0 {
		properties = append(properties, property("MemoryMax", uint64(l.Memory)), property("MemorySwapMax", uint64(0)))
	}
	return s.withManager(func(ctx context.Context, manager *systemd.Conn, unit string) error {
		return manager.SetUnitPropertiesContext(ctx, unit, true, properties...)
	})
}

// stopSlice stops those beneath it too.
func (s Site) stopSlice() error {
	if !exists(s.Unified, ".") {
		return nil
	}
	return s.withManager(func(ctx context.Context, manager *systemd.Conn, unit string) error {
		_, err := manager.StopUnitContext(ctx, unit, "replace", nil)
		poll(patience, func() bool { return err != nil || !exists(s.Unified, ".") })
		return err
	})
}
