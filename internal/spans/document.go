package spans

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"unicode/utf8"

	"github.com/perfcage/perfcage/internal/text"
)

// A document walks the text of one input from start to end: a run of JSON values, with anything
// at all between them.
type document struct {
	*parser
	quality *Quality
	name    string // of the input, for problems
	first   int    // the table's rows before this input
	gaps    []gap
}

// read returns an error only past a limit. Damage goes into the quality statement.
func (d *document) read() error {
	defer d.sayWhatIsUnknown()
	d.largest = 0
	if d.layout != nil && d.layout.Separator != 0 {
		return d.readCSV()
	}
	for d.have(1) {
		d.err, d.depth, d.objects, d.sawKey = nil, 0, 0, false
		switch c := d.buf[d.pos]; {
		case isSpace(c):
			d.pos++
		case c == '{' || c == '[':
			d.record(c)
			for _, remark := range d.remarks {
				d.quality.damage(unbounded, "%s: %s", d.name, remark)
			}
			d.remarks = nil
		case d.skipInvisible() || d.skipPrefix(",\n") || d.skipPrefix(",\r"):
		default:
			d.quality.TextLines++
			d.resume(false)
		}
		if limit := LimitError(""); d.err != nil && errors.As(d.err, &limit) {
			return fmt.Errorf("%s: at byte %d: %w", d.name, d.offset(), d.err)
		}
	}
	d.quality.estimateGapLoss(d.gaps, d.largest, d.table.n-d.first, d.offset())
	return nil
}

// skipInvisible passes over what stands between joined files or records, such as RFC 7464's separator.
func (d *document) skipInvisible() bool {
	d.have(utf8.UTFMax)
	r, size := utf8.DecodeRune(d.buf[d.pos:])
	if r == 0 || !text.Invisible(r) { // a crash leaves zeros in place of what was written
		return false
	}
	d.pos += size
	return true
}

func (d *document) skipPrefix(prefix string) bool {
	if !d.have(len(prefix)) || !bytes.HasPrefix(d.buf[d.pos:], []byte(prefix)) {
		return false
	}
	d.pos += len(prefix)
	return true
}

// record reads one top-level value, and recovers if it is broken.
func (d *document) record(bracket byte) {
	start, rows, before := d.offset(), d.table.n, d.tally
	adopted := bracket == '{' && d.adopt(bySpace)
	if bracket == '[' {
		d.topArray()
	} else if !adopted {
		d.object(anywhere)
	}
	broken, at := d.err, d.offset()
	if !errors.Is(broken, errCut) && !errors.Is(broken, errSyntax) {
		if !adopted {
			d.largest = max(d.largest, d.table.n-rows)
		}
		return
	}
	// A record written straight after a cut one has its brace and quote taken for the end of a string.
	d.pos = int(max(at-lookBehind, start+1) - d.base)
	d.err = nil
	if !d.sawKey && d.table.n == rows && (bracket == '[' || errors.Is(broken, errSyntax)) {
		d.tally = before
		d.quality.TextLines++ // such as "[INFO] ready"
		d.resume(false)
		return
	}
	d.resume(true)

	// The elements of an array are records in their own right, and a single document is all there
	// is. Otherwise a record counts only if it is whole.
	whole, outcome := d.table.n-rows, "it is left out"
	switch {
	case whole > 0 && (bracket == '[' || rows == d.first):
		outcome = fmt.Sprintf("its %d whole spans are kept", whole)
	case whole > 0:
		d.table.dropRows(rows)
		outcome = fmt.Sprintf("it is left out, with the %d spans before that point", whole)
	}
	skipped, lost := d.offset()-at, 0
	if skipped > 1 {
		outcome += fmt.Sprintf(", and the next %d bytes are skipped", skipped)
	}
	switch ends := skipped <= 2 && !d.have(1); {
	case ends && rows == d.first:
		lost = unbounded
	case ends:
		lost = cutEnd
	default:
		d.gaps = append(d.gaps, gap{whole, skipped})
	}
	d.quality.damage(lost, "%s: the record at byte %d is %v at byte %d; %s", d.name, start, broken, at, outcome)
}

// topArray reads a top-level array. Once it has shown a span, lines of other text may stand between
// its elements, as when a program prints both to one stream.
func (d *document) topArray() {
	rows, wantsComma := d.table.n, false
	for d.enter('['); d.err == nil; {
		switch c := d.peek(); {
		case d.err != nil:
		case c == ']':
			d.pos++
			return
		case c == ',' && wantsComma:
			d.pos++
			wantsComma = false
		case (c == '{' || c == '[') && !wantsComma:
			wantsComma = true
			if c == '[' {
				d.array(anywhere)
			} else if !d.adopt(byCommas) {
				d.object(anywhere)
			}
		case d.table.n > rows && c != '{' && c != '[' && d.pos > 0 && d.buf[d.pos-1] == '\n':
			d.quality.TextLines++
			d.resume(false)
		case wantsComma:
			d.fail(errSyntax)
		default:
			if _, kind := d.scalar(); kind != null {
				d.others++
			}
			wantsComma = true
		}
	}
}

// resume moves to where a record may begin: past the line's end, or to an unmistakable record within
// the line, such as one behind a log prefix. In the rest of a broken record, which may be indented
// over many lines, only a line that begins with a bracket will do.
func (d *document) resume(inRecord bool) {
	for line := d.offset(); d.have(1); {
		if d.offset()-line > MaxRecord && !inRecord {
			d.fail(errTooLong)
			return
		}
		i := bytes.IndexAny(d.buf[d.pos:], "\n{")
		if i < 0 {
			d.pos = len(d.buf)
			continue
		}
		d.pos += i
		c := d.buf[d.pos]
		if c == '{' && d.atRecord() {
			return
		}
		if c == '{' && !inRecord && d.atLoggedSpan() {
			if d.pos > 0 && d.buf[d.pos-1] == '[' && d.offset()-1 > line {
				d.pos--
			}
			return
		}
		d.pos++
		if c == '\n' && (!inRecord || d.have(1) && (d.buf[d.pos] == '{' || d.buf[d.pos] == '[')) {
			return
		}
	}
}

var loggedSpan = regexp.MustCompile(`^\{\s*"(resource"|scopeSpans"|(?i:[^\n]*trace[._]?id"))`)

// atLoggedSpan reports whether the object at pos, within a line of other text, may hold a span.
func (d *document) atLoggedSpan() bool {
	const reach = 1 << 10
	d.have(reach)
	return loggedSpan.Match(d.buf[d.pos:min(len(d.buf), d.pos+reach)])
}
