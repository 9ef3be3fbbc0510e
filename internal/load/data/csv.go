package data

import (
	"bytes"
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

// Excel's way to state the separator. The line is then passed over like any title.
var separatorHint = regexp.MustCompile(`(?i)^"?sep=([,;|\t])"?\n`)

type record struct {
	line  int
	cells []string
}

func readCSV(content []byte, wanted []string) (*Table, *lineError) {
	separator, header := sniff(content, wanted)
	columns := header.cells
	needed := 0 // cells that a row must have
	for _, name := range wanted {
		i := find(columns, name)
		if i < 0 {
			return nil, noColumn(header.line, name, columns)
		}
		if slices.Contains(columns[i+1:], columns[i]) {
			return nil, errorAt(header.line, "two columns are named %q; rename one", columns[i])
		}
		needed = max(needed, i+1)
	}
	if len(wanted) == 0 {
		needed = len(withoutPadding(columns))
	}
	records, problem := parse(content, separator, header.line, -1)
	if problem != nil {
		return nil, problem
	}
	table := &Table{Columns: withoutPadding(columns), Rows: make([][]string, 0, len(records))}
	for _, r := range records {
		switch filled := withoutPadding(r.cells); {
		case slices.Equal(filled, table.Columns):
			// The header, or its repeat where two files were joined.
		case len(filled) > len(columns):
			return nil, errorAt(r.line, "%d cells, but the header has %d; put quotes round a value that holds %q",
				len(filled), len(columns), separator)
		case len(r.cells) < needed:
			return nil, errorAt(r.line, "the row ends before column %q", columns[needed-1])
		default:
			cells := append(r.cells, make([]string, max(0, len(table.Columns)-len(r.cells)))...)
			table.Rows = append(table.Rows, cells[:len(table.Columns)])
		}
	}
	if last := len(table.Rows) - 1; last > 0 && isTotal(table.Rows[last]) {
		table.Rows, table.Warning = table.Rows[:last], "the last row looks like a spreadsheet's total, and is not sent; if it is data, move it up"
	}
	return table, nil
}

var (
	totalLabel = regexp.MustCompile(`(?i)^((grand |sub)?totals?|sum|summe|gesamt|totale|totaal|somme|suma|итого|合計|合计):?$`)
	amount     = regexp.MustCompile(`^\PL*$`)
)

// isTotal reports whether a row is a label such as Total beside nothing but amounts and blanks.
func isTotal(cells []string) bool {
	words := slices.DeleteFunc(slices.Clone(cells), amount.MatchString)
	return len(cells) > 1 && len(words) == 1 && totalLabel.MatchString(words[0])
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
		records, _ := parse(content, candidate, 0, sniffRows)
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

// parse returns up to limit records that are not blank, starting at line from; all if limit < 0.
func parse(content []byte, separator rune, from, limit int) ([]record, *lineError) {
	skipped := 0
	for ; skipped < from-1; skipped++ {
		_, content, _ = bytes.Cut(content, []byte("\n"))
	}
	in := csv.NewReader(bytes.NewReader(content))
	in.Comma, in.FieldsPerRecord, in.LazyQuotes = separator, -1, true
	in.TrimLeadingSpace = separator != '\t' // or it would swallow empty cells
	var records []record
	for len(records) != limit {
		start := in.InputOffset()
		cells, err := in.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return records, errorAt(skipped+1, "%v", err)
		}
		line, _ := in.FieldPos(0)
		raw := content[start:in.InputOffset()]
		for i, cell := range cells {
			// Lazy quotes accept 5" in a cell, but let an unclosed quote swallow the next lines.
			if strings.Contains(cell, "\n") && !bytes.Contains(raw, quoted(cell)) {
				return records, errorAt(skipped+line, "a quoted value does not end; write a quote inside one as \"\"")
			}
			if trimmed := strings.TrimSpace(cell); trimmed != cell && !bytes.Contains(raw, quoted(cell)) {
				cells[i] = trimmed
			}
		}
		if len(withoutPadding(cells)) > 0 {
			records = append(records, record{skipped + line, cells})
		}
	}
	return records, nil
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
