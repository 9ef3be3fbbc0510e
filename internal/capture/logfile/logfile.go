// Package logfile stores a process's output in bounded memory and space.
package logfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/redact"
	"github.com/perfcage/perfcage/internal/text/units"
)

const (
	headLimit   = 16 << 20 // a longer log keeps this much of its start
	tailLimit   = 256 << 10
	longestLine = 64 << 10 // a longer one is matched without waiting for its end
)

// File is one log. Its Write never fails, so that a full disk cannot block or break the process;
// Close reports what went wrong.
type File struct {
	secrets *redact.Set

	mu      sync.Mutex
	file    io.WriteCloser
	err     error
	partial []byte // the unfinished line
	tail    []byte
	stored  int
	skipped int64 // bytes past headLimit
	pattern *regexp.Regexp
	matches int
}

// New starts a log in file. The secrets are for its tail, whose lines are cut.
func New(file io.WriteCloser, secrets *redact.Set) *File { return &File{secrets: secrets, file: file} }

func (f *File) Write(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.partial = append(f.partial, p...)
	end := bytes.LastIndexByte(f.partial, '\n') + 1
	if len(f.partial)-end > longestLine {
		end = len(f.partial)
	}
	f.take(end)
	return len(p), nil
}

// take stores the first n bytes of partial.
func (f *File) take(n int) {
	lines := f.partial[:n]
	if f.pattern != nil {
		for line := range bytes.Lines(lines) {
			if f.pattern.Match(bytes.TrimRight(line, "\r\n")) {
				f.matches++
			}
		}
	}
	if f.stored < headLimit {
		f.store(lines)
	} else {
		f.skipped += int64(n)
	}
	f.tail = append(f.tail, lines...)
	if len(f.tail) > 2*tailLimit {
		f.tail = append(f.tail[:0], wholeLines(f.tail, tailLimit)...)
	}
	f.partial = append(f.partial[:0], f.partial[n:]...)
}

func (f *File) store(lines []byte) {
	f.stored += len(lines)
	if f.err == nil && len(lines) > 0 {
		_, f.err = f.file.Write(lines)
	}
}

// wholeLines is at most the last limit bytes of b, from the start of a line where there is one.
func wholeLines(b []byte, limit int) []byte {
	if len(b) <= limit {
		return b
	}
	b = b[len(b)-limit:]
	return b[bytes.IndexByte(b[:len(b)-1], '\n')+1:]
}

// Watch counts the lines from now on that match pattern; nil stops that.
func (f *File) Watch(pattern *regexp.Regexp) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pattern, f.matches = pattern, 0
}

// Matches is the count since Watch. A prompt that has no newline yet counts too.
func (f *File) Matches() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.pattern != nil && len(f.partial) > 0 && f.pattern.Match(f.partial) {
		return f.matches + 1
	}
	return f.matches
}

// Tail is the last n lines, each cut to a readable length.
func (f *File) Tail(n int) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	lines := strings.Split(strings.TrimRight(f.secrets.Text(string(f.tail)+string(f.partial)), "\r\n"), "\n")
	lines = lines[max(0, len(lines)-n):]
	for i, line := range lines {
		lines[i] = text.Clip(line[:min(len(line), 4000)], 400)
	}
	return strings.Join(lines, "\n")
}

// Close completes the file with the end of a log that was too long.
func (f *File) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.take(len(f.partial))
	if f.skipped > 0 {
		end := wholeLines(f.tail, int(min(f.skipped, tailLimit)))
		f.store(fmt.Appendf(nil, "[perfcage left out %s of this log]\n%s", units.Size(f.skipped-int64(len(end))), end))
	}
	return errors.Join(f.err, f.file.Close())
}
