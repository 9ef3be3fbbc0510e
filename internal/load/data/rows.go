package data

import (
	"io"
	"iter"
	"slices"
	"sort"
	"strings"
)

// Rows are packed into one text, set apart by bytes that UTF-8 never uses. A packed row is no longer
// than it was in its file, so the readers pack over the part of the file that they have passed.
const (
	rowEnd   = 0xff
	nextCell = 0xfe
	// toColumn starts a cell that is not in the next column. The column's index follows as two
	// digits of base 128, which cannot be taken for one of these bytes.
	toColumn = 0xfd
)

// markEvery is the bytes between marks, and so the most that Row passes over.
const markEvery = 128

// mark is where a row starts. Decoding at most triples MaxFileSize, so both numbers fit.
type mark struct{ row, offset uint32 }

// packRow appends a row whose cells are those of the first columns.
func packRow(packed []byte, cells []string) []byte {
	for i, cell := range cells {
		if i > 0 {
			packed = append(packed, nextCell)
		}
		packed = append(packed, cell...)
	}
	return append(packed, rowEnd)
}

// packSparseRow appends a row whose cells are in the given columns, which are below maxKeys.
func packSparseRow(packed []byte, columns []int, cells []string) []byte {
	next := 0
	for i, column := range columns {
		if i > 0 {
			packed = append(packed, nextCell)
		}
		if column != next {
			packed = append(packed, toColumn, byte(column>>7&0x7f), byte(column&0x7f))
		}
		packed, next = append(packed, cells[i]...), column+1
	}
	return append(packed, rowEnd)
}

// unpack yields the cells of a row that are not empty, each with its column.
func unpack(row string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for column := 0; row != ""; column++ {
			if row[0] == toColumn {
				column, row = int(row[1])<<7|int(row[2]), row[3:]
			}
			var cell string
			cell, row = cut(row, nextCell)
			if cell != "" && !yield(column, cell) {
				return
			}
		}
	}
}

// cut is strings.Cut for one byte, without the cost of a search for a string.
func cut(s string, separator byte) (before, after string) {
	if i := strings.IndexByte(s, separator); i >= 0 {
		return s[:i], s[i+1:]
	}
	return s, ""
}

// setRows gives the table its own copy of the packed rows, so that the file's text can be freed.
func (t *Table) setRows(packed []byte) {
	t.packed = string(packed)
	t.marks = make([]mark, 0, len(packed)/markEvery+1)
	offset, due := 0, 0
	for i, row := range t.packedRows() {
		if offset >= due {
			t.marks = append(t.marks, mark{uint32(i), uint32(offset)})
			due = offset + markEvery
		}
		offset += len(row) + 1
		t.rows++
	}
}

func (t *Table) packedRows() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i, rest := 0, t.packed; rest != ""; i++ {
			var row string
			row, rest = cut(rest, rowEnd)
			if !yield(i, row) {
				return
			}
		}
	}
}

// Len is the number of rows.
func (t *Table) Len() int { return t.rows }

// Row returns the row of the operation with this sequence number. It overwrites reuse, which may be
// nil, and allocates only if that is too small. The cells stay valid when the slice is reused.
func (t *Table) Row(seq uint64, reuse []string) []string {
	n := uint32(seq % uint64(t.rows))
	from := t.marks[sort.Search(len(t.marks), func(i int) bool { return t.marks[i].row > n })-1]
	row, rest := cut(t.packed[from.offset:], rowEnd)
	for range n - from.row {
		row, rest = cut(rest, rowEnd)
	}
	cells := slices.Grow(reuse[:0], len(t.Columns))[:len(t.Columns)]
	clear(cells)
	for column, cell := range unpack(row) {
		cells[column] = cell
	}
	return cells
}

// Cells yields those of a column that are not empty.
func (t *Table) Cells(column int) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, row := range t.packedRows() {
			for i, cell := range unpack(row) {
				if i == column && !yield(cell) {
					return
				}
			}
		}
	}
}

// WriteColumns writes all the cells of each of these columns in turn, with a NUL after each cell.
//
// A pass over the rows for each column would take quadratic time on a wide table, so one pass
// gathers as many columns as fit in a buffer of the table's size, which any one column does.
func (t *Table) WriteColumns(w io.Writer, columns []int) error {
	lengths := make([]int, len(t.Columns))
	for _, row := range t.packedRows() {
		for column, cell := range unpack(row) {
			lengths[column] += len(cell)
		}
	}
	buffer := make([]byte, len(t.packed))
	for len(columns) > 0 {
		parts, free, count := make([][]byte, len(t.Columns)), buffer, 0
		for _, column := range columns {
			size := lengths[column] + t.rows
			if size > len(free) {
				break
			}
			parts[column], free = free[:size], free[size:]
			count++
		}
		clear(buffer)
		t.gather(parts)
		for _, column := range columns[:count] {
			if _, err := w.Write(parts[column]); err != nil {
				return err
			}
		}
		columns = columns[count:]
	}
	return nil
}

// gather copies each column's cells into its part, if it has one. The parts start as NULs, so empty
// cells cost nothing.
func (t *Table) gather(parts [][]byte) {
	copied := make([]int, len(parts))
	for i, row := range t.packedRows() {
		for column, cell := range unpack(row) {
			if part := parts[column]; part != nil {
				copied[column] += copy(part[copied[column]+i:], cell)
			}
		}
	}
}
