package target

import (
	"errors"
	"os"
	"sync/atomic"
	"time"

	"github.com/gobwas/ws"
)

const (
	// greetingTime is how long a server that speaks first is given to do so.
	greetingTime = 100 * time.Millisecond
	// More than mostGreetings in that time are a feed.
	mostGreetings = 3
)

var errFeed = errors.New("the server sends messages unasked; say in expect what the answer holds")

// greetings is how many messages a WebSocket's server sends before it is asked, where answers are told only by their number.
// The first operations find that out by listening before they send, off the clock.
type greetings struct{ known atomic.Pointer[int] }

// learnGreetings returns how many are still to come on this connection.
func (s *socketSender) learnGreetings() (toCome int, err error) {
	if s.greetings == nil {
		return 0, nil
	}
	if known := s.greetings.known.Load(); known != nil {
		return *known, nil
	}
	op, heard := s.caller.listener.op, 0
	s.caller.offTheClock(op, func() {
		_ = s.conn.stream.SetDeadline(time.Now().Add(greetingTime)) // it is open
		for err == nil && heard <= mostGreetings {
			if err = s.skipGreeting(); err == nil {
				heard++
			}
		}
	})
	_ = s.conn.stream.SetDeadline(op.Deadline)
	switch {
	case err == nil:
		return 0, errFeed
	case !errors.Is(err, os.ErrDeadlineExceeded):
		return 0, err
	}
	s.conn.closed = false
	s.greetings.known.Store(&heard)
	return 0, nil
}

// skipGreeting reads up to the next message that would count, and lets it show a failure.
func (s *socketSender) skipGreeting() error {
	for l := &s.caller.listener; ; {
		kind, message, err := s.conn.read()
		if err != nil {
			return err
		}
		s.caller.transcript.message('<', message)
		if l.leftOver(message); l.failure != nil {
			return errEnough
		}
		if !s.kind.marks || kind != ws.OpText || !isMark(message, nil) {
			return nil
		}
	}
}
