//go:build amd64 || arm64

package view

import (
	"encoding/binary"

	"golang.org/x/sys/unix"
)

// WatchOpens notes which of some files are opened, by anybody on the machine, until the function that it returns lists
// them. That shows the work of daemons and containers, which no filter of ours reaches. Files past the user's limit go unwatched.
func WatchOpens(files []string) (stop func() []string) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return func() []string { return nil }
	}
	watched := map[uint32]string{}
	for _, file := range files {
		if watch, err := unix.InotifyAddWatch(fd, file, unix.IN_OPEN|unix.IN_ONESHOT|unix.IN_DONT_FOLLOW); err == nil {
			watched[uint32(watch)] = file
		}
	}
	return func() (opened []string) {
		event := make([]byte, unix.SizeofInotifyEvent)
		for n, _ := unix.Read(fd, event); n == len(event); n, _ = unix.Read(fd, event) {
			if binary.NativeEndian.Uint32(event[4:])&unix.IN_OPEN != 0 {
				opened = append(opened, watched[binary.NativeEndian.Uint32(event)])
			}
		}
		go unix.Close(fd) //nolint:errcheck // the kernel takes some milliseconds over it
		return opened
	}
}
