package spans

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/perfcage/perfcage/internal/text"
)

// A converter turns the spans that one program printed for people into lines of JSON, for the general reader.
type converter interface {
	// line reports whether it has taken the line. One that it has not is passed on as it is.
	line(line string, out *bytes.Buffer) bool
	// flush writes what it holds.
	flush(out *bytes.Buffer)
}

// cutJSON ends the JSON of a span that was not printed to its end, so that it counts as damage.
const cutJSON = "\"\n"

// converterFor is nil unless the head of an input shows such spans.
func converterFor(head []byte) func() converter {
	switch {
	case bytes.Contains(head, []byte("    Trace ID       : ")):
		return func() converter { return new(collectorLog) }
	case bytes.Contains(head, []byte("  traceId: ")):
		return func() converter { return new(nodeLog) }
	}
	return nil
}

// linePrefix is what docker compose and kubectl put before each line: who printed it, and when.
var linePrefix = regexp.MustCompile(`^([\w.-]+ +\| |\[pod/\S+\] )?(\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-][\d:]+) )?`)

const mostPrinters = 1000

// A convertedLog has a converter for each program, since their lines may be mixed.
type convertedLog struct {
	lines    *bufio.Scanner
	make     func() converter
	printers map[string]converter
	inOrder  []converter
	out      bytes.Buffer
	err      error
}

func newConvertedLog(r io.Reader, newConverter func() converter) *convertedLog {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, MaxRecord)
	return &convertedLog{lines: lines, make: newConverter, printers: map[string]converter{}}
}

func (c *convertedLog) Read(b []byte) (int, error) {
	for c.out.Len() == 0 && c.err == nil {
		if c.lines.Scan() {
			c.convert(text.WithoutColours(strings.TrimRight(c.lines.Text(), "\r")))
			continue
		}
		for _, printer := range c.inOrder {
			printer.flush(&c.out)
		}
		switch c.err = c.lines.Err(); {
		case c.err == nil:
			c.err = io.EOF
		case errors.Is(c.err, bufio.ErrTooLong):
			c.err = errTooLong
		}
	}
	if c.out.Len() == 0 {
		return 0, c.err
	}
	return c.out.Read(b)
}

func (c *convertedLog) convert(line string) {
	var who string
	own := line
	if line != "" && line[0] != ' ' {
		prefix := linePrefix.FindStringSubmatch(line)
		who = strings.TrimRight(prefix[1], " |")
		own = line[len(prefix[0]):]
	}
	if c.printers[who] == nil && len(c.printers) < mostPrinters {
		c.printers[who] = c.make()
		c.inOrder = append(c.inOrder, c.printers[who])
	}
	if printer := c.printers[who]; printer == nil || !printer.line(own, &c.out) {
		c.out.WriteString(line + "\n")
	}
}
