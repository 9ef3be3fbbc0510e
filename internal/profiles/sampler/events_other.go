//go:build !linux

package sampler

import (
	"errors"
	"time"
)

type events struct{ userOnly bool }

func openEvents(scope, time.Duration) (*events, error) {
	return nil, errors.New("sampling needs Linux; for a Go program, set pprof")
}

func (*events) read(records [][]byte) [][]byte { return records }
func (*events) close()                         {}
func now() time.Duration                       { return 0 }
