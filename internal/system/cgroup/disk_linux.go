package cgroup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	systemd "github.com/coreos/go-systemd/v22/dbus"
)

// A disk cap is written for every disk of the host, so it holds wherever a process writes, and nobody has
// to work out what lies beneath a partition, a volume or an overlay. Nothing here runs without such a cap.

const fixDelegateIO = "run as root, or have the owner of the enclosing cgroup delegate io (under systemd, put " +
	"Delegate=cpu memory io in the [Service] section of /etc/systemd/system/user@.service.d/delegate.conf and log in again)"

// capDisk leaves a cap that is in place alone, so that a restart cannot hide someone's change from Verify.
func (n *node) capDisk(d Disk) error {
	if d == (Disk{}) || n.disk != nil {
		return nil
	}
	if err := n.site.enableIO(); err != nil {
		return err
	}
	want := rulesOf(d, disks())
	if len(want) == 0 {
		return &UnavailableError{errors.New("/sys/block lists no disk to cap"), "run on a host with a local disk, or drop limits.disk"}
	}
	if !n.site.V2 { // there a new group would be a way out of the enclosing one's cap
		enclosing, _ := n.site.enclosingRules()
		want.tighten(enclosing)
	}
	if err := n.site.writeRules(want); err != nil {
		return err
	}
	n.disk = want
	if err := n.site.verifyDisk(want); err != nil {
		return fmt.Errorf("the kernel took the disk cap for %s, but it does not read back: %w", n.site.ioDir(), err)
	}
	return n.meter.open(n.site.diskSources())
}

func (s Site) ioDir() string { return s.pick(s.Blkio, s.Unified) }

// enableIO gives a group that exists the io controller.
func (s Site) enableIO() error {
	var err error
	switch parent := filepath.Dir(s.Unified); {
	case !s.V2 && s.Blkio == "":
		return &UnavailableError{
			errors.New("a disk cap needs the blkio controller, and no cgroup file system with it is mounted above this process"),
			"mount it under /sys/fs/cgroup/blkio, or drop limits.disk",
		}
	case !s.V2:
		err = os.MkdirAll(s.Blkio, 0o755)
	case !s.isSlice() && !offers(parent, "io"), s.isSlice() && !offers(s.managerDir(), "io"):
		return &UnavailableError{fmt.Errorf("a disk cap needs the io controller, which is not available in %s", parent), fixDelegateIO}
	case s.isSlice():
		// systemd turns off a controller that no unit asks for, but leaves alone the rules that it did not write.
		err = s.withManager(func(ctx context.Context, manager *systemd.Conn, unit string) error {
			return manager.SetUnitPropertiesContext(ctx, unit, true, property("IOAccounting", true))
		})
		poll(patience, func() bool { return err != nil || exists(s.Unified, "io.stat") })
	default:
		err = write(parent, "cgroup.subtree_control", "+io")
	}
	if err == nil && !exists(s.ioDir(), s.pick(v1RuleFiles[readBytes], "io.max")) {
		return &UnavailableError{errors.New("this kernel cannot throttle a disk"), "boot one that was built with CONFIG_BLK_DEV_THROTTLING"}
	}
	return err
}

// managerDir is the cgroup of the systemd manager that owns a slice.
func (s Site) managerDir() string {
	if dir := userManager.FindString(s.Unified); dir != "" {
		return dir
	}
	return rootOf(s.Unified)
}

// disks lists the whole disks that hold anything, as major:minor. The kernel takes no rule for a partition.
func disks() (devices []string) {
	dirs, _ := filepath.Glob("/sys/block/*")
	for _, dir := range dirs {
		size, _ := read(dir, "size")
		if device, err := read(dir, "dev"); err == nil && size != "0" { // a path of a multipath disk has no number
			devices = append(devices, device)
		}
	}
	return devices
}

