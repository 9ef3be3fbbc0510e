package proc

import (
	"bytes"
	"fmt"
	"os"
	"slices"
)

// A JVMFinder is a cage that knows what its processes run.
type JVMFinder interface {
	// HasJVM reports whether a capped process or one of its descendants is a Java virtual machine, however
	// it was started.
	HasJVM(name string) bool
}

func (c *cage) HasJVM(name string) bool {
	tally, started := c.writes.Load(name)
	return started && slices.ContainsFunc(tally.(*writeTally).pids(), func(pid int) bool {
		maps, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid)) // it may have ended, or not be ours to read
		return bytes.Contains(maps, []byte("/libjvm.so"))
	})
}
