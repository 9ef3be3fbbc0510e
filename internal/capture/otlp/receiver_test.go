package otlp

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io"
	"math"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	metrics "go.opentelemetry.io/proto/otlp/collector/metrics/v1"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/perfcage/perfcage/internal/system/clock"
)

func listen(t testing.TB, c Config) (r *Receiver, stored func() string) {
	t.Helper()
	var out bytes.Buffer
	c.Out = &out
	r, err := Listen(c)
	if err != nil {
		t.Fatal(err)
	}
	stored = func() string {
		if err := r.Close(); err != nil {
			t.Error(err)
		}
		return out.String()
	}
	t.Cleanup(func() { stored() })
	return r, stored
}

// batch holds n spans that use every kind of field.
func batch(n int) *trace.TracesData {
	spans := make([]Span, n)
	for i := range spans {
		spans[i] = Span{
			TraceID: [16]byte{0xab, byte(i)}, SpanID: [8]byte{0xcd, byte(i)}, ParentID: [8]byte{0xef},
			Name: "GET \"/a\"\n\u00e9", Kind: Client, Error: "refused",
			Start: time.Unix(1777555053, 780274701+int64(i)), End: time.Unix(1777555054, 1),
		}
	}
	data := tracesData("api", spans)
	var attributes []*common.KeyValue
	for _, v := range []*common.AnyValue{
		{Value: &common.AnyValue_IntValue{IntValue: math.MinInt64}},
		{Value: &common.AnyValue_BoolValue{}},
		{Value: &common.AnyValue_DoubleValue{DoubleValue: 0.1}},
		{Value: &common.AnyValue_BytesValue{BytesValue: []byte{0xff, 0}}},
		{Value: &common.AnyValue_ArrayValue{ArrayValue: &common.ArrayValue{Values: []*common.AnyValue{
			{Value: &common.AnyValue_DoubleValue{DoubleValue: math.Inf(-1)}},
		}}}},
	} {
		attributes = append(attributes, &common.KeyValue{Key: "k", Value: v})
	}
	for _, s := range data.ResourceSpans[0].ScopeSpans[0].Spans {
		s.Attributes, s.Flags, s.DroppedLinksCount = attributes, 257, 3
		s.Events = []*trace.Span_Event{{Name: "retry", TimeUnixNano: 5}}
		s.Links = []*trace.Span_Link{{TraceId: s.TraceId, SpanId: s.ParentSpanId}}
	}
	return data
}

func marshal(t testing.TB, m proto.Message) []byte {
	t.Helper()
	wire, err := proto.Marshal(m)
	if err != nil {
		t.Fatal(err)
	}
	return wire
}

var hexID = regexp.MustCompile(`Id":"([0-9a-f]{16}|[0-9a-f]{32})"`)

// decode reads a stored line with protojson, which wants its ids in base64.
func decode(t *testing.T, line string) *trace.TracesData {
	t.Helper()
	if strings.Count(line, "\n") != 1 || !hexID.MatchString(line) {
		t.Fatalf("want one line with hex ids, got %q", line)
	}
	line = hexID.ReplaceAllStringFunc(line, func(s string) string {
		id, _ := hex.DecodeString(s[5 : len(s)-1])
		return `Id":"` + base64.StdEncoding.EncodeToString(id) + `"`
	})
	var data trace.TracesData
	if err := protojson.Unmarshal([]byte(line), &data); err != nil {
		t.Fatalf("%v in %s", err, line)
	}
	return &data
}

func post(t *testing.T, r *Receiver, path, contentType, encoding string, body []byte) (int, string) {
	t.Helper()
	req, _ := http.NewRequest(http.MethodPost, "http://"+r.Addr()+path, bytes.NewReader(body))
	req.Header.Set("Content-Type", contentType)
	req.Header.Set("Content-Encoding", encoding)
	response, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	answer, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(answer)
}

func TestSDKExportersShareOnePort(t *testing.T) {
	for name, client := range map[string]func(addr string) otlptrace.Client{
		"grpc": func(addr string) otlptrace.Client {
			return otlptracegrpc.NewClient(otlptracegrpc.WithEndpointURL("http://" + addr))
		},
		"grpc with gzip": func(addr string) otlptrace.Client {
			return otlptracegrpc.NewClient(otlptracegrpc.WithEndpointURL("http://"+addr), otlptracegrpc.WithCompressor("gzip"))
		},
		"http with gzip, set up by Env": func(addr string) otlptrace.Client {
			for _, variable := range Env(addr) {
				key, value, _ := strings.Cut(variable, "=")
				t.Setenv(key, value)
			}
			return otlptracehttp.NewClient(otlptracehttp.WithCompression(otlptracehttp.GzipCompression))
		},
	} {
		r, stored := listen(t, Config{})
		c, want := client(r.Addr()), batch(200)
		if err := errors.Join(c.Start(t.Context()), c.UploadTraces(t.Context(), want.ResourceSpans), c.Stop(t.Context())); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got := decode(t, stored()); !proto.Equal(got, want) {
			t.Errorf("%s: the stored spans differ from those sent", name)
		}
		if s := r.Stats(); s.Kept != 200 || s.LastArrival.IsZero() {
			t.Errorf("%s: stats %+v", name, s)
		}
	}
}

