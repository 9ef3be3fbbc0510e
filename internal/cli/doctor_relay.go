package cli

import (
	"fmt"
	"net"
	"time"

	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/system/relay"
)

func diagnoseRelays() hostCheck {
	if err := tryRelay(); err != nil {
		return hostCheck{"relays", false, fmt.Sprintf("no call can be counted or delayed (%v); "+
			"run sudo ip link set lo up, and let the firewall pass %s", err, scenario.Loopback)}
	}
	if err := proc.SocketsUnseen(); err != nil {
		return hostCheck{"relays", false, "calls can be counted and delayed, but a caller that goes round its relay is not noticed: " + err.Error()}
	}
	return hostCheck{"relays", true, "calls can be counted and delayed, and a caller that goes round its relay is noticed"}
}

// tryRelay has one connection passed on.
func tryRelay() error {
	const patience = 5 * time.Second
	callee, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(scenario.Loopback)})
	if err != nil {
		return err
	}
	defer callee.Close() //nolint:errcheck // nothing was written
	r, err := relay.Listen(scenario.Loopback+":0", relay.Config{To: callee.Addr().String()})
	if err != nil {
		return err
	}
	defer r.Close()
	caller, err := net.DialTimeout("tcp", r.Addr(), patience)
	if err != nil {
		return err
	}
	defer caller.Close() //nolint:errcheck // likewise
	_ = callee.SetDeadline(time.Now().Add(patience))
	passed, err := callee.Accept()
	if err != nil {
		return err
	}
	return passed.Close()
}
