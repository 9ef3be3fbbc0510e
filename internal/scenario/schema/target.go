package schema

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/perfcage/perfcage/internal/scenario/expand"
)

// A Target is what one operation does: an [HTTP], [GRPC] or [WebSocket] request, a [Flow] of them, a Go
// function ([Func], [Connect]), or a [Mix] of any of those. It may also be a [Command], or the whole load a [Tool].
type Target interface {
	plain() Target
}

// A Request is a Target that a [Flow] can use as a step: [HTTP], [GRPC] or [WebSocket].
type Request interface {
	Target
	request()
}

// HTTP is one HTTP request. No proxy is used, and no cookie is kept unless the load has [Users].
type HTTP struct {
	// URL starts with http:// or https://. Its path is sent as written.
	URL string
	// Method defaults to GET, or to POST where there is a body.
	Method  string
	Headers map[string]string
	// Body is sent as application/json if it starts with { or [ and Headers give no Content-Type.
	Body string
	// BodyFile is the path of a file that is sent byte for byte, in place of Body.
	BodyFile string
	// Form is sent as application/x-www-form-urlencoded, in place of Body.
	Form []Field
	// Multipart is sent as multipart/form-data, in place of Body.
	Multipart []Part
	// Redirects is the most redirects that are followed. They are timed with the request.
	Redirects int
	// HTTP2 selects HTTP/2 in place of HTTP/1.1; without TLS, by prior knowledge.
	HTTP2 bool
	// Socket is the path of a Unix socket to connect to. The URL still gives the path and the Host.
	Socket string
	// TLS adjusts an https:// connection. Nil trusts the host's certificate authorities.
	TLS *TLS
	// Expect is what a reply must be for the request to succeed. By default, any status 2xx.
	Expect Match
	// Stream, if set, reads the body as messages: server-sent events, or else lines.
	Stream *Stream
}

// Stream says when a stream ends: at whichever of these comes first, or with neither, when the
// server closes it. The wait for its first message and the gaps between its messages are measured.
//
// Contains and Regexp, in Expect and in a Capture, see all the messages; a JSON path sees the last
// that has it, and Absent holds for each. Keep-alives and end marks are not messages, and an event named error is a failure.
type Stream struct {
	// Messages is how many are awaited.
	Messages int
	// Until is a condition on one message.
	Until Match
	// First says which message is timed as the first. By default, that is the first that is not the empty opening of a chat.
	First Match
	// UntilClosed reads a [WebSocket] until the server closes it. Other streams do that unasked.
	UntilClosed bool
}

// WebSocket opens a connection, sends its messages, reads the server's, and closes it. Without a Stream
// it ends at its answer: the message that meets Expect, or else one message for each that was sent.
type WebSocket struct {
	// URL starts with ws:// or wss://.
	URL     string
	Headers map[string]string
	// Send is text messages, which go out without waiting for replies.
	Send []string
	// Flow is turns on the one connection, in place of Send. Without a Stream, the last ends the request.
	Flow []Turn
	// Socket is as in [HTTP].
	Socket string
	// TLS adjusts a wss:// connection.
	TLS *TLS
	// Expect is a condition on the handshake's status, by default 101, and on the messages.
	Expect Match
	Stream Stream
}

// Turn is a part of a dialogue on a [WebSocket]. It may send one message, then wait for one, and capture from that.
type Turn struct {
	// Send is a text message.
	Send string
	// SendBase64 is a binary message in base64, and SendFile the path of one.
	SendBase64, SendFile string
	// Until is the message that is awaited. Without it, a turn that captures waits for one that has its values.
	Until Match
	// Capture takes values from that message, for later turns and steps.
	Capture map[string]Capture
}

// Field is one field of a form. A name may be repeated.
type Field struct{ Name, Value string }

// Part is one field of a multipart form: a Value, or else a File.
type Part struct {
	Name, Value string
	// File is the path of a file that is sent byte for byte.
	File string
	// Filename defaults to the last element of File, and ContentType to what its extension suggests.
	Filename, ContentType string
}

// GRPC is one gRPC call of any kind. It is sent again only if the server did not take it.
type GRPC struct {
	// Addr is the server's host:port.
	Addr string
	// Method is the full name, such as "shop.v1.Orders/Get".
	Method string
	// Body is the request message as JSON. The default is an empty message.
	Body string
	// Send is the messages of a method that takes a stream, in place of Body.
	Send     []string
	Metadata map[string]string
	// Descriptors is the path of a .proto file, or of a descriptor set as protoc --include_imports
	// --descriptor_set_out writes it. Without one, the server is asked by reflection.
	Descriptors string
	// ImportPaths are searched for a .proto file's imports, before its own folder and those above.
	ImportPaths []string
	// Socket is the path of a Unix socket to connect to. Addr may then be left out.
	Socket string
	// TLS turns TLS on. Nil means plain text.
	TLS *TLS
	// Expect is what a reply must be for the call to succeed. By default, the code OK.
	Expect Match
	// Stream ends the stream of replies before the server does.
	Stream *Stream
}

