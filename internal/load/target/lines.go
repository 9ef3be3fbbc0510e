package target

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/text/textfile"
)

// head is an HTTP reply whose body is still to come.
type head interface {
	headers
	Code() int
}

// bodyWriter is where the body of an HTTP reply goes, or nil.
func (c *caller) bodyWriter(op *load.Op, keep keep, h head) io.Writer {
	switch {
	case keep.stream:
		l := c.listen(op, keep, false)
		l.lines.head = h
		return &l.lines
	case keep.body != nil:
		return keep.body
	}
	return nil
}

// lines cuts an HTTP body into messages: server-sent events, or else its lines that are not blank.
type lines struct {
	listener *listener
	head     head

	begun, events bool
	afterCR       bool
	line          []byte
	event, data   []byte // the lines of the event in hand, and the values of its data fields
}

var errCompressedStream = errors.New("a compressed stream cannot be timed; leave Accept-Encoding out")

func (s *lines) Write(p []byte) (int, error) {
	n := len(p)
	if !httpStatuses.accepts(nil, s.head.Code()) { // a refusal or a redirect is an ordinary reply
		if s.listener.all != nil {
			return s.listener.all.Write(p)
		}
		return n, nil
	}
	if !s.begun && n > 0 {
		if slices.ContainsFunc(s.head.Values("Content-Encoding"), func(v string) bool { return !strings.EqualFold(v, "identity") }) {
			return 0, errCompressedStream
		}
		s.begun, p = true, textfile.Unmarked(p)
		s.events = strings.Contains(strings.ToLower(strings.Join(s.head.Values("Content-Type"), "")), "text/event-stream")
	}
	for len(p) > 0 {
		if s.afterCR {
			p, s.afterCR = bytes.TrimPrefix(p, []byte("\n")), false
			continue
		}
		end := bytes.IndexAny(p, "\r\n")
		if end < 0 {
			s.line = append(s.line, p...)
			break
		}
		s.line, s.afterCR, p = append(s.line, p[:end]...), p[end] == '\r', p[end+1:]
		if err := s.endLine(); err != nil {
			return 0, err
		}
	}
	if len(s.line)+len(s.event) > MaxMessage {
		return 0, errMessageTooLarge
	}
	return n, nil
}

// endLine follows the HTML standard for events: a blank line ends one, and one without data, such as a heartbeat, is none.
func (s *lines) endLine() error {
	line := s.line
	s.line = line[:0]
	switch field, value, _ := bytes.Cut(line, []byte(":")); {
	case !s.events && len(bytes.TrimSpace(line)) > 0:
		return s.listener.message(line, line)
	case !s.events:
	case len(line) == 0:
		event, data := s.event, s.data
		s.event, s.data = event[:0], data[:0]
		if len(data) > 0 {
			return s.listener.message(event, data[:len(data)-1])
		}
	case len(field) > 0:
		s.event = append(append(s.event, line...), '\n')
		if string(field) == "data" {
			s.data = append(append(s.data, bytes.TrimPrefix(value, []byte(" "))...), '\n')
		}
	}
	return nil
}

// flush takes a last line that has no end. An event without its blank line was never sent.
func (s *lines) flush() error {
	if s.events || len(s.line) == 0 {
		return nil
	}
	return s.endLine()
}
