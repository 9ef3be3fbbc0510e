package sampler

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/perfcage/perfcage/internal/system/clock"
)

const (
	lookEvery = 10 * time.Millisecond
	// A look is followed by a pause so many times as long, which bounds its cost to us and to a runtime that must answer.
	lookShare    = 10
	lookPatience = time.Second
)

// A phase is a time at which waits are seen.
type phase int

const (
	before phase = iota
	during
	after
)

// blocked is a thread or goroutine that waits. It has addresses and the top of its stack, or else named frames.
type blocked struct {
	kind   string
	thread int
	at     time.Duration
	chain  []uint64
	top    []byte
	frames []frame
	others int64 // with the same stack
}

// A reader lists what is blocked in one process.
type reader struct {
	memory *os.File
	golang *goroutines // nil unless it is Go's, and they were found
	tries  int         // to find them
}

// waits samples the waits of a member's processes. Its methods are called in turn.
type waits struct {
	*Sampler
	stop    context.CancelFunc
	looking sync.WaitGroup
	readers map[*process]*reader
	seen    [after + 1]map[sighting]int64 // in nanoseconds
	looks   int                           // in the window
	covered time.Duration                 // by them
}

func newWaits(s *Sampler) *waits {
	return &waits{Sampler: s, stop: func() {}, readers: map[*process]*reader{}, seen: [...]map[sighting]int64{{}, {}, {}}}
}

// start looks at random intervals, so as not to fall in step with a load at a fixed rate.
func (w *waits) start() {
	var ctx context.Context
	ctx, w.stop = context.WithCancel(context.Background())
	w.looking.Go(func() {
		var cost time.Duration
		for last := time.Now(); ; {
			pause := max(lookEvery*w.Sampler.period/usualPeriod, lookShare*cost)
			clock.Sleep(ctx, pause/2+rand.N(pause))
			if ctx.Err() != nil {
				return
			}
			worth := time.Since(last)
			last = last.Add(worth)
			if w.look(ctx, during, worth) {
				w.looks, w.covered = w.looks+1, w.covered+worth
			}
			// One look that was held up must not blind the next second.
			cost = (7*cost + min(time.Since(last), 4*cost+lookEvery)) / 8
		}
	})
}

// atRest looks while no operation is in flight. The pauses let the last one unwind, and py-spy see that.
func (w *waits) atRest(ctx context.Context, when phase) {
	w.looking.Wait()
	for range 3 {
		clock.Sleep(ctx, lookEvery)
		w.look(ctx, when, lookEvery)
	}
}

func (w *waits) close() {
	w.stop()
	w.looking.Wait()
	w.keepReaders(nil)
}

func (w *waits) period() time.Duration { return w.covered / time.Duration(max(1, w.looks)) }

func (w *waits) keepReaders(living []*process) {
	for p, r := range w.readers {
		if !slices.Contains(living, p) {
			_ = r.memory.Close()
			delete(w.readers, p)
		}
	}
}

// look reports whether any process could be seen.
func (w *waits) look(ctx context.Context, when phase, worth time.Duration) (saw bool) {
	ctx, cancel := context.WithTimeout(ctx, lookPatience)
	defer cancel()
	var states []process // as they are now, since the table goes on changing
	living := w.living(func(p *process) bool { return p.program != "" })
	w.drain(func() {
		for _, p := range living {
			states = append(states, *p)
		}
	})
	w.keepReaders(living)
	keep := func(p *process, found []blocked, err error) {
		// A process may end, be paused or be too busy to answer. Only what has never worked is worth a warning.
		if err != nil && when == after && w.looks == 0 || errors.Is(err, fs.ErrPermission) && w.Pprof == nil {
			w.warn("its waits are not profiled: " + err.Error())
		}
		saw = saw || err == nil
		w.drain(func() {
			for _, b := range found {
				if b.frames == nil {
					b.frames = p.frames(b.chain, b.top)
				}
				s := w.table.sighting(p, b.thread, b.at, b.frames)
				s.kind = b.kind
				if w.seen[when][s] > 0 || len(w.seen[when]) < mostTimes {
					w.seen[when][s] += int64(worth) * (1 + b.others)
				}
			}
		})
	}
	ask := w.Pprof != nil
	for i, p := range living {
		found, err := w.read(ctx, p, &states[i])
		if r := w.readers[p]; r != nil && r.golang != nil {
			ask = false
		}
		keep(p, found, err)
	}
	if ask {
		found, err := askGoroutines(ctx, w.Pprof())
		keep(nil, found, err)
	}
	return saw
}

func (w *waits) read(ctx context.Context, key, p *process) ([]blocked, error) {
	if p.java {
		return dumpThreads(ctx, p)
	}
	r := w.readers[key]
	if r == nil {
		memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", p.pid))
		if os.IsPermission(err) {
			err = fmt.Errorf("the kernel refuses to show its memory (%w); run as root, or with kernel.yama.ptrace_scope at 1 or less", fs.ErrPermission)
		}
		if err != nil {
			return nil, err
		}
		r = &reader{memory: memory}
		w.readers[key] = r
	}
	const mostTries = 3 // a Go program that has just started has no goroutines yet
	if r.golang == nil && r.tries < mostTries && !p.python && !p.jit {
		r.golang, r.tries = findGoroutines(p, r.memory), r.tries+1
	}
	if r.golang != nil {
		return r.golang.blocked(), nil
	}
	return blockedThreads(p, r.memory), nil
}
