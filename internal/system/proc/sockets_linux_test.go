package proc

import (
	"net"
	"slices"
	"syscall"
	"testing"
)

func TestBothSocketTablesShowOurListeners(t *testing.T) {
	for name, table := range map[string]func() ([]socket, error){"netlink": listenersByNetlink, "proc": listenersByProc} {
		for _, address := range []string{"127.0.0.1:0", "[::1]:0"} {
			t.Run(name+" "+address, func(t *testing.T) {
				listener, err := net.Listen("tcp", address)
				if err != nil {
					t.Skipf("this host has no such address: %v", err)
				}
				defer listener.Close() //nolint:errcheck // it was never used
				want := socket{address: listener.Addr().(*net.TCPAddr).AddrPort()}
				raw, _ := listener.(*net.TCPListener).SyscallConn()
				_ = raw.Control(func(fd uintptr) {
					var stat syscall.Stat_t
					_ = syscall.Fstat(int(fd), &stat)
					want.inode = stat.Ino
				})
				sockets, err := table()
				if err != nil && name == "netlink" {
					t.Skipf("this kernel has no sock_diag: %v", err)
				}
				if !slices.Contains(sockets, want) {
					t.Errorf("%v is not among %v (%v)", want, sockets, err)
				}
			})
		}
	}
}
