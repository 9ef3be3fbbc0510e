package proc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// socket is a TCP socket.
type socket struct {
	address netip.AddrPort
	inode   uint64
	// A listener has neither of these.
	remote   netip.AddrPort
	segments uint32 // received, with data
}

const (
	tcpListen  = 10 // the kernel's number for the state
	everyState = 1<<12 - 1
	diagInfo   = 2 // INET_DIAG_INFO, the attribute that holds a struct tcp_info
)

// listenersByNetlink asks sock_diag(7) for listeners alone. /proc/net/tcp makes the kernel walk its
// whole table of connections, which takes milliseconds even when that is empty.
func listenersByNetlink() ([]socket, error) { return socketsByNetlink(1 << tcpListen) }

// SocketsUnseen says why this host does not show who is connected to whom, or is nil.
func SocketsUnseen() error {
	if _, err := listenersByNetlink(); err != nil {
		return fmt.Errorf("the kernel does not list its sockets (%w); run sudo modprobe tcp_diag", err)
	}
	return nil
}

func socketsByNetlink(states uint32) ([]socket, error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd) //nolint:errcheck // every answer has been read
	four, errFour := dumpSockets(fd, unix.AF_INET, states)
	if errFour != nil {
		return nil, errFour
	}
	six, err := dumpSockets(fd, unix.AF_INET6, states)
	return append(four, six...), err
}

func dumpSockets(fd int, family byte, states uint32) ([]socket, error) {
	// A struct nlmsghdr, then a struct inet_diag_req_v2.
	request := make([]byte, unix.SizeofNlMsghdr+56)
	binary.NativeEndian.PutUint32(request, uint32(len(request)))
	binary.NativeEndian.PutUint16(request[4:], unix.SOCK_DIAG_BY_FAMILY)
	binary.NativeEndian.PutUint16(request[6:], unix.NLM_F_REQUEST|unix.NLM_F_DUMP)
	request[16], request[17], request[18] = family, unix.IPPROTO_TCP, 1<<(diagInfo-1)
	binary.NativeEndian.PutUint32(request[20:], states)
	if err := unix.Sendto(fd, request, 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}); err != nil {
		return nil, err
	}
	var sockets []socket
	for buffer := make([]byte, 32<<10); ; {
		n, err := unix.Read(fd, buffer)
		if err != nil {
			return nil, err
		}
		messages, err := syscall.ParseNetlinkMessage(buffer[:n])
		if err != nil {
			return nil, err
		}
		for _, m := range messages {
			// The last message holds an errno, as when tcp_diag is a module that cannot be loaded.
			if m.Header.Type == unix.NLMSG_DONE && len(m.Data) >= 4 && binary.NativeEndian.Uint32(m.Data) == 0 {
				return sockets, nil
			} else if m.Header.Type != unix.SOCK_DIAG_BY_FAMILY || len(m.Data) < 72 {
				return nil, errors.ErrUnsupported
			}
			sockets = append(sockets, parseSocket(m.Data))
		}
	}
}

// parseSocket reads a struct inet_diag_msg, and the attributes after it.
func parseSocket(m []byte) socket {
	end := func(port, address []byte) netip.AddrPort {
		ip := netip.AddrFrom16([16]byte(address))
		if m[0] == unix.AF_INET {
			ip = netip.AddrFrom4([4]byte(address))
		}
		return netip.AddrPortFrom(ip, binary.BigEndian.Uint16(port))
	}
	s := socket{address: end(m[4:], m[8:]), inode: uint64(binary.NativeEndian.Uint32(m[68:]))}
	if m[1] == tcpListen {
		return s
	}
	s.remote = end(m[6:], m[24:])
	const segmentsAt = unix.SizeofRtAttr + int(unsafe.Offsetof(unix.TCPInfo{}.Data_segs_in))
	for rest := m[72:]; len(rest) >= segmentsAt+4; {
		length := int(binary.NativeEndian.Uint16(rest))
		if binary.NativeEndian.Uint16(rest[2:]) == diagInfo && length >= segmentsAt+4 {
			s.segments = binary.NativeEndian.Uint32(rest[segmentsAt:])
		}
		rest = rest[min(len(rest), max(unix.SizeofRtAttr, (length+3)&^3)):]
	}
	return s
}

func listenersByProc() ([]socket, error) {
	four, err := os.ReadFile("/proc/net/tcp")
	six, _ := os.ReadFile("/proc/net/tcp6") // IPv6 may be off
	var sockets []socket
	for line := range strings.Lines(string(four) + string(six)) {
		fields := strings.Fields(line)
		if len(fields) < 10 || hex(fields[3]) != tcpListen {
			continue
		}
		// An address is printed as 32-bit words in the kernel's own byte order.
		var raw []byte
		words, port, _ := strings.Cut(fields[1], ":")
		for ; len(words) >= 8; words = words[8:] {
			raw = binary.NativeEndian.AppendUint32(raw, hex(words[:8]))
		}
		address, _ := netip.AddrFromSlice(raw)
		inode, _ := strconv.ParseUint(fields[9], 10, 64)
		sockets = append(sockets, socket{address: netip.AddrPortFrom(address, uint16(hex(port))), inode: inode})
	}
	return sockets, err
}

func hex(digits string) uint32 {
	n, _ := strconv.ParseUint(digits, 16, 32) // a heading reads as zero
	return uint32(n)
}
