package target

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/fill"
)

// DefaultEvery is the pause between the repeats of a step that polls.
const DefaultEvery = 100 * time.Millisecond

// Whatever its name, a value this long from a login is taken for a secret. A shorter one is more
// likely an id, which would be blanked wherever its digits happen to stand.
const shortestToken = 8

// A transport sends one kind of request by one protocol.
type transport interface {
	// prepare does what can be done before the clock starts.
	prepare(ctx context.Context) error
	// newSender returns what one caller sends the request with.
	newSender(c *caller) sender
}

type sender interface {
	// send fails only if there is no reply.
	send(ctx context.Context, op load.Op, v *fill.Values, keep keep) (reply, error)
}

// keep says which parts of a reply are needed, beyond its status.
type keep struct {
	headers bool
	body    *heldBody // where the body goes; nil drops it
}

// Request is a built HTTP or gRPC request.
type Request struct {
	id        int // its index in a caller's senders
	path      string
	transport transport
	statuses  statuses
	expect    matcher
}

func (b *Builder) newRequest(path string, expect Match, kind statuses) *Request {
	b.requests++
	return &Request{id: b.requests - 1, path: path, statuses: kind, expect: b.matcher(path+".expect", expect, kind)}
}

// Step is what a flow does with a request.
type Step struct {
	Capture map[string]Capture
	Until   Match
	Every   time.Duration
}

type step struct {
	*Request
	captures []capturer
	until    *matcher // nil unless the step polls
	every    time.Duration
	// keep is whether the reply's headers or body are needed, and readsBody whether its body is.
	keep, readsBody bool
}

// Flow is a sequence of requests. One request alone is a flow of one step.
type Flow struct {
	steps []step
	vars  []string
}

// Flow starts a flow. The requests that are built until the next call can use what it captures.
func (b *Builder) Flow() *Flow {
	b.captured = nil
	return &Flow{}
}

var variableName = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)

// Add appends a step to f, which must be the latest flow.
func (b *Builder) Add(f *Flow, path string, r *Request, spec Step) {
	s := step{Request: r, every: spec.Every, readsBody: r.expect.readsBody()}
	if until := b.matcher(path+".until", spec.Until, r.statuses); until.readsBody() || len(until.status) > 0 {
		s.until, s.readsBody = &until, s.readsBody || until.readsBody()
	}
	switch {
	case spec.Every < 0:
		b.Problems.Add(path+".every", "must not be negative")
	case spec.Every > 0 && s.until == nil:
		b.Problems.Add(path+".every", "is the pause between polls, so it needs until")
	case spec.Every == 0:
		s.every = DefaultEvery
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Capture)) {
		at, from := path+".capture."+name, spec.Capture[name]
		if name == SeqVar {
			b.Problems.Add(at, "${var.%s} is the operation's sequence number; choose another name", SeqVar)
		} else if !variableName.MatchString(name) {
			b.Problems.Add(at, "a name may hold letters, digits, _ and - only, and not start with a digit")
		}
		if !slices.Contains(b.captured, name) {
			b.captured = append(b.captured, name)
		}
		c := capturer{name: name, slot: slices.Index(b.captured, name), take: b.capture(at, from)}
		if from.Cookie != "" || IsCredential(name+" "+from.JSON+" "+from.Header) {
			c.hide = b.System.Secret
		}
		s.captures = append(s.captures, c)
		s.readsBody = s.readsBody || from.JSON != "" || from.Regexp != ""
	}
	s.keep = s.readsBody || len(s.captures) > 0
	f.steps, f.vars = append(f.steps, s), b.captured
}

// prepare records a problem for each request that cannot be made ready.
func (b *Builder) prepare(ctx context.Context, f *Flow, timeout time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for _, s := range f.steps {
		if err := s.transport.prepare(ctx); err != nil {
			b.Problems.Add(s.path, "%v", err)
		}
	}
}

// Login performs f once, with the first row of data, and gives the values that it captures to
// everything that is built later. While descriptions are only checked, it gives their names.
func (b *Builder) Login(ctx context.Context, f *Flow, timeout time.Duration) error {
	b.login, b.captured = map[string]string{}, nil
	for _, name := range f.vars {
		b.login[name] = ""
	}
	if b.Checking || len(b.Problems) > 0 {
		return nil
	}
	if b.prepare(ctx, f, timeout); len(b.Problems) > 0 {
		return nil
	}
	c := newCaller(b.Data, b.requests, &b.shared)
	defer c.Close()
	err := c.perform(ctx, load.Op{Deadline: time.Now().Add(timeout)}, f)
	for i, name := range f.vars {
		if b.login[name] = c.values.Vars[i]; len(b.login[name]) >= shortestToken {
			b.System.Secret(b.login[name])
		}
	}
	return err
}

// perform runs the steps of f as one operation.
func (c *caller) perform(ctx context.Context, op load.Op, f *Flow) error {
	if c.values.Seq = op.Seq; c.data != nil {
		c.values.Row = c.data.Row(op.Seq)
	}
	if len(c.values.Vars) < len(f.vars) {
		c.values.Vars = make([]string, len(f.vars))
	}
	for i := range f.steps {
		err := c.step(ctx, op, &f.steps[i])
		if c.release(); err != nil {
			if len(f.steps) > 1 {
				return fmt.Errorf("step %d: %w", i+1, err)
			}
			return err
		}
	}
	return nil
}

func (c *caller) step(ctx context.Context, op load.Op, s *step) error {
	r := &c.reply
	for {
		if err := c.exchange(ctx, op, s); err != nil {
			return err
		}
		if s.until == nil || (len(s.until.status) == 0 || slices.Contains(s.until.status, r.status)) &&
			s.until.checkBody(r, &c.values) == nil {
			break
		}
		c.release()
		if err := pause(ctx, s.every, op.Deadline); err != nil {
			return err
		}
	}
	if !s.keep {
		return nil
	}
	if err := s.expect.checkBody(r, &c.values); err != nil {
		return err
	}
	for _, capture := range s.captures {
		value, err := capture.take(r)
		if err != nil {
			return fmt.Errorf("capture %s: %w", capture.name, err)
		}
		if c.values.Vars[capture.slot] = value; capture.hide != nil {
			capture.hide(value)
		}
	}
	return nil
}

// exchange sends the step's request once, and leaves the answer in c.reply. A status that nobody
// named fails even while polling, or polling would be a way to retry errors.
func (c *caller) exchange(ctx context.Context, op load.Op, s *step) (err error) {
	if c.senders[s.id] == nil {
		c.senders[s.id] = s.transport.newSender(c)
	}
	r := &c.reply
	needed := keep{headers: s.keep}
	if s.readsBody {
		needed.body = &c.body
	}
	if *r, err = c.senders[s.id].send(ctx, op, &c.values, needed); err != nil {
		return err
	}
	awaited := s.until != nil && slices.Contains(s.until.status, r.status)
	if !awaited && !s.statuses.accepts(s.expect.status, r.status) {
		return errors.New(s.statuses.describe(r.status, r.cause))
	}
	if s.readsBody {
		return r.decompress(&c.unzipped)
	}
	return nil
}

// release lets go of the last reply.
func (c *caller) release() {
	c.reply.body = nil
	c.body.reset()
	c.unzipped.reset()
}

var errNeverMatched = errors.New("no reply matched until before the timeout")

func pause(ctx context.Context, d time.Duration, deadline time.Time) error {
	left := time.Until(deadline)
	timer := time.NewTimer(min(d, left))
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-timer.C:
	}
	if left <= d {
		return errNeverMatched
	}
	return nil
}
