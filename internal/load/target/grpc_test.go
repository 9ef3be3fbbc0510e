package target

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	interop "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/status"
)

type summing struct {
	interop.UnimplementedTestServiceServer
}

func (summing) StreamingInputCall(stream interop.TestService_StreamingInputCallServer) error {
	for sum := 0; ; {
		r, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return stream.SendAndClose(&interop.StreamingInputCallResponse{AggregatedPayloadSize: int32(sum)})
		} else if err != nil {
			return err
		}
		sum += len(r.GetPayload().GetBody())
	}
}

func (summing) StreamingOutputCall(*interop.StreamingOutputCallRequest, interop.TestService_StreamingOutputCallServer) error {
	return status.Error(codes.DeadlineExceeded, "")
}

// UnaryCall returns in-bin as out-bin, and gives the minutes that are left.
func (summing) UnaryCall(ctx context.Context, r *interop.SimpleRequest) (*interop.SimpleResponse, error) {
	deadline, _ := ctx.Deadline()
	_ = grpc.SetTrailer(ctx, metadata.Pairs("out-bin", strings.Join(metadata.ValueFromIncomingContext(ctx, "in-bin"), "")))
	return &interop.SimpleResponse{Hostname: time.Until(deadline).Round(time.Minute).String(), Payload: &interop.Payload{Body: make([]byte, r.ResponseSize)}},
		status.Error(codes.Code(r.GetResponseStatus().GetCode()), "no such café")
}

func serveGRPC(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer()
	interop.RegisterTestServiceServer(server, summing{})
	healthpb.RegisterHealthServer(server, health.NewServer())
	reflection.Register(server)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func TestGRPCCallsOfEveryKind(t *testing.T) {
	const unary, list = "grpc.testing.TestService/UnaryCall", `{"list_services":""}`
	addr, has := serveGRPC(t), func(path, value string) Match { return Match{JSON: map[string]string{path: value}} }
	for name, c := range map[string]struct {
		call GRPC
		want string
	}{
		"a server's stream": {GRPC{Method: "grpc.health.v1.Health/Watch", Stream: &Stream{Until: has("status", "SERVING")}}, ": first 1 ok"},
		"a client's stream": {GRPC{Method: "grpc.testing.TestService/StreamingInputCall", Expect: has("aggregated_payload_size", "4"),
			Send: []string{`{"payload":{"body":"YWJj"}}`, `{"payload":{"body":"YQ=="}}`}}, ": first 1 ok"},
		"both ways, to a count": {GRPC{Method: "grpc.reflection.v1.ServerReflection/ServerReflectionInfo", Send: []string{list, list, list},
			Stream: &Stream{Messages: 2}, Expect: Match{Contains: "grpc.health.v1.Health"}}, ": first 1 ok, gap 1 ok"},
		"both ways, to the close": {GRPC{Method: "grpc.reflection.v1.ServerReflection/ServerReflectionInfo", Send: []string{list, list}}, ": first 1 ok, gap 1 ok"},
		"a stream that fails":     {GRPC{Method: "grpc.testing.TestService/FullDuplexCall"}, "grpc Unimplemented: first 1 failed"},
		"silent to an expected deadline": {GRPC{Method: "grpc.testing.TestService/StreamingOutputCall",
			Expect: Match{Status: []int{int(codes.DeadlineExceeded)}}}, ": first 1 timed_out, gap 1 timed_out"},
		"the deadline is passed on":  {GRPC{Method: unary, Body: `{"response_size":100000}`, Expect: has("hostname", "7m0s")}, ": "},
		"the server's deadline":      {GRPC{Method: unary, Body: `{"response_status":{"code":4}}`}, "timeout: "},
		"a reply that is over limit": {GRPC{Method: unary, Body: `{"response_size":17000000}`}, "grpc ResourceExhausted: received message larger than max: "},
	} {
		c.call.Addr = addr
		if op, _, told := serve(t, nil).measure(c.call, 7*time.Minute); !strings.HasPrefix(op.Error+": "+told, c.want) {
			t.Errorf("%s: %s: %s", name, op.Error, told)
		}
	}

	var got string
	s := serve(t, func(_ http.ResponseWriter, r *http.Request) { got = r.FormValue("v") })
	err := s.send(Workload{Target: Flow{
		{Request: GRPC{Addr: addr, Method: unary, Metadata: map[string]string{"in-bin": "né?"}}, Capture: map[string]Capture{"v": {Header: "out-bin"}}},
		{Request: HTTP{URL: root + "?v=${var.v}"}},
		{Request: GRPC{Addr: addr, Method: unary, Body: `{"response_status":{"code":5}}`}},
	}}, 1)
	if got != "né?" || fmt.Sprint(err) != "step 3: grpc NotFound" || !strings.Contains(fmt.Sprint(s.warnings), "code NotFound, message no such café") {
		t.Errorf("%q, %v, %q", got, err, s.warnings)
	}
}

const healthSource = `syntax = "proto3";
package grpc.health.v1;
import "health/v1/messages.proto";
import "google/protobuf/empty.proto";
service Health { rpc Check(google.protobuf.Empty) returns (Reply); }`

func TestProtoSourcesAreReadWithTheirImports(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "down", http.StatusBadGateway) })
	for _, dir := range []string{"api/health/v1", "elsewhere"} {
		if err := os.MkdirAll(s.Path(dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	s.write("api/health/v1/messages.proto", "\ufeffsyntax = \"proto3\";\r\npackage grpc.health.v1;\r\nmessage Reply { int32 state = 1; }")
	s.write("api/health/v1/service.proto", healthSource)
	s.write("elsewhere/service.proto", healthSource)
	s.write("broken.proto", "syntax = \"proto3\";\nmesage A {}")
	addr := serveGRPC(t)
	for _, c := range []struct {
		call GRPC
		want string
	}{
		{GRPC{Addr: addr, Descriptors: "api/health/v1/service.proto"}, "<nil>"},
		{GRPC{Addr: addr, Descriptors: "elsewhere/service.proto", ImportPaths: []string{"api"}}, "<nil>"},
		{GRPC{Addr: addr, Descriptors: "elsewhere/service.proto"}, `"health/v1/messages.proto" is not found; add its folder to import_paths`},
		{GRPC{Addr: addr, Descriptors: "broken.proto"}, "broken.proto:2:1"},
		{GRPC{Addr: "${api.addr}", Descriptors: "api/health/v1/service.proto"}, "grpc Unavailable: HTTP status 502"},
	} {
		c.call.Method, c.call.Expect = "grpc.health.v1.Health/Check", Match{JSON: map[string]string{"state": "1"}}
		if err := s.send(Workload{Target: c.call}, 1); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: %v, want %s", c.call.Descriptors, err, c.want)
		}
	}
}
