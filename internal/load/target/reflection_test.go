package target

import (
	"context"
	"fmt"
	"net"
	"strings"
	"testing"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"
	reflectionpb "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"
)

// serveReflected serves files by reflection, or with nil those that are linked in.
func serveReflected(t *testing.T, server *grpc.Server, files protodesc.Resolver) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	options := reflection.ServerOptions{Services: server, DescriptorResolver: files}
	reflectionpb.RegisterServerReflectionServer(server, reflection.NewServerV1(options))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

type oneKey struct {
	etcdserverpb.UnimplementedKVServer
}

func (oneKey) Range(context.Context, *etcdserverpb.RangeRequest) (*etcdserverpb.RangeResponse, error) {
	return &etcdserverpb.RangeResponse{Kvs: []*mvccpb.KeyValue{{Version: 7}}}, nil
}

// etcd imports etcd/api/mvccpb/kv.proto, and registers it as kv.proto.
func TestReflectionFindsAnImportUnderAShorterName(t *testing.T) {
	server := grpc.NewServer()
	etcdserverpb.RegisterKVServer(server, oneKey{})
	call := GRPC{
		Addr:   serveReflected(t, server, nil),
		Method: "etcdserverpb.KV/Range",
		Expect: Match{JSON: map[string]string{"kvs.0.version": "7"}},
	}
	if err := serve(t, nil).send(Workload{Target: call}, 1); err != nil {
		t.Error(err)
	}
}

const lacksAnImport = `file {
	name: "health.proto" package: "grpc.health.v1" dependency: "absent.proto"
	message_type { name: "Whole" }
	message_type { name: "Partial" field { name: "x" number: 1 type: TYPE_MESSAGE type_name: ".absent.X" } }
	service {
		name: "Health"
		method { name: "Check" input_type: ".grpc.health.v1.Whole" output_type: ".grpc.health.v1.Whole" }
		method { name: "List" input_type: ".grpc.health.v1.Whole" output_type: ".grpc.health.v1.Partial" }
	}
}`

func TestAnImportThatTheServerLacksStopsOnlyTheMethodsThatUseIt(t *testing.T) {
	var set descriptorpb.FileDescriptorSet
	if err := prototext.Unmarshal([]byte(lacksAnImport), &set); err != nil {
		t.Fatal(err)
	}
	files, err := protodesc.FileOptions{AllowUnresolvable: true}.NewFiles(&set)
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer()
	healthpb.RegisterHealthServer(server, health.NewServer())
	addr := serveReflected(t, server, files)
	for method, want := range map[string]string{"Check": "<nil>", "List": "absent.X is not described"} {
		call := GRPC{Addr: addr, Method: "grpc.health.v1.Health/" + method}
		if err := serve(t, nil).send(Workload{Target: call}, 1); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v, want %s", method, err, want)
		}
	}
}
