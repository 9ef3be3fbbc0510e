//go:build !linux

package sampler

import (
	"errors"
	"net"
	"time"
)

type events struct{ userOnly bool }

func openEvents(scope, time.Duration) (*events, error) {
	return nil, errors.New("sampling needs Linux; for a Go program, set pprof")
}

func syscallWait(int, []uint64) (string, bool) { return "", false }

func isPeer(*net.UnixConn, int) bool { return false }

func (*events) read(records [][]byte) [][]byte { return records }
func (*events) close()                         {}
func now() time.Duration                       { return 0 }

func inDescriptor(int) uint64 { return 0 }
