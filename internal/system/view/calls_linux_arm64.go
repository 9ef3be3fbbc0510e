package view

import "golang.org/x/sys/unix"

const (
	architecture = unix.AUDIT_ARCH_AARCH64
	sysStatAt    = unix.SYS_FSTATAT
)

var olderUses, olderLooks map[int32]decoder
