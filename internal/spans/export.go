package spans

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// ExportStart is how an export begins. The last release's had no further column.
const ExportStart = "trace_id,span_id,parent_id,service,name,kind,start,duration_ns,status,message,attributes,resource"

const exportHeader = ExportStart + ",events"

// ExportFile knows one.
var ExportFile = regexp.MustCompile(`^` + ExportStart + `(,events)?\n`)

// detachedKey is the attribute under which an export has that flag.
const detachedKey = "perfcage.detached"

// notText matches what a spreadsheet would take for a formula, a number, a date or a truth value, or would trim.
var notText = regexp.MustCompile(`(?i)^([=+\-@'\s\pZ]|[\d.,:/%$ -]+(e[+-]?\d+)?$|(true|false)$)`)

// asText puts an apostrophe before a cell that would not stay text. fromText takes it off.
func asText(cell string) string {
	if notText.MatchString(cell) {
		return "'" + cell
	}
	return cell
}

func fromText(cell string) string { return strings.TrimPrefix(cell, "'") }

// Export writes the spans that keep accepts as CSV, one a row. The store must have been read with Options.Export.
func (s *Store) Export(w io.Writer, keep func(i int32) bool) error {
	out := csv.NewWriter(w)
	if err := out.Write(strings.Split(exportHeader, ",")); err != nil {
		return err
	}
	for t := range s.Traces() {
		trace := asText(s.TraceID(t))
		for i, hi := s.Trace(t); i < hi; i++ {
			if !keep(i) {
				continue
			}
			if err := out.Write(s.exportRow(trace, i)); err != nil {
				return err
			}
		}
	}
	out.Flush()
	return out.Error()
}

func (s *Store) exportRow(trace string, i int32) []string {
	op, parent, start, status := s.Ops[s.Op[i]], s.ids[i].parent, "", "ok"
	if s.Parent[i] >= 0 {
		parent = s.ids[s.Parent[i]].own
	}
	if s.Flags[i]&NoStart == 0 {
		start = time.Unix(0, s.Start[i]).UTC().Format("2006-01-02T15:04:05.000000000Z")
	}
	if s.Flags[i]&Failed != 0 {
		status = "error"
	} else if s.Flags[i]&NoOutcome != 0 {
		status = "unknown"
	}
	own, resource := s.Recorded(i)
	if s.Flags[i]&Detached != 0 {
		own = append(own, Attribute{detachedKey, "true"})
	}
	var events []exportedEvent
	for _, e := range s.Events(i) {
		events = append(events, exportedEvent{e.Name, e.Offset, object(e.Attributes)})
	}
	return []string{
		trace, s.spanIDText(s.ids[i].own), s.spanIDText(parent), asText(op.Service), asText(op.Name), s.Flags[i].Kind().Name(),
		start, fmt.Sprint(s.Dur[i]), status, asText(s.Message(i)), jsonCell(object(own)), jsonCell(object(resource)),
		strings.TrimPrefix(jsonCell(events), "null"),
	}
}

func (s *Store) spanIDText(id uint64) string {
	if id == 0 {
		return ""
	}
	if text, ok := s.textIDs[traceID{lo: id}]; ok {
		return asText(text)
	}
	return asText(fmt.Sprintf("%016x", id))
}

type exportedEvent struct {
	Name       string            `json:"name"`
	Offset     int64             `json:"offset_ns"`
	Attributes map[string]string `json:"attributes,omitempty"`
}

// object drops the last word of a value that was cut, since half of a secret is not recognised.
func object(attrs []Attribute) map[string]string {
	object := make(map[string]string, len(attrs))
	for _, a := range attrs {
		if len(a.Value) > MaxValueLen-utf8.UTFMax && strings.HasSuffix(a.Value, "…") {
			a.Value = a.Value[:strings.LastIndexAny(a.Value, " ,=&")+1] + "…"
		}
		object[a.Key] = a.Value
	}
	return object
}

func jsonCell(v any) string {
	var b strings.Builder
	out := json.NewEncoder(&b)
	out.SetEscapeHTML(false)
	_ = out.Encode(v) // strings always encode
	return strings.TrimSuffix(b.String(), "\n")
}

func isExportHeader(header []string) bool {
	return ExportFile.MatchString(strings.Join(header, ",") + "\n")
}

// addExported adds a row that Export wrote. Nothing in it is trimmed or guessed at.
func (p *parser) addExported(cells []string) bool {
	var c [13]string
	for n := range min(len(cells), len(c)) {
		c[n] = fromText(cells[n])
	}
	trace := c[0]
	id := c[1]
	parent := c[2]
	service := c[3]
	name := c[4]
	kind := c[5]
	start := c[6]
	length := c[7]
	status := c[8]
	message := c[9]
	own := c[10]
	resource := c[11]
	if trace == "" || service == "" {
		return false
	}
	r := row{trace: p.rowTrace(trace), id: p.spanID([]byte(id)), parent: p.spanID([]byte(parent)), flags: Flags(parseKind([]byte(kind)))}
	if r.id == r.parent && r.id != 0 {
		r.flags |= shared
	}
	r.flags |= statusOutcome(status, r.flags.Kind())
	r.setLength(p.layout.moment(new(column), start), p.layout.length(&column{unit: nano}, length))
	entries := func(object string) []field {
		p.fields = (&lexer{buf: []byte(object)}).flatten(p.fields[:0], "", func([]field) bool { return false })
		return p.fields
	}
	attrs := len(p.attrs)
	for _, f := range entries(own) {
		if f.key == detachedKey {
			r.flags |= Detached
		} else {
			p.keepAttr([]byte(f.key), []byte(f.value))
		}
	}
	p.keepExportedEvents(c[12], r.start)
	p.keepMessage(statusMessage, []byte(message))
	ofResource := len(p.attrs)
	for _, f := range entries(resource) {
		p.keepAttr([]byte(f.key), []byte(f.value))
	}
	r.name = p.in.name([]byte(name), true)
	r.resource = p.takeResource([]byte(service), ofResource)
	p.emit(&r, attrs)
	p.attrs = p.attrs[:attrs]
	return true
}

func (p *parser) keepExportedEvents(cell string, start int64) {
	var events []exportedEvent
	if p.flat || cell == "" {
		return
	}
	if json.Unmarshal([]byte(cell), &events) != nil {
		p.in.dict.dropped.Store(true)
	}
	for _, e := range events {
		var to spanKey
		if e.Name == linkEvent && e.Attributes["span_id"] != "" {
			to = spanKey{p.rowTrace(e.Attributes["trace_id"]), p.rowID(e.Attributes["span_id"])}
			delete(e.Attributes, "trace_id")
			delete(e.Attributes, "span_id")
		}
		draft := p.newEvent()
		draft.at = start + e.Offset
		draft.name = append(draft.name, e.Name...)
		for _, key := range slices.Sorted(maps.Keys(e.Attributes)) {
			draft.add([]byte(key), []byte(e.Attributes[key]))
		}
		if to.id != 0 {
			p.keepLink(to, draft.pairs)
		} else {
			p.keepEvent(draft)
		}
	}
}
