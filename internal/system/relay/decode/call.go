// Package decode finds the calls in the bytes of a connection. It is handed the bytes and the time, and does no I/O.
//
// The first bytes tell the protocol. Each direction is then read by a coroutine, so that a decoder is plain
// sequential code, and how the bytes were split into reads cannot matter. A decoder that returns or panics leaves the
// connection opaque: from then on a round trip is bytes from the caller followed by bytes from the callee.
//
// HTTP/1.1, but for the plainest messages, is read by net/http, and HTTP/2's headers by x/net/http2 and hpack. PostgreSQL, MySQL and Redis are read
// by hand: pgproto3 and the readers of the MySQL and Redis clients hold each message whole, however large, where
// this needs a length and the first few bytes, and must skip the rest.
//
// Memory is bounded for each connection. Bodies, rows and values are skipped. A statement is named by its first
// 64 KiB, and 8,192 prepared ones are remembered. Headers over 256 KiB, or over 65,536 requests in flight, make the
// connection opaque.
package decode

import (
	"encoding/hex"
	"strings"
	"time"
)

// The protocols of calls.
const (
	HTTP       = "http"
	GRPC       = "grpc"
	PostgreSQL = "postgresql"
	MySQL      = "mysql"
	Redis      = "redis"
	TLS        = "tls"
	TCP        = "tcp"
)

const (
	maxStatement = 64 << 10
	maxPrepared  = 8192
	maxHeaders   = 256 << 10
	maxInFlight  = 1 << 16
)

// A Call is a request and its reply, or the opening of a connection. It holds no literal, parameter or credential.
type Call struct {
	Protocol string
	// Connect marks the opening of a connection, of which each has exactly one. It lasts from the accept until the
	// callee is dialled or, for PostgreSQL and MySQL, until the log-in has ended.
	Connect bool
	// Name is a statement, "GET /items/*", "pkg.Service/Method", "GET user:*", "connect", or "round trip" for what
	// is not decoded. It is "other" once a relay has had too many.
	Name string
	// Connection is numbered from 1 within the relay.
	Connection uint64
	// Start is when the request's first byte was read, and End when the reply's last was written, delay included.
	Start, End time.Time
	// Sent and Received are the caller's bytes.
	Sent, Received int64
	// Failed is an error of SQL or Redis, HTTP's 5xx, a gRPC status other than OK, or a connection that ended first.
	Failed bool
	// TraceID and ParentID are from a traceparent, in a header or an SQL comment, and otherwise zero.
	TraceID  [16]byte
	ParentID [8]byte
}

// setTrace takes the ids from a traceparent, if it is well formed.
func (c *Call) setTrace(traceparent string) {
	if traceparent == "" {
		return
	}
	fields := strings.SplitN(traceparent, "-", 4)
	if len(fields) < 4 {
		return
	}
	trace, errTrace := hex.DecodeString(fields[1])
	parent, errParent := hex.DecodeString(fields[2])
	if errTrace == nil && errParent == nil && len(trace) == len(c.TraceID) && len(parent) == len(c.ParentID) {
		c.TraceID, c.ParentID = [16]byte(trace), [8]byte(parent)
	}
}

// A request waits for its reply. One without a name is no call, and only keeps its place in the order.
type request struct {
	Call
	kind    byte // what reply it gets, in the decoder's own terms
	replies int  // how many more a subscription gets
}
