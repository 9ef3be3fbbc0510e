package view

import "golang.org/x/sys/unix"

const (
	architecture = unix.AUDIT_ARCH_X86_64
	sysStatAt    = unix.SYS_NEWFSTATAT
)

// Newer architectures have only the forms of these that take a folder.
var olderUses = map[int32]decoder{
	unix.SYS_OPEN:    func(c *call) { c.open(here, 0, c.args[1], c.args[2]) },
	unix.SYS_ACCESS:  func(c *call) { c.access(here, 0, c.args[1]) },
	unix.SYS_CREAT:   func(c *call) { c.file(Write, here, 0) },
	unix.SYS_CHMOD:   func(c *call) { c.file(Write, here, 0) },
	unix.SYS_CHOWN:   func(c *call) { c.file(Write, here, 0) },
	unix.SYS_MKDIR:   func(c *call) { c.mkdir(here, 0, c.args[1]) },
	unix.SYS_MKNOD:   func(c *call) { c.name(Write, here, 0) },
	unix.SYS_UNLINK:  func(c *call) { c.name(Remove, here, 0) },
	unix.SYS_RMDIR:   func(c *call) { c.name(Remove, here, 0) },
	unix.SYS_SYMLINK: func(c *call) { c.name(Write, here, 1) },
	unix.SYS_LINK:    func(c *call) { c.name(Read, here, 0).name(Write, here, 1) },
	unix.SYS_RENAME:  func(c *call) { c.name(Remove, here, 0).name(Write, here, 1) },
}

var olderLooks = map[int32]decoder{
	unix.SYS_STAT:     func(c *call) { c.file(Look, here, 0) },
	unix.SYS_LSTAT:    func(c *call) { c.file(Look, here, 0) },
	unix.SYS_READLINK: func(c *call) { c.file(Look, here, 0) },
}
