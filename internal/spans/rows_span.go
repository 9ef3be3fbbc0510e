package spans

import "strings"

// addRow adds the span of a row, or its event, and reports whether it has one. A link has only ids.
func (p *parser) addRow(fields []field) bool {
	fields = p.layout.respell(fields)
	p.row = p.layout.cellsOf(p.row[:0], fields)
	var c cells
	p.layout.pick(p.row, &c)
	return p.noteEvent(fields, &c) || p.addCells(p.row, &c, fields)
}

// addCells adds the span of a row, of which c was picked. A row with no productKey and no link needs no fields.
func (p *parser) addCells(all []cell, c *cells, fields []field) bool {
	l := p.layout
	has := func(r role) bool { return c[r].column != nil }
	switch timed := has(startRole) && (has(durationRole) || has(endRole)); {
	case has(traceRole) && has(spanRole) && (has(startRole) || has(nameRole)):
	case has(traceRole) && has(nameRole) && timed: // it has no id, and so no children
	case has(spanRole) && has(nameRole) && timed:
	default:
		return false
	}
	r := row{trace: p.rowTrace(c[traceRole].text), id: p.rowID(c[spanRole].text), name: p.in.name(bytesOf(c[nameRole].text), true)}
	kind := parseKind(bytesOf(c[kindRole].text))
	r.flags = Flags(kind) | l.outcome(all, c, kind)
	if !has(traceRole) {
		r.flags |= malformed
	}
	p.noteUpperHalf(r.trace, fields)
	if parent := c[parentRole].text; !p.flat && !isNoParent(parent) {
		r.parent = p.rowID(parent)
	}
	start := l.moment(c[startRole].column, c[startRole].text)
	length := l.length(c[durationRole].column, c[durationRole].text)
	if !length.known && c[endRole].column != nil {
		length = l.moment(c[endRole].column, c[endRole].text)
		length.ns -= start.ns
		length.known = length.known && start.known
	}
	r.setLength(start, length)

	service, pod := c[serviceRole].text, c[podRole].text
	if service == "" && pod != "" {
		if l.services[pod] == "" {
			pod := strings.Clone(pod)
			l.services[pod] = serviceOfPod(pod)
		}
		service = l.services[pod]
	}
	attrs := len(p.attrs)
	if pod != "" {
		p.keepAttr([]byte("k8s.pod.name"), bytesOf(pod))
	}
	if !p.flat {
		p.keepFields(all, c, true)
	}
	r.resource = p.takeResource(bytesOf(service), attrs)
	if l.Separator == 0 && fields != nil {
		fields = p.rowLinks(fields)
		all = l.cellsOf(all[:0], fields)
	}
	if !p.flat {
		p.keepFields(all, c, false)
	}
	if fields == nil {
		p.emit(&r, attrs)
	} else {
		p.emitCalls(&r, attrs, fields)
	}
	p.attrs = p.attrs[:attrs]
	return true
}

// keepFields makes attributes of what is neither used, nor another id or time of the span.
func (p *parser) keepFields(row []cell, used *cells, ofResource bool) {
	for _, c := range row {
		if c.isMessage && !ofResource && !isNothing(c.text, noRole) {
			p.keepMessage(statusMessage, bytesOf(c.text))
		}
		spare := c.role == noRole || c.role == statusRole || !used[c.role].isIn(c.key) && (c.role == nameRole || c.role >= serviceRole)
		if spare && c.ofResource == ofResource && c.text != "" && c.attribute != "" {
			p.keepAttr(bytesOf(c.attribute), bytesOf(c.text))
		}
	}
}

// rowID takes 12.0 for 12, as a data frame writes a column that has gaps.
func (p *parser) rowID(cell string) uint64 { return p.spanID(bytesOf(strings.TrimSuffix(cell, ".0"))) }

func (p *parser) rowTrace(cell string) traceID { return p.traceID(bytesOf(cell)) }
