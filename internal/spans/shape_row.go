package spans

import (
	"bytes"
	"encoding/binary"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// clone is for each reader of rows, since reading changes a layout.
func (l *layout) clone() *layout {
	own := *l
	own.columns, own.services = maps.Clone(l.columns), map[string]string{}
	for key, c := range own.columns {
		own.columns[key] = new(*c)
	}
	return &own
}

var (
	// productKey matches the keys for which addRow does more than addCells.
	productKey = regexp.MustCompile(`^(metadata(\.|$)|(span|transaction|error)\.trace_id$|attributes\.resource_name$|[rR]esource$)|` +
		`(@timestamp|processor\.event|(span|transaction)\.duration\.us|error\.grouping_key|_dd\.p\.tid)$|span\.composite\.`)
	eventKey = regexp.MustCompile(`^event_name$|meta\.annotation_type$`)
)

// cellHole returns false for a key whose rows only the walker can read: a product's own, or one that brings a new role.
func (p *parser) cellHole(key string) (hole, bool) {
	l := p.layout
	if _, known := l.columns[key]; !known && l.guess(key).role != noRole ||
		productKey.MatchString(key) || linkKey.MatchString(key) {
		return hole{}, false
	}
	h := hole{use: useCell, key: key, column: l.column(key)}
	if c := h.column; eventKey.MatchString(key) {
		h.use = useEvents
	} else if p.flat && (c.role == noRole || c.role == parentRole) && !c.holdsHTTP && !c.namesError {
		h.use = unused
	}
	return h, true
}

// shapedRow reads the row at pos, and learns its shape if need be. It returns false for one that is left to the walker.
func (p *parser) shapedRow(learn func() (holes []hole, end int)) bool {
	start := p.pos
	if !p.followRow() {
		if p.pos, p.err = start, nil; !p.rowShapes.mayLearn() {
			return false
		}
		holes, end := learn()
		if !slices.ContainsFunc(holes, func(h hole) bool { return h.column != nil && h.column.role == traceRole }) {
			return false
		}
		if p.rowShapes.learn(p.buf, start, end, holes); !p.followRow() {
			return false
		}
	}
	var c cells
	p.layout.pick(p.row, &c)
	// The first number in a column of times gives its unit, and only the walker knows which is the first.
	for _, r := range [...]role{startRole, endRole} {
		if c[r].column != nil && c[r].unit == 0 && !isDate(c[r].text) && p.layout.clockTime(c[r].text).bad {
			return false
		}
	}
	return (p.layout.Separator == 0 || c.isSurelyRow()) && p.addCells(p.row, &c, nil) && p.in.err == nil
}

// isSurelyRow rules out a header, a remark and a total.
func (c *cells) isSurelyRow() bool {
	isWord := func(s string) bool { return s != "" && s[0]|0x20-'a' < 26 }
	trace, start := c[traceRole].text, c[startRole].text
	if len(trace) < 8 || start == "" || !isDigit(start[0]) {
		return false
	}
	return hexBytes(binary.LittleEndian.Uint64(bytesOf(trace)))&highs == highs &&
		(isWord(c[nameRole].text) && isWord(c[serviceRole].text) || strings.ContainsAny(trace, "abcdefABCDEF"))
}

// followRow leaves the cells in p.row.
func (p *parser) followRow() bool {
	row := p.row[:0]
	for s := &p.rowShapes.root; s.use != useRecord; {
		values := p.follow(s, &p.values)
		if values == nil {
			return false
		}
		for n := range values {
			v := &values[n]
			text := view(p.textOf(v))
			switch s = v.step; {
			case s.use == useField:
				if row = p.listCells(row, s.key); p.err != nil {
					return false
				}
				continue
			case text == "":
				continue
			case s.use == useEvents:
				return false
			case v.from < 0:
				text = strings.Clone(text) // the next string with an escape takes the same buffer
			case s.syntax == cellText && s.stops[2] != '\\' && (text[0]-'!' > '~'-'!' || text[len(text)-1]-'!' > '~'-'!'):
				text = strings.TrimSpace(text)
			}
			row = append(row, cell{s.column, text})
		}
	}
	p.row = row
	return true
}

// listCells reads a list of scalars.
func (p *parser) listCells(row []cell, key string) []cell {
	isList, depth := p.peek() == '[', p.depth
	p.depth = MaxDepth - maxShapeDepth
	p.fields = p.flatten(p.fields[:0], key, func([]field) bool { p.fail(errSyntax); return true })
	if p.depth = depth; !isList || len(p.fields) > 1 {
		p.fail(errSyntax)
		return row
	}
	return p.layout.cellsOf(row, p.fields)
}

func (p *parser) jsonRowHoles() (holes []hole, end int) {
	whole := newTracing(p.buf[:max(p.pos, len(p.buf)-8)], p.pos)
	if whole.skip(); whole.err != nil { // as at the end of every chunk
		return nil, 0
	}
	t := newTracing(p.buf, p.pos)
	if !p.valueHoles(t, "") || !t.ok() {
		return nil, 0
	}
	return t.holes, t.pos
}

// valueHoles is to a shape what flatten is to a row.
func (p *parser) valueHoles(t *tracing, key string) bool {
	if t.peek() == '{' {
		if key != "" {
			key = Shorten(key) + "."
		}
		for n, open := 0, t.enter('{'); open && t.member(n); n++ {
			if !p.valueHoles(t, key+string(t.key)) {
				return false
			}
		}
		return true
	}
	if strings.HasSuffix(key, "hits.hits") || strings.HasSuffix(key, "error.exception") {
		return false
	}
	if t.isEmpty() {
		return true
	}
	h, ok := p.cellHole(key)
	if ok && !t.scalarHole(h) {
		t.valueHole(hole{use: useField, key: key})
		return h.use != useEvents
	}
	return ok
}

// scanLines notes the runs in a chunk of CSV. A line within a quoted cell may pass for a row, but the walker never stands there.
func (p *parser) scanLines(c *chunk) {
	for n := 0; c.offset == 0 && n < p.layout.Line; n++ { // the walker reads the first row with the header
		p.pos += bytes.IndexByte(p.buf[p.pos:], '\n') + 1
	}
	for {
		next := bytes.IndexByte(p.buf[p.pos:], '\n')
		if next < 0 {
			return
		}
		p.pos += next + 1
		r, end := run{start: p.offset(), from: len(c.rows)}, p.pos
		for r.to = r.from; p.shapedRow(p.lineHoles); r.to++ {
			end = p.pos
		}
		if p.pos, r.end = end, p.base+int64(end); r.to > r.from {
			c.runs = append(c.runs, r)
		}
	}
}

// lineHoles takes a line that has a cell for each column.
func (p *parser) lineHoles() (holes []hole, end int) {
	l, i := p.layout, p.pos
	separator := byte(l.Separator)
	line := p.buf[:i+1+bytes.IndexByte(p.buf[i:], '\n')]
	if len(line) == i || len(line)+8 > len(p.buf) { // as at the end of every chunk
		return nil, 0
	}
	for n, key := range l.Header {
		if n > 0 {
			if i == len(line) || line[i] != separator {
				return nil, 0
			}
			i++
		}
		h, ok := p.cellHole(key)
		h.syntax, h.stops, h.from, h.to = cellText, [3]byte{'"', separator}, i, cellEnd(line, i, [3]byte{'"', separator})
		isQuoted := i < len(line) && line[i] == '"'
		if i = h.to; isQuoted {
			h.stops, h.from = [3]byte{'"'}, h.from+1
			for h.to = cellEnd(line, h.from, h.stops); bytes.HasPrefix(line[h.to:], []byte(`""`)); {
				h.to = cellEnd(line, h.to+2, h.stops)
			}
			if i = h.to + 1; i >= len(line) || line[h.to] != '"' {
				return nil, 0
			}
		}
		if !containers.MatchString(key + ".") {
			holes = append(holes, h)
		} else if ok {
			holes, ok = p.entryHoles(holes, h, isQuoted || separator == '\t')
		}
		if !ok || len(holes) > maxShapeValues {
			return nil, 0
		}
	}
	if rest := string(line[i:]); rest != "\n" && rest != "\r\n" {
		return nil, 0
	}
	return holes, len(line)
}

// entryHoles appends the holes of a cell that may hold a map of attributes: see layout.fields.
func (p *parser) entryHoles(holes []hole, whole hole, mayHoldCommas bool) (_ []hole, ok bool) {
	raw := p.buf[whole.from:whole.to]
	if len(raw) == 0 || string(raw) == "{}" {
		return holes, true
	}
	var entries []hole
	if bytes.HasPrefix(raw, []byte("{'")) && bytes.IndexByte(raw, '"') < 0 {
		for _, m := range findEntries(string(raw)) {
			h, ok := p.cellHole(whole.key + "." + string(raw[m[2]:m[3]]))
			if !ok || raw[m[4]] != '\'' || m[5]-m[4] < 2 || raw[m[5]-1] != '\'' {
				return nil, false
			}
			h.syntax, h.stops, h.from, h.to = cellText, [3]byte{'"', '\'', '\\'}, whole.from+m[4]+1, whole.from+m[5]-1
			entries = append(entries, h)
		}
		return append(holes, entries...), mayHoldCommas
	}
	object := bytes.ReplaceAll(raw, []byte(`""`), []byte(`"`))
	t := newTracing(object, 0)
	if raw[0] != '{' || !p.valueHoles(t, whole.key) || !t.ok() {
		return nil, false
	}
	inLine := func(i int) int { return whole.from + i + bytes.Count(object[:i], []byte(`"`)) }
	for _, h := range t.holes {
		if h.from, h.to = inLine(h.from), inLine(h.to); h.syntax == jsonValue {
			return nil, false
		} else if h.syntax == jsonString {
			h.syntax, h.stops = cellText, [3]byte{'"', '"', '\\'}
		}
		holes = append(holes, h)
	}
	return holes, true
}
