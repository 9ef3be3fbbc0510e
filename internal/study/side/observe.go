package side

import (
	"fmt"
	"io/fs"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/perfcage/perfcage/internal/system/container"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/system/view"
)

type set = map[string]bool

// use is what a side has been seen to use. A path in its checkout is relative, and any other absolute.
type use struct {
	described set  // what its scenario and compose files were read from
	read      set  // the files that its builds and rounds have read or run
	ran       set  // of those, the programs
	readLive  set  // of those, what its rounds have read
	wrote     set  // in its checkout or a private folder
	sought    set  // what is absent from its checkout
	loaded    set  // the load's files, which perfcage itself reads
	mounted   bool // a container was given a part of its checkout or its build

	// The rest are of places that the sides share.
	found     set // the files that it met without having written them in that session
	changed   set // the files that it wrote, but for appending
	appended  set
	held      set // the files and addresses that its rounds wrote or listened at
	connected set // addresses and sockets
	unseen    bool
}

func newUse() (u use) {
	for _, s := range u.sets() {
		*s = set{}
	}
	return u
}

func (u *use) sets() []*set {
	return []*set{&u.described, &u.read, &u.ran, &u.readLive, &u.wrote, &u.sought, &u.loaded, &u.found, &u.changed, &u.appended, &u.held, &u.connected}
}

func (u *use) add(more use) {
	for i, s := range more.sets() {
		maps.Copy(*u.sets()[i], *s)
	}
	u.mounted = u.mounted || more.mounted
}

// A place is a kind of path.
type place int

const (
	inCheckout place = iota
	inOwnFolder
	inCache
	inWorkspace // the user's, which only a side without a view can reach
	inPrivate
	inShared
)

// placeOf also gives the name by which a use is noted.
func (n *session) placeOf(path string) (place, string) {
	g := n.group
	switch {
	case view.Within(n.checkout(), path):
		return inCheckout, strings.TrimPrefix(path[len(n.checkout()):], "/")
	case within(n.own, path):
		return inOwnFolder, path
	case within(g.caches, path):
		return inCache, path
	case n.tree != nil && view.Within(n.root(), path):
		return inCheckout, strings.TrimPrefix(path[len(n.root()):], "/")
	case view.Within(g.workspace(), path), g.noView != nil && n.programs[path] != "":
		return inWorkspace, path
	}
	for dir := path; dir != "/"; dir = filepath.Dir(dir) {
		if n.temps[dir] {
			return inOwnFolder, path
		} else if n.uppers[dir] != "" {
			return inPrivate, path
		}
	}
	return inShared, path
}

// observe is the view's observer.
func (n *session) observe(v *view.View, a view.Access) syscall.Errno {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case a.Op == view.Unseen:
		n.seen.unseen = true
		return 0
	case a.Address != "" && a.Op == view.Connect:
		n.connect(a.Address)
		return 0
	case a.Address != "":
		n.seen.held[a.Address] = n.phase == running && !strings.HasSuffix(a.Address, ":0") // the kernel chooses that one
		return 0
	}
	where, name := n.placeOf(a.Path)
	if where == inCache {
		return 0
	}
	info, _ := v.Lstat(a.Path)
	if a.Changes() && !futile(v, a, info) {
		return n.change(v, a, where, name)
	}
	n.inputs.note(n, a)
	return n.consult(a, where, name, info)
}

// systemService matches the sockets through which any program looks names up, or logs.
var systemService = regexp.MustCompile(`^/run/(systemd|nscd|dbus|user/\d+/bus)|^/var/lib/sss/`)

// connect notes an address, unless it is the round's own, nothing listens there, or it is a name server's.
func (n *session) connect(address string) {
	if _, known := n.seen.connected[address]; known {
		return
	}
	at, abstract := netip.ParseAddrPort(address)
	port, own := int(at.Port()), n.seen.held[address]
	n.places.Ports.Range(func(_, given any) bool {
		own = own || given == port
		return !own
	})
	const dns = 53
	n.seen.connected[address] = !own && (abstract != nil || port != dns && port != 0 && (!isLocal(address) || proc.StrangerListens(port)))
	if port == dns {
		n.inputs.spoil()
	}
}

