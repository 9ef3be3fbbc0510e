// Package csvfile reads tables as spreadsheets and databases save them: data files and span files alike.
package csvfile

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/text"
)

// MaxRow is the most bytes in one row.
const MaxRow = 256 << 20

// ErrTooLong ends the reading at a line of more than MaxRow bytes.
var ErrTooLong = errors.New("a row is larger than 256 MiB, which is the limit")

// A Row is one that is not blank. Its slices are valid until the next is read.
type Row struct {
	Line int
	// Cells ends with the last that is not empty, and Width counts them all. Only a quoted one keeps the space round it.
	Cells []string
	Width int
	// OpenQuote says that a quote on this line is never closed. It has taken no other line with it, and there are no cells.
	OpenQuote bool
	// Unended says that the text ends within this line.
	Unended bool
}

// A Reader gives the rows below a header, but for the header's repeats where files were joined.
type Reader struct {
	Format
	source
	buffered *bufio.Reader
	parser   *csv.Reader
	line     int   // of the next row
	parsed   int64 // by this parser
}

// NewReader reads a text from its beginning.
func NewReader(r io.Reader, f Format) *Reader {
	t := &Reader{Format: f, source: source{r: r, onlyCR: f.onlyCR}, line: 1}
	t.buffered = bufio.NewReader(&t.source)
	t.restart()
	return t
}

// restart parses on from the first byte that no row has taken.
func (t *Reader) restart() {
	t.fed, t.parsed = t.taken, 0
	t.buffered.Reset(&t.source)
	t.parser = t.newParser(t.buffered)
}

func (f Format) newParser(r io.Reader) *csv.Reader {
	in := csv.NewReader(r)
	in.Comma, in.FieldsPerRecord, in.ReuseRecord = f.Separator, -1, true
	in.TrimLeadingSpace = f.Separator != '\t' // or it would swallow empty cells
	return in
}

// Read returns io.EOF after the last row.
func (t *Reader) Read() (Row, error) {
	for {
		row, err := t.next()
		if err != nil || row.Line > t.Line && (row.OpenQuote || len(row.Cells) > 0 && !t.isHeader(row.Cells)) {
			return row, err
		}
	}
}

// BetweenRows reports whether the header and whole rows have taken all that was read, so that the
// caller may take the next lines itself.
func (t *Reader) BetweenRows() bool {
	return t.line > t.Line && t.taken == len(t.buf) && !t.source.onlyCR
}

// SkipLines counts lines that the caller has taken.
func (t *Reader) SkipLines(n int) { t.line += n }

func (t *Reader) isHeader(cells []string) bool {
	// The last cell is a quick test, and has no byte order mark before it.
	return len(cells) == len(t.Header) && (len(cells) == 1 || len(cells[len(cells)-1]) >= len(t.Header[len(cells)-1])) &&
		slices.EqualFunc(cells, t.Header, func(cell, name string) bool { return strings.Trim(text.Visible(cell), `"`) == name })
}

// next is strict, since only then does a stray quote show. A row that it refuses is read as one line.
func (t *Reader) next() (row Row, err error) {
	cells, err := t.parser.Read()
	raw := t.buf[t.taken:][:t.parser.InputOffset()-t.parsed]
	blank := len(raw) - len(bytes.TrimLeft(raw, "\r\n"))
	first, rest, ended := bytes.Cut(raw[blank:], []byte("\n"))
	row.Line = t.line + bytes.Count(raw[:blank], []byte("\n"))
	_, misquoted := errors.AsType[*csv.ParseError](err)
	switch {
	case misquoted, ended && errors.Is(err, ErrTooLong), err == nil && len(rest) > 0 && t.areRows(raw[blank:]):
		raw = raw[:len(raw)-len(rest)]
		cells, row.OpenQuote = t.lone(first)
		defer t.restart()
	case err != nil:
		return row, err
	}
	t.taken += len(raw)
	t.parsed = t.parser.InputOffset()
	t.line += bytes.Count(raw, []byte("\n"))
	for i, cell := range cells {
		if trimmed := strings.TrimSpace(cell); trimmed != cell && !bytes.Contains(raw, quoted(cell)) {
			cells[i] = trimmed
		}
	}
	row.Width, row.Unended = len(cells), raw[len(raw)-1] >= ' '
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	row.Cells = cells
	return row, nil
}

// lone reads one line by itself, and lets a quote stand within a cell, as in 5" disk.
func (t *Reader) lone(line []byte) (cells []string, openQuote bool) {
	t.buffered.Reset(strings.NewReader(string(bytes.TrimRight(line, "\r ")) + "\n"))
	in := t.newParser(t.buffered)
	in.LazyQuotes = true
	cells, _ = in.Read()
	if len(cells) > 0 && strings.HasSuffix(cells[len(cells)-1], "\n") {
		return nil, true
	}
	return cells, false
}

var wordRun = regexp.MustCompile(`[\pL\d]+`)

// areRows reports whether the lines of one record are each as wide as a table's row, and begin alike. Two stray
// quotes have then closed each other.
func (f Format) areRows(raw []byte) bool {
	const telling = 4 // separators; prose has fewer by chance
	separator := []byte{byte(f.Separator)}
	first, _, _ := bytes.Cut(raw, separator)
	width := -1
	for line := range bytes.Lines(raw) {
		n := bytes.Count(line, separator)
		cell, _, _ := bytes.Cut(line, separator)
		if width < 0 {
			width = n
		}
		if n < telling || n < len(f.Header)-1 || n != width && len(cell) != len(first) ||
			!bytes.Equal(wordRun.ReplaceAll(cell, []byte("a")), wordRun.ReplaceAll(first, []byte("a"))) {
			return false
		}
	}
	return true
}

func quoted(cell string) []byte { return []byte(`"` + strings.ReplaceAll(cell, `"`, `""`) + `"`) }

// A source keeps what no row has taken yet, so that parsing can go back.
type source struct {
	r          io.Reader
	onlyCR     bool
	buf        []byte
	taken, fed int
}

func (s *source) Read(b []byte) (int, error) {
	if s.fed < len(s.buf) {
		n := copy(b, s.buf[s.fed:])
		s.fed += n
		return n, nil
	}
	if s.fed-s.taken > MaxRow {
		return 0, ErrTooLong
	}
	if s.taken > len(s.buf)/2 {
		s.buf, s.taken = s.buf[:copy(s.buf, s.buf[s.taken:])], 0
	}
	n, err := s.r.Read(b)
	if s.onlyCR {
		copy(b, bytes.ReplaceAll(b[:n], []byte("\r"), []byte("\n")))
	}
	s.buf = append(s.buf, b[:n]...)
	s.fed = len(s.buf)
	return n, err
}

var (
	totalLabel = regexp.MustCompile(`(?i)^((grand |sub)?totals?|sum|average|avg|mean|summe|gesamt|totale|totaal|somme|suma|итого|合計|合计):?$`)
	amount     = regexp.MustCompile(`^(\PL*|[\d.,]+[eE]\+\d+)$`)
)

// IsTotal reports whether a row is a label such as Total beside nothing but amounts and blanks.
func IsTotal(cells []string) bool {
	label := slices.IndexFunc(cells, isWord)
	return label >= 0 && totalLabel.MatchString(cells[label]) && !slices.ContainsFunc(cells[label+1:], isWord)
}

func isWord(cell string) bool { return !amount.MatchString(cell) }
