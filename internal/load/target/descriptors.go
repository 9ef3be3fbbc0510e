package target

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	reflection "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/perfcage/perfcage/internal/text"
)

// askTimeout bounds the reflection of a type that turns up in an Any.
const askTimeout = 5 * time.Second

// grpcMethod is a unary method whose messages are known.
type grpcMethod struct {
	path          string
	input, output protoreflect.MessageDescriptor
	types         *packedTypes
	prebuilt      []byte // the request, if it is the same for every operation
}

func (m *grpcMethod) suggestField(mistake string) string {
	unknown, ok := strings.CutPrefix(mistake, "unknown field ")
	if !ok {
		return ""
	}
	var names []string
	for i := range m.input.Fields().Len() {
		names = append(names, string(m.input.Fields().Get(i).Name()))
	}
	if near := text.Nearest(strings.Trim(unknown, `"`), names); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	return ""
}

func (t *grpcTransport) describeFromSet(content []byte) error {
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal(content, &set); err != nil || len(set.File) == 0 {
		return errors.New("not a descriptor set; make one with protoc --include_imports --descriptor_set_out=FILE")
	}
	return t.describe(set.File, nil)
}

// describe finds the method among files. An import that is missing matters only if the method's
// messages use it: servers often leave out those that just define options.
func (t *grpcTransport) describe(protos []*descriptorpb.FileDescriptorProto, ask describer) error {
	files, err := protodesc.FileOptions{AllowUnresolvable: true}.NewFiles(&descriptorpb.FileDescriptorSet{File: protos})
	if err != nil {
		return fmt.Errorf("read the descriptors: %w", err)
	}
	found, _ := files.FindDescriptorByName(protoreflect.FullName(t.service))
	service, ok := found.(protoreflect.ServiceDescriptor)
	if !ok {
		return notAmong("service", t.service, serviceNames(files))
	}
	method := service.Methods().ByName(protoreflect.Name(t.name))
	if method == nil {
		var names []string
		for i := range service.Methods().Len() {
			names = append(names, string(service.Methods().Get(i).Name()))
		}
		return notAmong("method", t.name, names)
	}
	if method.IsStreamingClient() || method.IsStreamingServer() {
		return fmt.Errorf("%s streams; only unary methods can be called", method.FullName())
	}
	m := &grpcMethod{path: "/" + t.service + "/" + t.name, input: method.Input(), output: method.Output(),
		types: &packedTypes{Types: dynamicpb.NewTypes(files), ask: ask, asked: map[string]protoreflect.MessageType{}}}
	seen := map[protoreflect.FullName]bool{}
	if err := errors.Join(checkDefined(m.input, seen), checkDefined(m.output, seen)); err != nil {
		return err
	}
	if t.body.Static() {
		m.prebuilt, err = m.encode(t.body.Append(nil, nil))
		if err != nil {
			return err
		}
	}
	t.method.Store(m)
	return nil
}

func checkDefined(message protoreflect.MessageDescriptor, seen map[protoreflect.FullName]bool) error {
	if message == nil || seen[message.FullName()] {
		return nil
	}
	seen[message.FullName()] = true
	if message.IsPlaceholder() {
		return fmt.Errorf("%s is not described; give protoc --include_imports", message.FullName())
	}
	for i := range message.Fields().Len() {
		if err := checkDefined(message.Fields().Get(i).Message(), seen); err != nil {
			return err
		}
	}
	return nil
}

func serviceNames(files *protoregistry.Files) (names []string) {
	for file := range files.RangeFiles {
		for i := range file.Services().Len() {
			names = append(names, string(file.Services().Get(i).FullName()))
		}
	}
	return names
}

func notAmong(kind, name string, names []string) error {
	if near := text.Nearest(name, names); near != "" {
		return fmt.Errorf("no %s %s; did you mean %s?", kind, name, near)
	}
	return fmt.Errorf("no %s %s; there are: %s", kind, name, text.List(names, 8))
}

func (t *grpcTransport) describeByReflection(ctx context.Context, conn *grpc.ClientConn) error {
	// The two versions have the same messages, and many servers have only the older.
	version := "v1"
	files, err := reflectService(ctx, conn, version, t.service)
	if status.Code(err) == codes.Unimplemented {
		version = "v1alpha"
		files, err = reflectService(ctx, conn, version, t.service)
	}
	if failure, ok := status.FromError(err); !ok {
		return err
	} else if failure.Code() == codes.Unimplemented {
		return errors.New("the server has no gRPC reflection; turn it on, or set descriptors")
	} else if err != nil {
		return fmt.Errorf("gRPC reflection failed: %w", grpcStatuses.failure(int(failure.Code()), grpcCause(err)))
	}
	return t.describe(files, func(symbol string) ([]*descriptorpb.FileDescriptorProto, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), askTimeout)
		defer cancel()
		return reflectService(ctx, conn, version, symbol)
	})
}

// reflectService fetches the file that defines a service or a message, and those that it imports.
func reflectService(ctx context.Context, conn *grpc.ClientConn, version, service string) ([]*descriptorpb.FileDescriptorProto, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true},
		"/grpc.reflection."+version+".ServerReflection/ServerReflectionInfo")
	if err != nil {
		return nil, err
	}
	r := reflector{stream: stream, known: map[string]bool{}}
	err = r.fetch(&reflection.ServerReflectionRequest{
		MessageRequest: &reflection.ServerReflectionRequest_FileContainingSymbol{FileContainingSymbol: service}})
	if err == nil && len(r.files) == 0 {
		return nil, notAmong("service", service, r.services())
	}
	for i := 0; i < len(r.files); i++ {
		for _, name := range r.files[i].Dependency {
			if err == nil && !r.known[name] {
				err = r.fetch(&reflection.ServerReflectionRequest{
					MessageRequest: &reflection.ServerReflectionRequest_FileByFilename{FileByFilename: name}})
			}
		}
	}
	return r.files, err
}

type reflector struct {
	stream grpc.ClientStream
	files  []*descriptorpb.FileDescriptorProto
	known  map[string]bool
}

func (r *reflector) ask(request *reflection.ServerReflectionRequest) (*reflection.ServerReflectionResponse, error) {
	// When sending gives io.EOF, receiving gives the reason.
	if err := r.stream.SendMsg(request); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	response := &reflection.ServerReflectionResponse{}
	return response, r.stream.RecvMsg(response)
}

// fetch adds the files of the answer, which has none if the server does not know what was asked for.
func (r *reflector) fetch(request *reflection.ServerReflectionRequest) error {
	response, err := r.ask(request)
	if err != nil {
		return err
	}
	for _, encoded := range response.GetFileDescriptorResponse().GetFileDescriptorProto() {
		file := &descriptorpb.FileDescriptorProto{}
		if err := proto.Unmarshal(encoded, file); err != nil {
			return fmt.Errorf("read the server's descriptors: %w", err)
		}
		if !r.known[file.GetName()] {
			r.known[file.GetName()], r.files = true, append(r.files, file)
		}
	}
	return nil
}

func (r *reflector) services() (names []string) {
	response, _ := r.ask(&reflection.ServerReflectionRequest{MessageRequest: &reflection.ServerReflectionRequest_ListServices{}})
	for _, service := range response.GetListServicesResponse().GetService() {
		names = append(names, service.GetName())
	}
	return names
}
