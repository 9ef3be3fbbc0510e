package target

import (
	"strings"
	"sync"

	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	// The well-known types that gRPC itself does not link in.
	_ "google.golang.org/protobuf/types/known/emptypb"
	_ "google.golang.org/protobuf/types/known/fieldmaskpb"
	_ "google.golang.org/protobuf/types/known/structpb"
	_ "google.golang.org/protobuf/types/known/wrapperspb"
)

// maxAsked bounds the types that a server is asked for, where the data names ever more.
const maxAsked = 256

// describer fetches the files that define a symbol.
type describer func(symbol string) ([]*descriptorpb.FileDescriptorProto, error)

// packedTypes also finds the messages that an Any holds, whose files a service need not import.
type packedTypes struct {
	*dynamicpb.Types
	ask describer // nil with a descriptor set

	mu    sync.Mutex
	asked map[string]protoreflect.MessageType // nil for one that the server could not describe
}

func (p *packedTypes) FindMessageByURL(url string) (protoreflect.MessageType, error) {
	found, err := p.Types.FindMessageByURL(url)
	name := url[strings.LastIndexByte(url, '/')+1:]
	switch {
	case err == nil:
		return found, nil
	case p.ask == nil, strings.HasPrefix(name, "google.protobuf."):
		return protoregistry.GlobalTypes.FindMessageByURL(url)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, known := p.asked[name]; !known && len(p.asked) < maxAsked {
		p.asked[name] = p.fetch(name)
	}
	if p.asked[name] == nil {
		return nil, protoregistry.NotFound
	}
	return p.asked[name], nil
}

func (p *packedTypes) fetch(name string) protoreflect.MessageType {
	protos, err := p.ask(name)
	if err != nil {
		return nil
	}
	files, err := protodesc.FileOptions{AllowUnresolvable: true}.NewFiles(&descriptorpb.FileDescriptorSet{File: protos})
	if err != nil {
		return nil
	}
	found, _ := dynamicpb.NewTypes(files).FindMessageByName(protoreflect.FullName(name))
	return found
}
