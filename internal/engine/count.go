package engine

import (
	"cmp"
	"context"
	"path/filepath"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/capture"
	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/system/clock"
	"github.com/perfcage/perfcage/internal/text/progress"
)

// A counting round sends one operation at a time, so that each call belongs to one. Both sides of a comparison
// number their operations alike, and so draw the same rows and values.
const (
	// It opens with the whole mix, uncounted, for what the first operations alone do.
	openingOperations, openingTime = 20, 500 * time.Millisecond
	// Each request is then sent so often. All together have countingTime, and each at least its fewest operations.
	countedOperations, fewestCounted, countingTime = 41, 3, 1500 * time.Millisecond
	// idleTime comes before and after. Work that is rarer than that comes too seldom to move a count.
	idleTime = 400 * time.Millisecond
	// After each request, what it does once it has answered has settleTime to end, or its part of allSettling.
	settleTime, allSettling = 50 * time.Millisecond, 500 * time.Millisecond
)

// count plays a counting round's load.
func (l *Live) count() error {
	s, plan := l.system, l.system.Plan.Load.Plan
	s.Say.Status("%s: counting calls", s.Plan.Name)
	var counting artifacts.Counting
	defer s.Edit(func(run *artifacts.Run) { run.Counting = &counting })
	// send performs the next part of the round: at least fewest operations, and up to most while there is time.
	send := func(fewest, most int, length time.Duration, perform func(load.Plan, *progress.Meter) error) error {
		if part := len(counting.Operations); part < len(s.Plan.CountSizes) {
			fewest, most = s.Plan.CountSizes[part], s.Plan.CountSizes[part]
		}
		start, before := s.Now(), l.performed()
		plan.Count, plan.Duration = fewest, 0
		err := perform(plan, nil)
		plan.Count, plan.Duration = most-fewest, length-(s.Now()-start)
		if err == nil && plan.Count > 0 && plan.Duration > 0 {
			err = perform(plan, nil)
		}
		counting.Operations = append(counting.Operations, l.performed()-before)
		return err
	}
	if err := send(1, openingOperations, openingTime, l.warmUp); err != nil {
		return err
	}
	defer l.Open()()
	idle := func() {
		start := s.Now()
		clock.Sleep(s.Alive(), idleTime)
		counting.Idle = append(counting.Idle, artifacts.Window{Start: start, End: s.Now()})
	}
	idle()
	names := s.Plan.Load.Names()
	if len(names) == 0 {
		names = []string{""}
	}
	each := time.Duration(len(names))
	for i, name := range names {
		start := s.Now()
		plan.Only, plan.FirstSeq = name, uint64(openingOperations+i*countedOperations)
		if err := send(fewestCounted, countedOperations, countingTime/each, l.drive); err != nil {
			return err
		}
		clock.Sleep(s.Alive(), min(settleTime, allSettling/each))
		counting.Sent = append(counting.Sent, artifacts.Window{Start: start, End: s.Now()})
	}
	idle()
	return context.Cause(s.Alive())
}

func (l *Live) performed() (operations int) {
	l.system.Edit(func(run *artifacts.Run) { operations = run.WarmupPlanned + run.Planned })
	return operations
}

// countFor gives a round the engine's counting round, which it plays, inside the round's directory, if there has been none.
func (e *Engine) countFor(r *Round) error {
	if e.counted != "" || r.unmade != nil || !r.plan.NeedsCount() {
		return nil
	}
	profiling := e.Profiling
	e.Profiling = capture.None
	defer func() { e.Profiling = profiling }()
	run, err := e.Run(r.caller, r.plan.ForCounting(), r.journal.Path(countedDir), r.say)
	if err == nil {
		r.linkCount(run.Dir) // if it went wrong, it says how
	}
	return cmp.Or(err, r.caller.Err())
}

const countedDir = "counted"

// linkCount enters the directory of the counting round that speaks for this one.
func (r *Round) linkCount(dir string) {
	r.journal.Edit(func(run *artifacts.Run) { run.Counted, _ = filepath.Rel(run.Dir, dir) }) // both are under one root
}
