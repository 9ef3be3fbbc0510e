package capture

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/capture/journal"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/clock"
	"github.com/perfcage/perfcage/internal/system/relay"
)

const storeCallsEvery = 100 * time.Millisecond

// calls fills calls.csv with the calls between processes that begin and end during the measurement.
type calls struct {
	round Round
	spans *callSpans
	file  io.WriteCloser
	stop  func()

	mu       sync.Mutex
	from, to time.Time // the measurement; each is zero until it has come
	rows     []byte    // not yet stored
	count    int       // of those
}

func (c *calls) Start(round Round, taps *Taps) (err error) {
	if !round.Plan.Calls {
		return nil
	}
	c.round, c.rows = round, []byte(artifacts.CallsHeader+"\n")
	c.file, err = round.Out.Create(artifacts.CallsFile)
	if err != nil {
		return journal.StorageError(err)
	}
	c.stop = clock.Every(storeCallsEvery, c.store)
	taps.Calls = c.recorder
	return nil
}

func (c *calls) recorder(link scenario.Link) func(relay.Call) {
	caller, callee := c.round.Plan.Ends(link)
	epoch, links, own := c.round.Epoch(), uint64(len(c.round.Plan.Links)), uint64(slices.Index(c.round.Plan.Links, link))
	return func(seen relay.Call) {
		call := artifacts.Call{
			Start: seen.Start.Sub(epoch), End: seen.End.Sub(epoch), Caller: caller.Group, Callee: callee.Group,
			Protocol: seen.Protocol, Connection: seen.Connection*links + own, Connect: seen.Connect, Failed: seen.Failed,
			Sent: seen.Sent, Received: seen.Received, Name: seen.Name,
		}
		call.End = max(call.Start, call.End)
		c.mu.Lock()
		defer c.mu.Unlock()
		// A relay may know that a call has ended only when its connection does.
		if !c.from.IsZero() && !seen.Start.Before(c.from) && (c.to.IsZero() || seen.End.Before(c.to)) {
			c.rows, c.count = call.Append(c.rows), c.count+1
			c.spans.add(relayedCall{call, link, seen.TraceID, seen.ParentID})
		}
	}
}

func (c *calls) store() {
	c.mu.Lock()
	rows, count := c.rows, c.count
	c.rows, c.count = make([]byte, 0, len(rows)), 0
	c.mu.Unlock()
	_, err := c.file.Write(rows)
	c.round.Stored(err)
	c.round.Edit(func(run *artifacts.Run) { run.CallCount += count })
}

func (c *calls) Mark(_ context.Context, m Moment) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch m {
	case Begin:
		c.from = time.Now()
	case End:
		c.to = time.Now()
	}
}

func (c *calls) Stop() error {
	if c.file == nil {
		return nil
	}
	c.stop()
	c.store()
	return c.file.Close()
}
