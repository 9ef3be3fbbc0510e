package perf

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
)

// Ports come from below the range that Linux and macOS use for outgoing connections, where any
// client could take one between our look and the process's bind.
const (
	firstPort = 15000
	lastPort  = 32000
)

func freePort(given map[portKey]int) (int, error) {
	var err error
	for range 200 {
		port := firstPort + rand.IntN(lastPort-firstPort)
		if slices.Contains(slices.Collect(maps.Values(given)), port) {
			continue
		}
		if err = tryPort(port); err == nil {
			return port, nil
		}
	}
	return 0, fmt.Errorf("no free loopback port: %w", err)
}

// tryPort fails if something holds the port.
func tryPort(port int) error {
	l, err := net.Listen("tcp", net.JoinHostPort(loopback, strconv.Itoa(port)))
	if err != nil {
		return err
	}
	return l.Close()
}
