package engine

import (
	"os"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/system/clock"
)

const (
	// beatEvery trades the shortest stall that is seen, two beats, against waking an idle generator.
	beatEvery = 20 * time.Millisecond
	// mostStalls keeps run.json small on a machine that is always busy. Beyond it only long ones are kept.
	mostStalls = 10_000
	// spareDescriptors is enough to save the run, read the cap back and fetch a process's profiles.
	spareDescriptors = 8
)

// watchStalls notes the stretches in which this process did not run. The pacer's lateness cannot
// show them all: a closed loop has none, and nor has an operation that is already in flight.
func (l *Live) watchStalls() (stop func()) {
	if l.plainTimers {
		return func() {}
	}
	last := l.system.Now()
	beat := func() {
		gap := artifacts.Window{Start: last, End: l.system.Now()}
		last = gap.End
		if gap.End-gap.Start > 2*beatEvery {
			l.system.Edit(func(run *artifacts.Run) { noteStall(run, gap) })
			last = l.system.Now() // a wait for the journal is this goroutine's alone
		}
	}
	stopBeats := clock.Every(beatEvery, beat)
	return func() {
		stopBeats()
		beat() // the load may have ended in a stall
	}
}

func noteStall(run *artifacts.Run, stall artifacts.Window) {
	if len(run.Stalls) < mostStalls || stall.End-stall.Start >= time.Second {
		run.Stalls = append(run.Stalls, stall)
	}
}

// noteShortages counts the operations that failed for want of the harness's own resources.
func noteShortages(run *artifacts.Run, samples []artifacts.Sample) {
	for i := range samples {
		s := &samples[i]
		if s.Lacked == 0 {
			continue
		}
		at := slices.IndexFunc(run.Shortages, func(known artifacts.Shortage) bool { return known.Error == s.Error })
		if at < 0 {
			at = len(run.Shortages)
			run.Shortages = append(run.Shortages, artifacts.Shortage{Resource: s.Lacked, Error: s.Error})
		}
		run.Shortages[at].Operations++
	}
}

// holdSpareDescriptors keeps a few from the load, whose connections stay open after it has ended.
func holdSpareDescriptors() (release func()) {
	var spare []*os.File
	for range spareDescriptors {
		if file, err := os.Open(os.DevNull); err == nil {
			spare = append(spare, file)
		}
	}
	return func() {
		for _, file := range spare {
			_ = file.Close()
		}
	}
}
