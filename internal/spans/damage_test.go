package spans

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	logspb "go.opentelemetry.io/proto/otlp/logs/v1"
	metricspb "go.opentelemetry.io/proto/otlp/metrics/v1"
	"google.golang.org/protobuf/proto"
)

// line is one OTLP record with a span for each id.
func line(ids ...int) string {
	var spans []string
	for _, id := range ids {
		spans = append(spans, fmt.Sprintf(`{"traceId":"%032x","spanId":"%016x","name":"op","startTimeUnixNano":"1700000000000000000","endTimeUnixNano":"17000000000000%05d"}`, id, id, id))
	}
	return `{"resourceSpans":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"api"}}]},"scopeSpans":[{"spans":[` + strings.Join(spans, ",") + "]}]}]}\n"
}

func TestOtherRecordsBetweenSpansAreCountedAndSkipped(t *testing.T) {
	s := mustRead(t, "2026-01-01 starting {level=info}\n"+line(1)+"[INFO] ready\n[2026-01-01 10:00] x\n{oops}\n"+
		`{"level":"info","name":7,"spans":3,"trace_id":"abc"}`+"\n"+line(2)+
		`{"resourceMetrics":[{"scopeMetrics":[{"metrics":[{"name":"m","sum":{"dataPoints":[{"startTimeUnixNano":"1"}]}}]}]}]}`+"\n"+
		"collector-1  | "+line(3)+"bye")
	if q := s.Quality; s.Len() != 3 || q.Records != 3 || q.TextLines != 6 || q.OtherRecords != 1 || q.OtherSignals != 1 || q.Damaged != 0 {
		t.Errorf("%d spans with quality %+v", s.Len(), q)
	}
}

func TestLogLinesWithinAnArrayOfSpansAreSkipped(t *testing.T) {
	span := func(id int) string { return fmt.Sprintf(`{"traceId":"1","id":"%d","timestamp":1,"duration":1}`, id) }
	s := mustRead(t, "[\n"+span(1)+",\nWARN disk is slow\n"+span(2)+"\n2026-01-01 tick\n,"+span(3)+"]\n")
	if q := s.Quality; s.Len() != 3 || q.TextLines != 2 || q.Damaged != 0 {
		t.Errorf("%d spans with quality %+v", s.Len(), q)
	}
}

func TestProtobufMetricsAndLogsAreNotTakenForSpans(t *testing.T) {
	spans := randomSpans(seeded(1), 2)
	metrics := must(proto.Marshal(&metricspb.MetricsData{ResourceMetrics: []*metricspb.ResourceMetrics{{ScopeMetrics: []*metricspb.ScopeMetrics{{
		Metrics: []*metricspb.Metric{{Name: "requests", Description: "how many there were", Data: &metricspb.Metric_Gauge{Gauge: &metricspb.Gauge{}}}},
	}}}}}))
	logs := must(proto.Marshal(&logspb.LogsData{ResourceLogs: []*logspb.ResourceLogs{{ScopeLogs: []*logspb.ScopeLogs{{
		LogRecords: []*logspb.LogRecord{{TimeUnixNano: 5, SeverityText: "INFO"}},
	}}}}}))
	s := mustRead(t, slices.Concat(metrics, otlpProto(spans), logs))
	sameSpans(t, s, Build(spans))
	if s.Quality.OtherSignals != 2 {
		t.Errorf("quality is %+v, want two other signals", s.Quality)
	}
}

func TestALineCutAnywhereCostsOnlyItself(t *testing.T) {
	first, middle, last := line(1), line(2, 3), line(4)
	for n := 1; n < len(middle)-1; n++ {
		for after, want := range map[string]int{"": 1, "\n" + last: 2} {
			s, err := readBytes([]byte(first+middle[:n]+after), Options{chunkSize: 400})
			if err != nil {
				t.Fatal(err)
			}
			q := s.Quality
			if s.Len() != want || q.Damaged != 1 || !strings.Contains(q.Problems[0], fmt.Sprintf("the record at byte %d is cut short", len(first))) {
				t.Fatalf("after %q: %d spans, want %d; quality %+v", middle[:n], s.Len(), want, q)
			}
		}
	}
}

func TestARecordAppendedToACutOneIsKept(t *testing.T) {
	cut := line(2)[:strings.Index(line(2), "startTime")+4]
	if s := mustRead(t, line(1)+cut+line(3)+line(4)); s.Len() != 3 || s.Quality.Damaged != 1 {
		t.Errorf("%d spans with quality %+v", s.Len(), s.Quality)
	}
}

