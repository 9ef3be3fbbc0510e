package data

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
)

// noSeparator reads each line as one cell, for a file of one column whose cells may hold commas.
const noSeparator = '\x1f'

// sniffRows is how many rows are looked at to find the header and the separator.
const sniffRows = 50

// The search for those rows goes as far as sniffBytes, or up to maxSniffBytes if they are long.
const sniffBytes, maxSniffBytes = 256 << 10, 2 << 20

// Excel's way to state the separator. The line is then passed over like any title.
var separatorHint = regexp.MustCompile(`(?i)^"?sep=([,;|\t])"?\n`)

type record struct {
	line  int
	cells []string
}

// readCSV returns a table without its rows, and the rows, which it packs over content.
func readCSV(content []byte, wanted []string) (*Table, []byte, *lineError) {
	separator, header := sniff(head(content), wanted)
	columns := header.cells
	needed := 0 // cells that a row must have
	for _, name := range wanted {
		i := find(columns, name)
		if i < 0 {
			return nil, nil, noColumn(header.line, name, columns)
		}
		if slices.Contains(columns[i+1:], columns[i]) {
			return nil, nil, errorAt(header.line, "two columns are named %q; rename one", columns[i])
		}
		needed = max(needed, i+1)
	}
	if len(wanted) == 0 {
		needed = len(withoutPadding(columns))
	}
	table, packed := &Table{Columns: withoutPadding(columns)}, content[:0]
	var misfit *lineError
	lastRow := 0 // where it starts in packed
	problem := parse(content, separator, header.line, func(r record) bool {
		switch filled := withoutPadding(r.cells); {
		case misfit != nil:
			// Parsing goes on, since a quote that does not end is reported first.
		case slices.Equal(filled, table.Columns):
			// The header, or its repeat where two files were joined.
		case len(filled) > len(columns):
			misfit = errorAt(r.line, "%d cells, but the header has %d; put quotes round a value that holds %q",
				len(filled), len(columns), separator)
		case len(r.cells) < needed:
			misfit = errorAt(r.line, "the row ends before column %q", columns[needed-1])
		default:
			lastRow = len(packed)
			packed = packRow(packed, filled[:min(len(filled), len(table.Columns))])
		}
		return true
	})
	if problem := cmp.Or(problem, misfit); problem != nil {
		return nil, nil, problem
	}
	if lastRow > 0 && len(table.Columns) > 1 && isTotal(string(packed[lastRow:len(packed)-1])) {
		packed, table.Warning = packed[:lastRow], "the last row looks like a spreadsheet's total, and is not sent; if it is data, move it up"
	}
	return table, packed, nil
}

var (
	totalLabel = regexp.MustCompile(`(?i)^((grand |sub)?totals?|sum|summe|gesamt|totale|totaal|somme|suma|итого|合計|合计):?$`)
	amount     = regexp.MustCompile(`^\PL*$`)
)

// isTotal reports whether a packed row is a label such as Total beside nothing but amounts and blanks.
func isTotal(row string) bool {
	var words []string
	for _, cell := range unpack(row) {
		if !amount.MatchString(cell) {
			words = append(words, cell)
		}
	}
	return len(words) == 1 && totalLabel.MatchString(words[0])
}

// head is the lines that are sniffed. With the wrong separator a quoted cell may never end, and the
// parser would then make several copies of all that it was given.
func head(content []byte) []byte {
	size, rows := 0, 0
	for line := range bytes.Lines(content) {
		if size >= sniffBytes && rows >= sniffRows || size >= maxSniffBytes && rows > 1 {
			break
		}
		size += len(line)
		if len(bytes.TrimLeft(line, ",;|\"\t \n")) > 0 {
			rows++
		}
	}
	return content[:size]
}

// sniff finds the separator and the header. The best header has the most of the wanted names, then
// the most cells under which the following rows line up, then the earliest line.
func sniff(content []byte, wanted []string) (separator rune, header record) {
	candidates := []rune{noSeparator, ',', ';', '\t', '|'}
	if hint := separatorHint.FindSubmatch(content); hint != nil {
		candidates = []rune{rune(hint[1][0])}
	}
	best := []int{-1}
	for _, candidate := range candidates {
		var records []record
		_ = parse(content, candidate, 0, func(r record) bool { // the rows before a mistake still count
			records = append(records, record{r.line, slices.Clone(r.cells)})
			return len(records) < sniffRows
		})
		widths := map[int]int{}
		for _, r := range records {
			widths[len(r.cells)]++
		}
		for _, r := range records {
			found, named := 0, 0
			for _, name := range wanted {
				if find(r.cells, name) >= 0 {
					found++
				}
			}
			// A title that a spreadsheet padded with separators fills one cell; a header, more.
			if 2*widths[len(r.cells)] >= len(records) || found > 0 {
				named = min(2, len(slices.DeleteFunc(slices.Clone(r.cells), isBlank)))
			}
			score := []int{found, named, -r.line, len(r.cells)}
			if slices.Compare(score, best) > 0 {
				best, separator, header = score, candidate, r
			}
		}
	}
	return separator, header
}

// parse gives each record that is not blank to yield, from line from until yield returns false. The
// slice of cells is reused. yield may overwrite content up to the end of its record.
func parse(content []byte, separator rune, from int, yield func(record) bool) *lineError {
	skipped := 0
	for ; skipped < from-1; skipped++ {
		_, content, _ = bytes.Cut(content, []byte("\n"))
	}
	in := csv.NewReader(bytes.NewReader(content))
	in.Comma, in.FieldsPerRecord, in.LazyQuotes, in.ReuseRecord = separator, -1, true, true
	in.TrimLeadingSpace = separator != '\t' // or it would swallow empty cells
	for {
		start := in.InputOffset()
		cells, err := in.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return errorAt(skipped+1, "%v", err)
		}
		line, _ := in.FieldPos(0)
		raw := content[start:in.InputOffset()]
		for i, cell := range cells {
			// Lazy quotes accept 5" in a cell, but let an unclosed quote swallow the next lines.
			if strings.Contains(cell, "\n") && !bytes.Contains(raw, quoted(cell)) {
				return errorAt(skipped+line, "a quoted value does not end; write a quote inside one as \"\"")
			}
			if trimmed := strings.TrimSpace(cell); trimmed != cell && !bytes.Contains(raw, quoted(cell)) {
				cells[i] = trimmed
			}
		}
		if len(withoutPadding(cells)) > 0 && !yield(record{skipped + line, cells}) {
			return nil
		}
	}
}

func quoted(cell string) []byte { return []byte(`"` + strings.ReplaceAll(cell, `"`, `""`) + `"`) }

func isBlank(cell string) bool { return cell == "" }

// withoutPadding drops the empty cells at the end of a row.
func withoutPadding(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}
