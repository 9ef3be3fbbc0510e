package proc

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// socket is a listening TCP socket.
type socket struct {
	address netip.AddrPort
	inode   uint64
}

const tcpListen = 10 // the kernel's number for the state

// listenersByNetlink asks sock_diag(7) for listeners alone. /proc/net/tcp makes the kernel walk its
// whole table of connections, which takes milliseconds even when that is empty.
func listenersByNetlink() ([]socket, error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd) //nolint:errcheck // every answer has been read
	four, errFour := dumpListeners(fd, unix.AF_INET)
	if errFour != nil {
		return nil, errFour
	}
	six, err := dumpListeners(fd, unix.AF_INET6)
	return append(four, six...), err
}

func dumpListeners(fd int, family byte) ([]socket, error) {
	// A struct nlmsghdr, then a struct inet_diag_req_v2.
	request := make([]byte, unix.SizeofNlMsghdr+56)
	binary.NativeEndian.PutUint32(request, uint32(len(request)))
	binary.NativeEndian.PutUint16(request[4:], unix.SOCK_DIAG_BY_FAMILY)
	binary.NativeEndian.PutUint16(request[6:], unix.NLM_F_REQUEST|unix.NLM_F_DUMP)
	request[16], request[17] = family, unix.IPPROTO_TCP
	binary.NativeEndian.PutUint32(request[20:], 1<<tcpListen)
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
			// A struct inet_diag_msg.
			address := netip.AddrFrom16([16]byte(m.Data[8:]))
			if family == unix.AF_INET {
				address = netip.AddrFrom4([4]byte(m.Data[8:]))
			}
			port, inode := binary.BigEndian.Uint16(m.Data[4:]), binary.NativeEndian.Uint32(m.Data[68:])
			sockets = append(sockets, socket{netip.AddrPortFrom(address, port), uint64(inode)})
		}
	}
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
		sockets = append(sockets, socket{netip.AddrPortFrom(address, uint16(hex(port))), inode})
	}
	return sockets, err
}

func hex(digits string) uint32 {
	n, _ := strconv.ParseUint(digits, 16, 32) // a heading reads as zero
	return uint32(n)
}
