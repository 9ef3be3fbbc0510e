package otlp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// answerKey finds, in a call's context, the function that answers it.
type answerKey struct{}

func newGRPCServer() *grpc.Server {
	return grpc.NewServer(grpc.ForceServerCodec(bytesCodec{}), grpc.MaxRecvMsgSize(maxRequest),
		grpc.RPCDecompressor(grpc.NewGZIPDecompressor()), //nolint:staticcheck // its successor would register gzip for the user's clients too
		grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
			return stream.Context().Value(answerKey{}).(func(grpc.ServerStream) error)(stream)
		}))
}

// serveGRPC reads an export whole before grpc-go sees it, since grpc-go would buffer it without
// limit. Of any other call grpc-go sees no message.
func (r *Receiver) serveGRPC(w http.ResponseWriter, req *http.Request) {
	var call []byte
	var failure *refusal
	if req.URL.Path == grpcExport {
		call, failure = r.hold(req.Body, maxRequest+grpcHeader)
	}
	defer r.inFlight.Release(int64(cap(call)))
	if encoding := req.Header.Get("Grpc-Encoding"); encoding != "" && encoding != "identity" && encoding != "gzip" {
		failure = errCompression
		req.Header.Del("Grpc-Encoding") // or grpc-go would refuse it uncounted
	}
	answer := func(stream grpc.ServerStream) error {
		rejected, failure := r.route(req, func() (rejection, *refusal) {
			if failure != nil {
				return rejection{}, failure
			}
			return r.receive(stream)
		})
		if failure != nil {
			return status.Error(failure.code, failure.message)
		}
		return stream.SendMsg(rejected.wire())
	}
	held := req.WithContext(context.WithValue(req.Context(), answerKey{}, answer))
	held.Body = io.NopCloser(bytes.NewReader(call))
	w.Header().Set("Grpc-Accept-Encoding", "gzip")
	r.grpc.ServeHTTP(w, held)
}

func (r *Receiver) receive(stream grpc.ServerStream) (rejection, *refusal) {
	r.unpacking.Lock()
	defer r.unpacking.Unlock()
	var message []byte
	switch err := stream.RecvMsg(&message); {
	case errors.Is(err, io.EOF):
		return rejection{}, malformed(errors.New("the call holds no message"))
	case status.Code(err) == codes.ResourceExhausted:
		return rejection{}, tooLarge()
	case err != nil:
		return rejection{}, malformed(fmt.Errorf("reading the export: %s", status.Convert(err).Message()))
	}
	return r.store(stream.Context(), message, false)
}
