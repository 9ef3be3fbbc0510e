package clock

import (
	"context"
	"fmt"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A timerfd wakes within microseconds, where an idle Go program's timers round up to the
// millisecond that epoll_wait counts in. The thread that the timerfd wakes in the runtime's poller
// goes on to run the sleeper, so no second thread has to be woken.
type timerfd struct {
	file *os.File
	conn syscall.RawConn

	step  func(fd uintptr) bool // arm, bound once
	until time.Time
}

// busyFallback is how late the read deadline fires. A busy runtime seldom polls descriptors but
// always checks its timers, so the deadline takes over when the timerfd would be noticed late.
const busyFallback = 100 * time.Microsecond

// NewTimer returns a timer that wakes within microseconds. It holds a descriptor until it is closed.
func NewTimer() (Timer, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("create a timer: %w", err)
	}
	p := &timerfd{file: os.NewFile(uintptr(fd), "timerfd")}
	p.step = p.arm
	p.conn, err = p.file.SyscallConn()
	if err != nil {
		p.Close()
		return nil, fmt.Errorf("create a timer: %w", err)
	}
	return p, nil
}

func (p *timerfd) Watch(ctx context.Context) func() {
	stop := context.AfterFunc(ctx, func() { _ = p.file.SetReadDeadline(time.Unix(1, 0)) })
	return func() { stop() }
}

func (p *timerfd) Sleep(ctx context.Context, until time.Time) {
	p.until = until
	for time.Until(until) > 0 {
		// The deadline is set before ctx is looked at, or it could overwrite the one from Watch.
		_ = p.file.SetReadDeadline(until.Add(busyFallback))
		if ctx.Err() != nil {
			return
		}
		_ = p.conn.Read(p.step) // the only error is a passed deadline
	}
}

// arm reports whether the time has come, and otherwise sets the timer for it. The timerfd is never
// read: setting it clears it, and the poller is edge-triggered.
func (p *timerfd) arm(fd uintptr) bool {
	left := time.Until(p.until)
	if left <= 0 {
		return true
	}
	spec := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(left))}
	// Should this fail, the read deadline ends the wait, a little late.
	_, _, _ = unix.RawSyscall6(unix.SYS_TIMERFD_SETTIME, fd, 0, uintptr(unsafe.Pointer(&spec)), 0, 0, 0)
	return false
}

func (p *timerfd) Close() { _ = p.file.Close() }
