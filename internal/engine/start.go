package engine

import (
	"context"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/load/target"
	"github.com/perfcage/perfcage/internal/system/clock"
	"github.com/perfcage/perfcage/internal/text/units"
)

// settling lets a shard's warm-up end before the measurement, which all shards begin at one time.
const settling = 500 * time.Millisecond

// AskStart tells a shard when to start. It is called once the shard is connected and its users have logged in.
type AskStart func(context.Context) (time.Time, error)

// awaitStart waits for a shard's time, and returns the time at which its measurement begins. Both are zero for a whole run.
func (l *Live) awaitStart() (measure time.Time, err error) {
	s := l.system
	start := s.Plan.StartAt
	if l.askStart != nil {
		start, err = l.askStart(s.Alive())
		s.Save(func(run *artifacts.Run) { run.Shard.StartAt = start })
	}
	if start.IsZero() || err != nil {
		return time.Time{}, err
	}
	if wait := time.Until(start); wait < 0 {
		s.Warn("it was ready %s after the time to start", units.Duration(-wait))
	} else {
		s.Say.Status("%s: starting in %s", s.Plan.Name, units.Duration(wait))
	}
	if warmup := s.Plan.Load.Warmup; warmup > 0 {
		return start.Add(warmup + target.LongestThinking(s.Plan.Load.Target) + settling), l.sleepUntil(start)
	}
	return start, l.sleepUntil(start)
}

func (l *Live) sleepUntil(t time.Time) error {
	if !t.IsZero() {
		clock.Sleep(l.system.Alive(), time.Until(t))
	}
	return context.Cause(l.system.Alive())
}
