package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/clock"
)

// event is the start of a fault, or its end.
type event struct {
	scenario.PlannedFault
	due time.Duration
	end bool
}

func schedule(faults []scenario.PlannedFault) (events []event) {
	for _, f := range faults {
		events = append(events, event{f, f.At, false})
		if f.For > 0 || f.Action == scenario.Restart {
			events = append(events, event{f, f.At + f.For, true})
		}
	}
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(a.due, b.due) })
	return events
}

// StartFaults carries the faults out on time, until stop. One that never happened makes the run
// invalid, which would otherwise pass a test that it did not take.
func (s *System) StartFaults() (stop func()) {
	ctx, cancel := context.WithCancel(s.alive)
	start := s.Now()
	var injector sync.WaitGroup
	injector.Go(func() {
		for _, e := range schedule(s.Plan.Faults) {
			if !clock.Sleep(ctx, start+e.due-s.Now()) {
				if !e.end && s.alive.Err() == nil {
					s.Problem(fmt.Errorf("the load ended before the fault at %s, so it never happened", e.At))
				}
			} else if err := s.inject(e); err != nil {
				s.Abort(fmt.Errorf("the fault at %s could not be carried out: %w", e.At, err))
				return
			}
		}
	})
	return func() {
		cancel()
		injector.Wait()
	}
}

func (s *System) inject(e event) (err error) {
	record := e.Fault
	record.At = s.Now()
	if e.Action == scenario.Quota {
		err = s.changeQuota(e)
	}
	for _, in := range s.instances(e.Members) {
		err = errors.Join(err, s.strike(in, e))
	}
	if !e.end {
		s.Save(func(run *artifacts.Run) { run.Faults = append(run.Faults, record) })
	}
	return err
}

func (s *System) strike(in *instance, e event) (err error) {
	if e.Action == scenario.Pause {
		in.paused.Store(!e.end)
		return in.Pause(!e.end)
	}
	in.asked.Store(true)
	in.Stop(s.alive, syscall.SIGKILL, time.Second)
	if e.end {
		_, err = s.spawn(in.Member)
	}
	return err
}

func (s *System) changeQuota(e event) error {
	switch {
	case s.Plan.Uncapped:
		return errors.New("an uncapped run has no quota to change")
	case e.end:
		return s.Cage.SetCPU(s.Plan.Limits.CPU)
	}
	return s.Cage.SetCPU(e.CPU)
}
