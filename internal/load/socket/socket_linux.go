package socket

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// The socket never blocks, so the scheduler need not be told of these calls. They use sendto and
// recvfrom, which skip the file layer's checks that write and read go through.

// Transmit writes what fits at once.
func Transmit(fd uintptr, b []byte) (int, error) {
	return socketCall(unix.SYS_SENDTO, fd, b, unix.MSG_NOSIGNAL)
}

// Receive reads what has arrived.
func Receive(fd uintptr, b []byte) (int, error) {
	return socketCall(unix.SYS_RECVFROM, fd, b, 0)
}

func socketCall(trap, fd uintptr, b []byte, flags uintptr) (int, error) {
	n, _, errno := unix.RawSyscall6(trap, fd, uintptr(unsafe.Pointer(&b[0])), uintptr(len(b)), flags, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}
