package system

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfcage/perfcage/internal/system/proc"
)

// cleanupTime is the promise: how long after a harness's death anything of its run may remain.
const cleanupTime = 2 * time.Second

// own makes the test answer for the cages of a program, such as one that a job of its started.
func (s *sandbox) own(pid int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.owners = append(s.owners, pid)
}

// isOurs reports whether a cage's id begins with the pid of a program of this test.
func (s *sandbox) isOurs(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.owners, func(pid int) bool { return strings.HasPrefix(id, fmt.Sprintf("perfcage-%d-", pid)) })
}

// checkResidue fails the test unless all of its runs are gone within cleanupTime. Other runs on
// the machine are not its business.
func (s *sandbox) checkResidue() {
	s.t.Helper()
	for deadline := time.Now().Add(cleanupTime); ; time.Sleep(10 * time.Millisecond) {
		late := time.Now().After(deadline)
		if left := s.residue(); len(left) == 0 {
			return
		} else if late {
			s.t.Errorf("left behind after %s:\n%s", cleanupTime, strings.Join(left, "\n"))
			return
		}
	}
}

// residue describes each scratch folder, process and cgroup of this test's runs that exists now.
func (s *sandbox) residue() []string {
	var left []string
	folders, _ := filepath.Glob(filepath.Join(s.temp, "perfcage-*"))
	for _, folder := range folders {
		left = append(left, "folder "+folder)
	}
	for pid, command := range s.processes() {
		left = append(left, fmt.Sprintf("process %d %s", pid, command))
	}
	for _, dir := range s.cgroups() {
		left = append(left, "cgroup "+dir)
	}
	return left
}

// processes returns the command lines, by pid, of all that inherited the sandbox's environment or
// were started in one of its cages.
func (s *sandbox) processes() map[int]string {
	found := map[int]string{}
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		environment, _ := os.ReadFile(dir + "/environ")
		for variable := range strings.SplitSeq(string(environment), "\x00") {
			if id, marked := strings.CutPrefix(variable, proc.MarkVariable+"="); variable == "TMPDIR="+s.temp || (marked && s.isOurs(id)) {
				command, _ := os.ReadFile(dir + "/cmdline")
				pid, _ := strconv.Atoi(filepath.Base(dir))
				found[pid] = strings.ReplaceAll(string(command), "\x00", " ")
			}
		}
	}
	return found
}

// cgroups lists the directories of this test's cages, in every hierarchy.
func (s *sandbox) cgroups() []string {
	var dirs []string
	_ = filepath.WalkDir("/sys/fs/cgroup", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || !s.isOurs(entry.Name()) {
			return nil // others' groups come and go during the walk
		}
		dirs = append(dirs, path)
		return filepath.SkipDir
	})
	return dirs
}
