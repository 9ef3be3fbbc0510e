package spans

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/csvfile"
)

// sampleCSV returns the rows of the head. The header is the line with the most known names; or, with few,
// a first line of four cells or more. It leaves the separator zero if there is none.
func (l *layout) sampleCSV(head []byte) (sample [][]field) {
	known := func(cells []string) int {
		return len(slices.DeleteFunc(slices.Clone(cells), func(name string) bool { return len(cells) < 4 || l.guess(name).role == noRole }))
	}
	beforeJSON, _, hasJSON := bytes.Cut(head, []byte("{"))
	if hasJSON && !bytes.ContainsAny(beforeJSON, "\r\n") {
		return nil
	}
	f := csvfile.Sniff(head, known)
	lines := max(bytes.Count(beforeJSON, []byte("\n")), bytes.Count(beforeJSON, []byte("\r")))
	if len(f.Header) < 4 || slices.Contains(f.Header[1:4], "") || f.Line > 1 && known(f.Header) < 3 || hasJSON && f.Line > lines {
		return nil
	}
	l.Format = f
	sample = [][]field{l.fields(nil, nil)}
	l.rowWidth = f.Width
	widths := map[int]int{}
	for in := csvfile.NewReader(bytes.NewReader(head), f); ; {
		row, err := in.Read()
		if err != nil || row.Unended && len(head) == headSize {
			return sample
		}
		if len(row.Cells) > 1 && len(row.Cells) <= f.Width && !csvfile.IsTotal(row.Cells) {
			if widths[max(row.Width, f.Width)]++; widths[max(row.Width, f.Width)] > widths[l.rowWidth] {
				l.rowWidth = max(row.Width, f.Width)
			}
			sample = append(sample, l.fields(nil, row.Cells))
		}
	}
}

// mapEntries matches ClickHouse's and Python's way to print a map of strings.
var mapEntries = regexp.MustCompile(`'((?:[^'\\]|\\.)*)': ?('(?:[^'\\]|\\.)*'|"[^"]*"|\[[^\]]*\]|[^,}]+)`)

// findEntries gives the indexes of mapEntries' matches, and spares the pattern a map as ClickHouse prints it.
func findEntries(cell string) (all [][]int) {
	for i, plain := 1, !strings.Contains(cell, `\`); plain && i < len(cell) && cell[i] == '\''; {
		key, rest, _ := strings.Cut(cell[i+1:], "'")
		if !strings.HasPrefix(rest, ":'") {
			break
		}
		value, rest, closed := strings.Cut(rest[2:], "'")
		end := len(cell) - len(rest)
		all = append(all, []int{i, end, i + 1, i + 1 + len(key), end - len(value) - 2, end})
		if closed && rest == "}" {
			return all
		}
		if i = end + 1; !strings.HasPrefix(rest, ",") {
			break
		}
	}
	return mapEntries.FindAllStringSubmatchIndex(cell, -1)
}

// fields appends a row's cells, and in place of a map of attributes its entries.
func (l *layout) fields(into []field, row []string) []field {
	for i, key := range l.Header {
		var cell string
		if i < len(row) {
			cell = strings.TrimSpace(row[i])
		}
		switch {
		case !strings.HasPrefix(cell, "{") || !containers.MatchString(key+"."):
			into = append(into, field{key, cell})
		case strings.HasPrefix(cell, "{'"):
			for _, at := range findEntries(cell) {
				value := cell[at[4]:at[5]]
				if value[0] == '\'' || value[0] == '"' {
					value = strings.TrimSuffix(value[1:], value[:1])
				}
				into = append(into, field{key + "." + cell[at[2]:at[3]], strings.ReplaceAll(value, `\'`, "'")})
			}
		default:
			object := lexer{buf: []byte(cell)}
			into = object.flatten(into, key, func([]field) bool { return false })
			if object.err != nil {
				into = append(into, field{key, cell})
			}
		}
	}
	return into
}

// A windowReader reads the walker's text, a line at a time, so that the walker stands where the last row ended.
type windowReader struct{ *parser }

func (w windowReader) Read(b []byte) (int, error) {
	if !w.have(1) {
		return 0, io.EOF
	}
	rest := w.buf[w.pos:min(len(w.buf), w.pos+len(b))]
	if end := bytes.IndexByte(rest, '\n'); end >= 0 {
		rest = rest[:end+1]
	}
	n := copy(b, rest)
	w.pos += n
	return n, nil
}