// futile reports whether a change is bound to fail, or to do nothing.
func futile(v *view.View, a view.Access, there fs.FileInfo) bool {
	if there != nil {
		return a.Op == view.MakeFolder || a.Op == view.CreateOwn || a.Op != view.Remove && there.Mode()&(fs.ModeDevice|fs.ModeNamedPipe) != 0
	}
	_, noFolder := v.Lstat(filepath.Dir(a.Path))
	return a.Op == view.Remove || noFolder != nil
}

// consult notes a use that changes nothing.
func (n *session) consult(a view.Access, where place, name string, info fs.FileInfo) syscall.Errno {
	reads := a.Op == view.Read || a.Op == view.Run
	if where == inShared && !n.seen.changed[name] && (info == nil && reads || info != nil && !info.IsDir()) {
		n.seen.found[name] = true
		// A file that is appended to and read is data, and no log.
		if reads && n.group.isLog(name) && n.group.makePrivate(name) {
			return n.startAgain()
		}
	}
	switch {
	case a.Op == view.Connect:
		if info != nil && where >= inWorkspace && !n.seen.held[name] && !n.seen.wrote[name] && !systemService.MatchString(name) {
			n.seen.connected[name] = true
		}
	case info == nil && where == inCheckout:
		n.seen.sought[name] = n.seen.sought[name] || reads || n.phase == building
	case info == nil || !reads || !info.Mode().IsRegular():
	case where == inWorkspace && !n.group.isAlike(name):
		return n.refuse(n.reachedHead("read", name))
	case n.phase == reading:
		n.seen.described[name] = true
	default:
		n.seen.read[name] = true
		if a.Op == view.Run {
			n.seen.ran[name] = true
		}
		if n.phase == running {
			n.seen.readLive[name] = true
		}
	}
	return 0
}

// change lets a write happen if it is the side's own affair, or cannot be made so.
func (n *session) change(v *view.View, a view.Access, where place, name string) syscall.Errno {
	g, minor := n.group, byProduct.MatchString(a.Path)
	dependency := slices.IndexFunc(n.mounted, func(mounted string) bool { return where == inCheckout && view.Within(mounted, name) })
	switch {
	case minor && (dependency >= 0 || where == inWorkspace):
		return syscall.EROFS
	case dependency >= 0:
		g.mu.Lock()
		g.copied[n.mounted[dependency]] = true
		g.mu.Unlock()
		return n.startAgain()
	case where == inWorkspace:
		return n.refuse(n.reachedHead("was about to write", name))
	case minor, where == inOwnFolder:
	case where != inShared:
		n.seen.wrote[name] = true
		if where == inPrivate || g.isDependency(name) {
			n.inputs.spoil()
		}
	case !mayWrite(v.Path(a.Path)):
	case a.Op == view.CreateOwn && slices.Contains(tempFolders(), filepath.Dir(name)):
		n.temps[name] = true
	case a.Op == view.Append && !n.seen.found[name]:
		n.seen.appended[name] = true
		g.mu.Lock()
		g.logs[name] = true
		g.mu.Unlock()
	case n.phase != reading && g.makePrivate(name):
		return n.startAgain()
	default:
		n.inputs.spoil()
		n.seen.changed[name], n.seen.held[name] = a.Op != view.MakeFolder, a.Op != view.MakeFolder && n.phase == running
	}
	return 0
}

// mayWrite is false for a path that the kernel keeps from this user in any case.
func mayWrite(path string) bool {
	const writable = 2
	return syscall.Access(path, writable) == nil || syscall.Access(filepath.Dir(path), writable) == nil
}

func (n *session) startAgain() syscall.Errno {
	n.again = true
	n.abort(errAgain)
	return syscall.EROFS
}

func (n *session) refuse(why error) syscall.Errno {
	if n.refusal == nil {
		n.refusal = why
	}
	n.abort(why)
	return syscall.EACCES
}

func (n *session) reachedHead(did, path string) error {
	return fmt.Errorf("%s %s %s, which is the work tree's and not its own. This host gives a side no view of its own (%w), so name the "+
		"project's files only by paths from the scenario's folder, in variables and installs too; or %s", n.Name, did, path, n.group.noView, AllowViews)
}

// AllowViews is the usual remedy for a host that has none.
const AllowViews = "run as root, or allow user namespaces (on Ubuntu: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0)"

func (g *Group) isLog(path string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.logs[path]
}

// isDependency takes a path from the workspace.
func (g *Group) isDependency(name string) bool {
	return g.Source != nil && within(g.Source.Dependencies, name)
}

