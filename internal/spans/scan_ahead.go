package spans

import "bytes"

// A run is a worker's result: the text from start to end is whole objects, which give these rows
// wherever they stand.
type run struct {
	start, end int64
	from, to   int // rows of the chunk
	largest    int // rows of one object
	joined     separator
	tally
}

// separator is what lies between the objects of a run.
type separator uint8

const (
	alone    separator = iota // it has one object
	byCommas                  // as in an array
	bySpace                   // as at the top of a file
)

// workerDepth is how deep a worker goes, and so how much room for nesting a run may need.
const workerDepth = 64

// scanAhead notes the runs in a chunk that may begin and end anywhere. In JSON it tries each opening
// brace that it has not yet passed. Most chunks start within a span or two of a real one.
func (p *parser) scanAhead(c *chunk) {
	p.chunk, p.out = c, &c.batch
	p.lexer = lexer{buf: c.data, base: c.offset, text: p.text, key: p.key}
	p.spanShapes.lessons, p.pairShapes.lessons, p.rowShapes.lessons = lessonsPerChunk, lessonsPerChunk, lessonsPerChunk
	if p.layoutOf != c.layout {
		p.layoutOf, p.layout, p.rowShapes = c.layout, nil, shapes{lessons: lessonsPerChunk}
		if c.layout != nil {
			p.layout = c.layout.clone()
		}
	}
	if p.layout != nil && p.layout.Separator != 0 {
		p.scanLines(c)
		return
	}
	follows := alone
	for {
		next := bytes.IndexByte(p.buf[p.pos:], '{')
		if next < 0 {
			return
		}
		gap := p.buf[p.pos : p.pos+next]
		p.pos += next
		p.err, p.depth, p.objects = nil, MaxDepth-workerDepth, 0
		start, between := p.pos, alone
		switch i := afterSpace(gap, 0); {
		case i == len(gap):
			between = bySpace
		case gap[i] != ',' || afterSpace(gap, i+1) != len(gap):
		case gap[len(gap)-1] != '\n' || !p.atRecord(): // or the comma may be where a broken record ends
			between = byCommas
		}
		if follows == alone || between == alone || c.runs[len(c.runs)-1].joined|between != between {
			follows = alone
		} else {
			follows = between
		}
		follows = p.noteObject(anywhere, follows, bySpace)
		p.pos = max(p.pos, start+1)
	}
}

// noteObject reads an object and records it as a run, in place of the runs within it; or, unless
// follows is alone, as the continuation of the last run. It returns then if the next object may
// continue this run, and alone if not.
func (p *parser) noteObject(at place, follows, then separator) separator {
	c := p.chunk
	r := run{start: p.offset(), from: len(c.rows)}
	inner := len(c.runs)
	before := p.tally
	// Only at the top of a file do objects follow one another with no comma, so there the place is known.
	if evident := p.object(at); p.err != nil || !evident && follows != bySpace {
		return alone
	}
	r.end = p.offset()
	r.to = len(c.rows)
	r.tally = p.minus(before)
	r.largest, c.runs = r.to-r.from, c.runs[:inner]
	if follows == alone {
		c.runs = append(c.runs, r)
	} else {
		last := &c.runs[inner-1]
		last.end = r.end
		last.to = r.to
		last.joined = follows
		last.tally = last.plus(r.tally)
		last.largest = max(last.largest, r.largest)
	}
	return then
}

// adopt takes a worker's run that starts here and may stand here, and jumps over its text.
func (p *parser) adopt(allowed separator) bool {
	c := p.chunk
	if p.table == nil || c == nil {
		return false
	}
	for c.adopted < len(c.runs) && c.runs[c.adopted].start < p.offset() {
		c.adopted++
	}
	if c.adopted == len(c.runs) {
		return false
	}
	r := &c.runs[c.adopted]
	if r.start != p.offset() || r.joined != alone && r.joined != allowed || p.depth > MaxDepth-workerDepth {
		return false
	}
	p.table.add(c.rows[r.from:r.to], c.attrs)
	p.tally, p.sawKey = p.plus(r.tally), true
	p.pos = int(r.end - p.base)
	if allowed == bySpace {
		p.largest = max(p.largest, r.largest)
	}
	return true
}
