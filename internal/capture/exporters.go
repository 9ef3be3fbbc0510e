package capture

import (
	"encoding/binary"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/capture/otlp"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/slo"
)

const (
	// exportQuiet outlasts the export delay that the processes are given.
	exportQuiet = 300 * time.Millisecond
	// exportPatience outlasts the SDKs' default delay, for a program that ignores ours.
	exportPatience = 6 * time.Second
	// backlogPatience bounds the wait for a consumer that is still at work.
	backlogPatience = 30 * time.Second

	promptLag     = time.Second // a prompt exporter holds no span for longer
	longestJob    = 2 * time.Second
	mostExporters = 256
)

// ExpiredWaits outlasts a round. It holds what was waited for in vain, so that only one round pays.
type ExpiredWaits map[awaited]bool

// awaited is a sender's next export, an SLO's first span or, if zero, the last operation's trace.
type awaited struct {
	sender otlp.Sender
	slo    string
}

// exporters works out, from the spans that arrive, whether more are to come.
type exporters struct {
	warmup, measured uint64 // trace id prefixes

	mu       sync.Mutex
	named    []slo.Objective // the span SLOs
	received []bool          // for each of them
	like     []func(string) bool
	senders  map[otlp.Sender]*exporter
}

// exporter is what one sender has shown of its habits.
type exporter struct {
	arrival  time.Time     // of its last export
	batch    int           // the spans in that
	lag      time.Duration // the longest that it has held a span
	frequent bool          // two exports came close together, though the first was not full

	newest time.Time     // the latest end of a span
	trace  uint64        // that span's
	pace   time.Duration // the recent time from one trace to the next
	recent [4096]uint64  // the ends of the measured trace ids last received; an id picks its own slot
}

// full reports whether the last export may have gone because it was full, and left spans behind.
// Batch sizes are powers of two: the SDKs' default is 512.
func (e *exporter) full() bool { return e.batch > 0 && e.batch%128 == 0 }

func newExporters(warmup, measured uint64, s artifacts.Scenario) *exporters {
	x := &exporters{warmup: warmup, measured: measured, senders: map[otlp.Sender]*exporter{}}
	for _, written := range s.SLOs {
		if o, err := slo.Parse(written.Text); err == nil && o.Scope == slo.Span && !isOurs(o, s.Load.Names) {
			x.named = append(x.named, o)
			x.received = append(x.received, false)
			x.like = append(x.like, text.Wildcards(o.Name))
		}
	}
	return x
}

// note takes in a span. Background work counts only where an SLO names it, since it never ends.
func (x *exporters) note(s otlp.ReceivedSpan) {
	x.mu.Lock()
	defer x.mu.Unlock()
	prefix := binary.BigEndian.Uint64(s.TraceID)
	trace := binary.BigEndian.Uint64(s.TraceID[8:])
	counts := prefix == x.measured || prefix == x.warmup
	for i, o := range x.named {
		if s.Kept && (o.Name == string(s.Name) || strings.Contains(o.Name, "*") && x.like[i](string(s.Name))) &&
			(o.Service == "" || o.Service == s.Service) {
			x.received[i], counts = true, true
		}
	}
	e := x.senders[s.Sender]
	if e == nil {
		if !counts || len(x.senders) == mostExporters {
			return
		}
		e = &exporter{}
		x.senders[s.Sender] = e
	}
	if counts && !s.Arrival.Equal(e.arrival) {
		e.frequent = e.frequent || !e.full() && s.Arrival.Sub(e.arrival) < 2*promptLag
		e.arrival, e.batch = s.Arrival, 0
	}
	if s.Arrival.Equal(e.arrival) {
		e.batch++
	}
	if !counts {
		return
	}
	e.lag = max(e.lag, s.Arrival.Sub(s.End))
	if prefix == x.measured {
		e.recent[trace%uint64(len(e.recent))] = trace
	}
	if s.End.After(e.newest) {
		if gap := min(s.End.Sub(e.newest), longestJob); trace != e.trace && !e.newest.IsZero() {
			e.pace = max(gap, e.pace-e.pace/4)
		}
		e.newest, e.trace = s.End, trace
	}
}

// pending says what is worth waiting for at now, after a load that ended at end with the trace
// last, which is zero if no operation succeeded. timedOut is what has had its time and not come.
func (x *exporters) pending(now, end time.Time, last uint64, expired ExpiredWaits) (waiting, timedOut []awaited) {
	x.mu.Lock()
	defer x.mu.Unlock()
	expect := func(what awaited, since time.Time) {
		switch {
		case expired[what]:
		case now.Sub(since) < exportPatience:
			waiting = append(waiting, what)
		default:
			timedOut = append(timedOut, what)
		}
	}
	lastArrived := last == 0
	for sender, e := range x.senders {
		what := awaited{sender: sender}
		hasLast := last != 0 && e.recent[last%uint64(len(e.recent))] == last
		lastArrived = lastArrived || hasLast
		flushed := e.arrival.After(end) && !e.full()
		working := e.newest.Sub(end) > exportQuiet
		idle := exportQuiet + min(2*e.pace, longestJob) // a silence that is more than the gap between two jobs
		since := slices.MaxFunc([]time.Time{end, e.arrival}, time.Time.Compare)
		switch {
		case hasLast && !working && !e.full():
		case e.lag >= promptLag:
			if (!flushed || e.arrival.Sub(e.newest) < idle) && now.Sub(since) < exportPatience {
				waiting = append(waiting, what)
			}
		case expired[what] || flushed || e.frequent:
			if now.Sub(e.arrival) < idle {
				waiting = append(waiting, what)
			}
		default: // nothing yet tells it from one that flushes every 5 s
			expect(what, since)
		}
	}
	if !lastArrived {
		expect(awaited{}, end)
	}
	for i, o := range x.named {
		if !x.received[i] {
			expect(awaited{slo: o.Text}, end)
		}
	}
	return waiting, timedOut
}

// isOurs reports whether the SLO is about a span that perfcage writes itself.
func isOurs(o slo.Objective, requests []string) bool {
	if o.Service != "" {
		return o.Service == artifacts.GeneratorService
	}
	return o.Name == "operation" || o.Name == "queue" || slices.Contains(requests, o.Name)
}
