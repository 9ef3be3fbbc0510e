// Package view starts programs in a view of the file system that is theirs alone, and observes what they use.
//
// A view is a mount namespace, inside a user namespace unless this program is root's. Only this program's descriptors
// and the processes inside hold it, so it goes with them however they end. nsenter takes each process in, since a Go
// program cannot join a user namespace.
//
// To observe, a seccomp filter stops each call that names a file or an address until the [Observer] has answered. That
// needs no privilege and no namespace, and holds for all descendants. It costs some tens of microseconds a call, and
// cannot be lifted. It is for accidents, and is no barrier against a program that means to get past it.
package view

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	securejoin "github.com/cyphar/filepath-securejoin"
)

// A Mount shows the file or folder From at the path At, which is made if it is absent.
type Mount struct {
	At, From string
	ReadOnly bool
	// Work makes it an overlay, which shows At as it is and keeps what is written to it in From. It is an empty folder beside From.
	Work string
}

// Spec describes a view. Its zero value is the machine as it is.
type Spec struct {
	// Mounts are made in order. Each From is as the machine has it, and each At as the earlier mounts do.
	Mounts   []Mount
	Observer Observer
	// Lookups has the observer told of every [Look], and of [List].
	Lookups bool
	// Unset names the variables of this program that no process inherits.
	Unset []string
}

// View is an open one. A nil View is the machine as it is.
type View struct {
	spec  Spec
	root  string     // where this program finds the view's /; empty without mounts
	enter []string   // the command that joins it
	held  []*os.File // its namespaces and its root

	calls   atomic.Int64
	answers sync.Mutex // the observer is told of one call at a time
	filters sync.WaitGroup
	closing [2]*os.File // a pipe, whose closing ends the service of the filters
}

// Open makes a view, or says why this host has none.
func Open(spec Spec) (v *View, err error) {
	v = &View{spec: spec}
	if len(spec.Mounts) > 0 {
		err = v.mount()
	}
	if err == nil && spec.Observer != nil {
		v.closing[0], v.closing[1], err = os.Pipe()
	}
	if err != nil {
		v.Close()
		return nil, err
	}
	return v, nil
}

// Close comes after the view's processes have ended. The observer is told nothing after it.
func (v *View) Close() {
	if v == nil {
		return
	}
	_ = v.closing[1].Close()
	v.filters.Wait()
	for _, f := range append(v.held, v.closing[0]) {
		_ = f.Close()
	}
}

// Calls is how many have been stopped for the observer so far.
func (v *View) Calls() int64 {
	if v == nil {
		return 0
	}
	return v.calls.Load()
}

// Resolve follows the links in as much of an absolute path as exists, as a process in the view would.
func (v *View) Resolve(path string) string {
	var root string
	if v != nil {
		root = v.root
	}
	resolved, err := securejoin.SecureJoinVFS("/", path, rooted(root))
	if err != nil { // a loop, or a folder that cannot be entered: the process gets no further either
		return filepath.Clean(path)
	}
	return resolved
}

// Path is where this program can open what a process in the view has at path, until Close.
func (v *View) Path(path string) string {
	if v == nil || v.root == "" || !filepath.IsAbs(path) {
		return path
	}
	return v.root + v.Resolve(path)
}

// Lstat describes what is at a resolved path.
func (v *View) Lstat(resolved string) (fs.FileInfo, error) { return os.Lstat(v.root + resolved) }

// Outside is the machine's own name for what the view has at path, which is what a container engine must be told.
// It reports false for a folder that is put together from several, and so has none.
func (v *View) Outside(path string) (string, bool) {
	if v == nil || v.root == "" {
		return path, true
	}
	path = v.Resolve(path)
	for _, m := range slices.Backward(v.spec.Mounts) {
		switch {
		case Within(m.At, path) && m.Work == "":
			return filepath.Join(m.From, strings.TrimPrefix(path, m.At)), true
		case Within(m.At, path):
			_, unwritten := os.Lstat(filepath.Join(m.From, strings.TrimPrefix(path, m.At)))
			return path, unwritten != nil
		case Within(path, m.At) && m.At != m.From:
			return path, false
		}
	}
	return path, true
}

// Within reports whether a clean path is dir or lies beneath it.
func Within(dir, path string) bool {
	rest, starts := strings.CutPrefix(path, dir)
	return starts && dir != "" && (rest == "" || rest[0] == '/' || dir == "/")
}

// rooted is the file system beneath a root. It hides /proc, whose links would be this program's own.
type rooted string

func (r rooted) Lstat(path string) (fs.FileInfo, error) {
	if Within("/proc", filepath.Clean(path)) {
		return nil, fs.ErrNotExist
	}
	return os.Lstat(string(r) + path)
}

func (r rooted) Readlink(path string) (string, error) { return os.Readlink(string(r) + path) }
