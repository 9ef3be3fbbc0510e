package proc

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"
)

// allPids lists every process, in ascending order.
func allPids() []int {
	rows, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var pids []int
	for i := range rows {
		if pid := int(rows[i].Proc.P_pid); pid > 0 {
			pids = append(pids, pid)
		}
	}
	slices.Sort(pids)
	return pids
}

func inspect(pid int) (task, bool) {
	row, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || int(row.Proc.P_pid) != pid {
		return task{}, false
	}
	const zombie = 5 // SZOMB
	session, _ := unix.Getsid(pid)
	return task{
		pid: pid, parent: int(row.Eproc.Ppid), session: session,
		start: uint64(row.Proc.P_starttime.Nano() / 1e6), dead: row.Proc.P_stat == zombie,
	}, true
}

// resident reports nothing: macOS gives another process's memory and CPU time only through libproc.
func resident(int) pages { return pages{} }

func proportional(int) pages { return pages{} }

func (mark) setInLimits(int) {}

func (m mark) carriedBy(pid int) bool {
	block, _ := unix.SysctlRaw("kern.procargs2", pid) // arguments, then variables
	return m.inEnvironment(block)
}

func listener(int, func() []int) Owner { return Unknown }

// TrafficOf cannot tell on macOS.
func TrafficOf([]Process) *Traffic { return nil }

// OtherProgramListens cannot tell here.
func OtherProgramListens(int) bool { return false }

// Connected cannot tell here.
func Connected(Process, []int) bool { return false }

// SocketsUnseen says why this host does not show who is connected to whom.
func SocketsUnseen() error { return errors.New("that needs Linux") }
