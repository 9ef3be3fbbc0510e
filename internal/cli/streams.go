package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"syscall"
)

// stream is standard output or error. It keeps a failure to itself, so that no command ends
// before its files are written, and it writes nothing after the gap.
type stream struct {
	file   *os.File
	failed atomic.Pointer[error]
}

func (s *stream) Write(p []byte) (int, error) {
	if s.failed.Load() == nil {
		if _, err := s.file.Write(p); err != nil {
			s.failed.Store(&err)
		}
	}
	return len(p), nil
}

// Fd lets a page find the terminal behind the stream.
func (s *stream) Fd() uintptr { return s.file.Fd() }

// settle reports lost output, which turns a success into exit 3. A reader that left wanted no more.
func (s *stream) settle(code int) int {
	failed := s.failed.Load()
	if failed == nil || errors.Is(*failed, syscall.EPIPE) {
		return code
	}
	fmt.Fprintln(os.Stderr, "perfcage: standard output is incomplete:", *failed)
	return cmp.Or(code, exitUnwritten)
}
