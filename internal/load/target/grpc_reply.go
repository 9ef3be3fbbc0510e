package target

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"strconv"
	"strings"

	"golang.org/x/net/http2"
	"google.golang.org/grpc/codes"

	"github.com/perfcage/perfcage/internal/load/h2"
)

// grpcReader cuts the body of a call's reply into messages. One that nobody looks at is not kept.
type grpcReader struct {
	method   *grpcMethod
	exchange *h2.Exchange
	listener *listener // nil for a unary call
	decodes  bool

	prefix  [messagePrefix]byte
	have    int // of the prefix
	left    int // of the message
	message []byte
	count   int
}

var errOverLimit = errors.New("received message larger than max")

func (g *grpcReader) isGRPC() bool {
	return strings.HasPrefix(g.exchange.Last("content-type"), "application/grpc")
}

func (g *grpcReader) Write(p []byte) (int, error) {
	size := len(p)
	if g.count == 0 && g.have == 0 && !g.isGRPC() {
		return size, nil // a proxy's page
	}
	for len(p) > 0 {
		if g.have < messagePrefix {
			n := copy(g.prefix[g.have:], p)
			g.have, p = g.have+n, p[n:]
			if g.have < messagePrefix {
				break
			}
			g.left, g.message = int(binary.BigEndian.Uint32(g.prefix[1:])), g.message[:0]
			if g.left > MaxMessage {
				return 0, errOverLimit
			}
		}
		n := min(g.left, len(p))
		if g.decodes {
			g.message = append(g.message, p[:n]...)
		}
		g.left, p = g.left-n, p[n:]
		if g.left == 0 {
			if err := g.endMessage(); err != nil {
				return 0, err
			}
		}
	}
	return size, nil
}

func (g *grpcReader) endMessage() (err error) {
	g.have = 0
	g.count++
	if g.listener == nil {
		return nil
	}
	var text []byte
	if g.decodes {
		text, err = g.decode()
		if err != nil {
			return err
		}
	}
	g.listener.arrive()
	return g.listener.message(text, text, nil)
}

// decode gives the latest message as JSON.
func (g *grpcReader) decode() ([]byte, error) {
	if g.prefix[0] == 0 {
		return g.method.decode(g.message)
	}
	var plain bytes.Buffer
	if decompress(&plain, bytes.NewReader(g.message), []string{cmp.Or(g.exchange.Last("grpc-encoding"), "gzip")}, MaxMessage) != nil {
		return nil, errUndecodable
	}
	return g.method.decode(plain.Bytes())
}

// The protocol's codes for a reply that has none of its own.
var (
	codeOfStatus = map[int]codes.Code{
		400: codes.Internal, 401: codes.Unauthenticated, 403: codes.PermissionDenied, 404: codes.Unimplemented,
		429: codes.Unavailable, 502: codes.Unavailable, 503: codes.Unavailable, 504: codes.Unavailable,
	}
	codeOfReset = map[http2.ErrCode]codes.Code{
		http2.ErrCodeRefusedStream: codes.Unavailable, http2.ErrCodeCancel: codes.Canceled,
		http2.ErrCodeEnhanceYourCalm: codes.ResourceExhausted, http2.ErrCodeInadequateSecurity: codes.PermissionDenied,
	}
)

// outcome is the code of a call whose exchange ended with err, and its cause if the server did not choose it.
func (g *grpcReader) outcome(err error) (code codes.Code, cause string) {
	if err != nil {
		return failedCall(err)
	}
	x := g.exchange
	number, err := strconv.ParseUint(x.Last("grpc-status"), 10, 31)
	switch {
	case err != nil && x.Status != 200:
		return cmp.Or(codeOfStatus[x.Status], codes.Unknown), "HTTP status " + strconv.Itoa(x.Status)
	case err != nil && !g.isGRPC():
		return codes.Unknown, "the reply is not gRPC"
	case err != nil:
		return codes.Internal, "the reply has no status"
	case number != 0:
		return codes.Code(number), ""
	case g.have > 0:
		return codes.Internal, "a message is cut short"
	case g.count != 1 && !g.method.serverStreams:
		return codes.Internal, "the reply is not one message"
	}
	return codes.OK, ""
}

func failedCall(err error) (code codes.Code, cause string) {
	reset, isReset := errors.AsType[h2.Reset](err)
	switch plain := networkError(err, nil); {
	case errors.Is(err, errEnough):
		return codes.OK, ""
	case errors.Is(err, errOverLimit):
		return codes.ResourceExhausted, err.Error()
	case errors.Is(plain, context.DeadlineExceeded):
		return codes.DeadlineExceeded, ""
	case isReset:
		return cmp.Or(codeOfReset[reset.Code], codes.Internal), plain.Error()
	default:
		return codes.Unavailable, plain.Error()
	}
}
