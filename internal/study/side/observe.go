package side

import (
	"cmp"
	"fmt"
	"io/fs"
	"net/netip"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/system/view"
)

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
		}
	}
	if within(n.private, filepath.Dir(path)) { // the top of one can be removed only from the folder above
		return inPrivate, path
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
	if where == inShared && a.Op != view.Look {
		if temp := n.othersTemp(name, a.Op == view.CreateOwn && info == nil); temp != "" {
			return n.keepApart(temp)
		}
	}
	// An installer that finds the dependencies read-only would give up without trying.
	if a.Changes() && !hasNoEffect(v, a, info) || a.Op == view.AskToWrite && where == inCheckout && within(n.mounted, name) {
		return n.change(v, a, where, name)
	}
	n.inputs.note(n, a)
	return n.consult(a, where, name, info)
}

// othersTemp is the temporary file or folder of another side in which a path lies, if any. Otherwise, with makes, the path becomes
// this side's. That is one step, since two sides that start together can each find a fixed name free.
func (n *session) othersTemp(path string, makes bool) string {
	g := n.group
	g.mu.Lock()
	defer g.mu.Unlock()
	for dir := path; dir != "/"; dir = filepath.Dir(dir) {
		if owner := g.temps[dir]; owner != nil && owner != n.Side {
			return dir
		}
	}
	if makes && slices.Contains(tempFolders(), filepath.Dir(path)) {
		g.temps[path] = n.Side
	}
	return ""
}

func (n *session) keepApart(temp string) syscall.Errno {
	if n.group.makePrivate(temp) {
		return n.startAgain()
	}
	n.refuse(fmt.Errorf("both sides use %s, and that place cannot be made private; keep it in ${self.dir}", temp))
	return syscall.EACCES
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
	n.seen.connected[address] = !own && (abstract != nil || port != dns && port != 0 && (!isLocal(address) || proc.OtherProgramListens(port)))
	if port == dns {
		n.inputs.spoil()
	}
}

// hasNoEffect reports whether a change is bound to fail, or to do nothing.
func hasNoEffect(v *view.View, a view.Access, there fs.FileInfo) bool {
	if there != nil {
		special := there.Mode()&(fs.ModeDevice|fs.ModeNamedPipe) != 0
		return a.Op == view.MakeFolder || a.Op == view.CreateOwn || a.Op != view.Remove && special
	}
	_, noFolder := v.Lstat(filepath.Dir(a.Path))
	return a.Op == view.Remove || noFolder != nil
}

// consult notes a use that changes nothing.
func (n *session) consult(a view.Access, where place, name string, info fs.FileInfo) syscall.Errno {
	reads := a.Op == view.Read || a.Op == view.Run
	if via, link := n.placeOf(filepath.Clean(a.Named)); reads && via == inCheckout && link != name {
		n.seen.described[link] = true
	}
	switch {
	case where == inPrivate && a.Op == view.MakeFolder,
		where == inShared && (a.Op == view.MakeFolder || a.Op == view.CreateOwn):
		n.seen.expected[name] = info != nil && n.phase == running
	case where != inShared || n.seen.changed[name] || info != nil && info.IsDir():
	case reads && n.group.isLog(name) && n.group.makePrivate(name): // what is appended to and read is data, and no log
		return n.startAgain()
	case reads:
		n.seen.found[name] = true
	case info != nil:
		n.seen.noticed[name] = true
	}
	switch {
	case a.Op == view.Connect:
		if info != nil && where >= inWorkspace && !n.seen.held[name] && !n.seen.wrote[name] && !systemService.MatchString(name) {
			n.seen.connected[name] = true
		}
	case info == nil && where == inCheckout:
		n.seen.sought[name] = n.seen.sought[name] || reads || n.phase == building && a.Op == view.Look
	case info == nil || !reads || !info.Mode().IsRegular():
	case where == inWorkspace && !n.group.isAlike(name):
		return n.reachedHead("read", name)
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
		return n.reachedHead("was about to write", name)
	case minor, where == inOwnFolder:
	case a.Op == view.CreateOwn && where >= inPrivate && slices.Contains(tempFolders(), filepath.Dir(name)):
		n.temps[name] = true
	case where != inShared:
		n.seen.wrote[name] = true
		if where == inPrivate || g.isDependency(name) {
			n.inputs.spoil()
		}
	case !mayWrite(v.Path(a.Path)):
	case slices.ContainsFunc(g.caches, func(cache string) bool { return view.Within(name, cache) }): // on its way to make one
	case a.Op == view.Append && !n.seen.found[name]:
		n.seen.appended[name] = true
		g.mu.Lock()
		g.logs[name] = true
		g.mu.Unlock()
	case n.phase != reading && !within(n.made, name) && g.makePrivate(name):
		return n.startAgain()
	default:
		if a.Op == view.MakeFolder && !within(n.made, name) {
			n.made = append(n.made, name)
		}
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

func (n *session) refuse(why error) {
	n.refusal = cmp.Or(n.refusal, why)
	n.abort(why)
}

func (n *session) reachedHead(did, path string) syscall.Errno {
	n.refuse(fmt.Errorf("%s %s %s, which is the work tree's and not its own. This host gives a side no view of its own (%w), so name the "+
		"project's files only by paths from the scenario's folder, in variables and installs too; or %s", n.Name, did, path, n.group.noView, AllowViews))
	return syscall.EACCES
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
