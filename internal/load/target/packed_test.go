package target

import (
	"fmt"
	"os"
	"testing"

	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
	"google.golang.org/protobuf/types/known/typepb"

	health "google.golang.org/grpc/health/grpc_health_v1"
)

func TestAnyHoldsWellKnownTypesAndThoseThatTheServerDescribes(t *testing.T) {
	asked := 0
	option := (&typepb.Option{}).ProtoReflect().Descriptor() // its value is an Any
	m := &grpcMethod{input: option, output: option, types: &packedTypes{
		Types: dynamicpb.NewTypes(new(protoregistry.Files)), asked: map[string]protoreflect.MessageType{},
		ask: func(symbol string) ([]*descriptorpb.FileDescriptorProto, error) {
			asked++
			if symbol != "grpc.health.v1.HealthCheckRequest" {
				return nil, os.ErrNotExist
			}
			return []*descriptorpb.FileDescriptorProto{protodesc.ToFileDescriptorProto(health.File_grpc_health_v1_health_proto)}, nil
		}}}
	const mistake = "the body is not a google.protobuf.Option: "
	for value, want := range map[string]string{
		`"@type":"x/google.protobuf.StringValue","value":"hi"`:        "<nil>",
		`"@type":"x/grpc.health.v1.HealthCheckRequest","service":"a"`: "<nil>",
		`"@type":"x/t.Unknown"`:                                       mistake + "an Any holds a type that is not described",
		"\"@type\":\"x/google.protobuf.Duration\",\n\"value\":\"é5\"": mistake + `the value of "value" has the wrong shape`,
	} {
		body := `{"name":"n","value":{` + value + `}}`
		encoded, err := m.encode([]byte(body))
		if fmt.Sprint(err) != want {
			t.Errorf("%s: %v", body, err)
		} else if back, _ := m.decode(encoded); err == nil && string(back) != body {
			t.Errorf("%s came back as %s", body, back)
		}
	}
	if asked != 2 {
		t.Errorf("the server was asked %d times for two types", asked)
	}
}
