package perf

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
)

// event is the start of a fault, or its end.
type event struct {
	at    time.Duration
	fault Fault
	end   bool
}

func schedule(faults []Fault) []event {
	var events []event
	for _, f := range faults {
		events = append(events, event{at: f.At, fault: f})
		if f.For > 0 || f.Restart != "" {
			events = append(events, event{at: f.At + f.For, fault: f, end: true})
		}
	}
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(a.at, b.at) })
	return events
}

// startFaults carries the faults out on time, until stop. One that never happened spoils the run,
// which would otherwise pass a test that it did not take.
func (r *round) startFaults() (stop func()) {
	ctx, cancel := context.WithCancel(r.alive)
	start := r.now()
	var injector sync.WaitGroup
	injector.Go(func() {
		for _, e := range schedule(r.scenario.Faults) {
			select {
			case <-time.After(start + e.at - r.now()):
				if err := r.inject(e); err != nil {
					r.abort(fmt.Errorf("the fault at %s could not be carried out: %w", e.fault.At, err))
					return
				}
			case <-ctx.Done():
				if !e.end && r.alive.Err() == nil {
					r.problem(fmt.Errorf("the load ended before the fault at %s, so it never happened", e.fault.At))
				}
			}
		}
	})
	return func() {
		cancel()
		injector.Wait()
	}
}

func (r *round) inject(e event) error {
	f := e.fault
	record := artifacts.Fault{At: r.now(), For: f.For, Process: f.Kill + f.Restart + f.Pause, CPU: f.CPU}
	var errs []error
	switch {
	case f.CPU != 0:
		record.Action = "cpu"
		errs = append(errs, r.changeQuota(e))
	case f.Pause != "":
		record.Action = "pause"
	case f.Kill != "":
		record.Action = "kill"
	default:
		record.Action = "restart"
	}
	for _, m := range r.sys.named(record.Process) {
		in := r.instance(m.Name)
		if f.Pause != "" {
			in.paused.Store(!e.end)
			errs = append(errs, in.Pause(!e.end))
			continue
		}
		in.asked.Store(true)
		in.Stop(r.alive, syscall.SIGKILL, time.Second)
		if e.end {
			_, err := r.spawn(m)
			errs = append(errs, err)
		}
	}
	if !e.end {
		r.update(func(run *artifacts.Run) { run.Faults = append(run.Faults, record) })
	}
	return errors.Join(errs...)
}

func (r *round) changeQuota(e event) error {
	switch {
	case r.run.Cap.Uncapped:
		return errors.New("an uncapped run has no quota to change")
	case e.end:
		return r.cage.SetCPU(r.scenario.Limits.CPU)
	}
	return r.cage.SetCPU(e.fault.CPU)
}
