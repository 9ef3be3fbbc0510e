package spans

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

func valueOf(row []field, key string) string {
	if i := slices.IndexFunc(row, func(f field) bool { return f.key == key }); i >= 0 {
		return row[i].value
	}
	return ""
}

// decimalID reads a 64-bit id as Datadog writes it, or returns 0.
func decimalID(text string) uint64 {
	if text == "" || text[0] == '0' || strings.Trim(text, "0123456789") != "" {
		return 0
	}
	id, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0
	}
	return id
}

// datadogKinds has the kind that a span's type implies.
var datadogKinds = map[string]string{
	"web":       "server",
	"http":      "client",
	"sql":       "client",
	"db":        "client",
	"cache":     "client",
	"redis":     "client",
	"mongodb":   "client",
	"memcached": "client",
}

// fromDatadog respells a span of the agent's traces or of the Spans API, and returns nil for any other record.
func fromDatadog(row []field) []field {
	var prefix string
	switch {
	case valueOf(row, "attributes.resource_name") != "" && valueOf(row, "attributes.span_id") != "":
		prefix = "attributes."
	case valueOf(row, "resource") == "" || valueOf(row, "span_id") == "" ||
		len(valueOf(row, "start")) < len("1000000000000000000") || decimalID(valueOf(row, "start")) == 0:
		return nil
	}
	out := make([]field, 0, len(row)+1)
	kind := datadogKinds[valueOf(row, prefix+"type")]
	for _, f := range row {
		key, inside := strings.CutPrefix(f.key, prefix)
		switch {
		case !inside: // the search's own id and type
			continue
		case key == "trace_id", key == "span_id", key == "parent_id":
			f.value = inHex(f.value)
		case key == "duration":
			f.key += "_ns"
		case key == "name":
			f.key = "meta.operation_name"
		case key == "tags":
			key, f.value, _ = strings.Cut(f.value, ":")
			f.key += "." + key
		case strings.HasSuffix(key, "span.kind"):
			kind = ""
		}
		out = append(out, f)
	}
	if kind != "" {
		out = append(out, field{prefix + "kind", kind})
	}
	return out
}

// fromDatadogCSV respells a row of the Trace Explorer's download in place. Its Status Code is HTTP's, and not the span's.
func fromDatadogCSV(row []field) []field {
	if row[0].key != "Date" || valueOf(row, "Resource") == "" {
		return row
	}
	for n, f := range row {
		switch plainName(f.key) {
		case "statuscode":
			row[n].key = "http.status_code"
		case "traceid", "spanid", "parentid":
			row[n].value = inHex(f.value)
		}
	}
	return row
}

func inHex(id string) string {
	if n := decimalID(id); n != 0 {
		return fmt.Sprintf("%016x", n)
	}
	return id
}

// noteUpperHalf remembers the upper half of a 128-bit trace id, which Datadog puts on only some of a trace's spans.
func (p *parser) noteUpperHalf(trace traceID, row []field) {
	for _, f := range row {
		if trace.hi != 0 || !strings.HasSuffix(f.key, "_dd.p.tid") {
			continue
		}
		if hi, err := strconv.ParseUint(f.value, 16, 64); err == nil {
			p.upperHalves[trace.lo] = hi
		}
	}
}

// widenTraces gives each trace the upper half of its id, and so joins it with spans that had the whole.
func (p *parser) widenTraces() {
	if len(p.upperHalves) == 0 {
		return
	}
	for i := range p.table.n {
		pg, k := p.table.at(i)
		if id := p.table.traces.ids[pg.trace[k]]; id.hi == 0 {
			pg.trace[k] = p.table.traces.number(traceID{p.upperHalves[id.lo], id.lo})
		}
	}
}
