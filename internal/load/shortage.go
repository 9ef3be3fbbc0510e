package load

import (
	"errors"
	"net"
	"os"
	"strings"
	"syscall"

	"github.com/perfcage/perfcage/artifacts"
)

// A shortage is the error of an operation for which the generator itself lacked something.
type shortage artifacts.Resource

func (s shortage) Error() string {
	if artifacts.Resource(s) == artifacts.Ports {
		return "the load generator has no local port or address to connect from"
	}
	return "the load generator has too many open files; lower concurrency or raise ulimit -n"
}

// Shortage returns the error that a [Caller] should give if err shows that this process ran out of
// descriptors or ports, and otherwise nil.
func Shortage(err error) error {
	lookup, _ := errors.AsType[*net.DNSError](err) // it keeps only the words of its cause
	switch {
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE), lookup != nil && mentionsDescriptors(lookup.Err):
		return shortage(artifacts.Descriptors)
	case errors.Is(err, syscall.EADDRNOTAVAIL):
		return shortage(artifacts.Ports)
	}
	return nil
}

func mentionsDescriptors(text string) bool { return strings.Contains(text, syscall.EMFILE.Error()) }

// outOfDescriptors tries to take one.
func outOfDescriptors() bool {
	file, err := os.Open(os.DevNull)
	if err == nil {
		_ = file.Close()
	}
	return Shortage(err) != nil
}

// failure makes a function's error safe to keep. Many clients, gRPC's among them, keep only the
// words of a failed dial. Those could be a server's own, so they count once this process has been
// seen to have no descriptor left.
func (t *funcTarget) failure(err error) error {
	text := err.Error()
	if lack := Shortage(err); lack != nil {
		return lack
	}
	if mentionsDescriptors(text) && (t.ranOut.Load() || outOfDescriptors()) {
		t.ranOut.Store(true)
		return shortage(artifacts.Descriptors)
	}
	return errors.New(text)
}
