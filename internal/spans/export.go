package spans

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"
)

const exportHeader = "trace_id,span_id,parent_id,service,name,kind,start,duration_ns,status,message,attributes,resource"

// CSV readers change the line ends within a cell, so a name with a carriage return goes among the attributes too.
const exactName, exactService = "perfcage.name", "perfcage.service"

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
	}
	own, resource := s.Recorded(i)
	if strings.Contains(op.Name+op.Service, "\r") {
		own = append(own, Attribute{exactName, op.Name}, Attribute{exactService, op.Service})
	}
	return []string{
		trace, s.spanIDText(s.ids[i].own), s.spanIDText(parent), asText(op.Service), asText(op.Name), s.Flags[i].Kind().Name(),
		start, fmt.Sprint(s.Dur[i]), status, asText(s.Message(i)), jsonObject(own), jsonObject(resource),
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

func jsonObject(attrs []Attribute) string {
	object := make(map[string]string, len(attrs))
	for _, a := range attrs {
		object[a.Key] = a.Value
	}
	var b strings.Builder
	out := json.NewEncoder(&b)
	out.SetEscapeHTML(false)
	_ = out.Encode(object) // strings always encode
	return strings.TrimSuffix(b.String(), "\n")
}

// exportLayout returns nil unless the input begins as Export writes it.
func exportLayout(head []byte) *layout {
	text := bytes.TrimPrefix(head, []byte("\uFEFF"))
	if !bytes.HasPrefix(text, []byte(exportHeader+"\n")) && !bytes.HasPrefix(text, []byte(exportHeader+"\r\n")) {
		return nil
	}
	return &layout{exported: true, separator: ',', header: strings.Split(exportHeader, ","), offset: len(head) - len(text)}
}

// addExported adds a row that Export wrote. Nothing in it is trimmed or guessed at.
func (p *parser) addExported(cells []string) bool {
	var c [12]string
	for n := range min(len(cells), len(c)) {
		c[n] = fromText(cells[n])
	}
	trace, id, parent, service, name, kind, start, length, status, message, own, resource := c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7], c[8], c[9], c[10], c[11]
	if trace == "" || service == "" { // such as a row of totals
		return false
	}
	r := row{trace: p.rowTrace(trace), id: p.spanID([]byte(id)), parent: p.spanID([]byte(parent)), flags: Flags(parseKind([]byte(kind)))}
	if r.id == r.parent && r.id != 0 {
		r.flags |= shared
	}
	if failed(status, "") {
		r.flags |= Failed
	}
	r.setLength(p.layout.moment(new(column), start), p.layout.length(&column{unit: nano}, length))
	entries := func(object string) []field {
		p.fields = (&lexer{buf: []byte(object)}).flatten(p.fields[:0], "", func([]field) bool { return false })
		return p.fields
	}
	attrs := len(p.attrs)
	for _, f := range entries(own) {
		switch f.key {
		case exactName:
			name = f.value
		case exactService:
			service = f.value
		default:
			p.keepAttr([]byte(f.key), []byte(f.value))
		}
	}
	p.keepMessage(statusMessage, []byte(message))
	ofResource := len(p.attrs)
	for _, f := range entries(resource) {
		p.keepAttr([]byte(f.key), []byte(f.value))
	}
	r.name, r.resource = p.in.name([]byte(name), true), p.takeResource([]byte(service), ofResource)
	p.emit(&r, attrs)
	p.attrs = p.attrs[:attrs]
	return true
}
