package target

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/fill"
)

// GRPC mirrors perf.GRPC.
type GRPC struct {
	Addr, Method string
	Body         string
	Metadata     map[string]string
	Descriptors  string
	TLS          *TLS
	Expect       Match
}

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
	body          fill.Template
	// method is nil until a server has been asked for it, if there is no descriptor set.
	method atomic.Pointer[grpcMethod]
}

func (spec GRPC) describe() string { return "gRPC " + spec.Method + " at " + spec.Addr }

func (spec GRPC) build(b *builder, path string) *request {
	path += ".grpc"
	t := &grpcTransport{shared: &b.shared}
	t.addr = b.template(path+".addr", strings.TrimSpace(spec.Addr), fill.Plain)
	example, open := t.addr.Example()
	b.addresses = append(b.addresses, example)
	if !open && !isHostPort(example) {
		b.problems.Add(path+".addr", "must be host:port without a scheme, such as ${api.addr}")
	}
	if name := methodName.FindStringSubmatch(strings.TrimSpace(spec.Method)); name != nil {
		t.service, t.name = name[1], name[2]
	} else {
		b.problems.Add(path+".method", "must be a full name, such as shop.v1.Orders/Get")
	}
	if strings.TrimSpace(spec.Body) == "" {
		spec.Body = "{}"
	}
	t.body = b.template(path+".body", spec.Body, fill.JSON)
	b.checkJSON(path+".body", &t.body, "")
	fields := b.distinct(path+".metadata", spec.Metadata)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		t.metadata = append(t.metadata, b.metadatum(path+".metadata."+fields[key].name, fields[key]))
	}
	if spec.TLS != nil {
		t.endpoint.tls = b.tlsConfig(path+".tls", *spec.TLS)
	}
	if spec.Descriptors != "" {
		if set := b.bodyFile(path+".descriptors", spec.Descriptors); set != nil && t.name != "" {
			if err := t.describeFromSet(set); err != nil {
				b.problems.Check(path+".descriptors", err)
			}
		}
	}
	r := b.newRequest(path, spec.Expect, grpcStatuses)
	r.transport = t
	return r
}

