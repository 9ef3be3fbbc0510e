package proc

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/perfcage/perfcage/internal/system/clock"
)

// MarkVariable is set in every started process, to "<cage id>/<process name>".
const MarkVariable = "PERFCAGE_CAGE"

// mark is how processes are recognised where no cgroup holds them. They inherit it through fork,
// exec and setsid. Without a name it matches every process of the cage.
type mark struct{ cage, name string }

func (m mark) variable() string { return MarkVariable + "=" + m.cage + "/" + m.name }

// Mark is the variable by which a process that a cage did not start is ended with it all the same.
func Mark(c Cage, name string) string { return mark{filepath.Base(c.Scratch()), name}.variable() }

// inEnvironment reports whether a block of NUL-terminated variables carries the mark.
func (m mark) inEnvironment(block []byte) bool {
	want := []byte(m.variable())
	for variable := range bytes.SplitSeq(block, []byte{0}) {
		if bytes.Equal(variable, want) || (m.name == "" && bytes.HasPrefix(variable, want)) {
			return true
		}
	}
	return false
}

// task is a row of the process table.
type task struct {
	pid, parent, session int
	start                uint64        // in the platform's own unit
	dead                 bool          // ended but not yet reaped
	cpu                  time.Duration // its own and that of the children it has reaped
}

// identity tells a process from a later one with the same pid.
type identity struct {
	Pid   int
	Start uint64
}

func identify(pid int) identity {
	t, _ := inspect(pid)
	return identity{pid, t.start}
}

// marked is the family of the processes that carry a mark.
type marked struct {
	mark
	sparesReapers bool

	// The processes that we started are known without the mark, which root in a container may not
	// read in another user's process.
	mu      sync.Mutex
	leaders []identity
	session int // of the latest leader, whom its members may outlive

	tally tally
}

func (m *marked) Start(command func() *exec.Cmd) (*exec.Cmd, error) {
	cmd := command()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.leaders, m.session = []identity{identify(cmd.Process.Pid)}, cmd.Process.Pid
	return cmd, nil
}

// adopt adds to family those of pids that carry the mark, or whose parent or session leader is in it.
func (m *marked) adopt(family map[int]task, pids []int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if t, ok := inspect(m.session); ok && !slices.Contains(m.leaders, identity{t.pid, t.start}) {
		m.session = 0 // the number is another's now
	}
	var born uint64 // nothing older than the cage's owner can be in the cage
	if match := idPattern.FindStringSubmatch(m.cage); match != nil {
		born, _ = strconv.ParseUint(match[2], 36, 64)
	}
	var others []task
	for _, pid := range pids {
		switch t, ok := inspect(pid); {
		case !ok || t.start < born || pid == os.Getpid():
		case slices.Contains(m.leaders, identity{pid, t.start}), m.session != 0 && t.session == m.session, m.carriedBy(pid):
			family[pid] = t
		default:
			others = append(others, t)
		}
	}
	for before := 0; before != len(family); {
		before = len(family)
		for _, t := range others {
			if family[t.parent].pid != 0 || family[t.session].pid != 0 {
				family[t.pid] = t
			}
		}
	}
}

func (*marked) OOMKills() int64 { return 0 }

func (m *marked) Pids() []int {
	family := map[int]task{}
	m.adopt(family, allPids())
	var pids []int
	for pid, t := range family {
		if spared := m.sparesReapers && reaperMark.carriedBy(pid); !t.dead && !spared {
			pids = append(pids, pid)
		}
	}
	return pids
}

// signalAll signals the family until no new member turns up, since one may fork meanwhile.
func (m *marked) signalAll(sig syscall.Signal) []int {
	var signalled []int
	for round, before := 0, -1; round < 100 && before != len(signalled); round++ {
		before = len(signalled)
		for _, pid := range m.Pids() {
			if !slices.Contains(signalled, pid) {
				_ = syscall.Kill(pid, sig) // it may have ended since the listing
				signalled = append(signalled, pid)
			}
		}
	}
	return signalled
}

func (m *marked) Freeze(frozen bool) error {
	if frozen {
		m.signalAll(syscall.SIGSTOP)
	} else {
		m.signalAll(syscall.SIGCONT)
	}
	return nil
}

// Kill stops the family before it kills it: a child that is known only by its parent would be
// lost if the parent died first.
func (m *marked) Kill() error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	pids := m.signalAll(syscall.SIGSTOP)
	for len(pids) > 0 {
		for _, pid := range pids {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		// A dying process sheds its environment before it closes its files, so each is watched by number.
		if !clock.Poll(ctx, func() bool {
			pids = slices.DeleteFunc(pids, func(pid int) bool { t, ok := inspect(pid); return !ok || t.dead })
			return len(pids) == 0
		}) {
			return fmt.Errorf("processes %v survived SIGKILL for %s", pids, patience)
		}
		pids = m.signalAll(syscall.SIGSTOP)
	}
	return nil
}
