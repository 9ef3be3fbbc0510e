package target

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/perfcage/perfcage/internal/load/fill"
	"github.com/perfcage/perfcage/internal/text"
)

// grpcMethod is a method whose messages are known.
type grpcMethod struct {
	path          string
	input, output protoreflect.MessageDescriptor
	types         *packedTypes
	prebuilt      []byte // the request's body, if it is the same for every operation

	clientStreams, serverStreams bool
}

func (m *grpcMethod) streams() bool { return m.clientStreams || m.serverStreams }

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
	switch {
	case len(t.messages) > 1 && !method.IsStreamingClient():
		return fmt.Errorf("%s takes one message; give it as body, in place of send", method.FullName())
	case t.stream != nil && !method.IsStreamingClient() && !method.IsStreamingServer():
		return fmt.Errorf("%s does not stream; leave stream out", method.FullName())
	}
	m := &grpcMethod{path: "/" + t.service + "/" + t.name, input: method.Input(), output: method.Output(),
		clientStreams: method.IsStreamingClient(), serverStreams: method.IsStreamingServer(),
		types: &packedTypes{Types: dynamicpb.NewTypes(files), ask: ask, asked: map[string]protoreflect.MessageType{}}}
	seen := map[protoreflect.FullName]bool{}
	if err := errors.Join(checkDefined(m.input, seen), checkDefined(m.output, seen)); err != nil {
		return err
	}
	if !slices.ContainsFunc(t.messages, func(message fill.Template) bool { return !message.Static() }) {
		m.prebuilt, err = m.appendRequest(nil, t.messages, nil)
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
