package load

import (
	"encoding/hex"
	"time"

	"github.com/perfcage/perfcage/artifacts"
)

// Op is one operation, as its [Caller] sees it.
type Op struct {
	Seq      uint64
	Deadline time.Time
	// TracePrefix is zero if the operation is not traced.
	TracePrefix uint64
}

// AppendTraceparent appends the value of the W3C header that makes the receiver's spans children
// of the operation's root span.
func (o Op) AppendTraceparent(b []byte) []byte {
	trace, span := artifacts.TraceID(o.TracePrefix, o.Seq), artifacts.RootSpanID(o.TracePrefix, o.Seq)
	b = hex.AppendEncode(append(b, "00-"...), trace[:])
	b = hex.AppendEncode(append(b, '-'), span[:])
	return append(b, "-01"...)
}

// Traceparent returns the header's value, or "" if the operation is not traced.
func (o Op) Traceparent() string {
	if o.TracePrefix == 0 {
		return ""
	}
	return string(o.AppendTraceparent(make([]byte, 0, 55)))
}
