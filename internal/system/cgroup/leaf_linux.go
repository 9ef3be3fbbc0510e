package cgroup

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
)

// Leaf is the cgroup of one process and all that descends from it.
type Leaf struct {
	group *Group
	node  node
	own   Limits // as asked; the node has what was written
	used  bool
	kills map[string]int64 // see countKills
}

// Start starts a command that is in the leaf from its first instruction; moving it there after
// the start would let an early fork escape. command may be called twice, since an exec.Cmd serves
// only one attempt, and must set SysProcAttr.
func (l *Leaf) Start(command func() *exec.Cmd) (*exec.Cmd, error) {
	if err := l.use(); err != nil {
		return nil, err
	}
	site := l.node.site
	if !site.V2 {
		cmd := command()
		return cmd, startHeld(cmd, func(pid int) error { return errors.Join(site.add(pid), l.throttle(pid)) })
	}
	dir, err := os.Open(site.Unified)
	if err != nil {
		return nil, err
	}
	defer dir.Close() //nolint:errcheck // nothing was written
	cmd := command()
	cmd.SysProcAttr.UseCgroupFD, cmd.SysProcAttr.CgroupFD = true, int(dir.Fd())
	err = cmd.Start()
	// Kernels before 5.7, and containers' seccomp filters, refuse clone3 into a cgroup.
	if errors.Is(err, syscall.ENOSYS) || errors.Is(err, syscall.E2BIG) || errors.Is(err, syscall.EPERM) {
		cmd = command()
		err = startHeld(cmd, site.add)
	}
	return cmd, err
}

func (s Site) add(pid int) error {
	if s.V2 {
		return write(s.Unified, "cgroup.procs", strconv.Itoa(pid))
	}
	return s.addV1(pid)
}

// startHeld has the kernel stop the child as its exec completes, places it, and lets it go. Unlike
// a waiting shell, this passes the environment on untouched and reports a failed exec as an error.
func startHeld(cmd *exec.Cmd, place func(pid int) error) error {
	runtime.LockOSThread() // only the thread that forked may detach
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr.Ptrace = true
	if err := cmd.Start(); errors.Is(err, syscall.EPERM) {
		return fmt.Errorf("%w (placing a process in its cgroup needs ptrace here, which strace -f or a sandbox can forbid)", err)
	} else if err != nil {
		return err
	}
	pid := cmd.Process.Pid
	_, err := syscall.Wait4(pid, nil, syscall.WALL, nil)
	for errors.Is(err, syscall.EINTR) {
		_, err = syscall.Wait4(pid, nil, syscall.WALL, nil)
	}
	if err == nil {
		err = place(pid)
	}
	if err == nil {
		err = syscall.PtraceDetach(pid)
	}
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return fmt.Errorf("placing the process in its cgroup: %w", err)
	}
	return nil
}

// Pids lists the living processes in the leaf.
func (l *Leaf) Pids() []int { return l.node.site.pids() }

// Kill ends every process in the leaf, frozen or not, and waits until they are gone.
func (l *Leaf) Kill() error { return l.hurry(l.node.site.kill) }

// Freeze stops or resumes every process in the leaf, unseen by them.
func (l *Leaf) Freeze(frozen bool) (err error) {
	site := l.node.site
	if !frozen {
		return site.freeze(site.Freezer, false)
	}
	// The library's Freeze waits without limit on v1 and not at all on v2.
	settled := poll(patience, func() bool {
		err = site.freeze(site.Freezer, true)
		state, _ := read(site.Freezer, site.pick("freezer.state", "cgroup.events"))
		return err != nil || strings.Contains(state, site.pick("FROZEN", "frozen 1"))
	})
	if !settled {
		return errors.Join(fmt.Errorf("the processes did not freeze within %s", patience), site.freeze(site.Freezer, false))
	}
	return err
}

// OOMKills is how many of the leaf's processes the kernel has killed for lack of memory.
func (l *Leaf) OOMKills() int64 {
	l.group.mu.Lock()
	defer l.group.mu.Unlock()
	counters, _ := l.node.meter.read() // a leaf that is gone has no kill to show
	return counters.OOMKills + l.countKills()
}
