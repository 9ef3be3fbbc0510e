package csvfile

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/perfcage/perfcage/internal/text"
)

// Format is how one table is written.
type Format struct {
	Separator rune
	Header    []string // as it looks, and without empty cells at its end
	Width     int      // of the header, with those
	Line      int      // of the header; titles may stand above it
	onlyCR    bool
}

const (
	// noSeparator reads each line as one cell, for a file of one column whose cells may hold commas.
	noSeparator = '\x1f'
	// sniffRows is how many rows are looked at, as far as sniffBytes, or up to maxSniffBytes if they are long.
	sniffRows                 = 50
	sniffBytes, maxSniffBytes = 256 << 10, 2 << 20
)

// Excel's way to state the separator. The line is then passed over like any title.
var separatorHint = regexp.MustCompile(`(?i)^"?sep=([,;|\t])"?[\r\n]`)

// Sniff finds the separator and the header in the beginning of a text. The best header has the most names that
// the caller knows, then cells under which the following rows line up, then the earliest line.
func Sniff(content []byte, known func(cells []string) int) (best Format) {
	content = head(content)
	candidates := []rune{noSeparator, ',', ';', '\t', '|'}
	if hint := separatorHint.FindSubmatch(content); hint != nil {
		candidates = []rune{rune(hint[1][0])}
	}
	bestScore := []int{-1}
	for _, separator := range candidates {
		f := Format{Separator: separator, onlyCR: !bytes.Contains(content, []byte("\n"))}
		rows, widths := firstRows(content, f), map[int]int{}
		for _, row := range rows {
			widths[row.Width]++
		}
		for _, row := range rows {
			found, named := known(row.Cells), 0
			// A title that a spreadsheet padded with separators fills one cell; a header, more.
			if 2*widths[row.Width] >= len(rows) || found > 0 {
				named = min(2, len(slices.DeleteFunc(slices.Clone(row.Cells), func(cell string) bool { return cell == "" })))
			}
			if score := []int{found, named, -row.Line, row.Width}; slices.Compare(score, bestScore) > 0 {
				f.Header, f.Width, f.Line = row.Cells, row.Width, row.Line
				best, bestScore = f, score
			}
		}
	}
	return best
}

// firstRows reads each as if it were a header.
func firstRows(content []byte, f Format) (rows []Row) {
	in := NewReader(bytes.NewReader(content), f)
	for range sniffRows {
		row, err := in.Read()
		if err != nil {
			break
		}
		row.Cells = slices.Clone(row.Cells)
		for i, cell := range row.Cells {
			row.Cells[i] = text.Visible(cell[:min(len(cell), 1<<10)])
		}
		if !row.OpenQuote {
			rows = append(rows, row)
		}
	}
	return rows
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
		if len(bytes.TrimLeft(line, ",;|\"\t \r\n")) > 0 {
			rows++
		}
	}
	return content[:size]
}
