package target

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/system/clock"
)

const maxThink = time.Hour

// nameSteps makes f a measured flow, that of the named operation. A step without a name goes by its
// number, after the operation's name in a mix; a request that stands alone goes by its operation's.
func (f *flow) nameSteps(operation string, inMix bool) {
	for i := range f.steps {
		s, name := &f.steps[i], strconv.Itoa(i+1)
		if len(f.steps) == 1 {
			name = cmp.Or(operation, name)
		} else if inMix {
			name = operation + "/" + name
		}
		s.name, s.timed = cmp.Or(s.name, name), s.named || len(f.steps) > 1
	}
}

// stepNames is those of the steps that have figures, and of those that may be streams. Whether a
// gRPC method is one may not be known until its server is up.
func stepNames(choices []choice) (timed, streams []string) {
	for _, c := range choices {
		if c.flow == nil {
			continue
		}
		for _, s := range c.flow.steps {
			if s.timed {
				timed = append(timed, s.name)
			}
			if s.stream != nil || s.statuses.grpc {
				streams = append(streams, s.name)
			}
		}
	}
	return slices.Compact(timed), slices.Compact(streams)
}

// FirstParts implements [load.Stepper].
func (m *mix) FirstParts(seq uint64) (name string, parts []artifacts.Part) {
	f := m.choices[m.choose(seq)].flow
	if f == nil {
		return "", nil
	}
	s := &f.steps[0]
	if s.timed {
		parts = append(parts, artifacts.Step)
	}
	if s.streams() {
		parts = append(parts, artifacts.FirstMessage)
	}
	return s.name, parts
}

func (s *step) streams() bool {
	t, grpc := s.transport.(*grpcTransport)
	return s.stream != nil || grpc && t.streams()
}

// Thinking implements [load.Stepper].
func (m *mix) Thinking() (total time.Duration) {
	const operations = 100
	for seq := range uint64(operations) {
		if f := m.choices[m.choose(seq)].flow; f != nil {
			for i := range f.steps {
				if think := f.steps[i].think; think != nil {
					total += think(seq)
				}
			}
		}
	}
	return total / operations
}

// think returns what gives each operation its pause after a step, or nil if there is none.
func (b *builder) think(path string, spec schema.FlowStep) func(seq uint64) time.Duration {
	least, most := spec.Think, cmp.Or(spec.ThinkUpTo, spec.Think)
	switch {
	case least < 0 || most < least || most > maxThink:
		b.problems.Add(path+".think", "is a time or a range of them, the shorter first, within 0 to 1h")
		return nil
	case most == 0:
		return nil
	}
	draw := b.generators.draw(path+".think", uint64(most-least)+1)
	return func(seq uint64) time.Duration { return least + time.Duration(draw(seq)) }
}

// endStep records a step that ended with err, and thinks.
func (c *caller) endStep(ctx context.Context, op *load.Op, s *step, err error) {
	if s.timed {
		now := op.Now()
		op.Record(artifacts.Step, s.name, c.stepStart, now, err)
		c.stepStart = now
	}
	if s.think != nil && err == nil && c.transcript == nil {
		c.offTheClock(op, func() { clock.Sleep(ctx, s.think(op.Seq)) })
	}
}

// offTheClock leaves the time that do takes out of the operation's latency, its step's and its timeout.
// A pause within do counts once.
func (c *caller) offTheClock(op *load.Op, do func()) {
	start, from, before, stepStart := time.Now(), op.Now(), c.unmeasured, c.stepStart
	do()
	took := time.Since(start)
	c.unmeasured, c.stepStart, op.Deadline = before+took, stepStart+took, op.Deadline.Add(took)
	c.listener.last += took
	op.Record(artifacts.Pause, "", from, from+took, nil)
}

// Unmeasured implements [load.Pauser].
func (c *caller) Unmeasured() time.Duration { return c.unmeasured }
