package system

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"regexp"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/proc"
)

// Ports come from below the range that Linux and macOS use for outgoing connections, where any
// client could take one between our look and the process's bind.
const (
	firstPort = 15000
	lastPort  = 32000
)

// errPortLost means that something else took a port between our choosing it and its bind.
var errPortLost = errors.New("another program took its port")

// Lookup gives the value of a reference, such as "api.addr".
func (s *System) Lookup(ref string) (string, error) {
	text, err := s.Plan.Bind(nil, ref, s.Secrets.Add)
	if err != nil {
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// A Go function may name a port that the plan does not.
	err = s.choosePorts(text.Ports())
	return text.In(s.Places), err
}

func (s *System) choosePorts(ports []scenario.Port) error {
	for _, port := range ports {
		if s.Places.Number(port) == 0 {
			number, err := freePort(s.given)
			if err != nil {
				return err
			}
			s.given = append(s.given, number)
			s.Places.Ports.Store(port, number)
		}
	}
	return nil
}

func freePort(given []int) (port int, err error) {
	for range 200 {
		port = firstPort + rand.IntN(lastPort-firstPort)
		if slices.Contains(given, port) {
			continue
		}
		var l net.Listener
		l, err = net.Listen("tcp", loopback(port))
		if err == nil {
			return port, l.Close()
		}
	}
	return 0, fmt.Errorf("no free loopback port: %w", err)
}

// portsOf is those that were chosen for a member.
func (s *System) portsOf(member string) (ports []int) {
	for _, port := range s.Plan.Ports {
		if port.Member == member {
			ports = append(ports, s.Places.Number(port))
		}
	}
	return ports
}

var addressInUse = regexp.MustCompile(`(?i)address (already )?in use|port is already allocated|EADDRINUSE`)

func (s *System) diedOverPort() bool {
	return slices.ContainsFunc(s.instances(s.Plan.Members()), func(in *instance) bool {
		return slices.ContainsFunc(s.portsOf(in.Name), func(port int) bool {
			return s.exited(in.Name, func(e artifacts.Exit) bool {
				return !e.OOM && (addressInUse.MatchString(e.Log) || in.Listener(port) == proc.OtherProgram)
			})
		})
	})
}

// listens reports whether any process of the system listens on port.
func (s *System) listens(port int) bool {
	return slices.ContainsFunc(s.instances(s.Plan.Members()), func(in *instance) bool { return in.Listener(port) == proc.Ours })
}
