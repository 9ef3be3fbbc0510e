package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"slices"
)

// listener says who would take a connection to 127.0.0.1:port.
func listener(port int, pids func() []int) Owner {
	// Sockets close and change hands while we look, so another owner must be seen twice.
	var last []string
	for range 5 {
		sockets, err := listening(port)
		if err != nil {
			return Unknown
		} else if len(sockets) == 0 {
			return Nobody
		}
		owner := holder(slices.Clone(sockets), pids())
		if owner != OtherProgram || slices.Equal(sockets, last) {
			return owner
		}
		last = sockets
	}
	return Unknown
}

// holder is Ours only if pids hold every one of the sockets: with SO_REUSEPORT another program can share a port.
func holder(sockets []string, pids []int) Owner {
	otherwise := OtherProgram
	for _, pid := range pids {
		dir := fmt.Sprintf("/proc/%d/fd/", pid)
		entries, err := os.ReadDir(dir)
		for i := 0; i < len(entries) && len(sockets) > 0 && !errors.Is(err, fs.ErrPermission); i++ {
			var target string
			target, err = os.Readlink(dir + entries[i].Name())
			sockets = slices.DeleteFunc(sockets, func(socket string) bool { return socket == target })
		}
		if len(sockets) == 0 {
			return Ours
		} else if errors.Is(err, fs.ErrPermission) {
			otherwise = Unknown
		}
	}
	return otherwise
}

// listening returns the sockets on port that match 127.0.0.1 best, named as in /proc/PID/fd.
func listening(port int) ([]string, error) {
	sockets, err := listenersByNetlink()
	if err != nil {
		sockets, err = listenersByProc()
	}
	var exact, wildcard, other []string
	for _, s := range sockets {
		name := fmt.Sprintf("socket:[%d]", s.inode)
		switch address := s.address.Addr().Unmap(); {
		case int(s.address.Port()) != port:
		case address == netip.AddrFrom4([4]byte{127, 0, 0, 1}):
			exact = append(exact, name)
		case address.IsUnspecified():
			wildcard = append(wildcard, name)
		default:
			other = append(other, name)
		}
	}
	for _, names := range [][]string{exact, wildcard} {
		if len(names) > 0 {
			return names, nil
		}
	}
	return other, err
}

// OtherProgramListens reports whether a local TCP port is held by a process that is neither this program nor one of its descendants.
func OtherProgramListens(port int) bool {
	owner := listener(port, func() []int {
		family := []int{os.Getpid()}
		pids := allPids()
		for before := 0; before != len(family); {
			before = len(family)
			pids = slices.DeleteFunc(pids, func(pid int) bool {
				t, _ := inspect(pid)
				if slices.Contains(family, t.parent) {
					family = append(family, pid)
				}
				return slices.Contains(family, pid)
			})
		}
		return family
	})
	return owner == OtherProgram || owner == Unknown
}
