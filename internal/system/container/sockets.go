package container

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// Serves is nil once the container listens behind a port, if that is one of its published ones.
// Connecting would not tell, since the engine's proxy accepts whether or not it does.
func (r *Running) Serves(port int) error {
	if r.ports[port] == 0 {
		return nil
	}
	return r.Listens(r.ports[port])
}

// Listens is nil once others can reach one of these ports inside the container, or any port if none is given.
// It is nil too where that cannot be seen.
func (r *Running) Listens(ports ...int) error {
	sockets, err := r.sockets()
	if r.engine.Elsewhere != "" || errors.Is(err, os.ErrPermission) {
		return nil
	}
	return listens(sockets, ports)
}

// The states of a socket, as the kernel prints them.
const established, listening = "01", "0A"

// A socket's ends are as the kernel prints them: an address and a port, in hexadecimal.
type socket struct{ local, remote, state string }

func (r *Running) sockets() (all []socket, err error) {
	for _, table := range []string{"tcp", "tcp6"} {
		content, failed := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", r.Pid, table))
		err = errors.Join(err, failed)
		for line := range strings.Lines(string(content)) {
			if f := strings.Fields(line); len(f) > 3 {
				all = append(all, socket{f[1], f[2], f[3]})
			}
		}
	}
	return all, err
}

// portOf is zero unless an end has one of the ports.
func portOf(end string, ports []int) int {
	for _, port := range ports {
		if strings.HasSuffix(end, fmt.Sprintf(":%04X", port)) {
			return port
		}
	}
	return 0
}

func listens(sockets []socket, ports []int) error {
	why := errors.New("nothing listens in its container")
	if len(ports) > 0 {
		why = fmt.Errorf("nothing listens on port %s in its container", strings.ReplaceAll(strings.Trim(fmt.Sprint(ports), "[]"), " ", " or "))
	}
	for _, s := range sockets {
		address, _, _ := strings.Cut(s.local, ":")
		switch port := portOf(s.local, ports); {
		case s.state != listening, port == 0 && len(ports) > 0:
		case !strings.HasSuffix(address, "7F") && address != "00000000000000000000000001000000":
			return nil
		case port != 0:
			why = fmt.Errorf("it listens on port %d of its container's own loopback, which nothing outside reaches; have it listen on 0.0.0.0", port)
		}
	}
	return why
}

// ConnectedTo reports whether it is seen to have a TCP connection to one of these ports of another container.
func (r *Running) ConnectedTo(other *Running, ports []int) bool {
	accepted := other.connections()
	return slices.ContainsFunc(r.connections(), func(s socket) bool {
		return portOf(s.remote, ports) != 0 && slices.Contains(accepted, socket{s.remote, s.local, established})
	})
}

// connections is those that are established, with their addresses as IPv4 ones.
func (r *Running) connections() (all []socket) {
	const printed = len("0100007F:1F90")
	sockets, _ := r.sockets() // without them, none is seen
	for _, s := range sockets {
		if s.state == established {
			all = append(all, socket{s.local[len(s.local)-printed:], s.remote[len(s.remote)-printed:], established})
		}
	}
	return all
}
