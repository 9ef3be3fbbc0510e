package spans

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// mostTitleLines may stand above the header.
const mostTitleLines = 30

func newCSV(r io.Reader, separator rune) *csv.Reader {
	in := csv.NewReader(r)
	in.Comma, in.FieldsPerRecord, in.LazyQuotes, in.TrimLeadingSpace, in.ReuseRecord = separator, -1, true, separator != '\t', true
	return in
}

// sampleCSV finds the header and the separator, and returns the rows of the head. The header is the line
// with the most known names; or, with none, a first line of four cells or more. It leaves the separator zero if there is none.
func (l *layout) sampleCSV(head []byte) (sample [][]field) {
	l.oldMac = !bytes.Contains(head, []byte("\n"))
	if l.oldMac {
		head = bytes.ReplaceAll(head, []byte("\r"), []byte("\n"))
	}
	best, offset := -1, len(head)-len(bytes.TrimLeft(head, "\uFEFF"))
	for n := 0; n < mostTitleLines && offset < len(head); n++ {
		line, _, _ := bytes.Cut(head[offset:], []byte("\n"))
		if bytes.ContainsAny(line, "{}") {
			break
		}
		for _, separator := range ",;\t|" {
			names, _ := newCSV(bytes.NewReader(line), separator).Read()
			known := 0
			for i, name := range names {
				names[i] = strings.TrimSpace(name)
				if l.guess(names[i]).role != noRole {
					known++
				}
			}
			if len(names) >= 4 && !slices.Contains(names[1:4], "") && known > best && (n == 0 || known >= 3) {
				best, l.separator, l.header, l.offset = known, separator, names, offset
			}
		}
		offset += len(line) + 1
	}
	if l.separator == 0 {
		return nil
	}
	if len(head) == headSize {
		head = head[:max(l.offset, bytes.LastIndexByte(head, '\n'))]
	}
	sample = [][]field{l.fields(nil, make([]string, len(l.header)))}
	for in := newCSV(bytes.NewReader(head[l.offset:]), l.separator); ; {
		row, err := in.Read()
		if err != nil {
			return sample
		}
		if !l.isHeader(row) && len(row) <= len(l.header) {
			sample = append(sample, l.fields(nil, row))
		}
	}
}

// isHeader knows the header's repeat too, where two files were joined.
func (l *layout) isHeader(row []string) bool {
	return len(row) >= 4 && strings.TrimSpace(row[1]) == l.header[1] && strings.TrimSpace(row[2]) == l.header[2]
}

// mapEntries matches ClickHouse's and Python's way to print a map of strings.
var mapEntries = regexp.MustCompile(`'((?:[^'\\]|\\.)*)': ?'((?:[^'\\]|\\.)*)'`)

// fields appends a row's cells, and in place of a map of attributes its entries.
func (l *layout) fields(into []field, row []string) []field {
	for i, cell := range row[:min(len(row), len(l.header))] {
		key, cell := l.header[i], strings.TrimSpace(cell)
		switch {
		case !strings.HasPrefix(cell, "{") || !containers.MatchString(key+"."):
			into = append(into, field{key, cell})
		case strings.HasPrefix(cell, "{'"):
			for _, entry := range mapEntries.FindAllStringSubmatch(cell, -1) {
				into = append(into, field{key + "." + entry[1], strings.ReplaceAll(entry[2], `\'`, "'")})
			}
		default:
			into = (&lexer{buf: []byte(cell)}).flatten(into, key, func([]field) bool { return false })
		}
	}
	return into
}

// csvText reads the walker's window, and refuses an endless row.
type csvText struct {
	*parser
	rowStart, read int64
	last           byte
}

func (t *csvText) Read(b []byte) (int, error) {
	switch {
	case t.offset()-t.rowStart > MaxRecord:
		return 0, errTooLong
	case !t.have(1):
		return 0, io.EOF
	}
	n := copy(b, t.buf[t.pos:])
	t.pos, t.read, t.last = t.pos+n, t.read+int64(n), b[n-1]
	if t.layout.oldMac {
		copy(b, bytes.ReplaceAll(b[:n], []byte("\r"), []byte("\n")))
	}
	return n, nil
}

// readCSV returns an error only past a limit.
func (d *document) readCSV() error {
	l, source := d.layout, &csvText{parser: d.parser}
	d.have(l.offset)
	titles := bytes.Count(d.buf[:l.offset], []byte("\n"))
	d.pos = l.offset
	var fields []field
	ragged := false // rows leave their last empty cells out
	for in := newCSV(source, l.separator); d.in.err == nil; source.rowStart = d.offset() {
		row, err := in.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s: %w", d.name, err)
		}
		line, _ := in.FieldPos(0)
		whole := len(row) >= len(l.header)
		for len(row) > 0 && strings.TrimSpace(row[len(row)-1]) == "" {
			row = row[:len(row)-1]
		}
		switch {
		case len(row) == 0 || l.isHeader(row):
		case len(row) > len(l.header) || !whole && strings.Contains(row[len(row)-1], "\n"):
			d.quality.Damaged++
			d.quality.problem("%s: the row at line %d has %d cells and the header %d, so a quote is missing or stray; it is left out", d.name, titles+line, len(row), len(l.header))
		case !whole && !ragged && source.last >= ' ' && in.InputOffset() == source.read && !d.have(1):
			d.quality.Damaged++
			d.quality.problem("%s: the row at line %d is cut short; it is left out", d.name, titles+line)
		default:
			if !l.exported {
				fields = l.fields(fields[:0], row)
			}
			if l.exported && d.addExported(row) || !l.exported && d.addRow(fields) {
				ragged = ragged || !whole
			} else {
				d.quality.TextLines++
			}
		}
	}
	return fmt.Errorf("%s: %w", d.name, d.in.err)
}
