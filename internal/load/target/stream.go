package target

import (
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/fill"
)

// Stream mirrors perf.Stream.
type Stream struct {
	Messages int
	Until    Match
}

// streamEnd is a built Stream. The zero value reads until the server closes.
type streamEnd struct {
	messages int
	until    *matcher
}

// early reports whether we end the stream, and do not wait for the server to.
func (e *streamEnd) early() bool { return e != nil && (e.messages > 0 || e.until != nil) }

func (b *builder) streamEnd(path string, spec *Stream) *streamEnd {
	if spec == nil {
		return nil
	}
	if spec.Messages < 0 {
		b.problems.Add(path+".messages", "must not be negative")
	}
	if len(spec.Until.Status) > 0 {
		b.problems.Add(path+".until", "a message has no status; match it with contains, regexp or json")
	}
	end := &streamEnd{messages: spec.Messages}
	if until := b.matcher(path+".until", spec.Until, httpStatuses); until.readsBody() {
		end.until = &until
	}
	return end
}

var (
	// errEnough is how a listener stops a protocol's reading. It is no failure.
	errEnough          = errors.New("the stream has ended")
	errStreamCut       = errors.New("the stream closed before its last message")
	errStreamUnmatched = errors.New("the stream closed before a message matched until")
	errStreamEmpty     = errors.New("the stream closed without a message")
	errMessageTooLarge = fmt.Errorf("a message of the stream is over %d MiB", MaxMessage>>20)
)

// listener times the messages of the stream in hand, and says when it has ended.
type listener struct {
	step   *step
	active bool

	op       *load.Op
	values   *fill.Values
	all      *heldBody // nil unless the messages are kept
	protobuf bool
	count    int
	size     int64 // of the messages together
	enough   bool
	last     time.Duration // when the step began, or its latest message came
	longest  time.Duration // of the gaps, or until there is one, the wait for the first message
	latest   []byte

	lines lines
}

// listen begins a stream.
func (c *caller) listen(op *load.Op, keep keep, protobuf bool) *listener {
	l := &c.listener
	l.active, l.op, l.values, l.all, l.protobuf = true, op, &c.values, keep.body, protobuf
	l.count, l.size, l.enough, l.last, l.longest, l.latest = 0, 0, false, c.stepStart, 0, l.latest[:0]
	l.lines = lines{listener: l, line: l.lines.line[:0], event: l.lines.event[:0], data: l.lines.data[:0]}
	return l
}

// readsMessages reports whether anything looks into them.
func (l *listener) readsMessages() bool {
	return l.all != nil || l.step.stream != nil && l.step.stream.until != nil
}

// message is given each one: as the server wrote it, and its content alone.
func (l *listener) message(text, content []byte) error {
	now := l.op.Now()
	l.op.Record(l.awaited(), l.step.name, l.last, now, nil)
	if l.count == 1 {
		l.longest = 0 // a slow start must not excuse a stall at the end
	}
	l.size += int64(len(text))
	l.count, l.last, l.longest = l.count+1, now, max(l.longest, now-l.last)
	if l.all != nil {
		l.latest = append(l.latest[:0], content...)
		for _, piece := range [][]byte{text, []byte("\n")} {
			if _, err := l.all.Write(piece); err != nil {
				return err
			}
		}
	}
	if end := l.step.stream; end != nil {
		l.enough = l.count == end.messages ||
			end.until != nil && end.until.checkBody(&reply{body: text, message: content, protobuf: l.protobuf}, l.values) == nil
	}
	if l.enough {
		return errEnough
	}
	return nil
}

func (l *listener) awaited() artifacts.Part {
	if l.count == 0 {
		return artifacts.FirstMessage
	}
	return artifacts.Gap
}

// finish ends a stream whose request ended with err, and returns the step's error.
func (l *listener) finish(r *reply, err error) error {
	l.active = false
	if err == nil {
		err = l.lines.flush()
	}
	if errors.Is(err, errEnough) {
		err = nil
	}
	switch end := l.step.stream; {
	case l.enough || err != nil || !l.step.statuses.accepts(nil, r.status): // an expected refusal has no messages
	case end != nil && end.until != nil:
		err = errStreamUnmatched
	case end != nil && end.messages > 0:
		err = errStreamCut
	case l.count == 0:
		err = errStreamEmpty
	}
	if err == nil && l.count == 0 && l.protobuf && r.status == int(codes.DeadlineExceeded) {
		l.recordSilence(load.ErrTimedOut) // expecting the deadline excuses the call, but not its silence
	} else {
		l.recordSilence(err)
	}
	if l.count > 0 {
		r.size = l.size // what follows the last one that is wanted comes or not by chance
	}
	if l.count > 0 && l.all != nil {
		r.body, r.message = l.all.bytes(), l.latest
	}
	return err
}

// recordSilence counts the wait that no message ended, or a stall would leave no trace in the figures.
func (l *listener) recordSilence(err error) {
	switch now, name := l.op.Now(), l.step.name; {
	case l.enough:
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
