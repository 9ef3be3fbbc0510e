package target

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/fill"
	"github.com/perfcage/perfcage/internal/scenario/schema"
)

// streamEnd is a built Stream, or what a turn waits for. The zero value reads until the server closes.
type streamEnd struct {
	messages     int
	until, first *matcher
	// gives is for a turn without until: it waits for a message that has all of these.
	gives []capturer
	// mayClose lets the server close first.
	mayClose bool
}

// early reports whether we end the stream, and do not wait for the server to.
func (e *streamEnd) early() bool {
	return e != nil && (e.messages > 0 || e.until != nil || len(e.gives) > 0)
}

func (b *builder) streamEnd(path string, spec *schema.Stream) *streamEnd {
	if spec == nil {
		return nil
	}
	if spec.Messages < 0 {
		b.problems.Add(path+".messages", "must not be negative")
	}
	end := &streamEnd{
		messages: spec.Messages,
		until:    b.messageMatcher(path+".until", spec.Until),
		first:    b.messageMatcher(path+".first", spec.First),
	}
	if spec.UntilClosed && end.early() {
		b.problems.Add(path, "is to be read until it closes, so it cannot have messages or until")
	}
	return end
}

// messageMatcher is nil if spec asks nothing.
func (b *builder) messageMatcher(path string, spec schema.Match) *matcher {
	if len(spec.Status) > 0 {
		b.problems.Add(path, "a message has no status; match it with contains, regexp or json")
	}
	if m := b.matcher(path, spec, httpStatuses); m.readsBody() {
		return &m
	}
	return nil
}

var (
	// errEnough is how a listener stops a protocol's reading. It is no failure.
	errEnough          = errors.New("the stream has ended")
	errStreamCut       = errors.New("the stream closed before its last message")
	errStreamUnmatched = errors.New("the stream closed before a message matched until")
	errStreamEmpty     = errors.New("the stream closed without a message")
	errNoFirst         = errors.New("no message of the stream matched first")
	errErrorEvent      = errors.New("the stream has an error event")
	errMessageTooLarge = fmt.Errorf("a message of the stream is over %d MiB", MaxMessage>>20)
)

// messageKind says how the messages of a protocol are taken.
type messageKind struct {
	timed, protobuf bool
	// Whether it may have those of isMark and of isOpening.
	marks, openings bool
}

var (
	httpMessages     = messageKind{timed: true, marks: true, openings: true}
	untimedMessages  = messageKind{marks: true}
	protobufMessages = messageKind{timed: true, protobuf: true}
)

// listener is given the messages of the reply in hand, by any protocol. It times them, keeps what checks
// and captures will read, and says when the stream has ended.
type listener struct {
	step   *step
	active bool
	messageKind

	op     *load.Op
	values *fill.Values
	all    *heldBody // nil unless the messages are kept
	end    *streamEnd

	count   int   // of the messages from the first on
	since   int   // of all since end was set
	opened  bool  // one came before the first
	size    int64 // of them all together
	enough  bool
	failure error
	arrived time.Duration // when the bytes in hand came
	last    time.Duration // when the step began, or its latest message came
	longest time.Duration // of the gaps, or until there is one, the wait for the first message

	latest reply    // the message in hand, valid until the next
	kept   document // what the paths have found in them all
}

var untilClosed = &streamEnd{}

// listen begins a stream.
func (c *caller) listen(op *load.Op, keep keep, kind messageKind) *listener {
	l := &c.listener
	*l = listener{
		step: l.step, active: true, messageKind: kind, op: op, values: &c.values, all: keep.body,
		end: cmp.Or(l.step.stream, untilClosed), last: c.stepStart,
		latest: reply{protobuf: kind.protobuf, document: l.latest.document}, kept: l.kept,
	}
	l.kept.clear(l.step.paths)
	return l
}

// await goes on with a stream that has met its end, up to another.
func (l *listener) await(end *streamEnd) { l.end, l.since, l.enough = end, 0, false }

// arrive is called when bytes have come, before the messages in them.
func (l *listener) arrive() { l.arrived = l.op.Now() }

// readsMessages reports whether anything looks into them.
func (l *listener) readsMessages() bool {
	return l.all != nil || l.end.until != nil || l.end.first != nil
}

