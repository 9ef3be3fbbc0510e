package source

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
)

// State is the commit and the branch of the work tree that holds dir, and whether a tracked file has changed.
// Outside a clone, or without git, all are zero.
func State(ctx context.Context, dir string) (commit, branch string, dirty bool) {
	cmd := exec.CommandContext(ctx, "git", "--no-optional-locks", "-c", "core.fsmonitor=false",
		"status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--untracked-files=no")
	cmd.Dir, cmd.Env = dir, cleanEnvironment()
	// A repository's settings can name programs, which must not run as root because a test does.
	if uid, err := strconv.ParseUint(os.Getenv("SUDO_UID"), 10, 32); err == nil && os.Geteuid() == 0 {
		gid, _ := strconv.ParseUint(os.Getenv("SUDO_GID"), 10, 32)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}
	}
	out, _ := cmd.Output()
	for line := range strings.Lines(string(out)) {
		switch words := strings.Fields(line); {
		case len(words) < 3 || words[0] != "#":
			dirty = true
		case words[1] == "branch.oid" && words[2] != "(initial)":
			commit = words[2]
		case words[1] == "branch.head" && words[2] != "(detached)":
			branch = words[2]
		}
	}
	if commit != "" { // a CI job checks out a bare commit
		branch = cmp.Or(branch, os.Getenv("GITHUB_HEAD_REF"), os.Getenv("CI_COMMIT_BRANCH"))
	}
	return commit, branch, dirty
}
