package cgroup

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"

	systemd "github.com/coreos/go-systemd/v22/dbus"
	"github.com/godbus/dbus/v5"
	"golang.org/x/sys/unix"
)

const fixSystemd = "give this user a systemd manager (log in through ssh or a console, or run `sudo loginctl enable-linger $USER`), " +
	"or set Delegate=yes on the service that runs perfcage, or run as root"

// relocating keeps two cages from each moving the program to a scope of its own.
var relocating sync.Mutex

// delegate returns a v2 cgroup that systemd will leave alone. Being able to write is not enough,
// even for root: in a unit without Delegate=yes, a daemon-reload strips the caps and an OOM kill in
// the cage stops the whole unit, harness included.
func delegate(ctx context.Context, scope string) (Site, error) {
	relocating.Lock()
	defer relocating.Unlock()
	site, err := Current()
	unit, ofUser := enclosingUnit(site.Unified)
	if err != nil || unit == "" || !exists("/run/systemd", "system") {
		return site, err
	}
	ctx, cancel := context.WithTimeout(ctx, 3*patience)
	defer cancel()
	if unix.Access(site.Unified, unix.W_OK) == nil && isDelegated(ctx, unit, ofUser) {
		return site, nil
	}
	if err := enterScope(ctx, scope+".scope"); err != nil {
		return site, &UnavailableError{fmt.Errorf("%s is not delegated to user %d, and systemd gave no scope that is (%w)", unit, os.Geteuid(), err), fixSystemd}
	}
	return Current()
}

// enclosingUnit returns the innermost unit on a cgroup's path, and whether a user's manager runs it.
func enclosingUnit(dir string) (unit string, ofUser bool) {
	for part := range strings.SplitSeq(dir, "/") {
		if strings.HasSuffix(part, ".scope") || strings.HasSuffix(part, ".service") {
			ofUser = ofUser || strings.HasPrefix(unit, "user@")
			unit = part
		}
	}
	return unit, ofUser
}

func isDelegated(ctx context.Context, unit string, ofUser bool) bool {
	if strings.HasPrefix(unit, "perfcage-") {
		return true
	}
	manager, err := connect(ctx, ofUser)
	if err != nil {
		return false
	}
	defer manager.Close()
	kind := "Service"
	if strings.HasSuffix(unit, ".scope") {
		kind = "Scope"
	}
	property, err := manager.GetUnitTypePropertyContext(ctx, unit, kind, "Delegate")
	return err == nil && property.Value.Value() == true
}

// enterScope moves this program into a new scope, which systemd removes once it is empty.
func enterScope(ctx context.Context, name string) error {
	manager, err := connect(ctx, os.Geteuid() != 0)
	if err != nil {
		return err
	}
	defer manager.Close()
	result := make(chan string, 1)
	_, err = manager.StartTransientUnitContext(ctx, name, "fail", []systemd.Property{
		systemd.PropDescription("perfcage"),
		systemd.PropPids(uint32(os.Getpid())),
		{Name: "Delegate", Value: dbus.MakeVariant(true)},
		{Name: "CollectMode", Value: dbus.MakeVariant("inactive-or-failed")},
		{Name: "TasksMax", Value: dbus.MakeVariant(^uint64(0))},
	}, result)
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case outcome := <-result:
		if outcome != "done" {
			return fmt.Errorf("starting %s: %s", name, outcome)
		}
	}
	// A user's manager has the system's move the process, and may answer before that is done.
	if !poll(patience, func() bool { site, _ := Current(); return strings.HasSuffix(site.Unified, "/"+name) }) {
		return fmt.Errorf("systemd made %s but did not move us into it", name)
	}
	return nil
}

// connect reaches the system's or the user's manager.
func connect(ctx context.Context, user bool) (*systemd.Conn, error) {
	if !user {
		return systemd.NewWithContext(ctx)
	}
	// The library's way to the session bus may launch a dbus-daemon, which would outlive us, and
	// the variables that name the bus are often unset in CI or left over from before su.
	standard := fmt.Sprintf("/run/user/%d", os.Geteuid())
	dir := standard
	if !exists(dir, "bus") {
		dir = cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), standard)
	}
	return systemd.NewConnection(func() (*dbus.Conn, error) {
		return dbus.Connect("unix:path="+dbus.EscapeBusAddressValue(dir+"/bus"),
			dbus.WithContext(ctx), dbus.WithAuth(dbus.AuthExternal(fmt.Sprint(os.Geteuid()))))
	})
}
