package target

import "bytes"

// lines cuts an HTTP body into messages: server-sent events, or else its lines that are not blank.
type lines struct {
	listener *listener
	format   *format

	begun, afterCR bool
	line           []byte // whose end has not come yet
	// Of the event in hand: its lines, its name, and the values of its data fields.
	event, name, data []byte
}

func (s *lines) reset(l *listener, f *format) *lines {
	*s = lines{listener: l, format: f, line: s.line[:0], event: s.event[:0], name: s.name[:0], data: s.data[:0]}
	return s
}

func (s *lines) Write(p []byte) (int, error) {
	n := len(p)
	s.listener.arrive()
	for feed := -1; len(p) > 0; {
		if s.afterCR && p[0] == '\n' {
			p, feed = p[1:], -1
		}
		if feed < 0 { // it is looked for once, or lines that end in CR alone would take quadratic time
			if feed = bytes.IndexByte(p, '\n'); feed < 0 {
				feed = len(p)
			}
		}
		end := bytes.IndexByte(p[:feed], '\r')
		if s.afterCR = end >= 0; !s.afterCR {
			end = feed
		}
		line := p[:end]
		if len(s.line) > 0 || end == len(p) {
			s.line = append(s.line, line...)
			line = s.line
		}
		if end == len(p) {
			break
		}
		s.line, p, feed = s.line[:0], p[end+1:], feed-end-1
		if err := s.endLine(line); err != nil {
			return 0, err
		}
	}
	if len(s.line)+len(s.event) > MaxMessage {
		return 0, errMessageTooLarge
	}
	return n, nil
}

// endLine follows the HTML standard for events: a blank line ends one, and a comment is no part of it.
func (s *lines) endLine(line []byte) error {
	if len(line) > 0 && (!s.begun || s.format.charset != nil || s.format.page) {
		line, s.begun = s.format.utf8(line), true
	}
	if !s.format.events {
		if line = bytes.TrimPrefix(line, []byte("\x1e")); len(bytes.TrimSpace(line)) == 0 { // a JSON sequence has that before each text
			return nil
		}
		return s.listener.message(line, line, nil)
	}
	if len(line) == 0 {
		event, name, data := s.event, s.name, s.data
		s.event, s.name, s.data = event[:0], name[:0], data[:0]
		if len(data)+len(name) == 0 {
			return nil
		}
		return s.listener.message(event, data[:max(0, len(data)-1)], name)
	}
	field, value, _ := bytes.Cut(line, []byte(":"))
	switch value = bytes.TrimPrefix(value, []byte(" ")); string(field) {
	case "":
		return nil
	case "data":
		s.data = append(append(s.data, value...), '\n')
	case "event":
		s.name = append(s.name[:0], value...)
	}
	s.event = append(append(s.event, line...), '\n')
	return nil
}

// flush takes a last line that has no end. An event without its blank line was never sent, but an error in it still shows a failure.
func (s *lines) flush() error {
	var err error
	if len(s.line) > 0 {
		err = s.endLine(s.line)
	}
	if isErrorEvent(s.name) {
		return s.endLine(nil)
	}
	if len(s.data) > 0 {
		s.listener.leftOver(s.data)
	}
	return err
}
