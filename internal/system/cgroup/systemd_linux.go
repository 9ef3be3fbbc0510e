package cgroup

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"sync"

	systemd "github.com/coreos/go-systemd/v22/dbus"
	"github.com/godbus/dbus/v5"
	"golang.org/x/sys/unix"
)

const fixSystemd = "give this user a systemd manager (log in through ssh or a console, or run `sudo loginctl enable-linger $USER && sudo systemctl start user@$(id -u)`), " +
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
	if err := enterScope(ctx, scope+".scope", site); err != nil {
		return site, &UnavailableError{
			fmt.Errorf("%s is not delegated to user %d, and systemd gave no scope that is (%w)", unit, os.Geteuid(), err),
			fixSystemd,
		}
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

// enterScope moves this program into a new scope, which systemd removes once it is empty. The scope
// gets the caps of the cgroup that we leave, so that the move is no way out of them.
func enterScope(ctx context.Context, name string, from Site) error {
	manager, err := connect(ctx, os.Geteuid() != 0)
	if err != nil {
		return err
	}
	defer manager.Close()
	properties := []systemd.Property{
		systemd.PropDescription("perfcage"),
		systemd.PropPids(uint32(os.Getpid())),
		property("Delegate", true),
		property("CollectMode", "inactive-or-failed"),
		property("TasksMax", ^uint64(0)),
	}
	cpu, memory := from.tightest()
	if cpu.value > 0 {
		properties = append(properties, property("CPUQuotaPerSecUSec", uint64(math.Round(cpu.value*1e6))))
	}
	if memory.value > 0 {
		properties = append(properties, property("MemoryMax", uint64(memory.value)))
	}
	if err := startUnit(ctx, manager, name, properties...); err != nil {
		return err
	}
	// A user's manager has the system's move the process, and may answer before that is done.
	if !poll(patience, func() bool { site, _ := Current(); return strings.HasSuffix(site.Unified, "/"+name) }) {
		return fmt.Errorf("systemd made %s but did not move us into it", name)
	}
	return nil
}

func startUnit(ctx context.Context, manager *systemd.Conn, name string, properties ...systemd.Property) error {
	result := make(chan string, 1)
	if _, err := manager.StartTransientUnitContext(ctx, name, "fail", properties, result); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case outcome := <-result:
		if outcome != "done" {
			return fmt.Errorf("starting %s: %s", name, outcome)
		}
		return nil
	}
}

// connect reaches the system's or the user's manager.
func connect(ctx context.Context, user bool) (*systemd.Conn, error) {
	if !user {
		return systemd.NewWithContext(ctx)
	}
	// The library's way to the session bus may launch a dbus-daemon, which would outlive us, and
	// the variables that name the bus are often unset in CI or left over from before su.
	dir := fmt.Sprintf("/run/user/%d", os.Geteuid())
	if !exists(dir, "systemd") {
		dir = cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), dir)
	}
	auth := dbus.AuthExternal(strconv.Itoa(os.Geteuid()))
	address := "unix:path=" + dbus.EscapeBusAddressValue(dir)
	return systemd.NewConnection(func() (*dbus.Conn, error) {
		if exists(dir, "bus") || !exists(dir, "systemd/private") {
			return dbus.Connect(address+"/bus", dbus.WithContext(ctx), dbus.WithAuth(auth))
		}
		// A server without dbus-user-session has only the manager's own socket, which takes no Hello.
		conn, err := dbus.Dial(address+"/systemd/private", dbus.WithContext(ctx))
		if err == nil {
			err = conn.Auth([]dbus.Auth{auth}) // the end of ctx closes conn
		}
		return conn, err
	})
}
