package target

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gobwas/ws"

	"github.com/perfcage/perfcage/internal/load/fill"
	"github.com/perfcage/perfcage/internal/load/h1"
	"github.com/perfcage/perfcage/internal/load/socket"
	"github.com/perfcage/perfcage/internal/scenario/schema"
)

// dialogue is what is said on a WebSocket once it is open.
type dialogue struct {
	turns []turn
	kind  messageKind
	// last is what is awaited after the turns, or nil. With answer, that is only so if expect is not yet met.
	last   *streamEnd
	answer bool
	// greetings is nil unless what is sent is answered by number.
	greetings *greetings
}

type turn struct {
	messages []socketMessage
	wait     streamEnd
}

type socketMessage struct {
	content fill.Template
	kind    ws.OpCode
	base64  bool
}

// dialogue fills d in, and returns the request's stream.
func (b *builder) dialogue(path string, spec webSocketSpec, expect *matcher, d *dialogue) *streamEnd {
	if len(spec.Send) > 0 && len(spec.Flow) > 0 {
		b.problems.Add(path+".flow", "cannot be used together with send; give each turn its own")
	}
	// Whoever sends a ping wants to see what comes back.
	pings := slices.ContainsFunc(spec.Send, func(text string) bool { return isMark([]byte(text), nil) })
	var all turn
	for i, source := range spec.Send {
		all.messages = append(all.messages, b.textMessage(fmt.Sprintf("%s.send[%d]", path, i), source))
	}
	d.turns = []turn{all}
	for i, t := range spec.Flow {
		d.turns = append(d.turns, b.turn(indexed(path+".flow")(i), t))
	}
	stream := b.streamEnd(path+".stream", &spec.Stream)
	d.kind = messageKind{timed: true, marks: !pings}
	switch {
	case stream.early() || spec.Stream.UntilClosed:
		d.last, d.kind.openings = stream, len(spec.Flow) == 0 && spec.Stream.Messages != len(spec.Send)
	case expect.asksFor():
		d.last, d.answer = &streamEnd{until: expect, mayClose: true}, true
	case len(spec.Flow) == 0:
		d.last = &streamEnd{messages: max(1, len(spec.Send)), mayClose: true}
		if len(spec.Send) > 0 {
			d.greetings = &greetings{}
		}
	}
	return stream
}

func (b *builder) textMessage(path, source string) socketMessage {
	place := fill.Plain
	if startsAsJSON.MatchString(source) {
		place = fill.JSON
	}
	return socketMessage{content: b.template(path, source, place), kind: ws.OpText}
}

func (b *builder) turn(path string, spec schema.Turn) (t turn) {
	if spec.Send != "" {
		t.messages = append(t.messages, b.textMessage(path+".send", spec.Send))
	}
	if spec.SendBase64 != "" {
		m := socketMessage{content: b.template(path+".send_base64", spec.SendBase64, fill.Plain), kind: ws.OpBinary, base64: true}
		if m.content.Static() {
			_, err := m.fill(nil, nil)
			b.problems.Check(path+".send_base64", err)
		}
		t.messages = append(t.messages, m)
	}
	if spec.SendFile != "" {
		content := fill.Literal(b.wholeFile(path+".send_file", spec.SendFile))
		t.messages = append(t.messages, socketMessage{content: content, kind: ws.OpBinary})
	}
	t.wait.until = b.messageMatcher(path+".until", spec.Until)
	t.wait.gives = b.capturers(path, spec.Capture)
	switch {
	case len(t.messages) > 1:
		b.problems.Add(path, "a turn sends one message; keep one of send, send_base64 and send_file")
	case len(t.messages) == 0 && !t.wait.early():
		b.problems.Add(path, "a turn needs something to do: send, until or capture")
	case slices.ContainsFunc(t.wait.gives, func(c capturer) bool { return !c.readsBody }):
		b.problems.Add(path+".capture", "a message has only a body; capture from it with json or regexp")
	}
	return t
}

var errNotBase64 = errors.New("the message is not base64")

func (m *socketMessage) fill(buffer []byte, v *fill.Values) ([]byte, error) {
	content := m.content.Append(buffer, v)
	if !m.base64 {
		return content, nil
	}
	plain, err := decodings["base64"](strings.Join(strings.Fields(string(content)), ""))
	if err != nil {
		return nil, errNotBase64
	}
	return []byte(plain), nil
}

// takeTurns returns errEnough if all went as the listener wanted, or the listener has the failure.
func (s *socketSender) takeTurns(v *fill.Values, keep keep) error {
	l := &s.caller.listener
	s.latest = s.latest[:0]
	unasked, err := s.learnGreetings()
	if err != nil {
		return err
	}
	for s.turn = range s.turns {
		t := &s.turns[s.turn]
		if err := s.sendMessages(t.messages, v); err != nil {
			return err
		}
		if !t.wait.early() {
			continue
		}
		if err := s.receive(&t.wait); !errors.Is(err, errEnough) || l.failure != nil {
			return err
		}
		if err := s.caller.capture(t.wait.gives, &l.latest, &s.url); err != nil {
			return l.fail(err)
		}
	}
	for range unasked {
		if err := s.skipGreeting(); err != nil {
			return err
		}
	}
	if s.last != nil && (!s.answer || l.step.expect.checkBody(&reply{body: keep.body.bytes(), document: l.kept}, v) != nil) {
		return s.receive(s.last)
	}
	l.enough = true
	return errEnough
}

// sendMessages uses a goroutine for more than always fits, since a server may answer one message before it reads the next.
// If a write fails there, reading meets the reason.
func (s *socketSender) sendMessages(messages []socketMessage, v *fill.Values) (err error) {
	s.waitUntilSent()
	var later [][]byte
	for i := range messages {
		if s.out, err = messages[i].fill(s.out[:0], v); err != nil {
			return err
		}
		s.caller.transcript.message('>', s.out)
		if len(messages) > 1 || len(s.out) > socket.AlwaysFits {
			later = append(later, bytes.Clone(s.out))
		} else if err := s.conn.write(messages[i].kind, s.out); err != nil {
			return err
		}
	}
	if later != nil {
		s.sent = make(chan struct{})
		go func() {
			defer close(s.sent)
			for i := 0; i < len(later) && s.conn.write(messages[i].kind, later[i]) == nil; {
				i++
			}
		}()
	}
	return nil
}

func (s *socketSender) waitUntilSent() {
	if s.sent != nil {
		<-s.sent
		s.sent = nil
	}
}

func (s *socketSender) receive(end *streamEnd) error {
	l := &s.caller.listener
	for l.await(end); ; {
		kind, message, err := s.conn.read()
		if err != nil {
			return err
		}
		l.arrive()
		s.latest = append(s.latest[:0], message[:min(len(message), h1.StartBytes)]...)
		s.caller.transcript.message('<', message)
		l.marks = s.kind.marks && kind == ws.OpText
		if err := l.message(message, message, nil); err != nil {
			return err
		}
	}
}
