package target

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/data"
	"github.com/perfcage/perfcage/internal/load/fill"
	"github.com/perfcage/perfcage/internal/load/h2"
)

// choice is one of the things that an operation can be: a flow, or else another target.
type choice struct {
	name   string
	weight float64
	flow   *flow
	other  load.Target
}

// mix makes the choices ready and returns the target that mixes them. It owns the builder's
// connections and the other targets, so it must be closed even if there are problems.
func (b *builder) mix(ctx context.Context, choices []choice, timeout time.Duration) *mix {
	m := &mix{choices: choices, data: b.data, requests: b.requests, shared: &b.shared}
	total, sum := 0.0, 0.0
	for _, c := range choices {
		total += c.weight
		if c.flow != nil && len(b.problems) == 0 {
			b.prepare(ctx, c.flow, timeout)
		}
	}
	for _, c := range choices[:max(0, len(choices)-1)] {
		sum += c.weight
		m.bounds = append(m.bounds, uint64(math.Ldexp(sum/total, 53)))
	}
	return m
}

type mix struct {
	choices []choice
	// bounds divides the 53-bit numbers among the choices. The last has all that are left.
	bounds   []uint64
	data     *data.Table
	requests int
	shared   *shared
	users    *userPool // nil without users
	rows     uint64    // of data
	ranOut   func()    // told when they start again, or nil
	only     int       // one more than the choice that every operation is, or zero
}

// choose steps round a circle by the golden ratio. Any stretch of operations then has very nearly
// the stated shares, and no choice falls into step with the rows of a data file.
func (m *mix) choose(seq uint64) int {
	if m.only > 0 {
		return m.only - 1
	}
	point := seq * 0x9e3779b97f4a7c15 >> 11
	for i, bound := range m.bounds {
		if point < bound {
			return i
		}
	}
	return len(m.bounds)
}

func (m *mix) Name(seq uint64) string { return m.choices[m.choose(seq)].name }

// Only implements [load.Chooser].
func (m *mix) Only(name string) {
	m.only = 1 + slices.IndexFunc(m.choices, func(c choice) bool { return name != "" && c.name == name })
}

// Received implements [load.Sizer].
func (c *caller) Received() (bytes int64, compressed, known bool) {
	return c.received, c.compressed, c.sized
}

func (m *mix) NewCaller() load.Caller {
	c := newCaller(m.data, m.requests, m.shared)
	c.mix, c.others = m, make([]load.Caller, len(m.choices))
	return c
}

func (m *mix) Close() {
	for _, c := range m.choices {
		if c.other != nil {
			c.other.Close()
		}
	}
	for i := 0; m.users != nil && i < len(m.users.connections); i++ {
		m.users.connections[i].close()
	}
	m.shared.close()
}

// caller performs one operation at a time.
type caller struct {
	mix     *mix
	data    *data.Table
	senders []sender      // by request, made at first use
	others  []load.Caller // by choice, made at first use
	shared  *shared
	own     connections
	lane    int
	browser *browser // made at first use
	last    lastPool
	values  fill.Values
	reply   reply

	failures   *failures
	op         load.Op // in hand
	user       *user   // of the operation in hand; nil without users
	retrying   bool    // the step in hand was refused once, and its user has logged in again
	unmeasured time.Duration
	received   int64         // by the operation in hand
	sized      bool          // that is known
	compressed bool          // some of it was
	stepStart  time.Duration // of the step in hand, moved on by the pauses in it
	listener   listener
	decoder    decoder
	document   document
	transcript *transcript // nil unless each request is to be shown
	h2         h2.Exchange

	body heldBody
}

func newCaller(table *data.Table, requests int, s *shared) *caller {
	return &caller{
		data: table, failures: &s.failures, transcript: s.transcript, senders: make([]sender, requests),
		shared: s, lane: int(s.callers.Add(1)),
		body: heldBody{held: &s.held},
	}
}

func (c *caller) Call(ctx context.Context, op load.Op) error {
	return c.call(ctx, op, c.mix.choose(op.Seq))
}

// call performs the i-th choice.
func (c *caller) call(ctx context.Context, op load.Op, i int) error {
	choice := &c.mix.choices[i]
	c.op, c.unmeasured, c.stepStart = op, 0, op.Due
	c.received, c.compressed, c.sized = 0, false, choice.flow != nil
	if op.Seq == c.mix.rows && c.mix.ranOut != nil {
		c.mix.ranOut()
	}
	if op.Paced() { // at a modest rate one caller does nearly everything
		c.lane++
	}
	if c.mix.users != nil {
		return c.visit(ctx, &c.op, choice.flow)
	}
	if choice.flow != nil {
		return c.perform(ctx, &c.op, choice.flow)
	}
	if c.others[i] == nil {
		c.others[i] = choice.other.NewCaller()
	}
	return c.others[i].Call(ctx, op)
}

func (c *caller) Close() {
	c.own.close()
	for _, other := range c.others {
		if other != nil {
			other.Close()
		}
	}
}
