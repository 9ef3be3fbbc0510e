package proc

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
)

// A WriteCounter is a cage that knows what its processes write.
type WriteCounter interface {
	// Written is the bytes that each capped process and its descendants have bound for storage: the pages of files that
	// they dirtied, and their output. It only grows. It reads a file for each of them, so it costs more than Usage.
	Written() map[string]int64
}

func (c *cage) Written() map[string]int64 {
	written := map[string]int64{}
	c.writes.Range(func(name, w any) bool {
		written[name.(string)] = w.(*writeTally).read(dirtied)
		return true
	})
	return written
}

// writes has a *writeTally for each name. The cgroup's io.stat would miss what is not yet written back, and is seldom delegated.
type writes struct{ sync.Map }

type writeTally struct {
	pids   func() []int
	output atomic.Int64

	mu          sync.Mutex
	last, total int64
}

// follow returns a writer that counts the output on its way.
func (w *writes) follow(name string, members family, output io.Writer) io.Writer {
	tally, _ := w.LoadOrStore(name, &writeTally{pids: members.Pids})
	return io.MultiWriter(tally.(*writeTally), cmp.Or(output, io.Discard))
}

func (t *writeTally) Write(b []byte) (int, error) {
	t.output.Add(int64(len(b)))
	return len(b), nil
}

// read relies on a parent's taking over the count of each child that it waits for. The sum falls only
// when a process ends without one, as at a restart, and then what was written since the last reading is lost.
func (t *writeTally) read(dirtied func(pid int) int64) int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	var sum int64
	for _, pid := range t.pids() {
		sum += dirtied(pid)
	}
	t.total += max(0, sum-t.last)
	t.last = sum
	return t.total + t.output.Load()
}

// dirtied counts a page each time that it goes from clean to dirty, so each small write that is synced counts a page.
func dirtied(pid int) (bytes int64) {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/io", pid)) // it may have ended, or not be ours to read
	_, value, _ := strings.Cut(string(content), "\nwrite_bytes:")
	_, _ = fmt.Sscan(value, &bytes)
	return bytes
}
