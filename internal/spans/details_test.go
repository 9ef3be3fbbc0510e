package spans

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

func readWith(t *testing.T, data string, opts Options) *Store {
	t.Helper()
	s, err := readBytes([]byte(data), opts)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func protoText(number protowire.Number, parts ...string) string {
	return string(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), strings.Join(parts, "")))
}

func protoTime(number protowire.Number, ns uint64) string {
	return string(protowire.AppendFixed64(protowire.AppendTag(nil, number, protowire.Fixed64Type), ns))
}

func TestMessagesAndEventsAreKept(t *testing.T) {
	const otlp = `{"traceId":"0123456789abcdef0123456789abcdef","spanId":"00000000000000a1","name":"a","startTimeUnixNano":"1700000000000000000","endTimeUnixNano":"1700000001000000000",`
	const exception = `"events":[{"attributes":[{"key":"exception.message","value":{"stringValue":"thrown"}}],"name":"exception","timeUnixNano":"1700000000000002000"}],`
	const thrown = " [{exception 2000 [{exception.message thrown}]}]"
	const jaeger = `{"traceID":"1","spanID":"2","operationName":"a","startTime":1700000000000000,"duration":9,`
	for name, c := range map[string]struct{ data, want string }{
		"a status before an exception": {otlp + exception + `"status":{"message":"said","code":2}}`, "said" + thrown},
		"an exception before a tag":    {otlp + `"attributes":[{"key":"error.msg","value":{"stringValue":"tag"}}],` + exception + `"status":{"code":2}}`, "thrown" + thrown},
		"no message without a failure": {otlp + exception + `"status":{}}`, thrown},
		"protobuf": {protoText(1, protoText(2, protoText(2, protoText(1, "t"), protoText(2, "12345678"), protoTime(7, 1000), protoTime(8, 9000),
			protoText(11, protoTime(1, 3000), protoText(2, "exception"), protoText(3, protoText(1, "exception.message"), protoText(2, protoText(1, "thrown")))),
			protoText(15, protoText(2, "said"), "\x18\x02")))), "said" + thrown},
		"Jaeger": {jaeger + `"tags":[{"key":"error","value":true}],"logs":[{"timestamp":1700000000000002,"fields":[{"key":"event","value":"error"},{"key":"message","value":"lost"}]}]}`,
			"lost [{error 2000 [{message lost}]}]"},
		"Zipkin": {`{"traceId":"1","id":"2","timestamp":1700000000000000,"duration":9,"tags":{"error":"refused"},"annotations":[{"timestamp":1700000000000002,"value":"ws"}]}`, "refused [{ws 2000 []}]"},
		"Go": {`{"Name":"a","SpanContext":{"TraceID":"1","SpanID":"2"},"StartTime":"2024-01-01T00:00:00Z","EndTime":"2024-01-01T00:00:01Z",` +
			`"Events":[{"Name":"e","Attributes":null,"Time":"2024-01-01T00:00:00.000002Z"}],"Status":{"Code":"Error","Description":"said"}}`, "said [{e 2000 []}]"},
		"a column": {"trace_id,span_id,name,start,duration_ms,status,status_message\n1,2,a,1700000000,3,error,said\n", "said []"},
	} {
		read := readWith(t, c.data, Options{})
		for _, s := range []*Store{read, read.Copy([]int32{0})} {
			if got := fmt.Sprint(s.Message(0), " ", s.Events(0)); got != c.want {
				t.Errorf("%s: got %q, want %q", name, got, c.want)
			}
		}
	}
}

func TestMessagesSurviveSelect(t *testing.T) {
	s := Build([]Span{{Trace: 1, ID: 1, Start: 1}, {Trace: 2, ID: 1, Start: 2, Failed: true, Message: "no", Attrs: map[string]string{"k": "v"}}})
	s = s.Select(func(t int) bool { return t == 1 })
	if s.Message(0) != "no" || len(s.Attrs(0)) != 1 {
		t.Errorf("message %q, attributes %v", s.Message(0), s.Attrs(0))
	}
}

func TestOnlyTheTraceAskedForHasItsIDLikeAttributes(t *testing.T) {
	var data strings.Builder
	for n := range MaxValues + 10 {
		fmt.Fprintf(&data, `{"traceId":"f%04xe","id":"1","timestamp":%d,"duration":1,"tags":{"user.id":"%d"}}`+"\n", n, n+1, n)
	}
	s := readWith(t, data.String(), Options{Trace: "f0007"})
	asked, _ := s.Recorded(7)
	other, _ := s.Recorded(8)
	if got := fmt.Sprint(asked, other); got != "[{user.id 7}] []" {
		t.Error(got)
	}
}

func TestRoutineEventsAreBoundedAndLeaveRoomForFailures(t *testing.T) {
	var data strings.Builder
	const spans = 30_000
	for n := range spans {
		fmt.Fprintf(&data, `{"traceId":"1","id":"%x","timestamp":%[1]d,"duration":1,"annotations":[{"value":"%0250[1]d"}]}`+"\n", n+1)
	}
	data.WriteString(`{"spans":[{"traceId":"00000000000000000000000000000001","spanId":"0000000000ffffff","startTimeUnixNano":"1700000000000000000","endTimeUnixNano":"1700000001000000000",` +
		`"events":[{"name":"exception","attributes":[{"key":"exception.message","value":{"stringValue":"late"}}]}],"status":{"code":2}}]}`)
	s := readWith(t, data.String(), Options{})
	if len(s.details) >= spans || !s.Quality.DetailsCut || s.Message(spans) != "late" || len(s.Events(spans)) != 1 {
		t.Errorf("%d details, cut %v, message %q, events %v", len(s.details), s.Quality.DetailsCut, s.Message(spans), s.Events(spans))
	}
}
