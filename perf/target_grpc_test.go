package perf

import (
	"context"
	"net"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	interop "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/reflection/grpc_reflection_v1alpha"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/perfcage/perfcage/internal/load"
)

const unaryCall = "grpc.testing.TestService/UnaryCall"

// echoService fails with the code in response_size. Otherwise it names its peer and echoes metadata.
type echoService struct {
	interop.UnimplementedTestServiceServer
	peer string
}

func (s echoService) UnaryCall(ctx context.Context, r *interop.SimpleRequest) (*interop.SimpleResponse, error) {
	md, _ := metadata.FromIncomingContext(ctx)
	_ = grpc.SetTrailer(ctx, metadata.Pairs("x-slot", "slot-9"))
	return &interop.SimpleResponse{ServerId: s.peer, Username: strings.Join(md["x-user"], ""), Hostname: strings.Join(md["traceparent"], "")},
		status.Error(codes.Code(r.ResponseSize), "details that vary")
}

func serveEcho(t *testing.T, peer string, register func(*grpc.Server)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer()
	interop.RegisterTestServiceServer(server, echoService{peer: peer})
	register(server)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func withReflection(s *grpc.Server) { reflection.RegisterV1(s) }

func withOldReflection(s *grpc.Server) {
	grpc_reflection_v1alpha.RegisterServerReflectionServer(s, reflection.NewServer(reflection.ServerOptions{Services: s}))
}

func TestAGRPCFlowFollowsACapturedAddress(t *testing.T) {
	coordinator := serveEcho(t, serveEcho(t, "the worker", withOldReflection), withReflection)
	wantLoad(t, "", Load{Target: Flow{{
		Request: GRPC{Addr: coordinator, Method: unaryCall},
		Capture: map[string]Capture{"worker": {JSON: "server_id"}, "slot": {Header: "X-Slot"}},
	}, {
		Request: GRPC{Addr: "${var.worker}", Method: "grpc.testing.TestService.UnaryCall", Metadata: map[string]string{"X-User": "${var.slot}"},
			Expect: Match{Contains: `"username":"slot-9"`, JSON: map[string]string{
				"serverId": "the worker", "oauth_scope": "", "hostname": load.Op{TracePrefix: testTracePrefix}.Traceparent()}}},
	}}}, map[string]int{"ok": 1})
}

func TestGRPCByADescriptorSetReportsCodes(t *testing.T) {
	file := interop.File_grpc_testing_test_proto
	set := &descriptorpb.FileDescriptorSet{File: []*descriptorpb.FileDescriptorProto{protodesc.ToFileDescriptorProto(file)}}
	partial, _ := proto.Marshal(set)
	for i := range file.Imports().Len() {
		set.File = append(set.File, protodesc.ToFileDescriptorProto(file.Imports().Get(i)))
	}
	whole, _ := proto.Marshal(set)
	call := GRPC{Addr: serveEcho(t, "", func(*grpc.Server) {}), Method: unaryCall, Descriptors: loadFile(t, "set.pb", string(whole)),
		Body: `{"response_size": ${data.code}}`, Expect: Match{Status: []int{0, 5}}}
	l := Load{Target: call, Count: 4, Data: loadFile(t, "d.csv", "code\n0\n5\n14\nhunter2\n")}
	wantLoad(t, "", l, map[string]int{"ok": 2, "grpc Unavailable": 1,
		"the body is not a grpc.testing.SimpleRequest: invalid value for int32 field responseSize": 1})

	call.Descriptors = loadFile(t, "set.pb", string(partial))
	l.Target = call
	if err := Validate(Scenario{Load: l}); err == nil || !strings.Contains(err.Error(), "--include_imports") {
		t.Errorf("without the imports: %v", err)
	}
}

func TestGRPCMistakesAreFoundBeforeTheClockStarts(t *testing.T) {
	addr := serveEcho(t, "", withReflection)
	for want, call := range map[string]GRPC{
		"did you mean grpc.testing.TestService?":        {Addr: addr, Method: "grpc.testing.TestServce/UnaryCall"},
		"no method UnaryCal; did you mean UnaryCall?":   {Addr: addr, Method: "grpc.testing.TestService/UnaryCal"},
		"does not stream":                               {Addr: addr, Method: unaryCall, Stream: &Stream{Messages: 2}},
		"takes one message":                             {Addr: addr, Method: unaryCall, Send: []string{"{}", "{}"}},
		`"respons_size"; did you mean "response_size"?`: {Addr: addr, Method: unaryCall, Body: `{"respons_size": 1}`},
		"the server has no gRPC reflection":             {Addr: serveEcho(t, "", func(*grpc.Server) {}), Method: unaryCall},
	} {
		if _, err := openLoad(t, "", Load{Target: call, Count: 1}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
}
