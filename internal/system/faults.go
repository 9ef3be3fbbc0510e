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
	index int // in the plan
	due   time.Duration
	end   bool
}

func schedule(faults []scenario.PlannedFault) (events []event) {
	for i, f := range faults {
		events = append(events, event{f, i, f.At, false})
		if f.For > 0 || f.Action == scenario.Restart {
			events = append(events, event{f, i, f.At + f.For, true})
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
		held := &inForce{paused: map[*scenario.Member]holders{}, down: map[*scenario.Member]holders{}, delayed: map[*scenario.Member]holders{}}
		for _, e := range schedule(s.Plan.Faults) {
			if !clock.Sleep(ctx, start+e.due-s.Now()) {
				if !e.end && s.alive.Err() == nil {
					s.Problem(fmt.Errorf("the load ended before the fault at %s, so it never happened", e.At))
				}
			} else if err := s.inject(e, held); err != nil {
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

func (s *System) inject(e event, held *inForce) (err error) {
	record := e.Fault
	record.At = s.Now()
	if e.Action == scenario.Quota {
		err = s.changeQuota(e, held)
	}
	for _, in := range s.instances(e.Members) {
		err = errors.Join(err, s.applyFault(in, e, held))
	}
	if !e.end {
		s.Save(func(run *artifacts.Run) { run.Faults = append(run.Faults, record) })
	}
	return err
}

func (s *System) applyFault(in *instance, e event, held *inForce) (err error) {
	var released bool
	if e.Action == scenario.Delay {
		held.delayed[in.Member], _ = held.delayed[in.Member].after(e)
		var sum time.Duration
		for _, index := range held.delayed[in.Member] {
			sum += s.Plan.Faults[index].By
		}
		s.delay(in.Member, sum)
		return nil
	}
	if e.Action == scenario.Pause {
		held.paused[in.Member], released = held.paused[in.Member].after(e)
		if e.end && !released {
			return nil
		}
		in.paused.Store(!e.end)
		return in.Pause(!e.end)
	}
	if e.Action == scenario.Kill {
		delete(held.down, in.Member) // no restart that began earlier brings it back
	} else {
		held.down[in.Member], released = held.down[in.Member].after(e)
	}
	if !e.end {
		delete(held.paused, in.Member) // its pauses end with it
		in.asked.Store(true)
		in.Stop(s.alive, syscall.SIGKILL, time.Second)
	}
	if released {
		_, err = s.spawn(in.Member)
	}
	return err
}

// changeQuota sets the quota of the latest fault in force, or else the plan's.
func (s *System) changeQuota(e event, held *inForce) error {
	if s.Plan.Uncapped {
		return errors.New("an uncapped run has no quota to change")
	}
	held.quotas, _ = held.quotas.after(e)
	if n := len(held.quotas); n > 0 {
		return s.Cage.SetCPU(s.Plan.Faults[held.quotas[n-1]].CPU)
	}
	return s.Cage.SetCPU(s.Plan.Limits.CPU)
}
