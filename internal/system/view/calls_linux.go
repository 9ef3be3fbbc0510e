//go:build amd64 || arm64

package view

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// A call is a stopped system call, and what it has been found to use.
type call struct {
	*notification
	view     *View
	accesses []Access
}

// A decoder reads the arguments of one kind of call. They go by their places, and here stands for the working folder.
type decoder func(c *call)

const here = -1

// uses and looks hold the calls that every architecture has.
var uses = map[int32]decoder{
	unix.SYS_OPENAT: func(c *call) { c.open(0, 1, c.args[2], c.args[3]) },
	unix.SYS_OPENAT2: func(c *call) {
		if how := c.read(2, 16); len(how) == 16 {
			c.open(0, 1, binary.NativeEndian.Uint64(how), binary.NativeEndian.Uint64(how[8:]))
		}
	},
	unix.SYS_EXECVE:     func(c *call) { c.file(Run, here, 0) },
	unix.SYS_EXECVEAT:   func(c *call) { c.file(Run, 0, 1) },
	unix.SYS_TRUNCATE:   func(c *call) { c.file(Write, here, 0) },
	unix.SYS_FCHMODAT:   func(c *call) { c.file(Write, 0, 1) },
	unix.SYS_FCHOWNAT:   func(c *call) { c.name(Write, 0, 1) },
	unix.SYS_UTIMENSAT:  func(c *call) { c.name(Write, 0, 1) },
	unix.SYS_MKDIRAT:    func(c *call) { c.mkdir(0, 1, c.args[2]) },
	unix.SYS_MKNODAT:    func(c *call) { c.name(Write, 0, 1) },
	unix.SYS_UNLINKAT:   func(c *call) { c.name(Remove, 0, 1) },
	unix.SYS_SYMLINKAT:  func(c *call) { c.name(Write, 1, 2) },
	unix.SYS_LINKAT:     func(c *call) { c.name(Read, 0, 1).name(Write, 2, 3) },
	unix.SYS_RENAMEAT:   func(c *call) { c.name(Remove, 0, 1).name(Write, 2, 3) },
	unix.SYS_RENAMEAT2:  func(c *call) { c.name(Remove, 0, 1).name(Write, 2, 3) },
	unix.SYS_FACCESSAT:  func(c *call) { c.access(0, 1, c.args[2]) },
	unix.SYS_FACCESSAT2: func(c *call) { c.access(0, 1, c.args[2]) },
	unix.SYS_BIND:       func(c *call) { c.socket(Bind) },
	unix.SYS_CONNECT:    func(c *call) { c.socket(Connect) },
}

var looks = map[int32]decoder{
	sysStatAt:           func(c *call) { c.file(Look, 0, 1) },
	unix.SYS_STATX:      func(c *call) { c.file(Look, 0, 1) },
	unix.SYS_READLINKAT: func(c *call) { c.file(Look, 0, 1) },
	unix.SYS_CHDIR:      func(c *call) { c.file(Look, here, 0) },
	unix.SYS_GETDENTS64: func(c *call) {
		if dir := c.folder(0); filepath.IsAbs(dir) {
			c.add(Access{Op: List, Path: dir, Named: dir})
		}
	},
}

func (c *call) open(dir, path int, flags, mode uint64) {
	has := func(bits uint64) bool { return flags&bits == bits }
	switch access := flags & unix.O_ACCMODE; {
	case has(unix.O_PATH), has(unix.O_DIRECTORY): // O_TMPFILE has that bit too
		c.file(Look, dir, path)
	case has(unix.O_CREAT|unix.O_EXCL) && mode&0o077 == 0:
		c.name(CreateOwn, dir, path)
	case access == unix.O_RDONLY && !has(unix.O_CREAT):
		c.file(Read, dir, path)
	case has(unix.O_TRUNC):
		c.file(Write, dir, path)
	case access == unix.O_WRONLY && has(unix.O_APPEND):
		c.file(Append, dir, path)
	case access == unix.O_WRONLY:
		c.file(Write, dir, path)
	default:
		c.file(Read, dir, path).file(Write, dir, path)
	}
}

