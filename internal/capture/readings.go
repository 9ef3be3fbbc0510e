package capture

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/system/clock"
	"github.com/perfcage/perfcage/internal/system/proc"
)

const (
	// Two readings to the default quota period are enough to line throttling up with slow operations.
	readingEvery = 50 * time.Millisecond
	mostReadings = 20_000 // a long run is read less often
	writtenEvery = time.Second
)

// readings samples the cage's counters as the measurement begins, at intervals, and as it ends.
type readings struct {
	round Round
	taps  *Taps
	stop  func()
	job   artifacts.Counters // the most memory and cache that the load's program was seen with
	ended bool

	written   map[string]int64
	writtenAt time.Duration
}

// Latest is a reading, and the most memory of all so far.
type Latest struct {
	artifacts.Reading
	PeakMemory int64
}

func (r *readings) Start(round Round, taps *Taps) error {
	r.round, r.taps = round, taps
	return nil
}

func (r *readings) Mark(_ context.Context, m Moment) {
	switch {
	case r.round.Cage == nil:
	case m == Begin:
		r.readWritten()
		r.read()
		r.stop = clock.Every(max(readingEvery, r.round.Length/mostReadings), r.paced())
	case m == End:
		r.stop()
		r.ended = true
		r.readWritten()
		r.read()
	}
}

// paced is read, but in a run of unknown length ever less often, so that eight hours have some 25,000 readings.
func (r *readings) paced() func() {
	if r.round.Length > 0 {
		return r.read
	}
	began := r.round.Now()
	last := began
	return func() {
		if now := r.round.Now(); now-last >= (now-began)/(mostReadings/4) {
			last = now
			r.read()
		}
	}
}

func (r *readings) readWritten() {
	if cage, ok := r.round.Cage.(proc.WriteCounter); ok {
		r.written, r.writtenAt = cage.Written(), r.round.Now()
	}
}

func (r *readings) read() {
	usage, err := r.round.Cage.Usage()
	if err != nil {
		r.round.Abort(fmt.Errorf("the cage's counters cannot be read: %w", err))
		return
	}
	reading := artifacts.Reading{
		At:        r.round.Now(),
		Counters:  usage.Counters,
		Processes: usage.Processes,
	}
	if reading.At-r.writtenAt >= writtenEvery {
		r.readWritten()
	}
	for name, counters := range reading.Processes {
		counters.Written = r.written[name]
		reading.Processes[name] = counters
		reading.Written += counters.Written
	}
	r.addJobPeak(&reading)
	r.taps.Reading.Store(&Latest{reading, max(reading.Memory, cmp.Or(r.taps.Reading.Load(), &Latest{}).PeakMemory)})
	reading.HostIdle, reading.HarnessCPU = hostTimes()
	r.round.Stored(r.round.Out.WriteReading(reading))
	r.round.Edit(func(run *artifacts.Run) { run.ReadingCount++ })
}

// addJobPeak gives the last reading the most memory that the load's program has had, since a run can begin and end
// between two readings. That is the kernel's high-water mark, less the page cache and the kernel's own memory. Those are
// taken at the end, when no run is half way through its files. The kernel keeps no mark without the cache, so the
// figure is too low by whatever the cache has gained since the peak.
func (r *readings) addJobPeak(reading *artifacts.Reading) {
	if r.round.Plan.Job == nil {
		return
	}
	now := reading.Processes[r.round.Plan.Job.Name]
	r.job.Memory, r.job.Cache = max(r.job.Memory, now.Memory), max(r.job.Cache, now.Cache)
	if peak := now.Peak - max(now.Charged-now.Memory, r.job.Cache); r.ended && now.Charged > 0 && peak > r.job.Memory {
		now.Memory = peak
		reading.Processes[r.round.Plan.Job.Name] = now
		var sum int64 // the cage's own figure may lag, and still have the last run in it
		for _, counters := range reading.Processes {
			sum += counters.Memory
		}
		reading.Memory = max(reading.Memory, sum)
	}
}

func (*readings) Stop() error { return nil }
