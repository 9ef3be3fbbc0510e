// Package yamlfile reads a YAML settings file strictly and collects every mistake in it.
//
// A reader walks from File.Root, taking each Value as the type it expects. A value of the wrong
// shape records a mistake and yields the zero value, so the walk always reaches the end, and
// File.Err then reports all mistakes at once, each with its file, line and field:
//
//	file, err := yamlfile.Open(path)
//	if err != nil {
//		return err
//	}
//	top := file.Root().Fields("name", "wall")
//	name := top.Need("name").String()
//	wall := yamlfile.As(top.Get("wall"), time.ParseDuration)
//	return file.Err()
//
// A scalar is read from its text, so quotes never change its meaning. Aliases and merge keys are
// resolved, and a key that starts with "x-" is skipped, as a place to keep anchors.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/textfile"
)

// Limits on a file. The last three count what aliases expand to.
const (
	maxFileBytes     = 1 << 20
	maxDepth         = 64
	maxValues        = 200_000
	maxExpandedBytes = 16 << 20
)

// maxShown bounds the mistakes in one message, for when the file is of another kind altogether.
const maxShown = 50

// A Mistake is one thing wrong in a file.
type Mistake struct {
	File    string
	Line    int
	Field   string // such as "processes[0].ready"; empty when the whole file is meant
	Message string
}

// Mistakes is the error for a file with mistakes, in order of line.
type Mistakes []Mistake

func (ms Mistakes) Error() string {
	var lines []string
	for _, m := range ms[:min(len(ms), maxShown)] {
		where := fmt.Sprintf("%s:%d: ", m.File, m.Line)
		if m.Field != "" {
			where += m.Field + ": "
		}
		lines = append(lines, text.Safe(where+m.Message))
	}
	if len(ms) > maxShown {
		lines = append(lines, fmt.Sprintf("and %d more mistakes", len(ms)-maxShown))
	}
	return strings.Join(lines, "\n")
}

// A File is a parsed document and the mistakes found in it so far.
type File struct {
	Warning string // empty unless the file was not Unicode

	name     string
	root     *yaml.Node
	lines    map[string]int  // the line of each field that was visited
	unread   map[string]bool // fields whose value was lost to a mistake
	mistakes Mistakes
}

// Open reads and parses the file at path, in any encoding that textfile knows.
func Open(path string) (*File, error) {
	data, warning, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	f, err := Parse(path, data)
	if err == nil {
		f.Warning = warning
	}
	return f, err
}

// Parse parses one UTF-8 document. It fails, with Mistakes, only when nothing can be read: bad
// syntax, no document or several, or one past the limits.
func Parse(name string, data []byte) (*File, error) {
	f := &File{name: name, lines: map[string]int{}, unread: map[string]bool{}}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			f.explainSyntax(err, data)
			return nil, f.Err()
		}
		if len(document.Content) == 0 || isNull(document.Content[0]) {
			continue
		}
		if f.root != nil {
			f.add(document.Line, "", "a second document starts here; keep one in each file")
			return nil, f.Err()
		}
		f.root = document.Content[0]
	}
	if f.root == nil {
		f.add(1, "", "the file is empty")
		return nil, f.Err()
	}
	if !f.withinLimits(f.root, 0, &expansion{}) {
		return nil, f.Err()
	}
	return f, nil
}

type expansion struct{ values, bytes int }

// withinLimits walks the document as its readers will, through aliases, so that none of them
// needs a guard against a cycle or an alias bomb. It stops at the first limit passed.
func (f *File) withinLimits(n *yaml.Node, depth int, total *expansion) bool {
	total.values++
	total.bytes += len(resolve(n).Value)
	switch {
	case depth > maxDepth:
		f.add(n.Line, "", fmt.Sprintf("nested deeper than the limit of %d levels, or an alias refers to a value that holds it", maxDepth))
		return false
	case total.values > maxValues || total.bytes > maxExpandedBytes:
		f.add(n.Line, "", fmt.Sprintf("with its aliases expanded, the file passes the limit of %d values or %d MiB",
			maxValues, maxExpandedBytes>>20))
		return false
	}
	for _, child := range resolve(n).Content {
		if !f.withinLimits(child, depth+1, total) {
			return false
		}
	}
	return true
}

// Root returns the whole document.
func (f *File) Root() Value { return f.value(f.root, "", f.root.Line) }

// Report records a mistake that was found after reading, such as by validation, at a field path
// like "processes[0].ready". A field that the file leaves out takes the line of its nearest parent.
// The report is dropped when the field or a parent could not be read, since it would only echo that.
func (f *File) Report(path, message string) {
	line := 0
	for at := path; ; at = parent(at) {
		if f.unread[at] {
			return
		}
		if line == 0 {
			line = f.lines[at]
		}
		if at == "" {
			break
		}
	}
	f.add(line, path, message)
}

func parent(path string) string { return path[:max(0, strings.LastIndexAny(path, ".["))] }

func (f *File) add(line int, path, message string) {
	// An anchor that is used twice holds its mistake once.
	echo := slices.ContainsFunc(f.mistakes[max(0, len(f.mistakes)-maxShown):], func(m Mistake) bool {
		return m.Line == line && m.Message == message && m.Field[len(parent(m.Field)):] == path[len(parent(path)):]
	})
	if !echo {
		f.mistakes = append(f.mistakes, Mistake{File: f.name, Line: max(line, 1), Field: path, Message: message})
	}
}

// Err returns the Mistakes recorded so far, or nil.
func (f *File) Err() error {
	if len(f.mistakes) == 0 {
		return nil
	}
	slices.SortStableFunc(f.mistakes, func(a, b Mistake) int { return a.Line - b.Line })
	return slices.Clone(f.mistakes)
}
