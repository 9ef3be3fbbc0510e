package csvfile

import (
	"fmt"
	"strings"
	"testing"
	"testing/iotest"
)

// outline has each row's line and last cell, or ! for an open quote.
func outline(text string) string {
	var rows []string
	in := NewReader(iotest.HalfReader(strings.NewReader(text)), Sniff([]byte(text), func([]string) int { return 0 }))
	for row, err := in.Read(); err == nil; row, err = in.Read() {
		if row.OpenQuote {
			row.Cells = []string{"!"}
		}
		rows = append(rows, fmt.Sprintf("%d:%s", row.Line, row.Cells[len(row.Cells)-1]))
	}
	return strings.Join(rows, " ")
}

func TestAStrayQuoteCostsOnlyItsOwnLine(t *testing.T) {
	for notes, want := range map[string]string{
		"a|\"two\nlines\"|c":  "2:a 3:two\nlines 5:c",
		`a|"open|c|d`:         "2:a 3:! 4:c 5:d",
		`"open|"x"|"open|""`:  "2:! 3:x 4:! 5:4",
		`"open|b|closed"|d`:   `2:! 3:b 4:closed" 5:d`,
		`5" disk|"a ""b"""|c`: `2:5" disk 3:a "b" 4:c`,
	} {
		text := "a,b,c,d,note\n"
		for note := range strings.SplitSeq(notes, "|") {
			text += "1,2,3,4," + note + "\n"
		}
		for _, end := range []string{"\n", "\r\n", "\r"} {
			if got := outline(strings.ReplaceAll(text, "\n", end)); got != want {
				t.Errorf("%s with %q: got %q, want %q", notes, end, got, want)
			}
		}
	}
}

func TestAHeaderThatComesAgainIsNoRow(t *testing.T) {
	if got := outline("Users\n\"id\",\"name\"\n1,a\n\n\ufeff\"id\",\"name\"\n2,b"); got != "3:a 6:b" {
		t.Error(got)
	}
}
