package capture

import (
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
	stop  func()

	written   map[string]int64
	writtenAt time.Duration
}

func (r *readings) Start(round Round, _ *Taps) error {
	r.round = round
	return nil
}

func (r *readings) Mark(_ context.Context, m Moment) {
	switch {
	case r.round.Cage == nil:
	case m == Begin:
		r.readWritten()
		r.read()
		r.stop = clock.Every(max(readingEvery, r.round.Length/mostReadings), r.read)
	case m == End:
		r.stop()
		r.readWritten()
		r.read()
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
	reading.HostIdle, reading.HarnessCPU = hostTimes()
	r.round.Stored(r.round.Out.WriteReading(reading))
	r.round.Edit(func(run *artifacts.Run) { run.ReadingCount++ })
}

func (*readings) Stop() error { return nil }
