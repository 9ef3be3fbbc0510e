package decode

import (
	"encoding/binary"
	"strings"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

const (
	frameHeaderSize = 9
	hpackTableSize  = 4096 // until the sender changes it
)

// h2 decodes HTTP/2 in cleartext, and gRPC.
type h2 struct{ *Conn }

// A frame is what matters of one. Its headers are nil unless it has some.
type frame struct {
	stream      uint32
	ends, reset bool
	headers     *http2.MetaHeadersFrame
}

// frames returns a reader of the frames in s. All but headers are skipped, since a frame may have 16 MiB.
func frames(s *stream) func() frame {
	framer := http2.NewFramer(nil, s)
	framer.SetMaxReadFrameSize(maxHeaders)
	framer.MaxHeaderListSize = maxHeaders
	framer.ReadMetaHeaders = hpack.NewDecoder(hpackTableSize, nil)
	framer.ReadMetaHeaders.SetAllowedMaxDynamicTableSize(4 * maxHeaders)
	return func() (f frame) {
		s.begin()
		head := s.peek(frameHeaderSize)
		length, kind := int(binary.BigEndian.Uint32(head)>>8), http2.FrameType(head[3])
		need(kind != http2.FramePushPromise) // its headers would be missing from the table
		f.stream, f.reset = binary.BigEndian.Uint32(head[5:])&(1<<31-1), kind == http2.FrameRSTStream
		f.ends = (kind == http2.FrameData || kind == http2.FrameHeaders) && http2.Flags(head[4]).Has(http2.FlagDataEndStream)
		if kind != http2.FrameHeaders {
			s.skip(frameHeaderSize + length)
			return f
		}
		read, err := framer.ReadFrame()
		need(err == nil)
		f.headers = read.(*http2.MetaHeadersFrame)
		need(!f.headers.Truncated)
		return f
	}
}

func (f frame) header(name string) string {
	if f.headers != nil {
		for _, field := range f.headers.Fields {
			if field.Name == name {
				return field.Value
			}
		}
	}
	return ""
}

func (d *h2) requests() {
	need(string(d.in.read(len(http2.ClientPreface), bufferSize)) == http2.ClientPreface)
	d.in.take()
	d.streams = map[uint32]*request{}
	for next := frames(&d.in); ; {
		f := next()
		r := d.streams[f.stream]
		if r == nil && f.header(":method") != "" {
			d.streams[f.stream] = d.newStream(f)
			continue
		}
		n := d.in.take()
		if r == nil {
			continue
		}
		if r.Sent += n; f.reset {
			delete(d.streams, f.stream)
			r.End, r.Failed = d.in.now, true
			d.report(r.Call)
		}
	}
}

func (d *h2) newStream(f frame) *request {
	r := d.newRequest("", 0)
	if kind := f.header("content-type"); kind == "application/grpc" || strings.HasPrefix(kind, "application/grpc+") {
		r.Protocol, r.Name = GRPC, d.names.Method(f.header(":path"))
	} else {
		r.Name = d.names.Route(f.header(":method"), f.header(":path"))
	}
	r.setTrace(f.header("traceparent"))
	return r
}

func (d *h2) replies() {
	for next := frames(&d.out); ; {
		f := next()
		n, r := d.out.take(), d.streams[f.stream]
		if r == nil {
			continue
		}
		r.Received += n
		r.Failed = r.Failed || f.reset || strings.HasPrefix(f.header(":status"), "5")
		if f.ends || f.reset {
			r.Failed = r.Failed || r.Protocol == GRPC && f.header("grpc-status") != "0"
			delete(d.streams, f.stream)
			d.finish(r)
		}
	}
}