// readCSV returns an error only past a limit, or where the columns change.
func (d *document) readCSV() error {
	l := d.layout
	var fields []field
	ragged := false // rows leave their last empty cells out
	for in := csvfile.NewReader(windowReader{d.parser}, l.Format); d.in.err == nil; {
		if rows := d.table.n; in.BetweenRows() && d.adopt(alone) {
			in.SkipLines(d.table.n - rows)
		}
		row, err := in.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s: %w", d.name, errTooLong)
		}
		damage := func(spans int, what string, args ...any) {
			d.quality.damage(spans, "%s: the row at line %d %s; it is left out", d.name, row.Line, fmt.Sprintf(what, args...))
		}
		short := row.Width < len(l.Header)
		switch {
		case l.isAnotherHeader(row.Cells):
			return fmt.Errorf("%s: line %d is a header with other columns than the first; give the files that were joined one by one", d.name, row.Line)
		case isRemark(row.Cells, l.Width) && saysIncomplete.MatchString(strings.Join(row.Cells, ",")):
			d.quality.damage(unbounded, "%s: line %d says that the export is not whole: %s",
				d.name, row.Line, Shorten(strings.Join(row.Cells, ",")))
		case isRemark(row.Cells, l.Width):
			d.quality.TextLines++
		case row.Unended && (row.OpenQuote || short && !ragged):
			damage(cutEnd, "is cut short")
		case row.OpenQuote:
			damage(1, "has a quote that is never closed")
		case len(row.Cells) > l.Width:
			damage((len(row.Cells)+l.Width/2)/l.Width, "has %d cells and the header %d, so a quote is missing or stray",
				len(row.Cells), l.Width)
		case row.Width > l.rowWidth && !isTotal(row.Cells):
			damage(1, "has %d cells and the others %d, so a separator is stray", row.Width, l.rowWidth)
		case isTotal(row.Cells):
			d.quality.TextLines++
		case l.exported && d.addExported(row.Cells):
		case l.exported:
			damage(1, "has no trace or no service")
		default:
			fields = l.fields(fields[:0], row.Cells)
			ragged = ragged || short
			if !d.addRow(fields) {
				damage(1, "has no trace id, or neither a name nor a start")
			}
		}
	}
	return fmt.Errorf("%s: %w", d.name, d.in.err)
}

// isAnotherHeader tells a header that is no repeat of the first, however it spells the names. Rows below it would be misread.
func (l *layout) isAnotherHeader(cells []string) bool {
	if len(cells) < 4 || slices.ContainsFunc(cells, func(cell string) bool { return cell != "" && isDigit(cell[0]) }) {
		return false
	}
	var has [roles]bool
	for _, cell := range cells {
		has[l.guess(text.Visible(cell)).role] = true
	}
	return has[traceRole] && has[spanRole] &&
		!slices.EqualFunc(cells, l.Header, func(cell, name string) bool { return plainName(text.Visible(cell)) == plainName(name) })
}

var (
	rowCount       = regexp.MustCompile(`(?i)^\d+ (rows?|records?|results?)\b`)
	holdsID        = regexp.MustCompile(`[\da-fA-F]{8}`)
	saysIncomplete = regexp.MustCompile(`(?i)^[^#]*?\b(error:|fatal:|exception|timeout|timed out|truncated|more rows|limit (was )?(exceeded|reached))`)
)

// isRemark tells a footer, such as (400 rows), from the beginning of a row of this width.
func isRemark(cells []string, width int) bool {
	if len(cells) == 0 || len(cells) > 1 && (2*len(cells) > width || slices.ContainsFunc(cells, holdsID.MatchString)) {
		return false
	}
	cell := cells[0]
	return strings.HasPrefix(cell, "#") || strings.Contains(cell, " ") && (!isDigit(cell[0]) || rowCount.MatchString(cell)) ||
		len(cells) == 1 && strings.Trim(cell, "`-=\x1a") == ""
}

// isTotal spares most rows the full test: a total leaves some of its first cells empty.
func isTotal(cells []string) bool {
	return (len(cells) < 4 || slices.Contains(cells, "")) && len(cells[0]) < 16 && csvfile.IsTotal(cells)
}
