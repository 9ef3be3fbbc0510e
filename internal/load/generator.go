package load

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/system/clock"
)

// A Target is what operations are performed on.
type Target interface {
	// Name names the operation with this sequence number, whether or not it is ever sent.
	Name(seq uint64) string
	// NewCaller returns the state for one of the operations that can be in flight at once.
	NewCaller() Caller
	// Close releases what the callers share, after they are closed.
	Close()
}

// A Caller performs operations, one at a time.
type Caller interface {
	// Call must return soon after op.Deadline, or after ctx ends. An error's text is stored as
	// the reason, so it should be short and hold no value that varies.
	Call(ctx context.Context, op Op) error
	Close()
}

// A Pauser is a Caller whose operations may hold time that is not latency, such as a repeated login.
type Pauser interface {
	// Unmeasured is how much of the last call was such time. The call's deadline was later by as much.
	Unmeasured() time.Duration
}

// A Sizer is a Caller that knows how much its operations receive.
type Sizer interface {
	// Received is the length of the bodies of the last call's replies, if that is known.
	Received() (bytes int64, compressed, known bool)
}

// A Chooser is a Target whose operations are of several kinds.
type Chooser interface {
	// Only makes every operation the one of that name, or with an empty name mixes them again. It is called between runs.
	Only(name string)
}

// A Stepper is a Target whose operations have parts.
type Stepper interface {
	// FirstParts is those that start with the operation, which wait with it for a slot.
	FirstParts(seq uint64) (step string, parts []artifacts.Part)
	// Thinking is how long an operation thinks, on average.
	Thinking() time.Duration
}

// ErrTimedOut is how a Caller says that the server gave up at the operation's deadline, by its own clock.
var ErrTimedOut = errors.New(reasonTimeout)

// A Generator runs plans against one target. It keeps its connections and goes on counting
// operations from one run to the next. Its methods must not be called concurrently.
type Generator struct {
	target  Target
	callers []Caller
	seq     uint64
	reasons reasons
	precise clock.Timer           // made by the first run that needs it
	buffers [2][]artifacts.Sample // kept so that a short run allocates none
	closed  bool
}

// New returns a generator that owns target.
func New(target Target) *Generator {
	return &Generator{target: target}
}

const (
	flushEvery = 100 * time.Millisecond
	// flushAt keeps a batch small enough to be still in the cache when the sink reads it, and
	// the sink's turn on a shared core short.
	flushAt = 512
)

// Run performs the plan, and returns once each of its operations has been given to sink exactly
// once. A plan with a duration takes at least that long. Sink is called on Run's goroutine and may
// not keep the slice; a slow sink does not delay operations.
//
// When ctx ends, Run accounts for the operations that were due by then and returns ctx's error.
func (g *Generator) Run(ctx context.Context, plan Plan, sink func([]artifacts.Sample)) error {
	if err := plan.check(); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if chooser, is := g.target.(Chooser); is {
		chooser.Only(plan.Only)
	}
	g.seq = max(g.seq, plan.FirstSeq)
	plan.Concurrency = max(1, plan.part(plan.Concurrency))
	if plan.Epoch.IsZero() {
		plan.Epoch = time.Now()
	}
	// Connections watch the context that they were last used with, so it must end only if the
	// run is interrupted, and not when the caller tidies up afterwards.
	inner, interrupt := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, interrupt)()

	r := &run{Generator: g, plan: plan, ctx: inner, pending: g.buffers[0], full: make(chan struct{}, 1)}
	drive := r.closedLoop
	if plan.Rate > 0 {
		pace, err := g.pacer(plan)
		if err != nil {
			return err
		}
		drive = func() { r.openLoop(pace) }
	}
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		drive()
	}()
	r.deliver(sink, finished)
	if inner.Err() != nil {
		return ctx.Err()
	}
	return nil
}

func (g *Generator) pacer(plan Plan) (clock.Timer, error) {
	if plan.PlainTimers {
		return clock.PlainTimer{}, nil
	}
	if g.precise == nil {
		precise, err := clock.NewTimer()
		if err != nil {
			return nil, err
		}
		g.precise = precise
	}
	return g.precise, nil
}