func TestJSONDialectsAreStoredAlike(t *testing.T) {
	want := batch(2)
	line, _ := new(encoder).line(marshal(t, want))
	loose, _ := protojson.MarshalOptions{UseProtoNames: true, Multiline: true, EmitUnpopulated: false}.Marshal(want)
	for name, body := range map[string]string{
		"as specified":                       string(line),
		"snake case, enum names, base64 ids": string(loose),
		"bare numbers":                       regexp.MustCompile(`(Nano|intValue)":"(-?\d+)"`).ReplaceAllString(string(line), `$1": $2 `),
		"BOM, unknown keys and nulls":        "\uFEFF" + strings.ReplaceAll(string(line), `"name":`, `"new":[{}],"traceState":null,"name":`),
	} {
		r, stored := listen(t, Config{})
		if code, answer := post(t, r, "/v1/traces", "application/json; charset=utf-8", "", []byte(body)); code != 200 || answer != "{}" {
			t.Fatalf("%s: %d %s", name, code, answer)
		}
		if got := decode(t, stored()); !proto.Equal(got, want) {
			t.Errorf("%s: stored %v", name, got)
		}
	}
}

func TestBadRequestsStoreNothing(t *testing.T) {
	var bomb bytes.Buffer
	zipper := gzip.NewWriter(&bomb)
	_, _ = zipper.Write(make([]byte, 1<<20))
	_ = zipper.Close()
	wire := marshal(t, batch(3))
	deep := `{"resourceSpans":[{"resource":{"attributes":[{"value":` + strings.Repeat(`{"arrayValue":{"values":[`, 200)
	r, stored := listen(t, Config{})
	for _, c := range []struct {
		name, contentType, encoding, body string
		code                              int
		says                              string
	}{
		{"cut protobuf", protobufType, "", string(wire[:len(wire)-9]), 400, "not protobuf"},
		{"cut JSON", jsonType, "", `{"resourceSpans":[`, 400, `"code":3`},
		{"two documents", jsonType, "", `{}{}`, 400, "more follows"},
		{"bad id", jsonType, "", `{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"xyz"}]}]}]}`, 400, "traceId"},
		{"deep nesting", jsonType, "", deep, 400, "nested"},
		{"not gzip", protobufType, "gzip", "plain text here", 400, "gzip"},
		{"too large once unzipped", protobufType, "gzip", strings.Repeat(bomb.String(), 65), 413, "64 MiB"},
		{"other compression", protobufType, "br", "", 415, "gzip or none"},
		{"other type", "text/plain", "", "", 415, "Content-Type"},
	} {
		if code, answer := post(t, r, "/v1/traces", c.contentType, c.encoding, []byte(c.body)); code != c.code || !strings.Contains(answer, c.says) {
			t.Errorf("%s: got %d %q, want %d with %q", c.name, code, answer, c.code, c.says)
		}
	}
	for _, path := range []string{"/v1/traces", "/v1/metrics", "/v1/logs"} {
		if code, _ := post(t, r, path, protobufType, "", nil); code != 200 {
			t.Errorf("empty export to %s: %d", path, code)
		}
	}
	if !r.inFlight.TryAcquire(maxInFlight) {
		t.Error("refused requests kept their memory")
	}
	if code, _ := post(t, r, "/v1/traces", protobufType, "", wire); code != http.StatusServiceUnavailable {
		t.Errorf("with no memory to spare: got %d", code)
	}
	if s := r.Stats(); stored() != "" || s.RefusedRequests != 10 || !s.LastArrival.IsZero() {
		t.Errorf("stats %+v, stored %q", s, stored())
	}
}

