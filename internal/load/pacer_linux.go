package load

import (
	"context"
	"fmt"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// timerfdPacer wakes within microseconds, where an idle Go program's timers round up to the
// millisecond that epoll_wait counts in. The thread that the timerfd wakes in the runtime's poller
// goes on to run the pacer and then the worker, so no second thread has to be woken.
type timerfdPacer struct {
	file *os.File
	conn syscall.RawConn

	step  func(fd uintptr) bool // arm, bound once
	until time.Time
}

// busyFallback is how late the read deadline fires. A busy runtime seldom polls descriptors but
// always checks its timers, so the deadline takes over when the timerfd would be noticed late.
const busyFallback = 100 * time.Microsecond

func newPrecisePacer() (pacer, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("create the load generator's timer: %w", err)
	}
	p := &timerfdPacer{file: os.NewFile(uintptr(fd), "timerfd")}
	p.step = p.arm
	p.conn, err = p.file.SyscallConn()
	if err != nil {
		p.close()
		return nil, fmt.Errorf("create the load generator's timer: %w", err)
	}
	return p, nil
}

func (p *timerfdPacer) watch(ctx context.Context) func() {
	stop := context.AfterFunc(ctx, func() { _ = p.file.SetReadDeadline(time.Unix(1, 0)) })
	return func() { stop() }
}

func (p *timerfdPacer) sleep(ctx context.Context, until time.Time) {
	p.until = until
	for time.Until(until) > 0 {
		// The deadline is set before ctx is looked at, or it could overwrite the one from watch.
		_ = p.file.SetReadDeadline(until.Add(busyFallback))
		if ctx.Err() != nil {
			return
		}
		_ = p.conn.Read(p.step) // the only error is a passed deadline
	}
}

// arm reports whether the time has come, and otherwise sets the timer for it. The timerfd is never
// read: setting it clears it, and the poller is edge-triggered.
func (p *timerfdPacer) arm(fd uintptr) bool {
	left := time.Until(p.until)
	if left <= 0 {
		return true
	}
	spec := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(left))}
	// Should this fail, the read deadline ends the wait, and the lateness is in the samples.
	_, _, _ = unix.RawSyscall6(unix.SYS_TIMERFD_SETTIME, fd, 0, uintptr(unsafe.Pointer(&spec)), 0, 0, 0)
	return false
}

func (p *timerfdPacer) close() { _ = p.file.Close() }
