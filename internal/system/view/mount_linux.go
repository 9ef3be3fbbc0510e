//go:build amd64 || arm64

package view

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// mount has a helper make the namespaces and their mounts, takes hold of them, and lets the helper go.
func (v *View) mount() error {
	nsenter, err := exec.LookPath("nsenter")
	if err != nil {
		return errors.New("nsenter is not on the PATH; install util-linux")
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return err
	}
	helper := &exec.Cmd{
		Path:        "/proc/self/exe",
		Args:        []string{"perfcage", mountFlag},
		ExtraFiles:  []*os.File{theirs},
		SysProcAttr: namespaces(),
	}
	err = helper.Start()
	_ = theirs.Close()
	if err != nil {
		_ = ours.Close()
		return fmt.Errorf("making a namespace: %w", errors.Unwrap(err))
	}
	defer helper.Wait() //nolint:errcheck // it has given its answer
	defer ours.Close()  //nolint:errcheck // which ends the helper
	var failure string
	if err := errors.Join(json.NewEncoder(ours).Encode(v.spec.Mounts), json.NewDecoder(ours).Decode(&failure)); err != nil {
		return fmt.Errorf("making a namespace: %w", err)
	} else if failure != "" {
		return errors.New(failure)
	}
	for _, name := range []string{"root", "ns/mnt", "ns/user"} {
		f, err := os.Open(fmt.Sprintf("/proc/%d/%s", helper.Process.Pid, name))
		if err != nil {
			return err
		}
		v.held = append(v.held, f)
	}
	held := func(i int) string { return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), v.held[i].Fd()) }
	v.root = held(0)
	v.enter = []string{nsenter, "-m" + held(1)}
	if os.Geteuid() != 0 {
		v.enter = append(v.enter, "-U"+held(2), "--preserve-credentials")
	}
	v.enter = append(v.enter, "--")
	return nil
}

// namespaces keeps an ordinary user's ids, so that the programs inside are neither root nor privileged.
func namespaces() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Setsid: true, Cloneflags: unix.CLONE_NEWNS}
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		attributes.Cloneflags |= unix.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		// An overlay copies files with the rights of whoever mounted it.
		attributes.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN, unix.CAP_MKNOD}
	}
	return attributes
}

// serveMounts is the helper. It stays until its parent has let go of the socket, or died.
func serveMounts(parent *os.File) {
	var mounts []Mount
	var failure string
	if json.NewDecoder(parent).Decode(&mounts) != nil {
		return
	}
	if err := makeMounts(mounts); err != nil {
		failure = err.Error()
	}
	_ = json.NewEncoder(parent).Encode(failure)
	_, _ = io.Copy(io.Discard, parent)
}

func makeMounts(mounts []Mount) error {
	// Nothing that is mounted here reaches the machine's namespace.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return fmt.Errorf("mounting in a namespace: %w", err)
	}
	// Every source is opened before a mount can hide it.
	var pending []func() error
	for _, m := range mounts {
		prepare := m.bind
		if m.Work != "" {
			prepare = m.overlay
		}
		mount, err := prepare()
		if err != nil {
			return fmt.Errorf("mounting %s: %w", m.At, err)
		}
		pending = append(pending, mount)
	}
	for i, mount := range pending {
		if err := mount(); err != nil {
			return fmt.Errorf("mounting %s: %w", mounts[i].At, err)
		}
	}
	return nil
}

// pin gives names that stay good whatever is mounted over the paths, and need no quoting.
func pin(paths ...string) (names []string, err error) {
	for _, path := range paths {
		fd, err := unix.Open(path, unix.O_PATH, 0)
		if err != nil {
			return nil, &fs.PathError{Op: "open", Path: path, Err: err}
		}
		names = append(names, fmt.Sprint("/proc/self/fd/", fd))
	}
	return names, nil
}

func (m Mount) bind() (func() error, error) {
	from, err := pin(m.From)
	return func() error {
		if _, err := os.Lstat(m.At); err != nil {
			_ = os.MkdirAll(m.At, 0o755) // the mount says if that failed
		}
		if err := unix.Mount(from[0], m.At, "", unix.MS_BIND|unix.MS_REC, ""); err != nil || !m.ReadOnly {
			return err
		}
		var now unix.Statfs_t
		if err := unix.Statfs(m.At, &now); err != nil {
			return err
		}
		kept := uintptr(now.Flags) & (unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC) // a user may not clear them
		return unix.Mount("", m.At, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY|kept, "")
	}, err
}

func (m Mount) overlay() (func() error, error) {
	beneath, err := mountinfo.GetMounts(func(other *mountinfo.Info) (skip, stop bool) {
		return other.Mountpoint == m.At || !Within(m.At, other.Mountpoint), false
	})
	if err != nil {
		return nil, err
	} else if len(beneath) > 0 {
		return nil, fmt.Errorf("an overlay would hide what is mounted at %s", beneath[0].Mountpoint)
	}
	if err := errors.Join(os.MkdirAll(m.From, 0o700), os.MkdirAll(m.Work, 0o700)); err != nil {
		return nil, err
	}
	names, err := pin(m.From, m.Work, m.At)
	return func() error {
		// With these options the upper folder holds plain files, and may be copied and mounted again.
		return unix.Mount("overlay", m.At, "overlay", 0, fmt.Sprintf("userxattr,index=off,upperdir=%s,workdir=%s,lowerdir=%s",
			names[0], names[1], names[2]))
	}, err
}

// Sockets lists the files at which programs listen. An overlay shows such a file, but does not lead to its program.
func Sockets() (paths []string) {
	table, _ := os.ReadFile("/proc/net/unix")
	for line := range strings.Lines(string(table)) {
		if _, name, named := strings.Cut(strings.TrimSuffix(line, "\n"), " /"); named {
			path, _ := filepath.EvalSymlinks("/" + name)
			if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeSocket != 0 {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
