//go:build !linux

package socket

import "syscall"

// Transmit writes what fits at once.
func Transmit(fd uintptr, b []byte) (int, error) {
	n, err := syscall.Write(int(fd), b)
	return max(n, 0), err
}

// Receive reads what has arrived.
func Receive(fd uintptr, b []byte) (int, error) {
	n, err := syscall.Read(int(fd), b)
	return max(n, 0), err
}