func (c *call) mkdir(dir, path int, mode uint64) {
	if mode&0o077 == 0 {
		c.name(CreateOwn, dir, path)
	} else {
		c.name(MakeFolder, dir, path)
	}
}

func (c *call) access(dir, path int, mode uint64) {
	if mode&unix.W_OK != 0 {
		c.file(AskToWrite, dir, path)
	} else {
		c.file(Look, dir, path)
	}
}

// file notes a use of what a path leads to.
func (c *call) file(op Op, dir, path int) *call {
	if named := c.absolute(dir, c.text(path)); named != "" {
		c.add(Access{Op: op, Path: c.view.Resolve(named), Named: named})
	}
	return c
}

// name notes a use of a path's last part itself, though that be a link.
func (c *call) name(op Op, dir, path int) *call {
	if named := c.absolute(dir, c.text(path)); named != "" {
		parent, last := filepath.Split(strings.TrimRight(named, "/"))
		c.add(Access{Op: op, Path: filepath.Join(c.view.Resolve(parent), last), Named: named})
	}
	return c
}

// add passes over the kernel's own files.
func (c *call) add(a Access) {
	if !Within("/proc", a.Path) && !Within("/sys", a.Path) && (!Within("/dev", a.Path) || Within("/dev/shm", a.Path)) {
		c.accesses = append(c.accesses, a)
	}
}

func (c *call) socket(op Op) {
	address := c.read(1, int(min(c.args[2], unix.SizeofSockaddrAny)))
	if len(address) < 4 {
		return
	}
	overIP := func(host []byte) {
		ip, _ := netip.AddrFromSlice(host)
		c.add(Access{Op: op, Address: netip.AddrPortFrom(ip.Unmap(), binary.BigEndian.Uint16(address[2:])).String()})
	}
	switch family := binary.NativeEndian.Uint16(address); {
	case family == unix.AF_INET && len(address) >= 8:
		overIP(address[4:8])
	case family == unix.AF_INET6 && len(address) >= 24:
		overIP(address[8:24])
	case family == unix.AF_UNIX && address[2] == 0:
		c.add(Access{Op: op, Address: "@" + string(bytes.TrimRight(address[3:], "\x00"))})
	case family == unix.AF_UNIX:
		if named := c.absolute(here, unix.ByteSliceToString(address[2:])); named != "" {
			c.add(Access{Op: op, Path: c.view.Resolve(named), Named: named})
		}
	}
}

// absolute is empty for a call that names no path.
func (c *call) absolute(dir int, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	if from := c.folder(dir); filepath.IsAbs(from) {
		return from + "/" + path
	}
	return ""
}

func (c *call) folder(dir int) string {
	link := fmt.Sprintf("/proc/%d/cwd", c.thread)
	if dir != here && int32(c.args[dir]) != unix.AT_FDCWD {
		link = fmt.Sprintf("/proc/%d/fd/%d", c.thread, int32(c.args[dir]))
	}
	path, _ := os.Readlink(link) // the call fails too
	return path
}

func (c *call) text(arg int) string {
	const usual = 256
	text := c.read(arg, usual)
	if len(text) == usual && !bytes.Contains(text, []byte{0}) {
		text = c.read(arg, unix.PathMax)
	}
	return unix.ByteSliceToString(text)
}

// read is as much of the memory that an argument points to as there is.
func (c *call) read(arg, size int) []byte {
	if size == 0 || c.args[arg] == 0 {
		return nil
	}
	into := make([]byte, size)
	local := unix.Iovec{Base: &into[0]}
	local.SetLen(size)
	n, err := unix.ProcessVMReadv(int(c.thread), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(c.args[arg]), Len: size}}, 0)
	if errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOSYS) {
		c.accesses = append(c.accesses, Access{Op: Unseen})
	}
	return into[:max(n, 0)]
}
