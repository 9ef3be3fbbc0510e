package side

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/perfcage/perfcage/internal/system/container"
	"github.com/perfcage/perfcage/internal/system/view"
)

// mounts has the widest first: the private folders, the workspace, and then what must show through them.
func (n *session) mounts() (all []view.Mount) {
	g := n.group
	if g.noView != nil {
		return nil
	}
	g.mu.Lock()
	n.private = slices.DeleteFunc(slices.Clone(g.private), func(folder string) bool {
		_, gone := os.Stat(folder)
		return gone != nil
	})
	g.mu.Unlock()
	for _, folder := range n.private {
		all = append(all, view.Mount{At: folder, From: n.upper(folder), Work: filepath.Join(n.home, overlays, folder)})
	}
	through := slices.Concat(n.own, g.caches)
	if len(n.private) > 0 {
		through = append(through, slices.DeleteFunc(view.Sockets(), func(path string) bool { return view.Within(g.workspace(), path) })...)
	}
	if n.tree != nil {
		all = append(all, view.Mount{At: g.workspace(), From: n.checkout()})
		for _, name := range n.mounted {
			path := filepath.Join(g.workspace(), name)
			all = append(all, view.Mount{At: path, From: path, ReadOnly: true})
			if info, err := os.Stat(filepath.Join(path, dependencyCache)); err == nil && info.IsDir() {
				all = append(all, view.Mount{At: filepath.Join(path, dependencyCache), From: n.empty(), ReadOnly: true})
			}
		}
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(through))) {
		if _, absent := os.Stat(path); absent == nil && n.hides(path) {
			all = append(all, view.Mount{At: path, From: path})
		}
	}
	for _, program := range n.shown {
		if _, absent := os.Stat(program.From); absent == nil { // it may be the one that is to be built
			all = append(all, program)
		}
	}
	return append(all, n.lent...)
}

// upper takes what is written to a private folder. It lies within the upper of any folder above, which may come to be
// private too, and looks as its folder does, since that is how an overlay shows it.
func (s *Side) upper(folder string) string {
	upper := filepath.Join(s.files.Live, overlays, folder)
	if folder != "/" {
		s.upper(filepath.Dir(folder))
	}
	if info, err := os.Stat(folder); err == nil && os.Mkdir(upper, 0o700) == nil {
		owner := info.Sys().(*syscall.Stat_t)
		_, _ = os.Chown(upper, int(owner.Uid), int(owner.Gid)), os.Chmod(upper, info.Mode()|0o700) // only root can give it away
	}
	return upper
}

// hides reports whether a private folder or the checkout would stand in the way of a path, and has no file of its own there.
func (n *session) hides(path string) bool {
	rel, inside := n.relative(path)
	if !inside {
		return within(n.private, path)
	}
	held, _ := os.ReadDir(filepath.Join(n.checkout(), rel))
	return len(held) == 0 && !within(n.mounted, rel)
}

func (s *Side) empty() string {
	folder := filepath.Join(s.home, "empty")
	_ = os.Mkdir(folder, 0o755) // the mount says if that failed
	return folder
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
