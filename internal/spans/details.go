package spans

import (
	"encoding/binary"
	"slices"
)

// A span's message, events and whole attributes are details. They stand at the end of its list of attributes,
// marked with detailBit, so that a span with none costs nothing.
const detailBit AttrID = 1 << 31

// A detail is one of these bytes, then texts, each after its length. Of several messages, the least kind counts.
const (
	statusMessage byte = iota
	eventMessage
	tagMessage
	errorType   // which has to do for a message
	eventDetail // eight bytes of time, then the name, then keys and values
	wholeAttribute
	linkDetail

	lastMessage = errorType
)

// An Event is a moment within a span.
type Event struct {
	Name       string
	Offset     int64 // nanoseconds from the span's start
	Attributes []Attribute
}

// split returns the attributes of span i, and its details.
func (s *Store) split(i int32) (attrs, details []AttrID) {
	if s.attrs == nil {
		return nil, nil
	}
	list := s.lists.at(s.attrs[i])
	n := len(list)
	for n > 0 && list[n-1]&detailBit != 0 {
		n--
	}
	return list[:n:n], list[n:]
}

// Message returns what span i says of its failure: in its status, or else its exception, or else its tags,
// or else the type of its error.
func (s *Store) Message(i int32) string {
	_, details := s.split(i)
	best := string(lastMessage + 1)
	for _, id := range details {
		if d := s.details[id&^detailBit]; d[0] < best[0] {
			best = d
		}
	}
	return best[1:]
}

// Events returns the events of span i in the order of the input, and its links as events of that name.
func (s *Store) Events(i int32) (events []Event) {
	_, details := s.split(i)
	for _, id := range details {
		switch d := s.details[id&^detailBit]; d[0] {
		case linkDetail:
			events = append(events, s.linkAsEvent(d))
		case eventDetail:
			name, pairs := cutText(d[9:])
			events = append(events, Event{
				s.value("", name),
				int64(binary.LittleEndian.Uint64([]byte(d[1:9]))),
				s.appendAttributes(nil, pairs),
			})
		}
	}
	return events
}

// Recorded returns the attributes that the input gave span i and its resource, without those that reading adds.
// A span that was read whole (see Options) has its long values and its id-like keys too.
func (s *Store) Recorded(i int32) (own, ofResource []Attribute) {
	attrs, details := s.split(i)
	for _, id := range details {
		if d := s.details[id&^detailBit]; d[0] == wholeAttribute {
			own = s.appendAttributes(own, d[1:])
		}
	}
	add := func(to []Attribute, ids []AttrID) []Attribute {
		whole := to
		for _, id := range ids {
			a := s.Attributes[id]
			if a.Key != StatementKey && a.Key != PathKey && !slices.ContainsFunc(whole, func(w Attribute) bool { return w.Key == a.Key }) {
				to = append(to, a)
			}
		}
		return to
	}
	return add(own, attrs), add(nil, s.ResourceAttrs(i))
}

func appendText(b, text []byte, limit int) []byte {
	text = text[:min(len(text), limit+1)]
	if len(text) > limit {
		text = []byte(shorten(string(text), limit))
	}
	return append(binary.LittleEndian.AppendUint16(b, uint16(len(text))), text...)
}

func cutText(d string) (text, rest string) {
	end := 2 + int(d[0]) + int(d[1])<<8
	return validText(d[2:end]), d[end:]
}

func (s *Store) appendAttributes(to []Attribute, pairs string) []Attribute {
	for pairs != "" {
		var key, value string
		key, pairs = cutText(pairs)
		value, pairs = cutText(pairs)
		to = append(to, Attribute{key, s.value(key, value)})
	}
	return to
}
