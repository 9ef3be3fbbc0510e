package snapshot

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/perfcage/perfcage/internal/system/proc"
)

// A Stamp changes whenever its file does, since no program can set the time of an inode's last change.
type Stamp struct {
	Mode          fs.FileMode
	Size, Changed int64
	Inode         uint64
}

// StampOf is never zero.
func StampOf(info fs.FileInfo) Stamp {
	stat := info.Sys().(*syscall.Stat_t)
	return Stamp{info.Mode(), info.Size(), changed(stat).Nano(), stat.Ino}
}

// Copy copies a file, a link or a whole folder, with its modes and times, and for root its owners. skip names what to leave out, from the top.
func Copy(from, to string, skip ...string) error {
	var all Changes
	err := filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if rel := path[len(from):]; err == nil && entry.IsDir() && rel != "" && slices.Contains(skip, rel[1:]) {
			return fs.SkipDir
		}
		all.Written = append(all.Written, path[len(from):])
		return err
	})
	if err != nil {
		return err
	}
	return Apply(all, from, to)
}

// copyEntry replaces whatever is at to, but leaves a folder its content. It passes over sockets.
func copyEntry(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if old, absent := os.Lstat(to); absent == nil && (!old.IsDir() || !info.IsDir()) {
		if err := proc.RemoveAll(to); err != nil {
			return err
		}
	}
	switch info.Mode().Type() {
	case fs.ModeDir:
		err = copyFolder(from, to)
	case fs.ModeDevice | fs.ModeCharDevice:
		return unix.Mknod(to, unix.S_IFCHR, int(info.Sys().(*syscall.Stat_t).Rdev)) // which is how an overlay notes a removal
	case fs.ModeSymlink:
		var target string
		if target, err = os.Readlink(from); err == nil {
			err = os.Symlink(target, to)
		}
	case fs.ModeNamedPipe:
		err = unix.Mkfifo(to, 0o600)
	case 0:
		err = copyContent(from, to)
	default:
		return nil
	}
	if stat := info.Sys().(*syscall.Stat_t); err == nil && os.Geteuid() == 0 && stat.Uid+stat.Gid != 0 {
		_ = os.Lchown(to, int(stat.Uid), int(stat.Gid)) // root in a container may not
	}
	if err != nil || info.Mode().Type() == fs.ModeSymlink {
		return err
	}
	return errors.Join(os.Chmod(to, info.Mode()), os.Chtimes(to, time.Time{}, info.ModTime()))
}

// opaque is how an overlay notes that a folder has replaced the one beneath.
const opaque = "user.overlay.opaque"

func copyFolder(from, to string) error {
	if err := errors.Join(os.MkdirAll(to, 0o700), os.Chmod(to, 0o700)); err != nil {
		return err
	}
	value := make([]byte, 1)
	if _, unset := unix.Getxattr(from, opaque, value); unset == nil {
		return unix.Setxattr(to, opaque, value, 0)
	}
	_ = unix.Removexattr(to, opaque) // it seldom has one
	return nil
}

func copyContent(from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close() //nolint:errcheck // only read
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in) // within the kernel, and by sharing blocks where the file system can
	return errors.Join(err, out.Close())
}
