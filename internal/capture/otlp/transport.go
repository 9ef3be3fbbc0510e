package otlp

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strconv"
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

// serve answers both transports. OTLP's one gRPC call is unary, which is an HTTP/2 POST with a
// five-byte prefix and a status in the trailer; serving it here puts it under the same limits.
func (r *Receiver) serve(w http.ResponseWriter, req *http.Request) {
	mediaType, _, _ := mime.ParseMediaType(req.Header.Get("Content-Type"))
	if mediaType == grpcType+"+proto" {
		mediaType = grpcType
	}
	var rejected rejection
	var failure *refusal
	switch req.URL.Path {
	case "/v1/traces", grpcPrefix + "trace.v1.TraceService/Export":
		if rejected, failure = r.export(req, mediaType); failure != nil && req.Method == http.MethodPost {
			r.countRefusal(failure)
		}
	case "/v1/metrics", "/v1/logs",
		grpcPrefix + "metrics.v1.MetricsService/Export", grpcPrefix + "logs.v1.LogsService/Export":
		_, _ = io.CopyN(io.Discard, req.Body, maxRequest) // accepted, so that SDKs do not retry, and dropped
	default:
		failure = unsupported(http.StatusNotFound, "spans go to /v1/traces")
		if req.Method == http.MethodPost {
			r.countRefusal(failure)
		}
	}
	if mediaType == grpcType {
		answerGRPC(w, rejected, failure)
	} else {
		answerHTTP(w, mediaType == jsonType, rejected, failure)
	}
}

func (r *Receiver) export(req *http.Request, mediaType string) (rejection, *refusal) {
	if req.Method != http.MethodPost {
		return rejection{}, unsupported(http.StatusMethodNotAllowed, "exports use POST")
	}
	source, failure := payload(req, mediaType)
	if failure != nil {
		return rejection{}, failure
	}
	// Memory is reserved as the body arrives: a stated length says nothing once it is compressed.
	var body []byte
	defer func() { r.inFlight.Release(int64(cap(body))) }()
	for {
		if len(body) == cap(body) {
			size := min(max(2*cap(body), 64<<10), maxRequest+1)
			if !r.inFlight.TryAcquire(int64(size - cap(body))) {
				return rejection{}, unavailable("too many large exports at once")
			}
			body = append(make([]byte, 0, size), body...)
		}
		n, err := source.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
		var overLimit *http.MaxBytesError
		switch {
		case len(body) > maxRequest || errors.As(err, &overLimit):
			return rejection{}, tooLarge()
		case errors.Is(err, io.EOF):
			return r.store(req.Context(), body, mediaType == jsonType)
		case err != nil:
			return rejection{}, malformed(fmt.Errorf("reading the export: %w", err))
		}
	}
}

// payload returns the request's message, unframed and decompressed.
func payload(req *http.Request, mediaType string) (io.Reader, *refusal) {
	var source io.Reader = http.MaxBytesReader(nil, req.Body, maxRequest+5)
	encoding := req.Header.Get("Content-Encoding")
	switch mediaType {
	case protobufType, jsonType:
		if req.ContentLength > maxRequest {
			return nil, tooLarge()
		}
	case grpcType:
		var prefix [5]byte
		if _, err := io.ReadFull(source, prefix[:]); err != nil {
			return nil, malformed(errors.New("the call holds no message"))
		}
		size := int64(binary.BigEndian.Uint32(prefix[1:]))
		if size > maxRequest {
			return nil, tooLarge()
		}
		source, encoding = &frame{io.LimitedReader{R: source, N: size}}, ""
		if prefix[0] != 0 {
			encoding = req.Header.Get("Grpc-Encoding")
		}
	default:
		return nil, unsupported(http.StatusUnsupportedMediaType, "Content-Type must be "+protobufType+" or "+jsonType)
	}
	switch strings.ToLower(encoding) {
	case "", "identity":
		return source, nil
	case "gzip":
		unzipped, err := gzip.NewReader(source)
		if err != nil {
			return nil, malformed(fmt.Errorf("reading the export: %w", err))
		}
		return unzipped, nil
	}
	return nil, unsupported(http.StatusUnsupportedMediaType, "compression must be gzip or none")
}

// A frame is a gRPC message, which must be as long as its prefix says.
type frame struct{ rest io.LimitedReader }

func (f *frame) Read(p []byte) (int, error) {
	n, err := f.rest.Read(p)
	if errors.Is(err, io.EOF) && f.rest.N > 0 {
		err = io.ErrUnexpectedEOF
	}
	return n, err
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

func answerGRPC(w http.ResponseWriter, rejected rejection, failure *refusal) {
	header := w.Header()
	header.Set("Content-Type", grpcType)
	header.Set("Grpc-Accept-Encoding", "gzip")
	header["Content-Length"] = nil // gRPC's C core refuses an answer that states one
	if failure != nil {
		header.Set("Grpc-Status", strconv.Itoa(int(failure.code)))
		header.Set("Grpc-Message", url.PathEscape(failure.message))
		return
	}
	answer := rejected.wire()
	_, _ = w.Write(append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(answer))), answer...))
	header.Set(http.TrailerPrefix+"Grpc-Status", "0")
}

func answerHTTP(w http.ResponseWriter, isJSON bool, rejected rejection, failure *refusal) {
	status, contentType, answer := http.StatusOK, protobufType, rejected.wire()
	if failure != nil {
		status, answer = failure.status, numberAndText(uint64(failure.code), failure.message)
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
