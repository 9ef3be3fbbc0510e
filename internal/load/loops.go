package load

import (
	"cmp"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/system/clock"
)

// closedLoop has each caller start an operation as soon as its last has ended.
func (r *run) closedLoop() {
	end, count := time.Duration(math.MaxInt64), uint64(math.MaxUint64)
	start, phased := r.now(), len(r.plan.Phases) > 0
	if phased {
		start = cmp.Or(r.plan.Start, start)
	}
	if r.plan.Duration > 0 {
		end = start + r.plan.Duration
	}
	if r.plan.Count > 0 {
		count = uint64(r.plan.part(r.plan.Count))
	}
	// Callers who think would otherwise all come at once, and go on doing so.
	var spread time.Duration
	if stepper, is := r.target.(Stepper); is {
		spread = min(stepper.Thinking(), end/2-r.now()/2)
	}
	shards := uint64(max(r.plan.Shards, 1))
	var taken atomic.Uint64
	var workers sync.WaitGroup
	callers := min(uint64(r.plan.Concurrency), count)
	for i := range callers {
		c := r.caller(int(i))
		workers.Go(func() {
			if spread > 0 {
				clock.Sleep(r.ctx, spread/time.Duration(callers)*time.Duration(i))
			}
			for now := r.now(); now < end && r.ctx.Err() == nil; now = r.now() {
				if phased {
					if rest := r.plan.rest(int(i), now-start); rest > 0 {
						clock.Sleep(r.ctx, rest)
						continue
					}
				}
				n := taken.Add(1)
				if n > count {
					return
				}
				r.perform(c, artifacts.Sample{Due: now, Sent: now, Seq: r.seq + (n-1)*shards + uint64(r.plan.Shard)})
			}
		})
	}
	workers.Wait()
	used := min(taken.Load(), count)
	if shards > 1 { // each has got through its own number, and all must go on from one place
		used = (used/shardStride + 1) * shardStride
	}
	r.seq += used * shards
}

// shardStride is more operations than a shard's warm-up is likely to have.
const shardStride = 10_000_000

// openLoop issues each operation at its due time, however many are still in flight.
func (r *run) openLoop(pace clock.Timer) {
	d := &dispatcher{run: r}
	defer pace.Watch(r.ctx)()
	due := newSchedule(r.plan, r.seq)
	start := cmp.Or(r.plan.Start, r.now())
	// Once the run is interrupted, cutoff is when that was seen.
	cutoff := time.Duration(math.MaxInt64)
	for offset, more := due.next(); more; offset, more = due.next() {
		if !r.plan.Owns(r.seq) {
			r.seq++
			continue
		}
		t := dueOp{seq: r.seq, due: start + offset}
		now := r.now()
		if now < t.due {
			pace.Sleep(r.ctx, r.plan.Epoch.Add(t.due))
			now = r.now()
		}
		if r.ctx.Err() != nil {
			cutoff = min(cutoff, now)
		}
		if t.due > cutoff {
			break
		}
		t.late = now - t.due
		r.seq++
		d.dispatch(t, now)
	}
	// The gap after the last operation is part of the run: without it the rate would read high.
	if r.plan.Duration > 0 && (r.plan.Count == 0 || due.issued < r.plan.Count) {
		pace.Sleep(r.ctx, r.plan.Epoch.Add(start+r.plan.Duration))
	}
	d.finish()
}

// A dueOp is an operation that has fallen due.
type dueOp struct {
	seq       uint64
	due, late time.Duration
}

// dispatcher gives tickets to workers, which it starts only as they are needed. While backlog
// holds an operation, no worker is idle.
type dispatcher struct {
	run     *run
	workers sync.WaitGroup
	started int // touched by the pacer's goroutine alone

	mu       sync.Mutex
	idle     []chan dueOp // a stack, so that few connections stay in use and warm
	backlog  []dueOp
	finished bool
}

func (d *dispatcher) dispatch(t dueOp, now time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch last := len(d.idle) - 1; {
	case d.run.ctx.Err() != nil:
		d.giveUp(t, now, reasonInterrupted)
	case last >= 0:
		d.idle[last] <- t
		d.idle = d.idle[:last]
	case d.started < d.run.plan.Concurrency:
		c, inbox := d.run.caller(d.started), make(chan dueOp, 1)
		d.started++
		inbox <- t
		d.workers.Go(func() { d.work(c, inbox) })
	default:
		d.expire(now)
		d.backlog = append(d.backlog, t)
	}
}

func (d *dispatcher) work(c Caller, inbox chan dueOp) {
	for t := range inbox {
		// A slot was free for this operation, so all of its delay up to here is the generator's.
		now := d.run.now()
		t.late = now - t.due
		for more := true; more; t, now, more = d.take(inbox) {
			d.run.perform(c, artifacts.Sample{Due: t.due, Sent: now, Late: t.late, Seq: t.seq})
		}
	}
}

// take returns the operation that has waited longest. If there is none, it marks the worker that
// reads inbox as idle, or ends it if no more will come.
func (d *dispatcher) take(inbox chan dueOp) (t dueOp, now time.Duration, ok bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.backlog) > 0 {
		now = d.run.now()
		d.expire(now)
	}
	switch {
	case len(d.backlog) > 0:
		t, d.backlog = d.backlog[0], d.backlog[1:]
		return t, now, true
	case d.finished:
		close(inbox)
	default:
		d.idle = append(d.idle, inbox)
	}
	return dueOp{}, 0, false
}

// expire gives up the tickets that have waited a whole timeout, or all if the run is interrupted.
func (d *dispatcher) expire(now time.Duration) {
	for ; len(d.backlog) > 0; d.backlog = d.backlog[1:] {
		switch t := d.backlog[0]; {
		case now-t.due >= d.run.plan.Timeout:
			d.giveUp(t, now, reasonNoSlot)
		case d.run.ctx.Err() != nil:
			d.giveUp(t, now, reasonInterrupted)
		default:
			return
		}
	}
}

func (d *dispatcher) giveUp(t dueOp, now time.Duration, reason string) {
	d.run.recordUnsent(artifacts.Sample{Due: t.due, Done: now, Late: t.late, Seq: t.seq, Outcome: artifacts.Unsent, Error: reason})
}

// finish waits until the backlog is empty and nothing is in flight.
func (d *dispatcher) finish() {
	d.mu.Lock()
	d.finished = true
	for _, inbox := range d.idle {
		close(inbox)
	}
	d.mu.Unlock()
	d.workers.Wait()
}
