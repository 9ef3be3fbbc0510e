package otlp

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"

	"github.com/go-faster/jx"
	"github.com/klauspost/compress/gzip"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/encoding/protowire"
)

const (
	protobufType = "application/x-protobuf"
	jsonType     = "application/json"
	grpcType     = "application/grpc"
	grpcPrefix   = "/opentelemetry.proto.collector."
	grpcExport   = grpcPrefix + "trace.v1.TraceService/Export"
	grpcHeader   = 5 // bytes before a message
)

// A refusal is a failed request, in the terms of both transports.
type refusal struct {
	status  int
	code    codes.Code
	message string
}

func malformed(err error) *refusal {
	return &refusal{http.StatusBadRequest, codes.InvalidArgument, err.Error()}
}

func tooLarge() *refusal {
	return &refusal{http.StatusRequestEntityTooLarge, codes.ResourceExhausted,
		fmt.Sprintf("an export may hold at most %d MiB", maxRequest>>20)}
}

func unavailable(why string) *refusal {
	return &refusal{http.StatusServiceUnavailable, codes.Unavailable, why}
}

func unsupported(status int, what string) *refusal {
	return &refusal{status, codes.Unimplemented, what}
}

var errCompression = unsupported(http.StatusUnsupportedMediaType, "compression must be gzip or none")

// serve answers both transports, so that they share one port and the same limits.
func (r *Receiver) serve(w http.ResponseWriter, req *http.Request) {
	mediaType, _, _ := mime.ParseMediaType(req.Header.Get("Content-Type"))
	if mediaType == grpcType || mediaType == grpcType+"+proto" {
		r.serveGRPC(w, req)
		return
	}
	rejected, failure := r.route(req, func() (rejection, *refusal) { return r.export(req, mediaType) })
	answerHTTP(w, mediaType == jsonType, rejected, failure)
}

// route calls export if the request is one of spans, and counts a refusal.
func (r *Receiver) route(req *http.Request, export func() (rejection, *refusal)) (rejected rejection, failure *refusal) {
	switch req.URL.Path {
	case "/v1/traces", grpcExport:
		rejected, failure = export()
	case "/v1/metrics", "/v1/logs",
		grpcPrefix + "metrics.v1.MetricsService/Export", grpcPrefix + "logs.v1.LogsService/Export":
		_, _ = io.CopyN(io.Discard, req.Body, maxRequest) // accepted, so that SDKs do not retry, and dropped
	default:
		failure = unsupported(http.StatusNotFound, "spans go to /v1/traces")
	}
	if failure != nil && req.Method == http.MethodPost {
		r.countRefusal(failure)
	}
	return rejected, failure
}

func (r *Receiver) export(req *http.Request, mediaType string) (rejection, *refusal) {
	source, failure := payload(req, mediaType)
	if failure != nil {
		return rejection{}, failure
	}
	body, failure := r.hold(source, maxRequest)
	defer r.inFlight.Release(int64(cap(body)))
	if failure != nil {
		return rejection{}, failure
	}
	return r.store(req.Context(), body, mediaType == jsonType)
}

// hold reads up to limit bytes, and reserves memory as they arrive: a stated length says nothing once
// it is compressed. Even after a refusal the caller must release the body's capacity.
func (r *Receiver) hold(source io.Reader, limit int) (body []byte, _ *refusal) {
	for {
		if len(body) == cap(body) {
			size := min(max(2*cap(body), 64<<10), limit+1)
			if !r.inFlight.TryAcquire(int64(size - cap(body))) {
				return body, unavailable("too many large exports at once")
			}
			body = append(make([]byte, 0, size), body...)
		}
		n, err := source.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
		var overLimit *http.MaxBytesError
		switch {
		case len(body) > limit || errors.As(err, &overLimit):
			return body, tooLarge()
		case errors.Is(err, io.EOF):
			return body, nil
		case err != nil:
			return body, malformed(fmt.Errorf("reading the export: %w", err))
		}
	}
}

// payload returns the request's message, decompressed.
func payload(req *http.Request, mediaType string) (io.Reader, *refusal) {
	switch {
	case req.Method != http.MethodPost:
		return nil, unsupported(http.StatusMethodNotAllowed, "exports use POST")
	case mediaType != protobufType && mediaType != jsonType:
		return nil, unsupported(http.StatusUnsupportedMediaType, "Content-Type must be "+protobufType+" or "+jsonType)
	case req.ContentLength > maxRequest:
		return nil, tooLarge()
	}
	source := http.MaxBytesReader(nil, req.Body, maxRequest)
	switch strings.ToLower(req.Header.Get("Content-Encoding")) {
	case "", "identity":
		return source, nil
	case "gzip":
		unzipped, err := gzip.NewReader(source)
		if err != nil {
			return nil, malformed(fmt.Errorf("reading the export: %w", err))
		}
		return unzipped, nil
	}
	return nil, errCompression
}

// wire returns an ExportTraceServiceResponse.
func (r rejection) wire() []byte {
	if r.spans == 0 {
		return nil
	}
	return protowire.AppendBytes(protowire.AppendTag(nil, 1, protowire.BytesType), numberAndText(uint64(r.spans), r.reason))
}

// numberAndText encodes both google.rpc.Status and ExportTracePartialSuccess.
func numberAndText(number uint64, text string) []byte {
	b := protowire.AppendVarint(protowire.AppendTag(nil, 1, protowire.VarintType), number)
	return protowire.AppendString(protowire.AppendTag(b, 2, protowire.BytesType), validText(text))
}

func answerHTTP(w http.ResponseWriter, isJSON bool, rejected rejection, failure *refusal) {
	status := http.StatusOK
	contentType := protobufType
	answer := rejected.wire()
	if failure != nil {
		status = failure.status
		answer = numberAndText(uint64(failure.code), failure.message)
	}
	if isJSON {
		contentType, answer = jsonType, []byte("{}")
		if failure != nil {
			answer = fmt.Appendf(nil, `{"code":%d,"message":%s}`, failure.code, quote(failure.message))
		} else if rejected.spans > 0 {
			answer = fmt.Appendf(nil, `{"partialSuccess":{"rejectedSpans":"%d","errorMessage":%s}}`, rejected.spans, quote(rejected.reason))
		}
	}
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_, _ = w.Write(answer) // a sender that has gone needs no answer
}

func quote(s string) []byte {
	var w jx.Writer
	w.Str(validText(s))
	return w.Buf
}
