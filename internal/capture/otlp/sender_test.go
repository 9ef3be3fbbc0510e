package otlp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	common "go.opentelemetry.io/proto/otlp/common/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

const (
	senderVariable = "OTLP_BENCH_SENDER" // "ADDRESS MEDIA-TYPE"
	batchSpans     = 512                 // the SDKs' default
	batchesSent    = 200
)

func TestMain(m *testing.M) {
	addr, mediaType, isSender := strings.Cut(os.Getenv(senderVariable), " ")
	if !isSender {
		m.Run()
	} else if err := export(addr, mediaType); err != nil {
		log.Fatal(err)
	}
}

// send exports from another process, so that this one's CPU time is the receiver's alone.
func send(b *testing.B, addr, mediaType string) {
	ctx, cancel := context.WithTimeout(b.Context(), time.Minute)
	defer cancel()
	sender := exec.CommandContext(ctx, os.Args[0])
	sender.Env = append(os.Environ(), senderVariable+"="+addr+" "+mediaType)
	if out, err := sender.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
}

func export(addr, mediaType string) error {
	data := usualBatch()
	body, err := proto.Marshal(data)
	if err == nil && mediaType == jsonType {
		body, err = new(encoder).line(body)
	}
	for i := 0; i < batchesSent && err == nil; i++ {
		err = postBatch(addr, mediaType, body)
	}
	return err
}

func postBatch(addr, mediaType string, body []byte) error {
	response, err := http.Post("http://"+addr+"/v1/traces", mediaType, bytes.NewReader(body))
	if err != nil {
		return err
	}
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %q", response.Status, answer)
	}
	return errors.Join(err, response.Body.Close())
}

// usualBatch holds spans as HTTP instrumentation makes them, with five attributes each.
func usualBatch() *trace.TracesData {
	spans := make([]Span, batchSpans)
	for i := range spans {
		start := time.Unix(1777555053, int64(i)*1_000_003)
		spans[i] = Span{
			TraceID: [16]byte{0xab, byte(i / 4)}, SpanID: [8]byte{0xcd, byte(i), byte(i >> 8)}, ParentID: [8]byte{0xef},
			Name: "GET /shop/{id}", Kind: Client, Start: start, End: start.Add(time.Millisecond),
		}
	}
	text := func(key, value string) *common.KeyValue {
		return &common.KeyValue{Key: key, Value: &common.AnyValue{Value: &common.AnyValue_StringValue{StringValue: value}}}
	}
	data := tracesData("api", spans)
	for i, s := range data.ResourceSpans[0].ScopeSpans[0].Spans {
		s.Attributes = []*common.KeyValue{
			text("http.request.method", "GET"), text("http.route", "/shop/{id}"), text("url.path", "/shop/"+strconv.Itoa(i)),
			text("network.peer.address", "10.0.0.7"),
			{Key: "http.response.status_code", Value: &common.AnyValue{Value: &common.AnyValue_IntValue{IntValue: 200}}},
		}
	}
	return data
}
