package sampler

import (
	"fmt"
	"net"
	"runtime"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/perfcage/perfcage/internal/profiles"
)

// olderCalls are amd64's poll, select, epoll_wait, vfork, open, rename and unlink, which newer architectures lack.
var olderCalls = map[uint64]uint64{
	7: unix.SYS_PPOLL, 23: unix.SYS_PSELECT6, 232: unix.SYS_EPOLL_PWAIT, 58: unix.SYS_CLONE, 2: unix.SYS_OPENAT, 82: unix.SYS_RENAMEAT2, 87: unix.SYS_UNLINKAT,
}

// syscallWait says what a call waits for, given its number and arguments.
func syscallWait(pid int, call []uint64) (kind string, waits bool) {
	number := call[0]
	if newer, ok := olderCalls[number]; ok && runtime.GOARCH == "amd64" {
		number = newer
	}
	switch number {
	case unix.SYS_NANOSLEEP, unix.SYS_CLOCK_NANOSLEEP:
		return profiles.Sleep, true
	case unix.SYS_FUTEX, unix.SYS_FLOCK, unix.SYS_FCNTL:
		return profiles.Lock, true
	case unix.SYS_FSYNC, unix.SYS_FDATASYNC, unix.SYS_SYNC, unix.SYS_SYNCFS, unix.SYS_MSYNC, unix.SYS_FALLOCATE, unix.SYS_FTRUNCATE,
		unix.SYS_OPENAT, unix.SYS_RENAMEAT2, unix.SYS_UNLINKAT, unix.SYS_PREAD64, unix.SYS_PWRITE64, unix.SYS_PREADV, unix.SYS_PWRITEV:
		return profiles.Disk, true
	case unix.SYS_WAIT4, unix.SYS_WAITID, unix.SYS_CLONE, unix.SYS_CLONE3:
		return profiles.Child, true
	case unix.SYS_CONNECT, unix.SYS_RECVFROM, unix.SYS_RECVMSG, unix.SYS_SENDTO, unix.SYS_SENDMSG:
		return profiles.Network, true
	case unix.SYS_READ, unix.SYS_READV, unix.SYS_WRITE, unix.SYS_WRITEV:
		switch file := readLink(pid, fmt.Sprint("fd/", call[1])); {
		case strings.HasPrefix(file, "socket:"):
			return profiles.Network, true
		case strings.HasPrefix(file, "/") && !strings.HasPrefix(file, "/dev/"):
			return profiles.Disk, true
		}
		return "", true
	case unix.SYS_PSELECT6:
		if call[1] == 0 { // on no descriptor
			return profiles.Sleep, true
		}
		return polling, true
	case unix.SYS_PPOLL:
		if call[2] == 1 { // on one, as for a socket with a timeout
			return profiles.Network, true
		}
		return polling, true
	case unix.SYS_EPOLL_PWAIT, unix.SYS_EPOLL_PWAIT2:
		return polling, true
	case unix.SYS_ACCEPT4, unix.SYS_RT_SIGTIMEDWAIT, unix.SYS_RT_SIGSUSPEND:
		return idle, true
	}
	return "", false
}

// inDescriptor returns an address within a living thread's pthread_t, or zero. glibc keeps its list of robust locks there.
func inDescriptor(thread int) uint64 {
	var head, size uintptr
	_, _, _ = unix.Syscall(unix.SYS_GET_ROBUST_LIST, uintptr(thread), uintptr(unsafe.Pointer(&head)), uintptr(unsafe.Pointer(&size)))
	return uint64(head)
}

// isPeer reports whether that process listens on the socket. Anybody can put one in the temporary folder.
func isPeer(conn *net.UnixConn, pid int) (is bool) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
			is = err == nil && int(peer.Pid) == pid
		})
	}
	return is
}