func TestACutDocumentKeepsItsWholeSpans(t *testing.T) {
	doc := line(1, 2, 3)
	s := mustRead(t, doc[:len(doc)-20])
	want := fmt.Sprintf("standard input: the record at byte 0 is cut short at byte %d; its 2 whole spans are kept", len(doc)-20)
	if s.Len() != 2 || s.Ops[0].Service != "api" || !slices.Equal(s.Quality.Problems, []string{want}) {
		t.Errorf("%d spans of %v, with %q", s.Len(), s.Ops, s.Quality.Problems)
	}
}

func TestCutBinaryFilesKeepTheirWholeRecordsAndWarn(t *testing.T) {
	r := seeded(3)
	spans := randomSpans(r, 60)
	lines := otlpLines(r, spans)
	for name, data := range map[string][]byte{
		"gzip": gzipped(lines), "zstd": slices.Concat(zstdFrame(lines[:len(lines)/2]), zstdFrame(lines[len(lines)/2:])),
		"bare protobuf": otlpProto(spans), "framed protobuf": framed(spans, otlpProto),
		"zstd batches": framed(spans, func(s []Span) []byte { return zstdFrame(otlpProto(s)) }),
	} {
		s := mustRead(t, data[:len(data)*3/4])
		if problems := strings.Join(s.Quality.Problems, "\n"); s.Len() < len(spans)/3 || s.Len() >= len(spans) || !strings.Contains(problems, "cut short") || !strings.Contains(problems, "byte") {
			t.Errorf("%s: %d of %d spans, with %q", name, s.Len(), len(spans), problems)
		}
	}
}

func TestInputWithoutSpansIsAnErrorThatListsTheFormats(t *testing.T) {
	for _, data := range []string{"", "null", "[]", "{}", `{"resourceSpans":[]}`, "hello\n", `{"data":null}`, "\x00\x01\x02\x03\x04", line(1)[:40], "PK\x03\x04abcd"} {
		if _, err := readBytes([]byte(data), Options{}); !errors.Is(err, ErrNoSpans) || !strings.Contains(err.Error(), "Zipkin") {
			t.Errorf("%q gives %v", data, err)
		}
	}
	_, err := readBytes([]byte(`[{"traceId":"1","id":"1"}]`), Options{})
	if !errors.Is(err, ErrNoSpans) || !strings.Contains(err.Error(), "1 have no start or no end") {
		t.Errorf("only untimed spans give %v", err)
	}
}

func TestAFailingDiskIsAnErrorAndNotAShortFile(t *testing.T) {
	failure := errors.New("input/output error")
	stdin := io.MultiReader(strings.NewReader(line(1)), iotest.ErrReader(failure))
	if _, err := Read(t.Context(), []string{"-"}, Options{Stdin: stdin}); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}

// endless yields what next returns, for ever.
type endless struct {
	next func(n int) string
	n    int
	buf  bytes.Buffer
}

func (e *endless) Read(b []byte) (int, error) {
	for ; e.buf.Len() < len(b); e.n++ {
		e.buf.WriteString(e.next(e.n))
	}
	return e.buf.Read(b)
}

func TestInputPastALimitIsRefusedWithoutReadingOn(t *testing.T) {
	always := func(s string) io.Reader { return &endless{next: func(int) string { return s }} }
	for name, c := range map[string]struct {
		stdin io.Reader
		want  error
	}{
		"arrays":          {always("[[[["), errTooDeep},
		"objects":         {always(`{"data":`), errTooDeep},
		"skipped values":  {always(`{"x":[`), errTooDeep},
		"a name":          {always(strings.Replace(line(1), `"op"`, `"`+strings.Repeat("x", MaxName+1)+`"`, 1)), errNameLength},
		"a frame":         {always("\x7f\xff\xff\xff" + zstdMagic), errTooLong},
		"a proto message": {always("\n\xff\xff\xff\xff\x07\n\x12"), errTooLong},
		"operations": {&endless{next: func(n int) string {
			return fmt.Sprintf(`{"name":"%d","startTimeUnixNano":1,"endTimeUnixNano":2}`, n)
		}}, errOperations},
	} {
		if _, err := Read(t.Context(), []string{"-"}, Options{Stdin: c.stdin, Flat: true}); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestCancellingEndsAReadThatIsBlocked(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	stdin, w := io.Pipe()
	go func() {
		must(io.WriteString(w, line(1)))
		cancel()
	}()
	if _, err := Read(ctx, []string{"-"}, Options{Stdin: stdin}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	must(0, w.Close())
}