// capDisk gives a leaf a disk cap of its own. It needs the group's lock.
func (l *Leaf) capDisk(d Disk) error {
	group := &l.group.node
	switch {
	case d == Disk{} || l.node.disk != nil:
		return nil
	case !group.site.V2 && group.disk != nil:
		return &UnavailableError{
			errors.New("cgroup v1 cannot hold a process both to its own disk cap and to the scenario's"),
			"keep one of the two, or use a host with cgroup v2",
		}
	}
	err := group.site.enableIO()
	if err == nil {
		err = l.node.capDisk(d)
	}
	if err != nil {
		return explain(err)
	}
	return nil
}

// throttle puts a process under the leaf's disk cap. On v1 a cap does not reach the groups beneath
// it, so all that share the cage's are members of the cage's own group.
func (l *Leaf) throttle(pid int) error {
	for _, n := range []*node{&l.node, &l.group.node} {
		if n.disk != nil && !n.site.V2 {
			return write(n.site.Blkio, "cgroup.procs", strconv.Itoa(pid))
		}
	}
	return nil
}

// Gather brings the processes of a container under the disk cap, which on v1 its engine has put them beneath.
func (l *Leaf) Gather() error {
	l.group.mu.Lock()
	defer l.group.mu.Unlock()
	moved := map[int]bool{}
	for more := true; more; { // one that has not moved yet may fork
		more = false
		for _, pid := range l.Pids() {
			if moved[pid] {
				continue
			}
			if err := l.throttle(pid); err != nil && !errors.Is(err, syscall.ESRCH) {
				return err
			}
			moved[pid], more = true, true
		}
	}
	return nil
}

// hurry runs kill, and lifts the disk caps while it takes long: no signal ends a wait for throttled I/O.
func (l *Leaf) hurry(kill func() error) error {
	done := make(chan error, 1)
	go func() { done <- kill() }()
	select {
	case err := <-done:
		return err
	case <-time.After(time.Second):
	}
	l.group.mu.Lock()
	capped := slices.DeleteFunc([]*node{&l.node, &l.group.node}, func(n *node) bool { return n.disk == nil })
	if len(capped) == 0 {
		l.group.mu.Unlock()
		return <-done
	}
	defer l.group.mu.Unlock()
	for _, n := range capped {
		n.site.liftRules(n.site.ioDir())
	}
	err := <-done
	for _, n := range capped {
		err = errors.Join(err, n.site.writeRules(n.disk))
	}
	return err
}

// verifyDisk says how the group's rules differ from want. A disk that has been unplugged takes its rules along.
func (s Site) verifyDisk(want rules) error {
	if want == nil {
		return nil
	}
	got, err := s.readRules(s.ioDir())
	if err != nil {
		return fmt.Errorf("the disk cap cannot be read: %w", err)
	}
	for _, device := range disks() {
		if ours, theirs := want.on(device), got.on(device); len(ours) > 0 && !maps.Equal(ours, theirs) {
			return fmt.Errorf("the cap on disk %s changed from %s to %s", device, ours.tightest(), theirs.tightest())
		}
	}
	return nil
}

// enclosingRules is the tightest rules of the groups above a cage, and the group that has the last of them.
func (s Site) enclosingRules() (all rules, by string) {
	all = rules{}
	for dir := filepath.Dir(s.ioDir()); exists(dir, "cgroup.procs"); dir = filepath.Dir(dir) {
		found, _ := s.readRules(dir) // the root has no such file
		for rule, rate := range found {
			if all[rule] == 0 || rate < all[rule] {
				all[rule], by = rate, dir
			}
		}
	}
	return all, by
}

// describeDisk adds the disk cap, and what binds tighter.
func (n *node) describeDisk(asked Disk, info *Info) {
	if n.disk == nil {
		return
	}
	enclosing, by := n.site.enclosingRules()
	binding := maps.Clone(n.disk)
	binding.tighten(enclosing)
	info.Applied.Disk, info.Binding.Disk = n.disk.tightest(), binding.tightest()
	if info.Binding.Disk != asked {
		info.Notes = append(info.Notes, fmt.Sprintf("The disk cap is %s, but the enclosing cgroup %s allows only %s.",
			asked, by, info.Binding.Disk))
	}
}

// offers reports whether a v2 group may hand a controller to its children.
func offers(dir, controller string) bool {
	given, _ := read(dir, "cgroup.controllers")
	return slices.Contains(strings.Fields(given), controller)
}
