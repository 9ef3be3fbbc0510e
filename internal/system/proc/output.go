package proc

import (
	"io"
	"os"
	"syscall"
	"time"
)

// output copies a process's pipe to a writer. The end of the pipe cannot mark the end of the
// output, because a daemon that the process left may hold it open for ever.
type output struct {
	pipe    *os.File
	written chan struct{} // closed when the writer is no longer used
	ended   chan struct{}
}

// pipeCapacity is the most that an unprivileged process can make a pipe hold.
const pipeCapacity = 1 << 20

func copyOutput(pipe *os.File, w io.Writer) *output {
	if w == nil {
		w = io.Discard
	}
	o := &output{pipe: pipe, written: make(chan struct{}), ended: make(chan struct{})}
	go func() {
		defer close(o.ended)
		copyUntilDeadline(pipe, w, make([]byte, 32<<10))
		close(o.written)
		_, _ = io.Copy(io.Discard, pipe) // a daemon must meet neither a full pipe nor SIGPIPE
	}()
	return o
}

// copyUntilDeadline copies until a deadline is set on the pipe, and then what it holds, without waiting for more.
func copyUntilDeadline(pipe *os.File, w io.Writer, buffer []byte) {
	for {
		n, err := pipe.Read(buffer)
		if err != nil {
			break
		}
		_, _ = w.Write(buffer[:n]) // a full disk is the writer's to report, and must not block the process
	}
	_ = pipe.SetReadDeadline(time.Time{})
	raw, err := pipe.SyscallConn()
	for copied := 0; err == nil && copied < pipeCapacity; {
		n := 0
		err = raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), buffer) })
		if n <= 0 {
			return
		}
		_, _ = w.Write(buffer[:n])
		copied += n
	}
}

// finish returns once all that was in the pipe is written. Later output is dropped.
func (o *output) finish() {
	_ = o.pipe.SetReadDeadline(time.Now())
	<-o.written
}

func (o *output) close() {
	_ = o.pipe.Close()
	select {
	case <-o.ended:
	case <-time.After(patience): // the writer is stuck
	}
}
