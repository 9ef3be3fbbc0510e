package data

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/perfcage/perfcage/internal/text/csvfile"
)

// readCSV returns a table without its rows, and the rows, which it packs over content.
func readCSV(content []byte, wanted []string) (*Table, []byte, *lineError) {
	format := csvfile.Sniff(content, func(cells []string) int {
		return len(slices.DeleteFunc(slices.Clone(wanted), func(name string) bool { return find(cells, name) < 0 }))
	})
	columns := format.Header
	needed := 0 // cells that a row must have
	for _, name := range wanted {
		i := find(columns, name)
		if i < 0 {
			return nil, nil, noColumn(format.Line, name, columns)
		}
		if slices.Contains(columns[i+1:], columns[i]) {
			return nil, nil, errorAt(format.Line, "two columns are named %q; rename one", columns[i])
		}
		needed = max(needed, i+1)
	}
	if len(wanted) == 0 {
		needed = len(columns)
	}
	table, packed := &Table{Columns: columns}, content[:0]
	var last []string
	lastAt := 0 // in packed
	for in := csvfile.NewReader(bytes.NewReader(content), format); ; {
		row, err := in.Read()
		switch {
		case errors.Is(err, io.EOF):
			if lastAt > 0 && len(columns) > 1 && csvfile.IsTotal(last) {
				packed, table.Warning = packed[:lastAt], "the last row looks like a spreadsheet's total, and is not sent; if it is data, move it up"
			}
			return table, packed, nil
		case err != nil:
			return nil, nil, errorAt(row.Line, "%v", err)
		case row.OpenQuote:
			return nil, nil, errorAt(row.Line, `a quoted value does not end; write a quote inside one as ""`)
		case len(row.Cells) > format.Width:
			return nil, nil, errorAt(row.Line, "%d cells, but the header has %d; put quotes round a value that holds %q",
				len(row.Cells), format.Width, format.Separator)
		case row.Width < needed:
			return nil, nil, errorAt(row.Line, "the row ends before column %q", columns[needed-1])
		}
		if len(packed) == 0 && len(wanted) > 1 && !slices.ContainsFunc(wanted, func(name string) bool {
			i := find(columns, name)
			return i < len(row.Cells) && row.Cells[i] != ""
		}) {
			table.Warning = fmt.Sprintf("line %d has no value in any column that the load uses, and is sent; if it is a part of the header, remove it", row.Line)
		}
		last, lastAt = append(last[:0], row.Cells[:min(len(row.Cells), len(columns))]...), len(packed)
		packed = packRow(packed, last)
	}
}
