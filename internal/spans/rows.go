package spans

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/csvfile"
	"github.com/perfcage/perfcage/internal/text/units"
)

// A layout says how to read an input with one span a row: CSV (rows_csv.go) or flat JSON (rows_json.go).
// It is learnt from the head of the input.
type layout struct {
	stated  Columns
	columns map[string]*column
	level   int    // of the trace id: containers down to here hold the row, and deeper ones its attributes
	clock   int    // the last of clockLayouts that fitted
	minute  minute // of the last time that was read

	csvfile.Format      // its separator is zero for JSON
	rowWidth       int  // of most rows, which may end with a separator that the header lacks
	decimalMark    byte // a comma or a point, once a duration has shown which

	omitsEmpty bool    // its source leaves out a parent or an error that a span does not have
	exported   bool    // by Store.Export
	metadata   []field // of Elastic's intake API, for the events that follow

	hasEvidence bool              // a column holds HTTP statuses, or types of error
	services    map[string]string // by pod
	notes       []string          // on what was inferred
}

// A field is a key of a row, with its containers before it, and its value.
type field struct{ key, value string }

// A cell is a field whose column has been looked up.
type cell struct {
	*column
	text string
}

func (c cell) isIn(key string) bool { return c.column != nil && c.key == key }

// cells is what a row has in each role.
type cells [roles]cell

func (l *layout) cellsOf(into []cell, row []field) []cell {
	for _, f := range row {
		into = append(into, cell{l.column(f.key), f.value})
	}
	return into
}

// headSize is how much of an input is looked at to learn its layout.
const headSize = 128 << 10

// learnLayout returns nil for an input that has no rows, or that the general reader understands. The error
// is for one that has rows which cannot be read without doubt; the hint, for one that may have.
func learnLayout(head []byte, stated Columns) (l *layout, hint string, err error) {
	timed, named := readsNatively(head)
	if named && len(stated) == 0 && !bytes.HasPrefix(head, []byte(ExportStart)) {
		return nil, "", nil
	}
	l = &layout{stated: stated, columns: map[string]*column{}, services: map[string]string{}}
	sample := l.sampleCSV(head)
	l.exported = isExportHeader(l.Header) && len(stated) == 0
	if l.exported {
		return l, "", nil
	}
	if l.Separator == 0 {
		sample = l.sampleJSON(head)
	}
	var keys []string
	var has [roles]bool
	for _, row := range sample {
		for _, f := range row {
			if !slices.Contains(keys, f.key) && len(keys) < MaxKeys/10 {
				keys = append(keys, f.key)
			}
		}
	}
	for _, key := range slices.Backward(keys) {
		if c := l.guess(key); c.role == traceRole && (!has[traceRole] || c.level < l.level) {
			has[traceRole], l.level = true, c.level
		}
	}
	for _, key := range keys {
		has[l.column(key).role] = true
	}
	if slices.ContainsFunc(sample, isEventRecord) { // whose spans may come later, or in another file
		has[spanRole], has[nameRole], has[durationRole] = true, true, true
	}
	listed := "the columns are " + text.List(keys, 20)
	missing := l.missing(keys, has)
	switch {
	case named && (missing != "" || len(sample) == 0), timed && len(stated) == 0 && (missing != "" || !has[serviceRole] && !has[podRole]):
		return nil, "", nil
	case missing == "":
		l.learnParent(sample, keys)
		l.learnOutcomes(sample, keys)
		return l, "", l.learnUnits(sample)
	case len(sample) > 0 && len(stated) > 0, l.Separator != 0 && has[traceRole] && has[spanRole]:
		return nil, "", fmt.Errorf("%s; %s", missing, listed)
	case len(keys) >= 4:
		return nil, fmt.Sprintf("if each row is a span, %s; %s", missing, listed), nil
	}
	return nil, "", nil
}

// readsNatively reports whether the general reader finds a span in the head, and one with a service.
func readsNatively(head []byte) (timed, named bool) {
	p := parser{lexer: lexer{buf: head}, in: newInterner(newDictionary(nil, nil)), flat: true, out: new(batch), table: &table{flat: true}}
	_ = (&document{parser: &p, quality: new(Quality)}).read() // the reading proper meets the same limit
	for i := range p.table.n {
		pg, k := p.table.at(i)
		counts := pg.flags[k]&leftOut == 0
		timed = timed || counts
		named = named || pg.resource[k] != 0 && (counts || pg.resource[k] != p.in.resource(nil, nil))
	}
	return timed, named
}

// missing says which column is needed, if one is.
func (l *layout) missing(keys []string, has [roles]bool) string {
	for name, c := range l.stated {
		// In JSON a key may be absent from every row of the head.
		if !has[c.role] && (l.Separator != 0 || c.role != parentRole && c.role < kindRole) &&
			!slices.ContainsFunc(keys, func(key string) bool { return plainName(key) == name }) {
			return fmt.Sprintf("there is no column %q", c.written)
		}
	}
	has[durationRole] = has[durationRole] || has[endRole]
	var wanted []string
	for _, r := range []role{traceRole, spanRole, nameRole, startRole, durationRole} {
		if !has[r] {
			wanted = append(wanted, roleNames[r]+"=COLUMN")
		}
	}
	if len(wanted) == 0 {
		return ""
	}
	return "say which columns to use, with --columns " + strings.Join(wanted, ",")
}

