package spans

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// intakeKeys has the stored names of the intake API's fields. Those with a leading point go under span or transaction.
var intakeKeys = map[string]string{
	"trace_id": "trace.id", "parent_id": "parent.id", "transaction_id": "transaction.id",
	"timestamp": "timestamp.us", "outcome": "event.outcome",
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
		key, inside := strings.CutPrefix(f.key, prefix)
		if inside && key != "processor.event" && (key != "transaction.id" || event != "span") {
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

// otelKeys has the fields of Elastic's OpenTelemetry documents that the reader of rows knows by other names.
var otelKeys = map[string]string{"duration": "duration_ns", "status.code": "status_code", "status.message": "status_message"}

// fromElasticOTel respells a document that the Collector's exporter wrote in its otel mode, and returns nil for any other record.
func fromElasticOTel(row []field) []field {
	at := slices.IndexFunc(row, func(f field) bool { return strings.HasSuffix(f.key, "@timestamp") })
	if at < 0 {
		return nil
	}
	prefix := strings.TrimSuffix(row[at].key, "@timestamp")
	value := func(key string) string { return valueOf(row, prefix+key) }
	ofResource := func(f field) bool { return strings.HasPrefix(f.key, prefix+"resource.attributes.") }
	switch {
	case value("trace_id") == "" || !strings.HasSuffix(value("data_stream.dataset"), ".otel") && !slices.ContainsFunc(row, ofResource):
		return nil
	case value("duration") == "" && value("event_name") == "" && value("name") == "": // a log record
		return []field{}
	case value("duration") == "" && value("event_name") == "":
		return nil
	}
	out := make([]field, 0, len(row))
	for _, f := range row {
		// The attributes repeat the span's own fields for the APM app, less exactly.
		if key, inside := strings.CutPrefix(f.key, prefix); inside && !apmCopies[strings.TrimPrefix(key, "attributes.")] {
			out = append(out, field{cmp.Or(otelKeys[key], key), f.value})
		}
	}
	return out
}

var apmCopies = wordSet("processor.event timestamp.us span.name span.duration.us transaction.name transaction.duration.us")

// respell gives a product's record the keys and values that the reader of rows understands.
func (l *layout) respell(row []field) []field {
	if len(l.stated) > 0 || len(row) == 0 {
		return row
	}
	if l.Separator != 0 {
		return fromDatadogCSV(row)
	}
	row = l.fromIntake(row)
	for _, from := range []func([]field) []field{fromDatadog, fromElasticOTel, fromElastic} {
		if out := from(row); out != nil {
			l.omitsEmpty = true
			return out
		}
	}
	return row
}

// maxCalls bounds the spans that composite ones stand for.
const maxCalls = 20_000_000

var errCalls = LimitError(fmt.Sprintf("composite spans stand for more than %d calls, which is the limit", maxCalls))

// emitCalls is emit for a row that may be one of Elastic's composite spans, which stands for a run of like calls.
// Only their number and their sum are known, so each gets the mean length, and they are spread evenly.
func (p *parser) emitCalls(r *row, attrs int, fields []field) {
	var count int
	var sum stamp
	for _, f := range fields {
		switch _, key, found := strings.Cut(f.key, "span.composite."); {
		case !found:
		case key == "count":
			count, _ = strconv.Atoi(strings.ReplaceAll(f.value, ",", ""))
		case key == "sum.us":
			sum = p.layout.number(f.value, micro)
		case key == "sum": // in the intake API
			sum = p.layout.number(f.value, milli)
		}
	}
	p.emit(r, attrs)
	if count < 2 || r.flags&leftOut != 0 {
		return
	}
	if p.composites++; count > maxCalls-p.calls {
		p.in.err = errCalls
		return
	}
	p.calls += count
	call, length := *r, r.dur
	if sum.known && sum.ns >= 0 {
		length = min(sum.ns, r.dur)
	}
	call.dur = length / int64(count)
	pg, k := p.table.at(p.table.n - 1)
	pg.dur[k] = call.dur
	var list []AttrID
	if !p.flat {
		list = slices.Clone(p.table.lists.at(p.table.treePages[(p.table.n-1)>>pageBits].attrs[k]))
	}
	call.attrsAt, call.attrCount = 0, uint16(len(list))
	for n := 1; n < count; n++ {
		call.id = mix(r.id, uint64(n)) | 1
		call.start = r.start + (r.dur-call.dur)/int64(count-1)*int64(n)
		p.table.add([]row{call}, list)
	}
}