// message is given each one: as the server wrote it, its content alone, and its event's name if it has one.
func (l *listener) message(text, content, event []byte) error {
	l.size += int64(len(text))
	if l.all != nil && l.timed {
		for _, piece := range [][]byte{text, []byte("\n")} {
			if _, err := l.all.Write(piece); err != nil {
				return err
			}
		}
	}
	m := &l.latest
	m.body = text
	if isErrorEvent(event) {
		return l.fail(errErrorEvent)
	}
	l.step.paths.find(content, l.protobuf, &m.document)
	awaited, mark := l.isAwaited(m), l.marks && (isMark(content, event) || l.count > 0 && isEndEvent(content, event))
	if mark && !awaited {
		return nil
	}
	if !mark || !m.notJSON {
		if err := l.keep(); err != nil {
			return err
		}
	}
	l.since++
	if l.count == 0 && !l.isFirst(m, content, awaited) {
		l.opened = true
	} else {
		l.record()
	}
	if l.enough = awaited || l.count > 0 && l.end.messages > 0 && l.since >= l.end.messages; l.enough {
		return errEnough
	}
	return nil
}

// keep takes in what the paths found in the message in hand.
func (l *listener) keep() error {
	l.kept.add(l.step.paths, &l.latest.document)
	// A server may say nothing more after an error, so waiting for the end would turn it into a timeout.
	if err := l.step.expect.checkAbsent(&l.latest); err != nil && l.step.until == nil {
		return l.fail(err)
	}
	return nil
}

// leftOver is given what is too late or too unfinished to count as a message. It may still show a failure.
func (l *listener) leftOver(content []byte) {
	l.latest.body = content
	l.step.paths.find(content, l.protobuf, &l.latest.document)
	if err := l.step.expect.checkAbsent(&l.latest); err != nil && l.failure == nil {
		_ = l.fail(err)
	}
	l.kept.broken = l.kept.broken || l.latest.broken
}

func (l *listener) isAwaited(m *reply) bool {
	if l.end.until != nil {
		return l.end.until.checkBody(m, l.values) == nil
	}
	for i := range l.end.gives {
		if _, err := l.end.gives[i].take(m); err != nil {
			return false
		}
	}
	return len(l.end.gives) > 0
}

func (l *listener) isFirst(m *reply, content []byte, awaited bool) bool {
	if end := l.step.stream; end != nil && end.first != nil {
		return end.first.checkBody(m, l.values) == nil
	}
	return awaited || !l.openings || !isOpening(content)
}

func (l *listener) record() {
	part := artifacts.Gap
	switch l.count {
	case 0:
		part = artifacts.FirstMessage
	case 1:
		l.longest = 0 // a slow start must not excuse a stall at the end
	}
	if l.timed {
		l.op.Record(part, l.step.name, l.last, l.arrived, nil)
	}
	l.count, l.last, l.longest = l.count+1, l.arrived, max(l.longest, l.arrived-l.last)
}

// fail ends the stream at the message in hand.
func (l *listener) fail(err error) error {
	l.failure, l.enough, l.latest.body = err, true, bytes.Clone(l.latest.body)
	return errEnough
}

// finish ends a stream whose request ended with err, and returns the step's error.
func (l *listener) finish(r *reply, err error) error {
	l.active = false
	switch end := l.step.stream; {
	case l.failure != nil:
		err, r.body = l.failure, l.latest.body
	case err != nil || !l.timed || !l.step.statuses.accepts(nil, r.status): // an expected refusal has no messages
	case !l.enough && l.end.early() && !l.end.mayClose && l.end.until == nil && l.end.messages > 0:
		err = errStreamCut
	case !l.enough && l.end.early() && !l.end.mayClose:
		err = errStreamUnmatched
	case l.count == 0 && end != nil && end.first != nil:
		err = errNoFirst
	case l.count == 0 && l.opened: // the whole answer was empty
		l.record()
	case l.count == 0 && !l.enough:
		err = errStreamEmpty
	}
	if l.count > 0 || l.opened {
		r.document = l.kept
	}
	if !l.timed {
		return err
	}
	if err == nil && l.count == 0 && l.protobuf && r.status == int(codes.DeadlineExceeded) {
		l.recordSilence(load.ErrTimedOut) // expecting the deadline excuses the call, but not its silence
	} else {
		l.recordSilence(err)
	}
	if l.count > 0 {
		r.size = l.size // what follows the last one that is wanted comes or not by chance
	}
	return err
}

// recordSilence counts the wait that no message ended, or a stall would leave no trace in the figures.
func (l *listener) recordSilence(err error) {
	switch now, name := l.op.Now(), l.step.name; {
	case l.enough && (l.count > 0 || err == nil):
	case l.op.TimedOut(err):
		if l.count == 0 {
			l.op.Record(artifacts.FirstMessage, name, l.last, now, err)
		}
		l.op.Record(artifacts.Gap, name, l.last, now, err)
	case l.count == 0 && err != nil:
		l.op.Record(artifacts.FirstMessage, name, l.last, now, err)
	case l.count > 0 && now-l.last > l.longest:
		l.op.Record(artifacts.Gap, name, l.last, now, nil)
	}
}
