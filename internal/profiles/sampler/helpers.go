package sampler

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/text"
)

var (
	errNoJcmd  = errors.New("jcmd is not installed; install the JDK that goes with the JVM")
	errOldJVM  = errors.New("the JVM wrote no perf map; that needs Java 17 or later")
	errNoPySpy = errors.New("py-spy is not on the PATH; install it with pip install py-spy, or from conda-forge")
)

// An Ability says whether this host can profile some runtimes, and if not, what would let it.
type Ability struct {
	Runtimes string
	Lacks    error
}

// Abilities tries the kernel, and looks for the helpers.
func Abilities() []Ability {
	tried := make(chan error)
	go func() {
		runtime.LockOSThread() // so that no later fork from this thread could inherit anything
		e, err := openEvents(sampleChildren, usualPeriod)
		if err == nil {
			e.close()
		}
		tried <- err
	}()
	kernel := <-tried
	needs := func(program string, absent error) error {
		if _, err := exec.LookPath(program); kernel == nil && err != nil {
			return absent
		}
		return kernel
	}
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope") // a kernel without Yama forbids nothing
	python := cmp.Or(needs("py-spy", errNoPySpy), mayTrace(strings.TrimSpace(string(scope)), os.Geteuid() == 0))
	return []Ability{{"Go, C, C++, Rust and Node", kernel}, {"the JVM", needs("jcmd", errNoJcmd)}, {"Python", python}}
}

// mayTrace says whether Yama's scope lets py-spy read a process that is not its child.
func mayTrace(scope string, root bool) error {
	switch {
	case scope == "3":
		return errors.New("kernel.yama.ptrace_scope is 3, which bars py-spy until the next boot; set it to 0 in /etc/sysctl.d, and reboot")
	case scope != "" && scope != "0" && !root:
		return errors.New("py-spy may not read another process; run sudo sysctl kernel.yama.ptrace_scope=0, or run as root")
	}
	return nil
}

// living is the processes that have not ended, in order of id.
func (s *Sampler) living(keep func(*process) bool) (found []*process) {
	s.drain(func() {
		for _, p := range s.table.processes {
			if keep(p) {
				found = append(found, p)
			}
		}
	})
	slices.SortFunc(found, func(a, b *process) int { return a.pid - b.pid })
	return found
}

// A helper is a program that looks into a process. It runs outside the cap, and ends with the cage.
type helper struct {
	proc.Process
	spoke chan struct{} // closed at its first output

	mu     sync.Mutex
	output string
}

func (s *Sampler) help(what string, pid int, command ...string) (h *helper, err error) {
	h = &helper{spoke: make(chan struct{})}
	h.Process, err = s.Cage.Start(proc.Spec{
		Name:     fmt.Sprintf("%s.%s.%d", s.Name, what, pid),
		Command:  command,
		Env:      os.Environ(),
		Dir:      s.Cage.Scratch(),
		Output:   h,
		Uncapped: true,
		View:     s.View(),
	})
	return h, err
}

func (h *helper) Write(b []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.output == "" && len(b) > 0 {
		close(h.spoke)
	}
	h.output = text.Clip(h.output+string(b), 300)
	return len(b), nil
}

func (h *helper) said() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	said, _, _ := strings.Cut(h.output, "\n\tat ") // without a Java stack trace
	return strings.Join(strings.Fields(said), " ")
}