// isAlike reports whether a file of the workspace is one that every side has alike, or is git's own.
func (g *Group) isAlike(path string) bool {
	name, inside := strings.CutPrefix(path, g.workspace()+"/")
	return inside && g.Source != nil && (g.isDependency(name) || slices.Contains(g.Source.Settings, name) || gitObjects.MatchString(name))
}

var gitObjects = regexp.MustCompile(`(^|/)\.git/(.+/)?objects/`)

// watchList is the changed files: the work tree's, which no side should open, and the side's own, which a container may.
func (n *session) watchList() (files []string) {
	if n.tree == nil {
		return nil
	}
	for _, name := range n.group.changedFiles {
		files = append(files, filepath.Join(n.group.workspace(), name))
	}
	if n.group.needs.Containers {
		for _, name := range slices.AppendSeq(slices.Clone(n.group.changedFiles), maps.Keys(n.tree.Missing)) {
			files = append(files, filepath.Join(n.checkout(), name))
		}
	}
	return files
}

// conclude takes in what an observed session used, and refuses what no other side has a bearing on.
func (n *session) conclude(opened []string) {
	for _, s := range n.seen.sets() {
		maps.DeleteFunc(*s, func(_ string, is bool) bool { return !is })
	}
	if n.again {
		return
	}
	daemon := n.daemon()
	if daemon != "" || len(n.seen.connected) > 0 {
		n.inputs.spoil()
	}
	for _, path := range opened {
		if rel, own := strings.CutPrefix(path, n.checkout()+"/"); own && n.phase != reading {
			n.seen.read[rel] = true
		} else if !own && daemon != "" && !n.seen.loaded[path] {
			n.refuse(fmt.Errorf("%s handed work to %s, and meanwhile the work tree's own %s was read. A daemon is outside the side's view; "+
				"do the work without it, as with gradle --no-daemon, or send it the files, as docker build does", n.Name, daemon, path))
		}
	}
	if err := n.leftBehind(); err != nil {
		n.refuse(err)
	}
	if n.phase != running { // builds take turns in any case
		clear(n.seen.connected)
	}
	n.used.add(n.seen)
}

// daemon names a program of this machine that is not the side's own, and may have acted for it.
func (n *session) daemon() string {
	for _, address := range slices.Sorted(maps.Keys(n.seen.connected)) {
		if filepath.IsAbs(address) || isLocal(address) {
			return "whatever listens at " + address
		}
	}
	if n.seen.unseen {
		return "a process that cannot be observed"
	}
	return ""
}

// leftBehind refuses a round whose files, in a place that could not be made private, the next would find.
func (n *session) leftBehind() error {
	if n.phase != running {
		return nil
	}
	left := slices.DeleteFunc(slices.Sorted(maps.Keys(n.seen.changed)), func(path string) bool {
		info, err := os.Lstat(path)
		return err != nil || !info.Mode().IsRegular()
	})
	for _, folder := range n.binds {
		_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if info, gone := os.Lstat(path); err == nil && gone == nil && entry.Type().IsRegular() && info.ModTime().After(n.began) {
				left = append(left, path)
				return fs.SkipAll
			}
			return nil
		})
	}
	if len(left) == 0 {
		return nil
	}
	return fmt.Errorf("a round of %s wrote %s, where the other side and the next round find it, and that place cannot be made private; "+
		"keep it in ${self.dir}, or for a container in a named volume", n.Name, left[0])
}

// locate is the side's [container.Locator].
func (n *session) locate(b container.Bind) (string, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	path := n.view.Resolve(b.Source)
	where, name := n.placeOf(path)
	if rel, inside := n.relative(path); where == inWorkspace && inside {
		where, name = inCheckout, rel
	}
	if where == inCheckout {
		n.seen.mounted = true
		return filepath.Join(n.checkout(), name), nil
	}
	outside, plain := n.view.Outside(path)
	if n.tree != nil && view.Within(path, n.group.workspace()) || !plain {
		return "", fmt.Errorf("a container mounts %s, which holds files that are the work tree's, or that only this side's view has; "+
			"mount a folder of the repository, ${build.dir} or ${self.dir}", b.Source)
	}
	if b.Writable && !b.IsEngine() && where != inOwnFolder {
		n.binds = append(n.binds, outside)
	}
	return outside, nil
}