// TLS adjusts how a server is trusted and how the client identifies itself. Files are PEM.
type TLS struct {
	// CA is the path of the certificates to trust in place of the host's.
	CA string
	// Cert and Key are the paths of a client certificate and its key.
	Cert, Key string
	// ServerName is the name that the server's certificate must have, if not the address's.
	ServerName string
	// Insecure accepts any certificate.
	Insecure bool
}

// Match is a condition on a reply. Every part that is set must hold. A gRPC reply's body is its
// message as compact JSON.
type Match struct {
	// Status lists the HTTP statuses, or the gRPC code numbers, that are accepted.
	Status []int
	// Contains is text that the body must contain.
	Contains string
	// Regexp is a regular expression that must match somewhere in the body.
	Regexp string
	// JSON maps paths in the body, such as "order.items[0].state", to the values that they must
	// have: a string without its quotes, anything else as JSON writes it.
	JSON map[string]string
	// Absent lists paths at which a JSON body must have nothing, null or an empty list. Where
	// a path meets a list, such as a batch of results, it holds for each element.
	Absent []string
}

// A Flow is several requests in turn, timed as one operation. It fails with the first that fails.
type Flow []FlowStep

// FlowStep is one request of a [Flow].
type FlowStep struct {
	Request Request
	// Capture takes values from the reply, for later steps to use as ${var.NAME}.
	Capture map[string]Capture
	// Until, if set, repeats the request until a reply matches or the operation times out.
	Until Match
	// Every is the pause between the repeats of Until. The default is 100ms.
	Every time.Duration
	// Name is for the report and for step(NAME) objectives. The default is its number, from 1.
	Name string
	// Think is a pause after the step, which is never latency. With ThinkUpTo, it is drawn from that range.
	Think, ThinkUpTo time.Duration
}

// Capture says where in a reply a value is. Set one of JSON, Header, Cookie and Regexp.
type Capture struct {
	// JSON is a path in the body, such as "items[0].id".
	JSON string
	// Header is the name of an HTTP header or of gRPC metadata.
	Header string
	// Cookie is the name of a cookie that the reply sets.
	Cookie string
	// Regexp is matched against the body. The value is its first group, or the whole match.
	Regexp string
	// Query takes a parameter of the URL that is found there; alone, of the URL that Redirects led to.
	Query string
	// Decode undoes an encoding of the value: "url" for percent signs, "base64" or "html".
	Decode string
}

// A Mix gives each operation to one of several named targets, in proportion to their weights.
type Mix []Choice

// Choice is one target of a [Mix].
type Choice struct {
	// Name names its operations in samples, spans and op(NAME) objectives.
	Name string
	// Weight is its share of the operations, relative to the others. The default is 1.
	Weight float64
	// Target is anything but another Mix.
	Target Target
}

// Func makes a Go function the operation. It is called from many goroutines at once, and fails by
// returning an error or by panicking. Its context ends at the load's Timeout; in a traced scenario
// it carries the operation's OpenTelemetry span context, which instrumented clients propagate.
type Func func(ctx context.Context, op Op) error

// Op identifies the operation that a [Func] is called for.
type Op struct {
	// Seq counts the operations from 0, those of the warm-up included.
	Seq uint64
	// Traceparent is the value for a W3C traceparent header, or "" if the scenario is not traced.
	Traceparent string
	// Data is the operation's row of the load's Data file, by column. It must not be changed.
	Data map[string]string
	// Vars holds the values that the load's Login captured. It must not be changed.
	Vars map[string]string
}

// Connect makes a [Func] once the system is ready and before the clock starts: it can expand
// addresses and dial them. Cleanup, which may be nil, is called after the last operation.
type Connect func(ctx context.Context, sys *System) (call Func, cleanup func(), err error)

// System is the addresses and folders of a running scenario.
type System struct {
	lookup func(ref string) (string, error)
}

// NewSystem is a system whose references have the values that lookup gives.
func NewSystem(lookup func(ref string) (string, error)) *System { return &System{lookup} }

// Expand fills in the references in text, such as ${api.addr}.
func (s *System) Expand(text string) (string, error) {
	if s.lookup == nil {
		return expand.Text(text, expand.Env)
	}
	return expand.Text(text, s.lookup)
}

// Plain is t in the one form that type switches need to know. &HTTP{...}, which the compiler accepts,
// becomes HTTP{...}, a Func becomes a Connect, and any kind of nil becomes nil.
func Plain(t Target) Target {
	v := reflect.Indirect(reflect.ValueOf(t))
	if !v.IsValid() || v.Kind() == reflect.Func && v.IsNil() {
		return nil
	}
	return t.plain()
}

func (h HTTP) plain() Target      { return h }
func (g GRPC) plain() Target      { return g }
func (w WebSocket) plain() Target { return w }
func (c Connect) plain() Target   { return c }

func (f Func) plain() Target {
	return Connect(func(context.Context, *System) (Func, func(), error) { return f, nil, nil })
}

func (f Flow) plain() Target {
	f = slices.Clone(f)
	for i := range f {
		f[i].Request, _ = Plain(f[i].Request).(Request)
	}
	return f
}

func (m Mix) plain() Target {
	m = slices.Clone(m)
	for i := range m {
		m[i].Target = Plain(m[i].Target)
	}
	return m
}

func (HTTP) request()      {}
func (GRPC) request()      {}
func (WebSocket) request() {}
