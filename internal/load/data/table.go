// Package data reads the CSV and JSON Lines files that give each operation its values.
package data

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/textfile"
)

// MaxFileSize is the largest data file that is read. All of it is held in memory.
const MaxFileSize = 256 << 20

// largeFile is the size from which a file is worth the milliseconds that release takes.
const largeFile = 1 << 20

// Table is a data file. It has at least one row, and each row has a cell for each column.
type Table struct {
	Columns []string
	Warning string // that the file was not Unicode, or that a row was left out

	packed string
	rows   int
	marks  []mark
}

var (
	startsAsJSON  = regexp.MustCompile(`^\s*(\[\s*)?\{`)
	commentedJSON = regexp.MustCompile(`^(\s*//.*\n)+\s*(\[\s*)?\{`)
)

// Read reads the file at path, telling its format from its content. Every row must have the wanted
// columns, whose names also show which line of a CSV file is the header.
func Read(path string, wanted []string) (*Table, error) {
	if info, err := os.Stat(path); err == nil {
		release(int(min(info.Size(), MaxFileSize))) // an earlier table of the same file
	}
	content, warning, err := textfile.Read(path, MaxFileSize)
	if err != nil {
		return nil, err
	}
	size := len(content)
	release(size) // the file as it was before decoding
	table, packed, err := parseFile(path, content, wanted)
	if err != nil {
		return nil, err
	}
	release(size) // the parser's garbage
	table.setRows(packed)
	release(size) // the file's text
	if table.Warning != "" {
		warning = strings.TrimPrefix(warning+"; "+path+": "+table.Warning, "; ")
	}
	table.Warning = warning
	return table, nil
}

// release frees what is dead between the steps of reading a file of this size. The collector lets
// the heap grow to twice what it last found alive, so two copies alive at once would come to cost four.
func release(size int) {
	if size >= largeFile {
		debug.FreeOSMemory()
	}
}

// parseFile returns a table without its rows, and the rows, which it packs over content.
func parseFile(path string, content []byte, wanted []string) (*Table, []byte, error) {
	if len(bytes.TrimSpace(content)) == 0 {
		return nil, nil, fmt.Errorf("%s: the file is empty", path)
	}
	if bytes.HasPrefix(content, []byte("```")) { // the closing fence could pass for a row
		return nil, nil, fmt.Errorf("%s:1: a Markdown code fence is not data; remove this line and the one that closes it", path)
	}
	read, commented := readCSV, commentedJSON.Match(content)
	if startsAsJSON.Match(content) {
		read = readJSON
	}
	table, packed, problem := read(content, wanted)
	switch {
	case problem != nil && commented:
		return nil, nil, fmt.Errorf("%s:1: JSON has no comments; remove the lines that start with //", path)
	case problem != nil:
		return nil, nil, fmt.Errorf("%s:%d: %s", path, problem.line, problem.msg)
	case len(packed) == 0:
		return nil, nil, fmt.Errorf("%s: there are no rows of data", path)
	}
	return table, packed, nil
}

// Column returns the index of the named column, or -1. Case counts only if it has to.
func (t *Table) Column(name string) int { return find(t.Columns, name) }

func find(columns []string, name string) int {
	if i := slices.Index(columns, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(columns, func(c string) bool { return strings.EqualFold(c, text.Visible(name)) })
}

// lineError is a mistake in a file. It never quotes a row's cells, which may be passwords.
type lineError struct {
	line int
	msg  string
}

func errorAt(line int, format string, args ...any) *lineError {
	return &lineError{line, fmt.Sprintf(format, args...)}
}

func noColumn(line int, name string, columns []string) *lineError {
	if near := text.Nearest(name, columns); near != "" {
		return errorAt(line, "no column %q; did you mean %q?", name, near)
	}
	return errorAt(line, "no column %q; the columns are %s", name, text.Safe(text.List(columns, 12)))
}
