package store

import (
	"fmt"
	"io"
	"os"
	"regexp"

	"github.com/perfcage/perfcage/internal/text/input"
)

// A WriteError is a failure to write a result, as against a mistake in what was asked.
type WriteError struct{ Err error }

func (e WriteError) Error() string { return e.Err.Error() }
func (e WriteError) Unwrap() error { return e.Err }

// Failed makes a WriteError of err, unless it is nil.
func Failed(err error) error {
	if err == nil {
		return nil
	}
	return WriteError{err}
}

// Claim makes path an output, which nothing may read until release is called. It refuses to replace a file, unless
// that is empty or begins as own says that perfcage writes this kind of output. source is what named it.
func Claim(source, path string, own *regexp.Regexp) (release func(), err error) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 && !Begins(path, own) {
		return nil, fmt.Errorf("%s: %s is not an earlier output of this kind, and would be overwritten; name another file, or remove it",
			source, path)
	}
	return input.Reserve(source, path)
}

// Begins reports whether the beginning of a file matches.
func Begins(path string, own *regexp.Regexp) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close() //nolint:errcheck // only read
	start, _ := io.ReadAll(io.LimitReader(f, 8<<10))
	return own.Match(start)
}
