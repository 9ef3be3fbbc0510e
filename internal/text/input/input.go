// Package input opens every file that a command reads. The command's outputs are reserved first, so
// whichever code comes to open one of them is refused, before anything has been written.
package input

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// An output is a file that will be written, and the flag or variable that names it.
type output struct{ source, path string }

// reserved belongs to the process, as its files do.
var reserved struct {
	sync.Mutex
	outputs []*output
}

// Reserve keeps path from being read until release is called. It fails if another output is the same file.
func Reserve(source, path string) (release func(), err error) {
	reserved.Lock()
	defer reserved.Unlock()
	if other := find(path); other != nil {
		return nil, fmt.Errorf("%s and %s name the same file", other.source, source)
	}
	o := &output{source, path}
	reserved.outputs = append(reserved.outputs, o)
	return func() {
		reserved.Lock()
		defer reserved.Unlock()
		reserved.outputs = slices.DeleteFunc(reserved.outputs, func(other *output) bool { return other == o })
	}, nil
}

func find(path string) *output {
	for _, o := range reserved.outputs {
		if SameFile(o.path, path) {
			return o
		}
	}
	return nil
}

// Check is the error with which Open refuses an output. It is for a file that something else opens.
func Check(path string) error {
	reserved.Lock()
	defer reserved.Unlock()
	o := find(path)
	if o == nil {
		return nil
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil // a device or a pipe holds nothing to lose
	}
	return fmt.Errorf("%s: %s is an input, and would be overwritten; name another file", o.source, o.path)
}

// Open is os.Open for a file that is no output.
func Open(path string) (*os.File, error) {
	if err := Check(path); err != nil {
		return nil, err
	}
	return os.Open(path)
}

// SameFile sees through links. Files that do not exist yet are known by their paths.
func SameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA != nil || errB != nil {
		return RealPath(a) == RealPath(b)
	}
	return filepath.Clean(a) == filepath.Clean(b) || infoA.Mode().IsRegular() && os.SameFile(infoA, infoB)
}

// RealPath is absolute, and without the links in as much of it as exists.
func RealPath(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(RealPath(parent), filepath.Base(path))
	}
	return path
}
