package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/fill"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/system/clock"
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
	send(ctx context.Context, op *load.Op, v *fill.Values, keep keep) (reply, error)
}

// keep says which parts of a reply are needed, beyond its status.
type keep struct {
	headers bool
	body    *heldBody // where the body goes; nil drops it
	stream  bool      // the body is messages, for the caller's listener
}

// request is a built HTTP or gRPC request.
type request struct {
	id        int // its index in a caller's senders
	path      string
	transport transport
	statuses  statuses
	expect    matcher
	paths     *jsonPaths
	url       *fill.Template // nil unless it is HTTP
	stream    *streamEnd     // nil unless it is known to be a stream
}

func (b *builder) newRequest(path string, expect schema.Match, kind statuses) *request {
	b.requests, b.paths = b.requests+1, &jsonPaths{}
	return &request{id: b.requests - 1, paths: b.paths, path: path, statuses: kind, expect: b.matcher(path+".expect", expect, kind)}
}

type step struct {
	*request
	name     string
	named    bool // by the user
	timed    bool // it has figures of its own
	think    func(seq uint64) time.Duration
	captures []capturer
	until    *matcher // nil unless the step polls
	every    time.Duration
	// keep is whether the reply's headers or body are needed, and readsBody whether its body is.
	keep, readsBody bool
}

// flow is a built Flow. One request alone is a flow of one step.
type flow struct {
	steps []step
	vars  []string
}

// flow builds the steps of f, each at the path that at gives. Later steps can use what earlier ones capture.
func (b *builder) flow(f schema.Flow, at func(step int) string) *flow {
	b.captured, b.capturing, b.links = slices.Clone(b.userVars), nil, map[string]linkUse{}
	built := &flow{vars: b.captured}
	for i, s := range f {
		if s.Request == nil {
			b.problems.Add(at(i), "a step needs a request: http, grpc or websocket")
		} else {
			b.add(built, at(i), protocolOf(s.Request).build(b, at(i)), s)
		}
	}
	for _, captures := range b.capturing {
		for i := range captures {
			c := &captures[i]
			c.link = b.links[c.name]
			if c.hide == nil && (slices.Contains(b.sentAsSecret, "var."+c.name) || slices.Contains(b.userVars, c.name)) {
				c.hide = b.hideToken
			}
		}
	}
	return built
}

func (b *builder) add(f *flow, path string, r *request, spec schema.FlowStep) {
	b.checkName(path, spec.Name)
	s := step{request: r, name: spec.Name, named: spec.Name != "", think: b.think(path, spec), every: spec.Every}
	s.readsBody = r.expect.readsBody()
	if until := b.matcher(path+".until", spec.Until, r.statuses); until.readsBody() || len(until.status) > 0 {
		s.until, s.readsBody = &until, s.readsBody || until.readsBody()
	}
	switch {
	case s.until != nil && r.stream != nil:
		b.problems.Add(path+".until", "would open the stream again and again; to end it at a match, put until under stream")
	case spec.Every < 0:
		b.problems.Add(path+".every", "must not be negative")
	case spec.Every > 0 && s.until == nil:
		b.problems.Add(path+".every", "is the pause between polls, so it needs until")
	case spec.Every == 0:
		s.every = DefaultEvery
	}
	s.captures = b.capturers(path, spec.Capture)
	s.readsBody = s.readsBody || slices.ContainsFunc(s.captures, func(c capturer) bool { return c.readsBody })
	s.keep = s.readsBody || len(s.captures) > 0
	f.steps, f.vars = append(f.steps, s), b.captured
}

// prepare records a problem for each request that cannot be made ready.
func (b *builder) prepare(ctx context.Context, f *flow, timeout time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for _, s := range f.steps {
		if err := s.transport.prepare(ctx); err != nil {
			b.problems.Check(s.path, err)
		}
	}
}

