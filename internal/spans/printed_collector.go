package spans

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
	"time"
)

// collectorLog converts what the Collector's debug exporter prints with verbosity: detailed, in its console or its JSON encoding.
type collectorLog struct {
	resource map[string]string // nil outside a batch of spans
	span     *printedSpan
	// The attributes being listed, or nil for those of a scope; and the event or link that has them.
	attributes map[string]string
	part       map[string]any
	// The last attribute, whose value may go on over several lines.
	key   string
	value strings.Builder
}

type printedSpan struct {
	fields        map[string]any
	status        map[string]string
	events, links []map[string]any
}

var (
	collectorKeys = map[string]string{
		"Trace ID": "traceId", "ID": "spanId", "Parent ID": "parentSpanId", "Name": "name", "Kind": "kind",
		"Start time": "startTimeUnixNano", "End time": "endTimeUnixNano", "Timestamp": "timeUnixNano",
	}
	collectorValue   = regexp.MustCompile(`(?s)^[A-Z][A-Za-z]+\((.*)\)$`)
	collectorBatch   = regexp.MustCompile(`(?:^|\s)Resource(Spans|Metrics|Log|Profiles) #\d+$`)
	collectorHeading = regexp.MustCompile(`^(?:(Span|SpanEvent|SpanLink|ScopeSpans|InstrumentationLibrarySpans) #\d+|(?:Attributes|Events|Links):|` +
		`Resource (?:attributes|labels|SchemaURL|entity refs):.*|(?:ScopeSpans|InstrumentationScope|InstrumentationLibrary)\b.*| +-> Attributes::?)$`)
	// The fields of the log's entry follow a batch, and then comes the next entry.
	collectorEnd = regexp.MustCompile(`^(\s+\{".*\}$|\d{4}-\d\d-\d\dT\S+\s+[a-z]+\s)`)
)

func (c *collectorLog) line(line string, out *bytes.Buffer) bool {
	var entry struct{ Msg string }
	if strings.Contains(line, `"ResourceSpans #0\n`) && json.Unmarshal([]byte(line), &entry) == nil {
		for part := range strings.Lines(entry.Msg) {
			c.line(strings.TrimSuffix(part, "\n"), out)
		}
		c.flush(out)
		return true
	}
	if strings.Contains(line, " #") {
		if batch := collectorBatch.FindStringSubmatch(line); batch != nil {
			if c.flush(out); batch[1] == "Spans" {
				c.resource = map[string]string{}
				c.attributes = c.resource
			}
			return c.resource != nil
		}
	}
	if c.resource == nil {
		return false
	}
	item, listed := strings.CutPrefix(strings.TrimLeft(line, " "), "-> ")
	key, value, named := strings.Cut(item+" ", ": ")
	value = strings.TrimSuffix(value, " ")
	switch heading := collectorHeading.FindStringSubmatch(line); {
	case heading != nil:
		c.begin(heading[1], out)
	case listed && named && (c.part == nil || strings.HasPrefix(line, "      ")):
		c.endValue()
		c.key = key
		c.value.WriteString(value)
	case listed && named:
		c.field(c.part, key, value)
	case collectorEnd.MatchString(line):
		c.flush(out)
		return line[0] <= ' '
	case c.key != "":
		c.value.WriteString("\n" + line[:min(len(line), max(0, maxWholeLen-c.value.Len()))])
	case named && c.span != nil && strings.HasPrefix(line, "    "):
		c.field(c.span.fields, strings.TrimSpace(key), value)
	default:
		return false
	}
	return true
}

func (c *collectorLog) begin(what string, out *bytes.Buffer) {
	c.endValue()
	switch attributes := map[string]string{}; {
	case what == "":
	case what == "Span":
		c.endSpan(out)
		c.span = &printedSpan{fields: map[string]any{"attributes": attributes}, status: map[string]string{}}
		c.attributes = attributes
	case what == "SpanEvent" && c.span != nil:
		c.attributes, c.part = attributes, map[string]any{"attributes": attributes}
		c.span.events = append(c.span.events, c.part)
	case what == "SpanLink" && c.span != nil:
		c.attributes, c.part = attributes, map[string]any{"attributes": attributes}
		c.span.links = append(c.span.links, c.part)
	default:
		c.endSpan(out)
	}
}

func (c *collectorLog) field(of map[string]any, key, value string) {
	switch name := collectorKeys[key]; {
	case key == "Status code" || key == "Status message":
		c.span.status[strings.TrimPrefix(key, "Status ")] = value
	case strings.HasSuffix(name, "UnixNano"):
		of[name] = value // which is malformed, unless it is a time
		if at, err := time.Parse("2006-01-02 15:04:05 -0700 MST", value); err == nil {
			of[name] = at.UnixNano()
		}
	case name != "":
		of[name] = value
	}
}

func (c *collectorLog) endValue() {
	if c.key != "" && c.attributes != nil {
		c.attributes[c.key] = collectorValue.ReplaceAllString(strings.TrimRight(c.value.String(), "\n"), "$1")
	}
	c.key = ""
	c.value.Reset()
}

func (c *collectorLog) endSpan(out *bytes.Buffer) {
	c.endValue()
	s := c.span
	c.span, c.attributes, c.part = nil, nil, nil
	if s == nil {
		return
	}
	if _, whole := s.status["message"]; !whole {
		out.WriteString(`{"traceId":` + cutJSON)
		return
	}
	s.fields["status"], s.fields["events"], s.fields["links"] = s.status, s.events, s.links
	s.fields["resource"] = map[string]any{"attributes": c.resource}
	out.Write(append(appendJSON(out.AvailableBuffer(), s.fields), '\n'))
}

func (c *collectorLog) flush(out *bytes.Buffer) {
	c.endSpan(out)
	c.resource = nil
}
