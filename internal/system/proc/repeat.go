package proc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A Repeating cage can run a command over and over.
type Repeating interface {
	// Repeat readies one run at a time of a command, whose standard output is dropped unless it is to be read.
	// All that have one name share its cap and its counters. The spec's Output is not used.
	Repeat(spec Spec, readOutput bool) (*Repeater, error)
}

// A Repeater is a shell that waits where a command is to run, and runs it each time that it is told to.
//
// To place a process in a cgroup and a view takes milliseconds, which would be timed with a short command. The shell
// has paid for that once, and its children are born in place. It is small beside them in CPU and in memory.
type Repeater struct {
	shell    *exec.Cmd
	family   family
	control  *os.File // takes a line for each run, and gives one with its status
	statuses *bufio.Reader
	outputs  [2]*os.File // standard output, which may be nil, and standard error
	buffers  [2][]byte
	kills    int64
	last     func() bool // reports, once, whether no other of its name is left
	closing  sync.Once
}

// repeatScript has its control socket as standard input. A line that is not empty is the run's traceparent.
const repeatScript = `echo 0 >&0
while read -r perfcage_line; do
[ -z "$perfcage_line" ] || export TRACEPARENT="$perfcage_line"
"$@" </dev/null
echo $? >&0
done`

func (c *cage) Repeat(spec Spec, readOutput bool) (*Repeater, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, ErrClosed
	}
	mark := mark{c.residue.ID, spec.Name}
	command, err := prepare(spec, mark)
	if err != nil {
		return nil, err
	}
	r := &Repeater{}
	if r.family, err = c.familyOf(spec, mark); err != nil {
		return nil, err
	}
	if err := r.start(spec, command, readOutput); err != nil {
		return nil, c.explainFull(err)
	}
	if !spec.Uncapped {
		c.writes.follow(spec.Name, r.family, nil)
	}
	mark.setInLimits(r.shell.Process.Pid)
	c.reaper.tell(identify(r.shell.Process.Pid))
	c.repeaters[spec.Name]++
	r.kills, r.last = r.family.OOMKills(), func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.repeaters[spec.Name]--
		return c.repeaters[spec.Name] == 0
	}
	return r, nil
}

func (r *Repeater) start(spec Spec, command func() *exec.Cmd, readOutput bool) (err error) {
	var theirs [3]*os.File
	defer func() {
		for _, file := range theirs {
			_ = file.Close()
		}
		if err != nil {
			r.closeFiles()
		}
	}()
	if r.control, theirs[0], err = controlSocket(); err != nil {
		return err
	}
	for i, wanted := range []bool{readOutput, true} {
		if wanted {
			if r.outputs[i], theirs[i+1], err = os.Pipe(); err != nil {
				return err
			}
			r.buffers[i] = make([]byte, 32<<10)
		}
	}
	r.shell, err = launch(r.family, spec.View, func() *exec.Cmd {
		cmd := command()
		// By its path, so that no builtin of the shell's stands in for it.
		cmd.Path, cmd.Args = "/bin/sh", slices.Concat([]string{"sh", "-c", repeatScript, "perfcage-load", cmd.Path}, cmd.Args[1:])
		if cmd.Stdin, cmd.Stderr = theirs[0], theirs[2]; readOutput {
			cmd.Stdout = theirs[1]
		}
		return cmd
	})
	if err != nil {
		return err
	}
	_ = theirs[0].Close()
	r.statuses = bufio.NewReader(r.control)
	if _, err := r.statuses.ReadString('\n'); err != nil {
		return fmt.Errorf("the shell that runs it ended at once: %w", errors.Join(r.shell.Wait(), err))
	}
	return nil
}

// controlSocket gives our end, which takes deadlines, and the shell's, which blocks.
func controlSocket() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(pair[0])
	syscall.CloseOnExec(pair[1])
	err = syscall.SetNonblock(pair[0], true)
	return os.NewFile(uintptr(pair[0]), "control"), os.NewFile(uintptr(pair[1]), "control"), err
}

// Run runs the command once, and returns when its output has been written. After an error, which
// ends the run and all that it has started, the repeater is closed.
func (r *Repeater) Run(ctx context.Context, traceparent string, stdout, stderr io.Writer) (code int, took time.Duration, err error) {
	var exit Exit
	var copying sync.WaitGroup
	for i, w := range []io.Writer{stdout, stderr} {
		if r.outputs[i] != nil {
			copying.Go(func() { copyUntilDeadline(r.outputs[i], w, r.buffers[i]) })
		}
	}
	stop := context.AfterFunc(ctx, func() { _ = r.control.SetDeadline(time.Now()) })
	began := time.Now()
	var status string
	if _, err = io.WriteString(r.control, traceparent+"\n"); err == nil {
		status, err = r.statuses.ReadString('\n')
	}
	took = time.Since(began)
	for _, pipe := range r.outputs {
		_ = pipe.SetReadDeadline(time.Now())
	}
	copying.Wait()
	exit.Code, _ = strconv.Atoi(strings.TrimSpace(status))
	kills := r.family.OOMKills()
	exit.OOM, r.kills = kills > r.kills, kills
	if exit.OOM && (err != nil || exit.Code == 128+int(syscall.SIGKILL)) {
		exit.Signal = syscall.SIGKILL
	}
	switch {
	case !stop():
		err = ctx.Err()
	case exit.OOM: // even if it exits 0, as a pipeline does
		err = errors.New(exit.String())
	case err != nil:
		err = errors.New("ended the shell that ran it")
	}
	if err != nil {
		r.Close()
	}
	return exit.Code, took, err
}

// Close ends a run that is going on. The last of a name also ends whatever their runs have left behind.
func (r *Repeater) Close() {
	r.closing.Do(func() {
		_ = syscall.Kill(-r.shell.Process.Pid, syscall.SIGKILL) // it has not been reaped, so the number is still its own
		if r.last() {
			_ = r.family.Kill() // the cage's Close reports survivors
		}
		_ = r.shell.Wait()
		r.closeFiles()
	})
}

func (r *Repeater) closeFiles() {
	for _, file := range []*os.File{r.control, r.outputs[0], r.outputs[1]} {
		_ = file.Close()
	}
}
