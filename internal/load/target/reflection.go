package target

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	reflection "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/fill"
)

// askTimeout bounds the reflection of a type that turns up in an Any.
const askTimeout = 5 * time.Second

// describeByReflection asks with the stock client, on a connection of its own. v is nil before the load.
func (t *grpcTransport) describeByReflection(ctx context.Context, v *fill.Values) error {
	e, err := t.endpointFor(v)
	if err != nil {
		return err
	}
	security := insecure.NewCredentials()
	if e.tls != nil {
		security = credentials.NewTLS(e.tls)
	}
	var dialErr atomic.Pointer[error] // the client keeps only its words
	conn, err := grpc.NewClient("passthrough:///"+e.HostPort, grpc.WithTransportCredentials(security), grpc.WithUserAgent(userAgent),
		grpc.WithNoProxy(), grpc.WithDisableServiceConfig(), grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(MaxMessage)),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			conn, err := e.Dial(ctx)
			dialErr.Store(&err)
			return conn, err
		}))
	if err != nil {
		return errAddress
	}
	for _, m := range t.metadata { // a server may want its credentials for reflection too
		if v != nil || m.value.Static() {
			ctx = metadata.AppendToOutgoingContext(ctx, m.name, m.value.Fill(v))
		}
	}
	err = t.reflect(ctx, conn)
	if err == nil {
		t.shared.keep(conn)
		return nil
	}
	_ = conn.Close()
	if cause := dialErr.Load(); cause != nil && load.Shortage(*cause) != nil {
		return load.Shortage(*cause)
	}
	return err
}

func (t *grpcTransport) reflect(ctx context.Context, conn *grpc.ClientConn) error {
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
		return fmt.Errorf("gRPC reflection failed: %w", grpcStatuses.failure(int(failure.Code()), clientCause.FindString(err.Error())))
	}
	return t.describe(files, func(symbol string) ([]*descriptorpb.FileDescriptorProto, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), askTimeout)
		defer cancel()
		return reflectService(ctx, conn, version, symbol)
	})
}

// clientCause is what the client itself found out. The rest of a message is the server's, and may
// differ for each call or repeat what was sent.
var clientCause = regexp.MustCompile(`connection (refused|reset)|no such host|authentication handshake failed|error reading server preface`)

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
		imports := r.files[i].Dependency
		for j := 0; j < len(imports) && err == nil; j++ {
			imports[j], err = r.fetchImport(imports[j])
		}
	}
	return r.files, err
}

// A reflector fetches files without linking them, so that a type which the server cannot describe stops
// only the methods that use it. The client in jhump/protoreflect refuses the whole file, even when it is
// told to allow missing imports.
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

// fetchImport returns the name that the server has for an imported file. Some, such as etcd, were
// compiled from another folder than they are imported from, and know only the end of the path.
func (r *reflector) fetchImport(imported string) (string, error) {
	for name, more := imported, true; more; _, name, more = strings.Cut(name, "/") {
		if !r.known[name] {
			byName := &reflection.ServerReflectionRequest_FileByFilename{FileByFilename: name}
			err := r.fetch(&reflection.ServerReflectionRequest{MessageRequest: byName})
			if err != nil {
				return imported, err
			}
		}
		if r.known[name] {
			return name, nil
		}
	}
	return imported, nil
}

func (r *reflector) services() (names []string) {
	response, _ := r.ask(&reflection.ServerReflectionRequest{MessageRequest: &reflection.ServerReflectionRequest_ListServices{}})
	for _, service := range response.GetListServicesResponse().GetService() {
		names = append(names, service.GetName())
	}
	return names
}
