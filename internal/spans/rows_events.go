package spans

import (
	"cmp"
	"slices"
	"strings"
)

// maxEventRecords bounds the events that wait for their spans.
const maxEventRecords = 200_000

// An eventRecord is an event that has a row of its own: an error of Elastic APM, or a span event of Elastic or Honeycomb.
type eventRecord struct {
	at     int64
	name   string
	fields []field
}

func isEventRecord(row []field) bool {
	return valueOf(row, "processor.event") == "error" || valueOf(row, "event_name") != "" ||
		slices.ContainsFunc(row, func(f field) bool { return f.value != "" && strings.HasSuffix(f.key, "meta.annotation_type") })
}

// noteEvent keeps such a row for the span in which it happened, and reports whether it is one.
func (p *parser) noteEvent(row []field, c *cells) bool {
	if c[durationRole].column != nil && c[spanRole].column != nil || !isEventRecord(row) {
		return false
	}
	p.eventsRead++
	if p.flat {
		return true
	}
	if p.eventsRead > maxEventRecords {
		p.in.dict.dropped.Store(true)
		return true
	}
	e := eventRecord{
		at:   p.layout.moment(c[startRole].column, c[startRole].text).ns,
		name: cmp.Or(valueOf(row, "event_name"), c[nameRole].text),
	}
	if valueOf(row, "processor.event") == "error" {
		message := cmp.Or(valueOf(row, "error.exception.message"), valueOf(row, "error.log.message"), valueOf(row, "message"))
		e.name = "exception"
		e.fields = []field{{"exception.type", valueOf(row, "error.exception.type")}, {"exception.message", message}}
	} else {
		for _, f := range row {
			if column := p.layout.column(f.key); column.role == noRole && !column.ofResource && f.key != "event_name" {
				e.fields = append(e.fields, field{column.attribute, f.value})
			}
		}
	}
	for i, f := range e.fields {
		e.fields[i].value = strings.Clone(shorten(f.value, p.in.valueLimit()))
	}
	key := spanKey{p.rowTrace(c[traceRole].text), p.rowID(cmp.Or(c[parentRole].text, c[spanRole].text))}
	p.eventRecords[key] = append(p.eventRecords[key], e)
	return true
}

// attachEvents gives each to its span, and returns how many have none. Whether the span failed is for its own row to say.
func (p *parser) attachEvents() (strays int) {
	t, attached := p.table, map[spanKey]bool{}
	for i := 0; i < t.n && len(p.eventRecords) > 0; i++ {
		pg, k := t.at(i)
		r := row{trace: t.traces.ids[pg.trace[k]], start: pg.start[k], flags: pg.flags[k]}
		key := spanKey{r.trace, pg.id[k]}
		p.attrs, p.in.held = p.attrs[:0], p.in.held[:0]
		for _, record := range p.eventRecords[key] {
			p.keepEventRecord(record)
		}
		if len(p.attrs) > 0 {
			ref := &t.treePages[i>>pageBits].attrs[k]
			list := p.in.settle(slices.Clone(t.lists.at(*ref)), p.attrs, &r)
			*ref, attached[key] = t.lists.add(list[:min(len(list), maxAttrsPerSpan)]), true
		}
	}
	for key, records := range p.eventRecords {
		if !attached[key] {
			strays += len(records)
		}
	}
	return strays
}

func (p *parser) keepEventRecord(record eventRecord) {
	e := p.newEvent()
	e.at, e.name = record.at, append(e.name, record.name...)
	for _, f := range record.fields {
		if f.value != "" {
			e.add([]byte(f.key), []byte(f.value))
		}
	}
	p.keepEvent(e)
}
