package proc

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
)

// listener says who would take a connection to 127.0.0.1:port.
func listener(port int, pids func() []int) Owner {
	// Sockets close and change hands while we look, so a stranger must be seen twice.
	var last []string
	for range 5 {
		sockets, err := listening(port)
		if err != nil {
			return Unknown
		} else if len(sockets) == 0 {
			return Nobody
		}
		owner := holder(slices.Clone(sockets), pids())
		if owner != Stranger || slices.Equal(sockets, last) {
			return owner
		}
		last = sockets
	}
	return Unknown
}

// holder is Ours only if pids hold every one of the sockets: with SO_REUSEPORT a stranger can share a port.
func holder(sockets []string, pids []int) Owner {
	otherwise := Stranger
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
	var byRank [3][]string
	suffix := fmt.Sprintf(":%04X", port)
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		f, err := os.Open(table)
		if err != nil && strings.HasSuffix(table, "6") {
			continue // IPv6 is off
		} else if err != nil {
			return nil, err
		}
		lines := bufio.NewScanner(f)
		for lines.Scan() {
			const listen = "0A"
			fields := strings.Fields(lines.Text())
			if len(fields) < 10 || fields[3] != listen {
				continue
			}
			if address, ok := strings.CutSuffix(fields[1], suffix); ok {
				rank := rankAddress(address)
				byRank[rank] = append(byRank[rank], "socket:["+fields[9]+"]")
			}
		}
		if err := errors.Join(lines.Err(), f.Close()); err != nil {
			return nil, err
		}
	}
	for _, sockets := range byRank {
		if len(sockets) > 0 {
			return sockets, nil
		}
	}
	return nil, nil
}

// rankAddress is 0 for 127.0.0.1, 1 for a wildcard and 2 for the rest. The kernel prints an address
// as 32-bit words in its own byte order.
func rankAddress(hex string) int {
	var raw []byte
	for ; len(hex) >= 8; hex = hex[8:] {
		word, _ := strconv.ParseUint(hex[:8], 16, 32)
		raw = binary.NativeEndian.AppendUint32(raw, uint32(word))
	}
	switch address, _ := netip.AddrFromSlice(raw); {
	case address.Unmap() == netip.AddrFrom4([4]byte{127, 0, 0, 1}):
		return 0
	case address.IsUnspecified():
		return 1
	}
	return 2
}
