package container

import "syscall"

// tied keeps a client from the terminal's Ctrl-C, and ends it with this program.
func tied() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

// bindEarly lets a socket take an address that no interface has yet. podman makes a bridge only for its first container.
func bindEarly(_, _ string, raw syscall.RawConn) error {
	return raw.Control(func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_IP, syscall.IP_FREEBIND, 1) })
}
