package otlp

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"testing"

	trace "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/perfcage/perfcage/test/sidebyside"
)

// A transcoder turns an export into its line. The libraries' do not select, count or redact spans,
// and have no limits, which favours them.
type transcoder struct {
	name string
	line func(body []byte, isJSON bool) ([]byte, error)
}

// scripts/bench-plumbing adds testdata/pdata_test.go, whose module is kept out of go.mod.
var transcoders = []transcoder{{"protojson", lineByProtojson}}

// lineByProtojson gets hex ids from protojson by handing it the bytes whose base64 is that hex.
func lineByProtojson(body []byte, isJSON bool) ([]byte, error) {
	var data trace.TracesData
	unmarshal := proto.Unmarshal
	if isJSON {
		unmarshal = protojson.Unmarshal
	}
	if err := unmarshal(body, &data); err != nil {
		return nil, err
	}
	for _, resource := range data.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			for _, s := range scope.GetSpans() {
				for _, id := range []*[]byte{&s.TraceId, &s.SpanId, &s.ParentSpanId} {
					if !isJSON {
						*id, _ = base64.StdEncoding.DecodeString(hex.EncodeToString(*id))
					}
				}
			}
		}
	}
	return protojson.MarshalOptions{UseEnumNumbers: true}.Marshal(&data)
}

func discarding(b *testing.B) *Receiver {
	r, err := Listen(Config{Out: io.Discard, MaxBytes: math.MaxInt64})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = r.Close() })
	return r
}

func side(b *testing.B, name, addr, mediaType string) sidebyside.Side {
	return sidebyside.Side{Name: name, Run: func() { send(b, addr, mediaType) }}
}

// BenchmarkLibraryTranscoder times the whole receiver, from the socket to the line.
func BenchmarkLibraryTranscoder(b *testing.B) {
	for _, c := range [][2]string{{"protobuf", protobufType}, {"json", jsonType}} {
		b.Run(c[0], func(b *testing.B) {
			sides := []sidebyside.Side{side(b, "ours", discarding(b).Addr(), c[1])}
			for _, t := range transcoders {
				server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
					body := bytes.NewBuffer(make([]byte, 0, req.ContentLength+bytes.MinRead))
					_, _ = body.ReadFrom(req.Body) // a short body fails to parse
					if _, err := t.line(body.Bytes(), c[1] == jsonType); err != nil {
						http.Error(w, err.Error(), http.StatusBadRequest)
					}
				}))
				defer server.Close()
				sides = append(sides, side(b, t.name, server.Listener.Addr().String(), c[1]))
			}
			sidebyside.Compare(b, batchesSent*batchSpans, sides...)
		})
	}
}