// logIn performs f once, with the first row of data, and gives the values that it captures to
// everything that is built later. While descriptions are only checked, it gives their names.
func (b *builder) logIn(ctx context.Context, f *flow, timeout time.Duration) error {
	b.login, b.captured = map[string]string{}, nil
	for _, name := range f.vars {
		b.login[name] = ""
	}
	if b.checking || len(b.problems) > 0 {
		return nil
	}
	b.prepare(ctx, f, timeout)
	if len(b.problems) > 0 {
		return nil
	}
	c := newCaller(b.data, b.requests, &b.shared)
	defer c.Close()
	err := c.perform(ctx, &load.Op{Deadline: time.Now().Add(timeout)}, f)
	for i, name := range f.vars {
		b.login[name] = c.values.Vars[i]
		b.hideToken(b.login[name])
	}
	return err
}

// perform runs the steps of f as one operation.
func (c *caller) perform(ctx context.Context, op *load.Op, f *flow) error {
	c.values.Seq = op.Seq
	if c.user != nil && c.mix.users.ownRows {
		c.values.Row = c.data.Row(c.user.index, c.values.Row)
	} else if c.data != nil {
		c.values.Row = c.data.Row(op.Seq, c.values.Row)
	}
	if len(c.values.Vars) < len(f.vars) {
		c.values.Vars = make([]string, len(f.vars))
	}
	for i := range f.steps {
		s := &f.steps[i]
		c.retrying = false
		err := c.step(ctx, op, s)
		if c.mayLogInAgain(err, s) {
			c.release()
			lost := c.turnedAway()
			if err := cmp.Or(c.logInAgain(ctx, op), lost); err != nil {
				if s.streams() {
					op.Record(artifacts.FirstMessage, s.name, c.stepStart, op.Now(), err)
				}
				c.endStep(ctx, op, s, err)
				return err
			}
			c.retrying = true
			err = c.step(ctx, op, s)
		}
		if err != nil {
			c.failures.note(s, err, &c.reply)
		} else if c.user != nil {
			c.user.served++
		}
		c.received, c.compressed = c.received+c.reply.size, c.compressed || c.reply.encoded
		c.release()
		c.endStep(ctx, op, s, err)
		switch {
		case err == nil:
		case len(f.steps) == 1:
			return err
		case s.named:
			return fmt.Errorf("step %s: %w", s.name, err)
		default:
			return fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	return nil
}

func (c *caller) step(ctx context.Context, op *load.Op, s *step) error {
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
	return c.capture(s.captures, r, s.url)
}

// exchange sends the step's request once, and leaves the answer in c.reply. A status that nobody
// named fails even while polling, or polling would be a way to retry errors.
func (c *caller) exchange(ctx context.Context, op *load.Op, s *step) (err error) {
	if c.senders[s.id] == nil {
		c.senders[s.id] = s.transport.newSender(c)
	}
	r := &c.reply
	needed := keep{headers: s.keep || s.stream != nil || c.transcript != nil, stream: s.stream != nil}
	if s.readsBody || c.transcript != nil {
		needed.body = &c.body
	}
	c.listener.step = s
	*r, err = c.senders[s.id].send(ctx, op, &c.values, needed)
	if r.status != http.StatusSwitchingProtocols { // a WebSocket has shown each message as it came
		c.transcript.received(r)
	}
	awaited := s.until != nil && slices.Contains(s.until.status, r.status)
	if err == nil && !awaited && !s.statuses.accepts(s.expect.status, r.status) {
		err = s.statuses.failure(r.status, r.cause)
	}
	switch {
	case c.listener.active && c.listener.count == 0 && c.mayLogInAgain(err, s):
		c.listener.active = false // the wait for its first message goes on in the second try
	case c.listener.active:
		err = c.listener.finish(r, err)
	}
	if err == nil && s.readsBody && (!r.known || r.notJSON && !c.listener.timed) { // one value may span the lines
		s.paths.find(r.body, r.protobuf, &c.document)
		r.document = c.document
	}
	return err
}

// release lets go of the last reply.
func (c *caller) release() {
	c.reply.body = nil
	c.body.reset()
}

var errNeverMatched = errors.New("no reply matched until before the timeout")

func pause(ctx context.Context, d time.Duration, deadline time.Time) error {
	left := time.Until(deadline)
	if !clock.Sleep(ctx, min(d, left)) {
		return ctx.Err()
	}
	if left <= d {
		return errNeverMatched
	}
	return nil
}
