package spans

import (
	"cmp"
	"slices"
	"strings"
)

// maxErrorRecords bounds the error documents that wait for their spans.
const maxErrorRecords = 50_000

// intakeKeys has the stored names of the intake API's fields. Those with a leading point go under span or transaction.
var intakeKeys = map[string]string{
	"trace_id": "trace.id", "parent_id": "parent.id", "transaction_id": "transaction.id", "timestamp": "timestamp.us", "outcome": "event.outcome",
	"duration": ".duration.ms", "otel.span_kind": "span.kind", "context.http.url": "url.full", "context.request.url.full": "url.full",
	"context.request.method": "http.request.method", "context.response.status_code": "http.response.status_code",
}

// elasticKinds has the kind that a span's type implies.
var elasticKinds = map[string]string{"db": "client", "external": "client", "cache": "client", "storage": "client", "messaging": "producer"}

// fromIntake respells an event of Elastic's intake API as it would be stored, with the metadata that came before it.
func (l *layout) fromIntake(row []field) []field {
	event, _, _ := strings.Cut(row[0].key, ".")
	switch {
	case event == "metadata" && !slices.ContainsFunc(row, func(f field) bool { return !strings.HasPrefix(f.key, "metadata.") }):
		l.metadata = l.metadata[:0]
		for _, f := range row {
			l.metadata = append(l.metadata, field{"resource." + strings.TrimPrefix(f.key, "metadata."), f.value})
		}
		return row
	case event != "span" && event != "transaction" && event != "error" || valueOf(row, event+".trace_id") == "" || l.metadata == nil:
		return row
	}
	out := []field{{"processor.event", event}}
	for _, f := range row {
		key := strings.TrimPrefix(f.key, event+".")
		if stored, ok := intakeKeys[key]; ok && stored[0] == '.' {
			f.key = event + stored
		} else if ok {
			f.key = stored
		} else if rest, ok := strings.CutPrefix(key, "context."); ok {
			f.key = rest
		} else if rest, ok := strings.CutPrefix(key, "otel."); ok {
			f.key = rest
		}
		out = append(out, f)
	}
	ownService := valueOf(out, "service.name") != ""
	for _, f := range l.metadata {
		if !ownService || !strings.HasPrefix(f.key, "resource.service.") {
			out = append(out, f)
		}
	}
	return out
}

// elasticEvent says what a document is, and what stands before its keys. A data stream may leave processor.event to its mapping.
func elasticEvent(row []field) (prefix, event string) {
	for _, f := range row {
		if before, ok := strings.CutSuffix(f.key, "processor.event"); ok {
			return before, f.value
		}
		for _, key := range [...]string{"span.duration.us", "transaction.duration.us", "error.grouping_key"} {
			if before, ok := strings.CutSuffix(f.key, key); ok && event == "" {
				prefix = before
				event, _, _ = strings.Cut(key, ".")
			}
		}
	}
	return prefix, event
}

// fromElastic respells a document of Elastic APM, and returns nil for any other record.
func fromElastic(row []field) []field {
	prefix, event := elasticEvent(row)
	switch event {
	case "":
		return nil
	case "log", "metric": // these may name a transaction, and are none
		return []field{}
	}
	out := append(make([]field, 0, len(row)+2), field{"processor.event", event})
	for _, f := range row {
		if key, inside := strings.CutPrefix(f.key, prefix); inside && key != "processor.event" && (key != "transaction.id" || event != "span") {
			out = append(out, field{strings.Replace(key, "span.db.", "db.", 1), f.value})
		}
	}
	kind := elasticKinds[valueOf(out, "span.type")]
	if event == "transaction" {
		kind = "server"
		if valueOf(out, "transaction.type") == "messaging" {
			kind = "consumer"
		}
	}
	if kind != "" && valueOf(out, "span.kind") == "" {
		out = append(out, field{"span.kind", kind})
	}
	return out
}

// respell gives a product's record the keys and values that the reader of rows understands.
func (l *layout) respell(row []field) []field {
	if len(l.stated) > 0 || len(row) == 0 {
		return row
	}
	if l.separator != 0 {
		return fromDatadogCSV(row)
	}
	if out := fromDatadog(row); out != nil {
		return out
	}
	row = l.fromIntake(row)
	if out := fromElastic(row); out != nil {
		return out
	}
	return row
}

type spanKey struct {
	trace traceID
	id    uint64
}

type errorRecord struct {
	at            int64
	kind, message string
}

func isErrorRecord(row []field) bool { return valueOf(row, "processor.event") == "error" }

// noteError keeps one of Elastic's error documents for the span in which it happened, and reports whether row is one.
func (p *parser) noteError(row []field, c *cells) bool {
	if c[durationRole].column != nil || !isErrorRecord(row) {
		return false
	}
	p.errorsRead++
	if !p.flat && len(p.errorRecords) < maxErrorRecords {
		trace, _ := parseID([]byte(c[traceRole].text), 16)
		key := spanKey{trace, p.rowID(cmp.Or(c[parentRole].text, c[spanRole].text))}
		message := cmp.Or(valueOf(row, "error.exception.message"), valueOf(row, "error.log.message"), valueOf(row, "message"))
		if len(p.errorRecords[key]) < 4 {
			record := errorRecord{p.layout.moment(c[startRole].column, c[startRole].text).ns, Shorten(valueOf(row, "error.exception.type")), Shorten(message)}
			p.errorRecords[key] = append(p.errorRecords[key], record)
		}
	}
	return true
}

// attachErrors makes each error document an exception event of its span. Whether the span failed is for its outcome to say.
func (p *parser) attachErrors() {
	if len(p.errorRecords) == 0 {
		return
	}
	t := p.table
	for i := range t.n {
		pg, k := t.at(i)
		r := row{trace: t.traces.ids[pg.trace[k]], start: pg.start[k], flags: pg.flags[k]}
		p.attrs, p.in.held = p.attrs[:0], p.in.held[:0]
		for _, record := range p.errorRecords[spanKey{r.trace, pg.id[k]}] {
			e := p.newEvent()
			e.at, e.name = record.at, append(e.name, "exception"...)
			if record.kind != "" {
				e.add([]byte("exception.type"), []byte(record.kind))
			}
			e.add([]byte("exception.message"), []byte(record.message))
			p.keepEvent(e)
		}
		if len(p.attrs) > 0 {
			ref := &t.treePages[i>>pageBits].attrs[k]
			*ref = t.lists.add(p.in.settle(slices.Clone(t.lists.at(*ref)), p.attrs, &r))
		}
	}
}