func (l *layout) guess(key string) column {
	c := guessColumn(key)
	for _, name := range []string{plainName(key), plainName(c.attribute)} {
		if s, ok := l.stated[name]; ok {
			if s.unit != 0 || s.role != c.role {
				c.unit = s.unit
			}
			c.role, c.rank = s.role, -1
			return c
		}
	}
	for _, s := range l.stated {
		// A stated duration is not to be overruled by an end, nor the reverse.
		if s.role == c.role || s.role.isTime() && c.role.isTime() && s.role != startRole && c.role != startRole {
			c.role = noRole
		}
	}
	return c
}

func (l *layout) column(key string) *column {
	c := l.columns[key]
	if c == nil {
		c = new(l.guess(key))
		if c.rank >= 0 {
			c.rank += 1000 * max(c.level-l.level, l.level-c.level)
			if c.level > l.level && c.role < serviceRole {
				c.role = noRole
			}
		}
		if len(l.columns) < MaxKeys {
			l.columns[key] = c
		}
	}
	return c
}

// What is written for no value. The second kind could be a name.
var (
	nothings    = wordSet(`null NULL None NaN nan nil \N - (empty) #N/A`)
	notAnswered = wordSet("n/a na none null nil undefined <nil> <na> (null) (none) [null] -- – —")
)

func isNothing(cell string, r role) bool {
	return mayBeNothing(cell) && (cell == "" || nothings[cell] ||
		r != nameRole && r != serviceRole && notAnswered[strings.ToLower(cell)])
}

func mayBeNothing(cell string) bool {
	return len(cell) < 10 && (cell == "" || nothingLengths[cell[0]]>>len(cell)&1 != 0)
}

// nothingLengths has, by first byte, a bit for the length of each such word. It spares most cells the maps.
var nothingLengths = func() (lengths [256]uint16) {
	for _, words := range []map[string]bool{nothings, notAnswered} {
		for word := range words {
			lengths[word[0]] |= 1 << len(word)
			lengths[strings.ToUpper(word)[0]] |= 1 << len(word)
		}
	}
	return lengths
}()

// pick takes each role from its best column that has a value. clash is two that are as good, with different values.
func (l *layout) pick(row []cell, picked *cells) (clash [2]*column) {
	for _, c := range row {
		if c.role == noRole || mayBeNothing(c.text) && isNothing(c.text, c.role) {
			continue
		}
		switch best := &picked[c.role]; {
		case best.column == nil || c.rank < best.rank:
			*best = c
		case c.rank == best.rank && c.text != best.text && c.level == l.level:
			clash = [2]*column{best.column, c.column}
		}
	}
	return clash
}

func lostDigits(c cell) error {
	return fmt.Errorf("column %q has lost its digits (%s), as when a spreadsheet takes it for a number; export it again, as text", c.key, c.text)
}

func notAMoment(c cell) error {
	if _, _, err := units.ParseTime(c.text, time.UTC); err != nil && withSeconds.MatchString(c.text) {
		return fmt.Errorf("column %q holds %q: %w", c.key, text.Clip(c.text, 40), err)
	}
	return fmt.Errorf("column %q holds %q, which is no Unix time and no date with seconds; if it counts from some other moment, give its unit, as in --columns %s",
		c.key, text.Clip(c.text, 40), text.Shell(roleNames[c.role]+"="+c.key+":ms"))
}

// checkIDs refuses a column in which most ids were rounded, since different ones have become the same. A few, as among
// hexadecimal ids, still differ.
func checkIDs(rows []cells) error {
	for _, r := range []role{traceRole, spanRole} {
		var example cell
		count := 0
		for _, row := range rows {
			if roundedID.MatchString(row[r].text) {
				example = row[r]
				count++
			}
		}
		if 2*count > len(rows) {
			return lostDigits(example)
		}
	}
	return nil
}

// learnUnits refuses to guess at a time's unit.
func (l *layout) learnUnits(sample [][]field) error {
	var rows []cells
	var unitless []cells
	for _, row := range sample {
		var picked cells
		if clash := l.pick(l.cellsOf(nil, row), &picked); clash[0] != nil {
			return fmt.Errorf("columns %q and %q could both be the %s, and differ; choose one with --columns %[3]s=COLUMN, after renaming it if need be",
				clash[0].key, clash[1].key, roleNames[clash[0].role])
		}
		if picked[traceRole].column == nil {
			continue
		}
		l.decimalMark = cmp.Or(l.decimalMark, decimalMarkOf(picked[durationRole].text))
		for _, r := range []role{startRole, endRole} {
			switch cell := picked[r]; {
			case cell.column == nil:
			case l.Separator != 0 && len(rows) == 0 && rounded.MatchString(cell.text):
				return lostDigits(cell)
			case len(rows) == 0 && l.moment(cell.column, cell.text).bad && cell.unit == 0:
				return notAMoment(cell)
			}
		}
		rows = append(rows, picked)
		if d := picked[durationRole]; d.column != nil && d.unit == 0 && picked[endRole].column == nil && !l.number(d.text, nano).bad {
			unitless = append(unitless, picked)
		}
	}
	if err := checkIDs(rows); err != nil {
		return err
	}
	l.noteLoneMark(rows)
	if len(unitless) == 0 {
		return nil
	}
	u, usual := l.unitOfDurations(rows)
	key := unitless[0][durationRole].key
	if u != usual {
		name, _, _ := strings.Cut(unitNames[u], " ")
		l.notes = append(l.notes,
			fmt.Sprintf("column %q does not say its unit, and was read in %s, going by how spans nest; --columns can give another", key, name))
	}
	if u == 0 {
		return fmt.Errorf("column %q does not say its unit; give it, as in --columns %s (or ns, us or s)",
			key, text.Shell("duration="+key+":ms"))
	}
	for _, row := range unitless {
		row[durationRole].unit = u
	}
	return nil
}