// caller returns the i-th caller, making it if it is the next.
func (g *Generator) caller(i int) Caller {
	if i == len(g.callers) {
		g.callers = append(g.callers, g.target.NewCaller())
	}
	return g.callers[i]
}

// Close ends every connection and closes the target. Calling it again does nothing.
func (g *Generator) Close() {
	if g.closed {
		return
	}
	g.closed = true
	for _, c := range g.callers {
		c.Close()
	}
	g.target.Close()
	if g.precise != nil {
		g.precise.Close()
	}
}

// run is the state of one call of Run.
type run struct {
	*Generator
	plan Plan
	ctx  context.Context

	mu      sync.Mutex
	pending []artifacts.Sample
	parts   []artifacts.Sample
	full    chan struct{}
}

func (r *run) now() time.Duration { return time.Since(r.plan.Epoch) }

// perform sends the operation that s describes so far, and records how it ended.
func (r *run) perform(c Caller, s artifacts.Sample) {
	deadline := s.Sent + r.plan.Timeout
	op := Op{Seq: s.Seq, Deadline: r.plan.Epoch.Add(deadline), TracePrefix: r.plan.TracePrefix, Due: s.Due, run: r, late: s.Late}
	err := c.Call(r.ctx, op)
	s.Done = r.now()
	if p, pauses := c.(Pauser); pauses {
		s.Paused = p.Unmeasured()
		s.Done -= s.Paused
	}
	switch {
	case s.Done >= deadline, errors.Is(err, ErrTimedOut):
		s.Outcome, s.Error = artifacts.TimedOut, reasonTimeout
	case err == nil:
		s.Outcome = artifacts.OK
		if sizer, is := c.(Sizer); is {
			if bytes, compressed, known := sizer.Received(); known {
				s.Received, s.Compressed = uint32(min(bytes+1, math.MaxUint32)), compressed
			}
		}
	case r.ctx.Err() != nil:
		s.Outcome, s.Error = artifacts.TimedOut, reasonInterrupted
	default:
		s.Outcome = artifacts.Failed
		if lack, is := errors.AsType[shortage](err); is {
			s.Lacked, s.Error = artifacts.Resource(lack), lack.Error()
		} else {
			s.Error = r.reasons.of(err)
		}
	}
	r.record(&s)
}

func (r *run) record(s *artifacts.Sample) {
	s.Name = r.target.Name(s.Seq)
	r.queue(&r.pending, s)
}

// recordUnsent accounts for an operation that was given up, and for the parts that waited with it.
func (r *run) recordUnsent(s artifacts.Sample) {
	r.record(&s)
	if stepper, is := r.target.(Stepper); is && r.plan.Parts != nil {
		step, parts := stepper.FirstParts(s.Seq)
		for _, part := range parts {
			s.Name, s.Part = step, part
			r.queue(&r.parts, &s)
		}
	}
}

func (r *run) queue(list *[]artifacts.Sample, s *artifacts.Sample) {
	r.mu.Lock()
	*list = append(*list, *s)
	full := len(*list) == flushAt
	r.mu.Unlock()
	if full {
		select {
		case r.full <- struct{}{}:
		default:
		}
	}
}

// deliver hands the recorded samples to sink until finished is closed and none are left.
func (r *run) deliver(sink func([]artifacts.Sample), finished <-chan struct{}) {
	tick := time.NewTicker(flushEvery)
	defer tick.Stop()
	batch, parts := r.buffers[1], []artifacts.Sample(nil)
	for last := false; !last; {
		select {
		case <-finished:
			last = true
		case <-tick.C:
		case <-r.full:
		}
		r.mu.Lock()
		batch, r.pending = r.pending, batch[:0]
		parts, r.parts = r.parts, parts[:0]
		r.mu.Unlock()
		if len(parts) > 0 {
			r.plan.Parts(parts)
		}
		if len(batch) > 0 {
			sink(batch)
		}
	}
	r.buffers = [2][]artifacts.Sample{r.pending, batch[:0]}
}
