package cgroup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

const (
	fixMount     = "run on Linux with the cpu and memory cgroup controllers mounted under /sys/fs/cgroup"
	fixContainer = "give the container a writable cgroup: docker run --security-opt writable-cgroups=true (Engine 28 or later) " +
		"or --privileged, or podman run --security-opt unmask=/sys/fs/cgroup"
	fixRoot = `run as root (sudo -E env "PATH=$PATH" perfcage ...), or inside a cgroup that was delegated to this user`
)

// Locate returns the cgroup beneath which this program may make its own. Under systemd on v2,
// that can mean moving the program into a delegated scope of the given name, where it then stays.
func Locate(ctx context.Context, scope string) (Site, error) {
	site, err := Current()
	if err != nil || !site.V2 {
		return site, err
	}
	return delegate(ctx, scope)
}

// Current returns the cgroup that this program is in, and changes nothing.
func Current() (Site, error) {
	groups, errGroups := os.ReadFile("/proc/self/cgroup")
	mounts, errMounts := os.ReadFile("/proc/self/mountinfo")
	if err := errors.Join(errGroups, errMounts); err != nil {
		return Site{}, &UnavailableError{err, fixMount}
	}
	return resolve(string(groups), string(mounts))
}

// resolve joins /proc/self/cgroup with /proc/self/mountinfo.
func resolve(groups, mounts string) (Site, error) {
	paths := map[string]string{} // by controller; "" is the v2 hierarchy
	for line := range strings.Lines(groups) {
		if parts := strings.SplitN(strings.TrimSuffix(line, "\n"), ":", 3); len(parts) == 3 {
			for controller := range strings.SplitSeq(parts[1], ",") {
				paths[controller] = parts[2]
			}
		}
	}
	dirs := map[string]string{}
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace
	for line := range strings.Lines(mounts) {
		before, after, _ := strings.Cut(line, " - ")
		mount := strings.Fields(before)
		kind := strings.Fields(after)
		if len(mount) < 5 || len(kind) < 3 || (kind[0] != "cgroup" && kind[0] != "cgroup2") {
			continue
		}
		controllers := []string{""}
		if kind[0] == "cgroup" {
			controllers = strings.Split(kind[2], ",")
		}
		for _, controller := range controllers {
			// A mount may show only a subtree, and a path with ".." lies outside our namespace.
			path, listed := paths[controller]
			rel, err := filepath.Rel(unescape(mount[3]), path)
			outside := strings.HasPrefix(path+"/", "/../") || strings.HasPrefix(mount[3]+"/", "/../")
			if listed && err == nil && filepath.IsLocal(rel) && !outside {
				dirs[controller] = filepath.Join(unescape(mount[4]), rel)
			}
		}
	}
	if dir := dirs[""]; dir != "" && dirs["cpu"] == "" && dirs["memory"] == "" {
		if filepath.Base(dir) == harnessLeaf {
			dir = filepath.Dir(dir)
		}
		return Site{V2: true, CPU: dir, Acct: dir, Memory: dir, Freezer: dir, Unified: dir}, nil
	}
	for _, controller := range []string{"cpu", "cpuacct", "memory", "freezer"} {
		if dirs[controller] == "" {
			return Site{}, &UnavailableError{fmt.Errorf("no cgroup file system with the %s controller is mounted", controller), fixMount}
		}
	}
	return Site{
		CPU: dirs["cpu"], Acct: dirs["cpuacct"], Memory: dirs["memory"], Freezer: dirs["freezer"],
		Unified: dirs[""], Blkio: dirs["blkio"],
	}, nil
}

// Child is the site of the named group beneath s.
func (s Site) Child(name string) Site {
	for _, dir := range []*string{&s.CPU, &s.Acct, &s.Memory, &s.Freezer, &s.Unified, &s.Blkio} {
		if *dir != "" {
			*dir = filepath.Join(*dir, name)
		}
	}
	return s
}

// Dirs lists the distinct directories of s.
func (s Site) Dirs() []string {
	var dirs []string
	for _, dir := range []string{s.Freezer, s.CPU, s.Acct, s.Memory, s.Unified, s.Blkio} {
		if dir != "" && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// explain gives a failure to make or change a cgroup the fix that suits it.
func explain(err error) error {
	if _, explained := errors.AsType[*UnavailableError](err); explained {
		return err
	}
	switch {
	case errors.Is(err, syscall.EROFS):
		return &UnavailableError{fmt.Errorf("the cgroup file system is read-only, as in an unprivileged container (%w)", err), fixContainer}
	case errors.Is(err, fs.ErrPermission):
		return &UnavailableError{fmt.Errorf("user %d may not change its cgroup (%w)", os.Geteuid(), err), fixRoot}
	}
	return &UnavailableError{err, "see what `perfcage doctor` says of this host"}
}

// read returns a control file's content without its newline.
func read(dir, file string) (string, error) {
	content, err := os.ReadFile(filepath.Join(dir, file))
	return strings.TrimSpace(string(content)), err
}

// write sets a control file. It never creates one, so that a missing file is reported as missing.
func write(dir, file, value string) error {
	f, err := os.OpenFile(filepath.Join(dir, file), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString(value)
	return errors.Join(err, f.Close())
}

func exists(dir, file string) bool {
	_, err := os.Stat(filepath.Join(dir, file))
	return err == nil
}

// members lists the processes of one directory. Those of another PID namespace show as 0 and
// are left out: as the target of a signal or a move, 0 would mean ourselves.
func members(dir string) []int {
	content, _ := read(dir, "cgroup.procs") // a group that is gone has no members
	var pids []int
	for field := range strings.FieldsSeq(content) {
		if pid, _ := strconv.Atoi(field); pid > 0 {
			pids = append(pids, pid)
		}
	}
	return pids
}

// tree lists dir and the groups beneath it, parents first; nothing if dir is gone.
func tree(dir string) []string {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil
	}
	dirs := []string{dir}
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, tree(filepath.Join(dir, entry.Name()))...)
		}
	}
	return dirs
}
