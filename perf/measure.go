package perf

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/profiles"
)

const (
	// Two readings to the default quota period are enough to line throttling up with slow operations.
	readingEvery = 50 * time.Millisecond
	mostReadings = 20_000 // a long run is read less often
	profileGrace = 15 * time.Second
)

// plan is the measured load.
func (r *round) plan() load.Plan {
	plan := r.scenario.Load.plan()
	plan.Epoch, plan.PlainTimers = r.run.Epoch, r.rig.options.plainTimers
	if r.tracer != nil {
		plan.TracePrefix = r.tracer.measured
	}
	return plan
}

// warmUp runs the same load, traced alike so that the exporters warm up too, and keeps none of it.
func (r *round) warmUp() error {
	plan := r.plan()
	plan.Duration, plan.Count, plan.RampTo = r.scenario.Load.Warmup, 0, 0
	if r.tracer != nil {
		plan.TracePrefix = r.tracer.warmup
	}
	for _, m := range r.sys.members {
		r.instance(m.Name).log.Watch(nil)
	}
	if plan.Duration == 0 {
		return nil
	}
	meter := r.say.Meter(r.scenario.Name+": warming up", plan.Duration, 0)
	defer meter.Stop()
	r.update(func(run *artifacts.Run) { run.Warmup.Start = r.now() })
	err := r.generator.Run(r.alive, plan, meter.Add)
	r.update(func(run *artifacts.Run) { run.Warmup.End = r.now() })
	return err
}

// measure runs the whole measured load, with its faults.
func (r *round) measure() error {
	plan := r.plan()
	r.meter = r.say.Meter(r.scenario.Name+": measuring", plan.Duration, plan.Count)
	defer r.meter.Stop()
	r.startMeasuring(plan.Duration)
	defer r.stopMeasuring()
	defer r.startFaults()()
	defer r.watchGenerator()()
	return r.drive(plan)
}

// drive runs measured load and stores its samples.
func (r *round) drive(plan load.Plan) error {
	return r.generator.Run(r.alive, plan, func(samples []artifacts.Sample) {
		for i := range samples {
			if s := &samples[i]; s.Error != "" {
				s.Error = r.sys.secrets.Text(s.Error)
			}
		}
		r.mu.Lock()
		r.run.Planned += len(samples)
		r.mu.Unlock()
		r.stored(r.out.WriteSamples(samples))
		if r.tracer != nil {
			r.stored(r.tracer.writeRoots(samples))
		}
		r.meter.Add(samples)
	})
}

// startMeasuring opens the measured window, which is expected to last so long, or zero if unknown.
func (r *round) startMeasuring(expected time.Duration) {
	// A killed run needs a start on disk; the exact one follows, with no write between it and the load.
	r.update(func(run *artifacts.Run) { run.Measure.Start = r.now() })
	stopProfiles := r.startProfiles(expected)
	stopReadings := r.startReadings(max(readingEvery, expected/mostReadings))
	if r.tracer != nil {
		r.tracer.open()
	}
	r.mu.Lock()
	r.run.Measure.Start = r.now()
	r.mu.Unlock()
	r.endMeasure = func() {
		end := r.now()
		stopReadings()
		if r.tracer != nil {
			r.tracer.shut()
		}
		r.update(func(run *artifacts.Run) { run.Measure.End = end })
		stopProfiles()
	}
}

func (r *round) stopMeasuring() {
	if end := r.endMeasure; end != nil {
		r.endMeasure = nil
		end()
	}
}

// startReadings samples the cage now, at intervals, and once more at stop.
func (r *round) startReadings(every time.Duration) (stop func()) {
	if r.cage == nil {
		return func() {}
	}
	read := func() {
		usage, err := r.cage.Usage()
		if err != nil {
			r.abort(fmt.Errorf("the cage's counters cannot be read: %w", err))
			return
		}
		reading := artifacts.Reading{At: r.now(), Counters: artifacts.Counters(usage.Counters), Processes: map[string]artifacts.Counters{}}
		for name, counters := range usage.Processes {
			reading.Processes[name] = artifacts.Counters(counters)
		}
		r.stored(r.out.WriteReading(reading))
	}
	read()
	done := make(chan struct{})
	var sampler sync.WaitGroup
	sampler.Go(func() {
		tick := time.NewTicker(every)
		defer tick.Stop()
		for {
			select {
			case <-tick.C:
				read()
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		sampler.Wait()
		read()
	}
}

func (r *round) startProfiles(expected time.Duration) (stop func()) {
	captures := make([]*profiles.Capture, len(r.sys.members))
	var all sync.WaitGroup
	for i := range r.sys.members {
		if m := &r.sys.members[i]; m.Pprof != "" {
			url, _ := r.sys.expandAs(m, m.Pprof) // validated, and its port is known by now
			all.Go(func() {
				captures[i] = profiles.Start(r.alive, profiles.Config{
					URL: url, Process: m.Name, Dir: filepath.Join(r.run.Dir, artifacts.ProfilesDir), Duration: expected, ExecTrace: m.ExecTrace,
				})
			})
		}
	}
	all.Wait()
	return func() {
		grace := profileGrace
		if r.alive.Err() != nil {
			grace = interruptGrace
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.alive), grace)
		defer cancel()
		results := make([]profiles.Result, len(captures))
		for i, c := range captures {
			if c != nil {
				all.Go(func() { results[i] = c.Stop(ctx) })
			}
		}
		all.Wait()
		for _, result := range results {
			r.update(func(run *artifacts.Run) { run.Overhang = max(run.Overhang, result.Overhang) })
			for _, warning := range result.Warnings {
				r.warn("%s", warning)
			}
		}
	}
}
