package proc

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A reaper is a process that clears a cage if its owner dies. It reads a pipe that only the owner
// can write, a line for each process started. End of file means that the owner is gone, however it went.
// It has a session of its own, out of reach of a signal to the owner's group, and none of the
// owner's standard streams, which `go test` would wait on.
type reaper struct {
	cmd      *exec.Cmd
	lifeline *os.File
}

const reaperFlag = "-perfcage-reaper"

// The reaper's code is this same program, entered here because a user's test binary has no main
// or TestMain of ours.
func init() {
	if len(os.Args) < 3 || os.Args[1] != reaperFlag {
		return
	}
	signal.Ignore(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	var e residue
	if json.Unmarshal([]byte(os.Args[2]), &e) != nil || !idPattern.MatchString(e.ID) || filepath.Base(e.Scratch) != e.ID {
		syscall.Exit(2)
	}
	unread, _ := io.ReadAll(os.Stdin)
	for _, line := range append(os.Args[3:], strings.Fields(string(unread))...) {
		var leader identity
		if _, err := fmt.Sscanf(line, "%d:%d", &leader.Pid, &leader.Start); err == nil {
			e.leaders = append(e.leaders, leader)
		}
	}
	if e.Engine.Program != "" {
		_ = e.clearContainers() // it is tried again below
		time.Sleep(lateWork)
	}
	if e.clear() != nil {
		syscall.Exit(1)
	}
	syscall.Exit(0) // os.Exit would run the hooks of a coverage or race build
}

// reaperScript waits in a shell, which starts in a millisecond and runs none of the user's init
// functions, and becomes this program only when there is work. By then `go test` may have deleted
// the program, so it is held open.
const reaperScript = `trap '' INT TERM HUP; while read -r line; do set -- "$@" "$line"; done; exec /proc/self/fd/3 "$@"`

// held keeps every lifeline reachable: the collector would close that of a cage which was dropped
// on purpose, and the reaper would clear it while the program still used it.
var held sync.Map

func startReaper(e residue) (*reaper, error) {
	saved, err := json.Marshal(e)
	if err != nil {
		return nil, err
	}
	var cmd *exec.Cmd
	if _, err := os.Stat("/bin/sh"); err == nil && runtime.GOOS == "linux" {
		self, err := os.Open("/proc/self/exe")
		if err != nil {
			return nil, err
		}
		defer self.Close() //nolint:errcheck // nothing was written
		cmd = exec.Command("/bin/sh", "-c", reaperScript, "perfcage-reaper", reaperFlag, string(saved))
		cmd.ExtraFiles = []*os.File{self}
	} else {
		self, err := os.Executable()
		if err != nil {
			return nil, err
		}
		cmd = exec.Command(self, reaperFlag, string(saved))
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer reader.Close() //nolint:errcheck // the reaper has its own
	cmd.Env = append(os.Environ(), reaperMark.variable())
	cmd.Stdin, cmd.SysProcAttr = reader, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		_ = writer.Close()
		return nil, err
	}
	r := &reaper{cmd: cmd, lifeline: writer}
	held.Store(r, nil)
	return r, nil
}

// tell names a started process. A reaper that was killed or stopped must not hold the run up.
func (r *reaper) tell(leader identity) {
	_ = r.lifeline.SetWriteDeadline(time.Now().Add(time.Second))
	fmt.Fprintf(r.lifeline, "%d:%d\n", leader.Pid, leader.Start)
}

// dismiss ends the reaper before it can see the pipe close.
func (r *reaper) dismiss() {
	_ = r.cmd.Process.Kill()
	_ = r.cmd.Wait()
	_ = r.lifeline.Close()
	held.Delete(r)
}
