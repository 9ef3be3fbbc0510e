package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
)

// TrafficOf looks at processes and their descendants. It is nil if they could be reached in a way
// that the kernel does not count, such as a Unix socket.
func TrafficOf(processes []Process) *Traffic {
	held := map[uint64]bool{}
	for _, p := range processes {
		started, ok := p.(*process)
		if !ok || !addSockets(held, started.pids()) {
			return nil
		}
	}
	sockets, err := socketsByNetlink(everyState)
	if err != nil || listensOnUnixSocket(held) {
		return nil
	}
	t := &Traffic{ports: map[uint16]bool{}, connections: map[ends]connection{}, resets: resets()}
	others := len(held)
	for _, s := range sockets {
		if held[s.inode] {
			others--
		}
		if s.remote.IsValid() {
			t.connections[ends{s.address, s.remote}] = connection{held[s.inode], s.segments}
		} else if held[s.inode] {
			t.ports[s.address.Port()] = true
		}
	}
	if len(t.ports) == 0 && others > 0 {
		return nil
	}
	return t
}

// addSockets reports false if a process's descriptors are not ours to see.
func addSockets(inodes map[uint64]bool, pids []int) bool {
	for _, pid := range pids {
		dir := fmt.Sprintf("/proc/%d/fd/", pid)
		entries, err := os.ReadDir(dir)
		for i := 0; i < len(entries) && !errors.Is(err, fs.ErrPermission); i++ {
			var target string
			target, err = os.Readlink(dir + entries[i].Name())
			var inode uint64
			if n, _ := fmt.Sscanf(target, "socket:[%d]", &inode); n == 1 {
				inodes[inode] = true
			}
		}
		if errors.Is(err, fs.ErrPermission) {
			return false
		}
	}
	return true
}

func listensOnUnixSocket(held map[uint64]bool) bool {
	const accepting = 1 << 16 // __SO_ACCEPTCON
	table, _ := os.ReadFile("/proc/net/unix")
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); len(fields) > 6 && hex(fields[3])&accepting != 0 {
			if inode, _ := strconv.ParseUint(fields[6], 10, 64); held[inode] {
				return true
			}
		}
	}
	return false
}

// resets is EstabResets in /proc/net/snmp, where a line of names precedes each line of values.
func resets() int {
	table, _ := os.ReadFile("/proc/net/snmp")
	at := -1
	for line := range strings.Lines(string(table)) {
		fields := strings.Fields(line)
		if at >= 0 && at < len(fields) {
			n, _ := strconv.Atoi(fields[at])
			return n
		}
		at = slices.Index(fields, "EstabResets")
	}
	return 0
}

// Connected reports whether a process or a descendant is seen to have a TCP connection to one of this machine's ports.
func Connected(p Process, ports []int) bool {
	held := map[uint64]bool{}
	started, ok := p.(*process)
	if !ok || !addSockets(held, started.pids()) {
		return false
	}
	sockets, _ := socketsByNetlink(everyState) // without them, none is seen
	return slices.ContainsFunc(sockets, func(s socket) bool {
		return held[s.inode] && s.remote.Addr().Unmap().IsLoopback() && slices.Contains(ports, int(s.remote.Port()))
	})
}
