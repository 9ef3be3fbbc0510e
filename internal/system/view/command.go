package view

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// This program is its own helper, entered from init because a user's test binary has no main of ours.
// A helper has a socket to its parent, and this program's file.
const (
	mountFlag = "-perfcage-mount"
	enterFlag = "-perfcage-enter"
	parentFD  = 3
	selfFD    = 4
)

// entry is what a process does between joining its view and becoming its program.
type entry struct {
	Path, Dir         string
	User              *syscall.Credential
	Observed, Lookups bool
}

// A Start is that of one process.
type Start struct {
	view         *View
	ours, theirs *os.File
	self         *os.File
}

// Start begins one. The caller passes its command through [Start.Wrap], starts it, and calls [Start.Await] whatever came of that.
func (v *View) Start() (s *Start, err error) {
	s = &Start{view: v}
	if v == nil || v.root == "" && v.spec.Observer == nil {
		return s, nil
	}
	s.self, err = self()
	if err != nil {
		return nil, err
	}
	s.ours, s.theirs, err = socketPair()
	return s, err
}

// self is held open, since go test may delete its program.
var self = sync.OnceValues(func() (*os.File, error) { return os.Open("/proc/self/exe") })

// Wrap makes a command start in the view. It must have its Path, Args, Env and SysProcAttr. Without a Dir it starts in /.
func (s *Start) Wrap(cmd *exec.Cmd) *exec.Cmd {
	v := s.view
	if v == nil {
		return cmd
	}
	cmd.Env = slices.DeleteFunc(slices.Clone(cmd.Env), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return slices.Contains(v.spec.Unset, name) && value == os.Getenv(name)
	})
	if s.ours == nil {
		return cmd
	}
	asked, _ := json.Marshal(entry{cmd.Path, cmp.Or(cmd.Dir, "/"), cmd.SysProcAttr.Credential, v.spec.Observer != nil, v.spec.Lookups})
	cmd.Args = slices.Concat(v.enter, []string{fmt.Sprint("/proc/self/fd/", selfFD), enterFlag, string(asked)}, cmd.Args)
	cmd.Path = cmd.Args[0]
	cmd.Dir = "/"
	cmd.SysProcAttr.Credential = nil
	cmd.ExtraFiles = []*os.File{s.theirs, s.self}
	return cmd
}

// Await returns once the process has become its program, or with the reason why it could not.
func (s *Start) Await() error {
	if s.ours == nil {
		return nil
	}
	_ = s.theirs.Close()
	defer s.ours.Close() //nolint:errcheck // only read
	return s.view.await(s.ours)
}

// Check starts a shell in a view of the given kind, and says why this host cannot.
func Check(spec Spec) error {
	v, err := Open(spec)
	if err != nil {
		return err
	}
	defer v.Close()
	start, err := v.Start()
	if err != nil {
		return err
	}
	var said strings.Builder
	cmd := start.Wrap(&exec.Cmd{
		Path:        "/bin/sh",
		Args:        []string{"sh", "-c", ":"},
		Env:         os.Environ(),
		Dir:         "/",
		Stderr:      &said,
		SysProcAttr: &syscall.SysProcAttr{},
	})
	notStarted := cmd.Start()
	notEntered := start.Await()
	if notStarted != nil {
		return notStarted
	}
	if err := cmd.Wait(); notEntered == nil && err != nil {
		return errors.New(cmp.Or(strings.TrimSpace(said.String()), "joining it: "+err.Error()))
	}
	return notEntered
}
