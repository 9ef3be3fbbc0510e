package analyze

import (
	"io"
	"time"
)

// SpanOptions says what Spans reads and reports. The zero value is the full analysis of every span.
type SpanOptions struct {
	// Summary asks for the table alone, without own time, which is faster and smaller.
	Summary bool
	// Base holds files or runs to explain the input against. Causes and markers then explain the change.
	Base []string

	// Columns says, for input with one span a row, which column holds what its name does not tell. The keys are trace,
	// span, parent, name, service, pod, start, end, duration, kind, status and error. A time may have its unit, as in "took:ms".
	Columns map[string]string

	// SLOs holds objectives in the span forms, such as "span(db.query).p95 < 5ms".
	SLOs []string
	// Multiplier relaxes the time limits of SLOs; 0 means 1.
	Multiplier float64
	// Strict makes the verdict invalid when a met SLO is close or has too few spans, or the input has any damage.
	Strict bool

	// Services, Operations and Attributes choose the spans of the table and of SLOs; the rest of the
	// report covers the traces that hold such a span. A span must match one of the services, one
	// of the operations, and for each key one of its values. In names, * stands for any text. A
	// span that lacks an attribute takes it from its resource, or else from its nearest ancestor.
	Services   []string
	Operations []string
	Attributes map[string][]string
	// Since and Until, where not zero, keep the traces that start at or after Since and before Until.
	Since, Until time.Time
	// At, where not zero, explains the traces that start at or after it against those before it.
	// With AtClock only its time of day counts, and the input gives the day. For the year 0, the input gives the year.
	At      time.Time
	AtClock bool

	// GroupBy names an attribute whose values split each operation, in SpanReport.Groups.
	GroupBy string

	// Trace asks for the waterfall of one trace, by its id or a unique beginning of it.
	Trace string
	// Slowest is how many of the slowest traces to list; 0 means 10.
	Slowest int

	// Export names a CSV file to write the table's spans to, one a row. Spans reads it back.
	Export string

	// Stdin is what the path "-" reads.
	Stdin io.Reader
	// Progress, if set, is called often, by one goroutine at a time, with the bytes read so far and
	// the bytes in all. total is 0 if that is unknown.
	Progress func(read, total int64)
}
