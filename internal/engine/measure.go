package engine

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/capture"
	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/system"
	"github.com/perfcage/perfcage/internal/text/progress"
)

// Live is a system that is ready, and the generator that is connected to it.
type Live struct {
	system      *system.System
	generator   *load.Generator
	recorders   []capture.Recorder
	out         *artifacts.Writer
	plainTimers bool
	askStart    AskStart
	userWaits   userWaits
	soFar       atomic.Pointer[soFar] // nil unless progress is shown
	measured    bool                  // its window has been opened and closed
}

func (l *Live) mark(m capture.Moment) {
	order := slices.All(l.recorders)
	if m != capture.Begin {
		order = slices.Backward(l.recorders)
	}
	for _, recorder := range order {
		recorder.Mark(l.system.Alive(), m)
	}
}

// run performs a load, and says what cut it short.
func (l *Live) run(plan load.Plan, traces uint64, sink func([]artifacts.Sample)) error {
	plan.Epoch, plan.PlainTimers, plan.TracePrefix = l.system.Epoch(), l.plainTimers, traces
	defer holdSpareDescriptors()()
	if err := l.generator.Run(l.system.Alive(), plan, sink); err != nil {
		return cmp.Or(context.Cause(l.system.Alive()), err)
	}
	return nil
}

// WarmUp runs the same load, traced alike so that the exporters warm up too, and keeps only its counts.
func (l *Live) WarmUp() error {
	s := l.system
	plan := s.Plan.Load.Opening(s.Plan.Load.Warmup)
	if plan.Duration == 0 {
		return nil
	}
	meter := s.Say.Meter(s.Plan.Name+": warming up", plan.Duration, 0, nil)
	defer meter.Stop()
	return l.warmUp(plan, meter)
}

func (l *Live) warmUp(plan load.Plan, meter *progress.Meter) error {
	s := l.system
	s.Save(func(run *artifacts.Run) { run.Warmup.Start = s.Now() })
	defer s.Save(func(run *artifacts.Run) { run.Warmup.End = s.Now() })
	return l.run(plan, s.Taps.WarmupTraces, func(samples []artifacts.Sample) {
		s.Edit(func(run *artifacts.Run) {
			run.WarmupPlanned += len(samples)
			for i := range samples {
				if samples[i].Outcome != artifacts.OK {
					run.WarmupFailed++
				}
			}
		})
		meter.Add(samples)
	})
}

// measure runs the whole measured load, with its faults.
func (l *Live) measure() error {
	s, plan := l.system, l.system.Plan.Load.Plan
	meter := s.Say.Meter(s.Plan.Name+": measuring", plan.Duration, plan.Count, func() string {
		if so := l.soFar.Load(); so != nil {
			return so.line(s.Now(), s.Taps.Reading.Load())
		}
		return ""
	})
	defer meter.Stop()
	defer l.Open()()
	if meter != nil {
		s.Edit(func(run *artifacts.Run) { l.soFar.Store(newSoFar(run, s.Taps.Reading.Load())) })
	}
	defer s.StartFaults()()
	defer l.watchGenerator()()
	if plan.Shards > 0 || len(plan.Phases) > 0 {
		s.Edit(func(run *artifacts.Run) { plan.Start = run.Measure.Start })
	}
	return l.drive(plan, meter)
}

// Open begins the measured window.
func (l *Live) Open() (end func()) {
	s := l.system
	// A killed run needs a start on disk; the exact one follows, with no write between it and the load.
	start := func(run *artifacts.Run) { run.Measure.Start = s.Now() }
	s.Save(start)
	l.mark(capture.Begin)
	countArrivals := s.WatchArrivals()
	s.Edit(start)
	before := s.Places.View.Calls()
	return func() {
		end, observed := s.Now(), s.Places.View.Calls()-before
		l.measured = true
		countArrivals()
		l.mark(capture.End)
		if warning := l.userWaits.warning(s.Plan.Load); warning != "" {
			s.Warn("%s", warning)
		}
		s.Save(func(run *artifacts.Run) { run.Measure.End, run.ObservedCalls = end, observed })
	}
}

// drive runs measured load and stores its samples.
func (l *Live) drive(plan load.Plan, meter *progress.Meter) error {
	s := l.system
	defer l.watchStalls()()
	plan.Parts = func(parts []artifacts.Sample) {
		l.storeParts(parts)
		for _, tap := range s.Taps.Parts {
			s.Stored(tap(parts))
		}
	}
	return l.run(plan, s.Taps.MeasuredTraces, func(samples []artifacts.Sample) {
		s.Edit(func(run *artifacts.Run) {
			run.Planned += len(samples)
			noteShortages(run, samples)
			noteReplies(run, samples)
		})
		l.userWaits.add(samples)
		l.soFar.Load().addSamples(samples)
		s.Stored(l.out.WriteSamples(samples))
		for _, tap := range s.Taps.Samples {
			s.Stored(tap(samples))
		}
		meter.Add(samples)
	})
}

func (l *Live) storeParts(parts []artifacts.Sample) {
	l.system.Edit(func(run *artifacts.Run) { run.AddParts(parts) })
	l.system.Stored(l.out.WriteParts(parts))
}

// noteReplies looks a name up once for each stretch of samples that have it.
func noteReplies(run *artifacts.Run, samples []artifacts.Sample) {
	for i := 0; i < len(samples); {
		name := samples[i].Name
		sum := run.Replies[name]
		for ; i < len(samples) && samples[i].Name == name; i++ {
			if received := samples[i].Received; received > 0 {
				sum.Operations, sum.Bytes = sum.Operations+1, sum.Bytes+int64(received-1)
			}
			if samples[i].Compressed {
				sum.Compressed++
			}
		}
		if sum.Operations > 0 && run.Replies == nil {
			run.Replies = map[string]artifacts.Replies{}
		}
		if sum.Operations > 0 {
			run.Replies[name] = sum
		}
	}
}

// extraTime ends the extra operations of a request that is slow.
const extraTime = 2 * time.Second

// SendRare comes after the measurement. It sends each of the plan's rare requests alone, so that no pooled figure has them.
func (l *Live) SendRare() error {
	s := l.system
	for _, name := range s.Plan.Rare {
		plan := load.Plan{Only: name, Concurrency: 1, Count: artifacts.EnoughSamples, Duration: extraTime, Timeout: s.Plan.Load.Timeout, Parts: l.storeParts}
		err := l.run(plan, s.Taps.WarmupTraces, func(samples []artifacts.Sample) {
			for i := range samples {
				samples[i].Part = artifacts.Extra
			}
			s.Edit(func(run *artifacts.Run) { noteReplies(run, samples) })
			l.storeParts(samples)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Slice runs the i-th of n equal parts of the measured load, within the open window.
func (l *Live) Slice(i, n int) error {
	s, plan := l.system, l.system.Plan.Load.Plan
	plan.Duration /= time.Duration(n)
	plan.Count = plan.Count*(i+1)/n - plan.Count*i/n
	if plan.Rate > 0 && plan.Duration > 0 && !plan.Poisson {
		// Each slice starts with an operation, so only whole gaps keep the rate true.
		plan.Duration = time.Duration(max(1, math.Round(plan.Duration.Seconds()*plan.Rate)) / plan.Rate * float64(time.Second))
	}
	plan.Midstream, plan.Seed = true, plan.Seed+uint64(i)
	start := s.Now()
	defer s.Edit(func(run *artifacts.Run) {
		run.Slices = append(run.Slices, artifacts.Window{Start: start, End: s.Now()})
	})
	return l.drive(plan, nil)
}