func TestFloodIsRefusedAndCountedOverGRPC(t *testing.T) {
	r, stored := listen(t, Config{MaxBytes: 20_000})
	conn, err := grpc.NewClient(r.Addr(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	var rejected int64
	for range 20 {
		answer, err := collector.NewTraceServiceClient(conn).Export(t.Context(), &collector.ExportTraceServiceRequest{ResourceSpans: batch(10).ResourceSpans})
		if err != nil {
			t.Fatal(err)
		}
		rejected += answer.GetPartialSuccess().GetRejectedSpans()
	}
	if _, err := metrics.NewMetricsServiceClient(conn).Export(t.Context(), &metrics.ExportMetricsServiceRequest{}); err != nil {
		t.Errorf("metrics: %v", err)
	}
	if s := r.Stats(); s.Kept == 0 || s.Refused != rejected || s.Kept+s.Refused != 200 || !strings.Contains(s.Reason, "size limit") {
		t.Errorf("stats %+v, senders were told of %d", s, rejected)
	}
	if err := conn.Invoke(t.Context(), "/a.B/C", batch(1), batch(1)); status.Code(err) != codes.Unimplemented {
		t.Errorf("unknown method: %v", err)
	}
	if err := r.Write("perfcage", []Span{{TraceID: [16]byte{1}, SpanID: [8]byte{1}, Name: "own"}}); err != nil {
		t.Fatal(err)
	}
	if out := stored(); len(out) > 20_500 || !strings.Contains(out, `"own"`) {
		t.Errorf("stored %d bytes; want the limit kept and the engine's span present", len(out))
	}
}

func TestOnlyTheSpansThatKeepAcceptsAreStored(t *testing.T) {
	r, stored := listen(t, Config{
		Keep: func(id []byte, start uint64) bool { return id[1] == 1 && start == 1777555053780274702 },
	})
	data := batch(3)
	data.ResourceSpans = append(batch(1).ResourceSpans, data.ResourceSpans...)
	data.ResourceSpans[1].ScopeSpans[0].Spans[2].SpanId = nil
	post(t, r, "/v1/traces", protobufType, "", marshal(t, data))
	post(t, r, "/v1/traces", protobufType, "", marshal(t, batch(1)))
	if err := r.Write("perfcage", []Span{{TraceID: [16]byte{1}, SpanID: [8]byte{1}, Error: "refused \xff"}}); err != nil {
		t.Fatal(err)
	}
	received, own, _ := strings.Cut(stored(), "\n")
	if got := decode(t, received+"\n").ResourceSpans; len(got) != 1 || len(got[0].ScopeSpans[0].Spans) != 1 {
		t.Errorf("want one span in one resource, got %v", got)
	}
	if strings.Contains(own, "parentSpanId") {
		t.Errorf("stored %s", stored())
	}
	decode(t, own)
	if s := r.Stats(); s.Kept != 1 || s.Skipped != 3 || s.Refused != 1 {
		t.Errorf("stats %+v", s)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestCloseReportsTheWriteError(t *testing.T) {
	r, err := Listen(Config{Out: fullDisk{}})
	if err != nil {
		t.Fatal(err)
	}
	post(t, r, "/v1/traces", protobufType, "", marshal(t, batch(1)))
	if err := r.Close(); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkStore(b *testing.B) {
	wire := marshal(b, batch(512))
	r, err := Listen(Config{Out: io.Discard, MaxBytes: math.MaxInt64})
	if err != nil {
		b.Fatal(err)
	}
	defer func() { _ = r.Close() }()
	for b.Loop() {
		if _, failure := r.store(context.Background(), wire, false); failure != nil {
			b.Fatal(failure.message)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/512, "ns/span")
}

func TestBadGRPCCallsAreRefusedAndCounted(t *testing.T) {
	r, stored := listen(t, Config{})
	conn, err := grpc.NewClient(r.Addr(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	refused := func(name string, want codes.Code, message []byte, options ...grpc.CallOption) {
		err := conn.Invoke(t.Context(), grpcExport, message, new([]byte), append(options, grpc.ForceCodec(bytesCodec{}))...)
		if status.Code(err) != want {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
	wire := marshal(t, batch(3))
	refused("cut protobuf", codes.InvalidArgument, wire[:len(wire)-9])
	refused("too large once unzipped", codes.ResourceExhausted, make([]byte, maxRequest+1), grpc.UseCompressor("gzip"))
	// A call gives its memory back just after its answer.
	if err := r.inFlight.Acquire(t.Context(), maxInFlight); err != nil {
		t.Fatal(err)
	}
	refused("no memory to spare", codes.Unavailable, wire)

	// As reflection does, this client waits for an answer before it ends its side.
	stream, err := conn.NewStream(t.Context(), &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, "/a.B/C")
	if err != nil || status.Code(stream.RecvMsg(batch(1))) != codes.Unimplemented {
		t.Errorf("an unknown stream was not refused: %v", err)
	}
	// grpc-go answers an oversized message itself, so its count may come after the answer.
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	clock.Poll(ctx, func() bool { return r.Stats().RefusedRequests >= 4 })
	if s := r.Stats(); stored() != "" || s.RefusedRequests != 4 {
		t.Errorf("stats %+v, stored %q", s, stored())
	}
}
