package sampler

import (
	"fmt"
	"os"
)

// heldPrograms are kept open, by path, since one may be gone before its symbols are read: go test and go run delete theirs.
type heldPrograms map[string]*os.File

const mostHeldPrograms = 64

func (h heldPrograms) hold(path string) {
	if h[path] != nil || len(h) == mostHeldPrograms {
		return
	}
	if file, err := os.Open(path); err == nil {
		h[path] = file
	}
}

// path is where a file can be read now. While it is still in its place, what lies beside it can be found from there.
func (h heldPrograms) path(path string) string {
	if _, err := os.Stat(path); err != nil && h[path] != nil {
		return fmt.Sprint("/proc/self/fd/", int(h[path].Fd()))
	}
	return path
}

func (h heldPrograms) close() {
	for _, file := range h {
		_ = file.Close()
	}
}
