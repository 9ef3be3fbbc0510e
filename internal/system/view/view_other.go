//go:build !linux || !(amd64 || arm64)

package view

import (
	"errors"
	"fmt"
	"os"
)

var errNotLinux = fmt.Errorf("that needs Linux on amd64 or arm64: %w", errors.ErrUnsupported)

func (*View) mount() error                         { return errNotLinux }
func (*View) await(*os.File) error                 { return errNotLinux }
func socketPair() (ours, theirs *os.File, _ error) { return nil, nil, errNotLinux }

// Sockets lists none here.
func Sockets() []string { return nil }

// WatchOpens sees none here.
func WatchOpens([]string) func() []string { return func() []string { return nil } }
