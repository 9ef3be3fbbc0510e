//go:build amd64 || arm64

package view

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

func init() {
	switch {
	case len(os.Args) == 2 && os.Args[1] == mountFlag:
		serveMounts(os.NewFile(parentFD, "parent"))
		syscall.Exit(0) // os.Exit would run the hooks of a coverage or race build
	case len(os.Args) > 3 && os.Args[1] == enterFlag:
		var e entry
		if json.Unmarshal([]byte(os.Args[2]), &e) == nil {
			failure, _ := json.Marshal(e.become(os.Args[3:]))
			_, _ = unix.Write(parentFD, failure)
		}
		syscall.Exit(127)
	}
}

// A failure is why a process did not become its program.
type failure struct {
	Op, Path string
	Errno    syscall.Errno
}

// become returns only if it fails. Otherwise the closing of the socket tells the parent.
func (e entry) become(args []string) failure {
	failed := func(op, path string, err error) failure {
		errno, _ := errors.AsType[syscall.Errno](err)
		return failure{op, path, errno}
	}
	runtime.LockOSThread() // the filter is this thread's
	unix.CloseOnExec(parentFD)
	unix.CloseOnExec(selfFD)
	if e.Observed { // while it may still be root, who need not give up set-user-ID programs for it
		listener, err := installFilter(e.Lookups)
		if err == nil {
			err = unix.Sendmsg(parentFD, []byte{0}, unix.UnixRights(listener), nil, 0)
		}
		if err != nil {
			return failed("installing", "a seccomp filter", err)
		}
	}
	if u := e.User; u != nil {
		var groups []int
		for _, group := range u.Groups {
			groups = append(groups, int(group))
		}
		if err := errors.Join(syscall.Setgroups(groups), syscall.Setgid(int(u.Gid)), syscall.Setuid(int(u.Uid))); err != nil {
			return failed("becoming", fmt.Sprint("user ", u.Uid), err)
		}
	}
	if err := unix.Chdir(e.Dir); err != nil {
		return failed("chdir", e.Dir, err)
	}
	return failed("fork/exec", e.Path, syscall.Exec(e.Path, args, os.Environ()))
}

// await reads what a helper sends: its filter's listener, and then a failure or nothing.
func (v *View) await(helper *os.File) error {
	message := make([]byte, 2*unix.PathMax)
	rights := make([]byte, unix.CmsgSpace(4))
	for {
		n, sent, _, _, err := unix.Recvmsg(int(helper.Fd()), message, rights, unix.MSG_CMSG_CLOEXEC)
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil || n == 0:
			return err
		case sent == 0:
			var f failure
			_ = json.Unmarshal(message[:n], &f)
			return &fs.PathError{Op: f.Op, Path: f.Path, Err: f.Errno}
		}
		controls, err := unix.ParseSocketControlMessage(rights[:sent])
		if err != nil {
			return err
		}
		listener, err := unix.ParseUnixRights(&controls[0])
		if err != nil {
			return err
		}
		v.filters.Go(func() { v.serve(listener[0]) })
	}
}

func socketPair() (ours, theirs *os.File, _ error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	return os.NewFile(uintptr(fds[0]), "helper"), os.NewFile(uintptr(fds[1]), "parent"), nil
}
