package budget

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

const (
	watchEvery = 100 * time.Millisecond
	stopGrace  = 2 * time.Second
)

// A Command is a test command to run under watch.
type Command struct {
	Args       []string
	Multiplier float64
	Stderr     io.Writer // gets the command's standard error, and a line for each package that ends
	Save       io.Writer // if not nil, gets the stream
}

// Run runs the command and reads its stream. It ends the command and its descendants when ctx or
// this program ends, or when a test or layer is far past its limit. The error is for a command that could not
// start; everything later is in the stream, for Judge to report.
func Run(ctx context.Context, f *File, c Command) (*Stream, error) {
	args := withTestFlags(c.Args)
	running, halt := context.WithCancel(ctx)
	defer halt()
	stderr := &lockedWriter{w: c.Stderr}
	out, in := io.Pipe()
	cmd := exec.CommandContext(running, args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr = in, stderr
	// SIGINT first, so that go removes its work folder and tests get to clean up.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) }
	cmd.WaitDelay = stopGrace
	supervisor, err := proc.StartSupervised(cmd)
	if err != nil {
		return nil, fmt.Errorf("starting the tests: %w", err)
	}
	defer supervisor.Release()
	var exit error
	lines := make(chan []byte)
	go func() {
		exit = cmd.Wait()
		if running.Err() != nil {
			_ = supervisor.Kill() // nothing more can be done about what survives it
		}
		_ = in.Close()
	}()
	go func() {
		_ = eachLine(out, func(line []byte) { lines <- line }) // the pipe ends only with EOF
		close(lines)
	}()

	s := &Stream{ended: func(p *pkg) { announce(stderr, p) }}
	tick := time.NewTicker(watchEvery)
	defer tick.Stop()
	var saveErr error
	for last := time.Now(); lines != nil; {
		select {
		case line, ok := <-lines:
			if !ok {
				lines = nil
			} else if running.Err() == nil { // what dies of our signal has not failed
				s.line(line)
				if c.Save != nil && saveErr == nil {
					_, saveErr = c.Save.Write(line)
				}
			}
		case now := <-tick.C:
			if running.Err() == nil {
				s.watch(f, c.Multiplier, now, now.Sub(last))
			}
			last = now
			if len(s.stopped) > 0 {
				halt()
			}
		}
	}
	switch {
	case ctx.Err() != nil:
		s.Interrupt()
	case running.Err() != nil: // its status is our doing
	case saveErr != nil:
		s.exit = fmt.Errorf("saving the stream: %w", saveErr)
	case exit != nil && !errors.Is(exit, exec.ErrWaitDelay):
		s.exit = fmt.Errorf("%s: %w", args[0], exit)
	}
	return s, nil
}

// withTestFlags gives a plain `go test` the two flags that a budget needs. They go first, so that
// the user's own -count wins; only -C must stay ahead of them.
func withTestFlags(args []string) []string {
	at := slices.Index(args, "test") + 1
	if filepath.Base(args[0]) != "go" || at == 0 {
		return args
	}
	if at < len(args) && strings.HasPrefix(args[at], "-C=") {
		at++
	} else if at+1 < len(args) && args[at] == "-C" {
		at += 2
	}
	return slices.Insert(slices.Clone(args), at, "-json", "-count=1")
}

func announce(w io.Writer, p *pkg) {
	switch p.outcome {
	case "pass":
		fmt.Fprintf(w, "ok    %s  %s\n", text.Safe(p.path), units.Duration(p.end.Sub(p.start)))
	case "fail":
		fmt.Fprintf(w, "FAIL  %s\n", text.Safe(p.path))
	}
}

type lockedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lockedWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(p)
}
