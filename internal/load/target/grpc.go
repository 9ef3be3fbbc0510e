package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/perfcage/perfcage/internal/load/fill"
	"github.com/perfcage/perfcage/internal/scenario/schema"
)

// grpcSpec is a [protocol].
type grpcSpec schema.GRPC

var (
	// Both shop.Orders/Get and shop.Orders.Get are in use.
	methodName  = regexp.MustCompile(`^/?(\w+(?:\.\w+)*)[/.](\w+)$`)
	metadataKey = regexp.MustCompile(`^[0-9a-z_.-]+$`)
	errAddress  = errors.New("the gRPC address is not host:port")
)

type grpcTransport struct {
	shared        *shared
	endpoint      endpoint // without its address, which may vary
	addr          fill.Template
	service, name string
	metadata      []header
	messages      []fill.Template
	stream        *streamEnd
	// method is nil until a server has been asked for it, if there is no descriptor set.
	method atomic.Pointer[grpcMethod]
}

func (spec grpcSpec) describe() string {
	return "gRPC " + spec.Method + " at " + cmp.Or(spec.Socket, spec.Addr)
}

func (spec grpcSpec) bodies(func(string) string) []string {
	return append([]string{spec.Body}, spec.Send...)
}

func (spec grpcSpec) build(b *builder, path string) *request {
	path += ".grpc"
	t := &grpcTransport{shared: &b.shared}
	t.endpoint.File, b.multiplexes = b.unixSocket(path, spec.Socket), true
	if spec.Socket != "" {
		spec.Addr = cmp.Or(spec.Addr, "localhost:80")
	}
	t.addr = b.template(path+".addr", strings.TrimSpace(spec.Addr), fill.Plain)
	example, open := t.addr.Example()
	if spec.Socket == "" {
		b.addresses = append(b.addresses, example)
	}
	if !open && !isHostPort(example) {
		b.problems.Add(path+".addr", "must be host:port without a scheme, such as ${api.addr}")
	}
	if name := methodName.FindStringSubmatch(strings.TrimSpace(spec.Method)); name != nil {
		t.service, t.name = name[1], name[2]
	} else {
		b.problems.Add(path+".method", "must be a full name, such as shop.v1.Orders/Get")
	}
	r := b.newRequest(path, spec.Expect, grpcStatuses)
	t.messages, t.stream = b.grpcMessages(path, spec), b.streamEnd(path+".stream", spec.Stream)
	fields := b.distinct(path+".metadata", spec.Metadata)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		t.metadata = append(t.metadata, b.metadatum(path+".metadata."+fields[key].name, fields[key]))
	}
	if spec.TLS != nil {
		t.endpoint.tls = b.tlsConfig(path+".tls", *spec.TLS)
	}
	if files := b.descriptors(path, spec); files != nil && t.name != "" {
		b.problems.Check(path+".descriptors", t.describe(files, nil))
	}
	r.transport, r.stream = t, t.stream
	return r
}

func (b *builder) grpcMessages(path string, spec grpcSpec) (messages []fill.Template) {
	add := func(path, source string) {
		message := b.template(path, source, fill.JSON)
		b.checkJSON(path, &message, "")
		messages = append(messages, message)
	}
	switch body := strings.TrimSpace(spec.Body); {
	case len(spec.Send) > 0 && body != "":
		b.problems.Add(path+".send", "cannot be used together with body; keep one")
	case body != "":
		add(path+".body", spec.Body)
	case len(spec.Send) == 0:
		add(path+".body", "{}")
	}
	for i, source := range spec.Send {
		add(fmt.Sprintf("%s.send[%d]", path, i), source)
	}
	return messages
}

func (b *builder) metadatum(path string, field named) header {
	key, place := strings.ToLower(field.name), fill.Metadata
	if strings.HasSuffix(key, "-bin") {
		place = fill.Plain // it is sent in base64
	} else if strings.ContainsFunc(field.value, func(r rune) bool { return r < ' ' || r > '~' }) {
		b.problems.Add(path, "must be ASCII, unless its name ends in -bin")
	}
	if !metadataKey.MatchString(key) || strings.HasPrefix(key, "grpc-") {
		b.problems.Add(path, "a name may hold letters, digits and -_. only, and not start with grpc-")
	}
	value := b.template(path, field.value, place)
	b.hideCredential(key, &value)
	return header{key, value}
}

func isHostPort(addr string) bool {
	host, port, err := net.SplitHostPort(addr)
	return err == nil && host != "" && port != "" && !strings.ContainsAny(addr, "/ ?#")
}

// prepare looks the method up before the clock starts, unless only an operation knows the address.
func (t *grpcTransport) prepare(ctx context.Context) error {
	if t.method.Load() != nil || !t.addr.Static() {
		return nil
	}
	return t.describeByReflection(ctx, nil)
}

func (t *grpcTransport) endpointFor(v *fill.Values) (endpoint, error) {
	e := t.endpoint
	if e.HostPort = t.addr.Fill(v); !isHostPort(e.HostPort) {
		return e, errAddress
	}
	return e, nil
}

// streams is false until the method is known.
func (t *grpcTransport) streams() bool {
	m := t.method.Load()
	return m != nil && m.streams()
}
