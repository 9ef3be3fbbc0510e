package h2

import (
	"context"
	"io"
	"strings"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

const (
	maxHead    = 256 << 10
	startBytes = 512
)

// Field is one header, whose name is in lower case. A Sensitive one is kept out of the compression
// table, which suits a value that is never sent again.
type Field = hpack.HeaderField

// Reset is the code with which the server ended one stream.
type Reset = http2.StreamError

// Exchange is a request and its reply. A caller fills in the request, and reuses it for the next.
type Exchange struct {
	// Head starts with :method and the other pseudo-headers.
	Head []Field
	Body []byte
	// Upload, if not nil, opens a body that is too long to hold, in place of Body.
	Upload func() io.Reader
	// KeepOpen leaves the request unfinished after its body.
	KeepOpen bool
	// Into, if not nil, is given the reply's body, on another goroutine. Its error ends the exchange.
	Into io.Writer
	// MaxBody is the longest body that is accepted, and TooLarge the error for a longer one.
	MaxBody  int64
	TooLarge error

	Status   int
	Fields   []Field // the reply's headers, and then its trailers
	Received int64   // the length of its body
	Start    []byte  // the start of that body, if the status is no success

	format   []byte
	ctx      context.Context
	deadline time.Time
	ended    chan error
	conn     *conn // that last carried it

	// The rest is guarded by the connection's lock.
	id       uint32
	unsent   []byte
	unread   io.Reader // what follows unsent, or nil
	piece    []byte    // that unread is read into
	failure  error     // of reading unread
	finished bool      // the request's end has been sent
	window   int64     // of the server, for this stream
	unacked  int       // bytes received since our window was last widened
	length   int64     // from content-length, or -1
}

// Code is the reply's status.
func (x *Exchange) Code() int { return x.Status }

// Format is the body's Content-Type, and the list of its codings.
func (x *Exchange) Format() (contentType, codings []byte) {
	x.format = append(x.format[:0], x.Last("content-type")...)
	n := len(x.format)
	for i := range x.Fields {
		if x.Fields[i].Name == "content-encoding" {
			x.format = append(append(x.format, x.Fields[i].Value...), ',')
		}
	}
	return x.format[:n], x.format[n:]
}

// All gives each header and trailer.
func (x *Exchange) All(yield func(name, value string) bool) {
	for _, f := range x.Fields {
		if !f.IsPseudo() && !yield(f.Name, f.Value) {
			return
		}
	}
}

// Values returns the values of the headers and trailers with this name, in any case.
func (x *Exchange) Values(name string) (values []string) {
	for i := range x.Fields {
		if strings.EqualFold(x.Fields[i].Name, name) {
			values = append(values, x.Fields[i].Value)
		}
	}
	return values
}

// Last returns the last value under a lower-case name, or "".
func (x *Exchange) Last(name string) string {
	for i := len(x.Fields) - 1; i >= 0; i-- {
		if x.Fields[i].Name == name {
			return x.Fields[i].Value
		}
	}
	return ""
}

// take is given each piece of the reply's body.
func (x *Exchange) take(data []byte) (err error) {
	x.Received += int64(len(data))
	switch {
	case x.Status == 0:
		return ErrMalformed
	case x.Received > x.MaxBody:
		return x.TooLarge
	case x.Status >= 300:
		x.Start = append(x.Start, data[:min(len(data), startBytes-len(x.Start))]...)
	}
	if x.Into != nil && len(data) > 0 {
		_, err = x.Into.Write(data)
	}
	return err
}

// whole is the outcome of a reply that the server has ended.
func (x *Exchange) whole() error {
	switch {
	case x.Status == 0:
		return ErrMalformed
	case x.length < 0, x.length == x.Received, x.Received == 0 && (x.Status == 204 || x.Status == 304 || x.Head[0].Value == "HEAD"):
		return nil
	case x.Received < x.length:
		return io.ErrUnexpectedEOF
	}
	return ErrMalformed
}