func (b *builder) metadatum(path string, field named) header {
	key, place := strings.ToLower(field.name), fill.Metadata
	if strings.HasSuffix(key, "-bin") {
		place = fill.Plain // gRPC encodes these itself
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
	conn, err := t.connect(nil)
	if err != nil {
		return err
	}
	// A server may want its credentials for reflection too.
	md := metadata.MD{}
	for _, m := range t.metadata {
		if m.value.Static() {
			md.Set(m.name, m.value.Fill(nil))
		}
	}
	return t.describeByReflection(metadata.NewOutgoingContext(ctx, md), conn.ClientConn)
}

func (t *grpcTransport) connect(v *fill.Values) (*grpcConn, error) {
	e := endpoint{t.addr.Fill(v), t.endpoint.tls}
	if !isHostPort(e.addr) {
		return nil, errAddress
	}
	return t.shared.grpcConn(e)
}

func (t *grpcTransport) newSender(*caller) sender { return t }

func (t *grpcTransport) send(ctx context.Context, op load.Op, v *fill.Values, keep keep) (reply, error) {
	conn, err := t.connect(v)
	if err != nil {
		return reply{}, err
	}
	md := make(metadata.MD, len(t.metadata)+1)
	for i := range t.metadata {
		md[t.metadata[i].name] = []string{t.metadata[i].value.Fill(v)}
	}
	ctx, cancel := context.WithDeadline(ctx, op.Deadline)
	defer cancel()
	if t.method.Load() == nil {
		if err := t.describeByReflection(metadata.NewOutgoingContext(ctx, md.Copy()), conn.ClientConn); err != nil {
			return reply{}, cmp.Or(conn.lacking(), err)
		}
	}
	m := t.method.Load()
	request := m.prebuilt
	if !t.body.Static() {
		request, err = m.encode(t.body.Append(nil, v))
		if err != nil {
			return reply{}, err
		}
	}
	if op.TracePrefix != 0 {
		md["traceparent"] = []string{op.Traceparent()}
	}
	var response []byte
	var head, tail metadata.MD
	options := []grpc.CallOption{grpc.ForceCodec(BytesCodec{})}
	if keep.headers {
		options = append(options, grpc.Header(&head), grpc.Trailer(&tail))
	}
	err = conn.Invoke(metadata.NewOutgoingContext(ctx, md), m.path, request, &response, options...)
	if lack := conn.shortage(err); lack != nil {
		return reply{}, lack
	}
	r := reply{status: int(status.Code(err)), cause: grpcCause(err), protobuf: true}
	if keep.headers {
		r.headers = grpcHeaders(metadata.Join(head, tail))
	}
	if err != nil || keep.body == nil {
		return r, nil
	}
	r.body, err = m.decode(response)
	return r, err
}

// grpcCause picks what the client library itself found out of an error's message. The rest is the
// server's, and may differ for each call or repeat what was sent.
func grpcCause(err error) string {
	if err == nil {
		return ""
	}
	for _, cause := range []string{"connection refused", "connection reset", "no such host",
		"authentication handshake failed", "error reading server preface", "received message larger than max"} {
		if strings.Contains(err.Error(), cause) {
			return cause
		}
	}
	return ""
}

type grpcHeaders metadata.MD

func (h grpcHeaders) Values(name string) []string { return metadata.MD(h).Get(name) }

// BytesCodec passes encoded messages through, so that one that nobody looks at is never decoded.
type BytesCodec struct{}

// Name implements grpc's Codec.
func (BytesCodec) Name() string { return "proto" }

// Marshal takes a []byte.
func (BytesCodec) Marshal(v any) ([]byte, error) { return v.([]byte), nil }

// Unmarshal takes a *[]byte.
func (BytesCodec) Unmarshal(message []byte, v any) error {
	*v.(*[]byte) = message
	return nil
}

// The part of a protojson error that names a field. The rest may quote a value.
var fieldMistake = regexp.MustCompile(`(unknown|duplicate) field "[^"]*"|invalid value for \w+ (field \w+|type)`)

func (m *grpcMethod) encode(body []byte) ([]byte, error) {
	message := dynamicpb.NewMessage(m.input)
	if err := (protojson.UnmarshalOptions{Resolver: m.types}).Unmarshal(body, message); err != nil {
		mistake := cmp.Or(fieldMistake.FindString(err.Error()), otherMistake(err.Error(), body))
		return nil, fmt.Errorf("the body is not a %s: %s%s", m.input.FullName(), mistake, m.suggestField(mistake))
	}
	return proto.Marshal(message)
}

var (
	position = regexp.MustCompile(`\(line (\d+):(\d+)\)`)
	lastKey  = regexp.MustCompile(`(?s).*"([A-Za-z_]\w*)"\s*:`)
)

// otherMistake names the field at the position that a protojson error gives.
func otherMistake(message string, body []byte) string {
	if strings.Contains(message, "unable to resolve") {
		return "an Any holds a type that is not described"
	}
	var line, column int
	if _, err := fmt.Sscanf(position.FindString(message), "(line %d:%d)", &line, &column); err == nil {
		lines := strings.Split(string(body), "\n")[:line]
		lines[line-1] = fmt.Sprintf("%.*s", column-1, lines[line-1])
		if key := lastKey.FindStringSubmatch(strings.Join(lines, "\n")); key != nil {
			return fmt.Sprintf("the value of %q has the wrong shape", key[1])
		}
	}
	return "a value has the wrong shape"
}

var errUndecodable = errors.New("the reply does not fit its descriptor")

func (m *grpcMethod) decode(response []byte) ([]byte, error) {
	message := dynamicpb.NewMessage(m.output)
	if err := (proto.UnmarshalOptions{Resolver: m.types}).Unmarshal(response, message); err != nil {
		return nil, errUndecodable
	}
	loose, err := protojson.MarshalOptions{Resolver: m.types, EmitDefaultValues: true}.Marshal(message)
	if err != nil {
		return nil, errUndecodable
	}
	// protojson varies its spacing on purpose, which would make a check on the text unreliable.
	var compact bytes.Buffer
	err = json.Compact(&compact, loose)
	return compact.Bytes(), err
}
