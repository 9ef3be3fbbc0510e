//go:build amd64 || arm64

package view

import (
	"errors"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// installFilter has the kernel stop this thread's calls, and its descendants', until the listener answers.
func installFilter(lookups bool) (listener int, err error) {
	const (
		load   = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		equals = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		answer = unix.BPF_RET | unix.BPF_K
	)
	allow := unix.SockFilter{Code: answer, K: unix.SECCOMP_RET_ALLOW}
	// A call is described by its number at 0 and its architecture at 4.
	program := []unix.SockFilter{{Code: load, K: 4}, {Code: equals, K: architecture, Jt: 1}, allow, {Code: load, K: 0}}
	stop := func(calls map[int32]decoder) {
		for number := range calls {
			program = append(program,
				unix.SockFilter{Code: equals, K: uint32(number), Jf: 1},
				unix.SockFilter{Code: answer, K: unix.SECCOMP_RET_USER_NOTIF})
		}
	}
	stop(uses)
	stop(olderUses)
	if lookups {
		stop(looks)
		stop(olderLooks)
	}
	program = append(program, allow)
	install := func(flags uintptr) (int, error) {
		filter := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
		// Without SPEC_ALLOW, older kernels slow a filtered process down against speculation attacks.
		flags |= unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&filter)))
		if errno != 0 {
			return 0, errno
		}
		return int(fd), nil
	}
	flags := uintptr(unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV) // from Linux 5.19, a signal then seldom interrupts a stopped call
	listener, err = install(flags)
	if errors.Is(err, unix.EINVAL) {
		flags = 0
		listener, err = install(flags)
	}
	if errors.Is(err, unix.EACCES) && unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == nil {
		listener, err = install(flags)
	}
	return listener, err
}

// notification is the kernel's struct seccomp_notif, and response its seccomp_notif_resp.
type notification struct {
	id        uint64
	thread, _ uint32
	number    int32
	_         uint32
	_         uint64
	args      [6]uint64
}

type response struct {
	id    uint64
	_     int64
	errno int32
	flags uint32
}

func ioctl[T any](fd int, request uintptr, value *T) syscall.Errno {
	for {
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(value))); errno != unix.EINTR {
			return errno
		}
	}
}

// serve answers a filter's calls until its processes have ended, or the view is closed.
func (v *View) serve(listener int) {
	defer unix.Close(listener) //nolint:errcheck // nothing is buffered
	// From Linux 6.6, the caller and this thread then hand one core back and forth.
	_ = unix.IoctlSetInt(listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	waiting := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}, {Fd: int32(v.closing[0].Fd()), Events: unix.POLLIN}}
	for {
		if _, err := unix.Poll(waiting, -1); errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || waiting[1].Revents != 0 || waiting[0].Revents&unix.POLLHUP != 0 {
			return
		}
		var n notification
		if waiting[0].Revents&unix.POLLIN == 0 || ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &n) != 0 {
			continue // its caller was interrupted
		}
		v.calls.Add(1)
		answer := response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		if errno := v.tell(&n); errno != 0 {
			answer = response{id: n.id, errno: -int32(errno)}
		}
		// Before Linux 5.5 a call cannot go on, and must fail rather than wait for ever.
		if ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &answer) == unix.EINVAL {
			return
		}
	}
}

func (v *View) tell(n *notification) syscall.Errno {
	c := &call{notification: n, view: v}
	for _, decoders := range []map[int32]decoder{uses, olderUses, looks, olderLooks} {
		if decode := decoders[n.number]; decode != nil {
			decode(c)
		}
	}
	v.answers.Lock()
	defer v.answers.Unlock()
	for _, a := range c.accesses {
		if errno := v.spec.Observer(v, a); errno != 0 {
			return errno
		}
	}
	return 0
}
