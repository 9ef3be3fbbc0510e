package capture

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/capture/journal"
	"github.com/perfcage/perfcage/internal/capture/otlp"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/clock"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/text/units"
)

// spans fills spans.jsonl with the measured operations' traces, and with any other span that
// starts during the measurement. Without trace it has only the operations and the recorded calls.
type spans struct {
	round            Round
	file             io.WriteCloser
	receiver         *otlp.Receiver
	calls            *callSpans
	warmup, measured uint64 // trace id prefixes

	from, to  atomic.Uint64 // the measurement, in Unix nanoseconds
	exporters *exporters
	lastOK    uint64 // the end of the last successful operation's trace id
	spans     []otlp.Span
}

func (t *spans) Start(round Round, taps *Taps) (err error) {
	if !round.Plan.Trace && !round.Plan.Calls {
		return nil
	}
	t.round, t.measured = round, rand.Uint64()|1<<63
	t.warmup = t.measured ^ 1<<62
	t.exporters = newExporters(t.warmup, t.measured, round.Plan.Record().Scenario)
	t.from.Store(math.MaxUint64)
	t.to.Store(math.MaxUint64)
	t.file, err = round.Out.Create(artifacts.SpansFile)
	if err != nil {
		return journal.StorageError(err)
	}
	t.receiver, err = otlp.Listen(otlp.Config{Out: t.file, Keep: t.keep, Seen: t.seen})
	if err != nil {
		return errors.Join(err, t.file.Close())
	}
	taps.Samples = append(taps.Samples, t.writeRoots)
	taps.Parts = append(taps.Parts, t.writePauses)
	if round.Plan.Trace {
		taps.WarmupTraces, taps.MeasuredTraces = t.warmup, t.measured
		taps.Env = append(taps.Env, t.environment)
		taps.Receiver = t.receiver.Addr()
	}
	return nil
}

func (t *spans) seen(s otlp.ReceivedSpan) {
	t.exporters.note(s)
	if t.round.Plan.Calls {
		t.calls.received(s)
	}
}

// environment points a member's SDK at the receiver.
func (t *spans) environment(m *scenario.Member, env map[string]string) {
	// An endpoint of the caller's for traces alone would win over ours. Their protocol may be the only one that their SDK has.
	maps.DeleteFunc(env, func(name, _ string) bool {
		return strings.HasPrefix(name, "OTEL_EXPORTER_OTLP_") && !strings.HasSuffix(name, "_PROTOCOL")
	})
	maps.Copy(env, proc.Variables(otlp.Env(t.receiver.Addr())))
	env["OTEL_SERVICE_NAME"] = m.Group
	env["OTEL_RESOURCE_ATTRIBUTES"] = strings.TrimPrefix(env["OTEL_RESOURCE_ATTRIBUTES"]+",service.instance.id="+m.Name, ",")
}

func (t *spans) Mark(ctx context.Context, m Moment) {
	switch {
	case t.receiver == nil:
	case m == Begin:
		t.from.Store(uint64(time.Now().UnixNano()))
	case m == End:
		t.to.Store(uint64(time.Now().UnixNano()))
	case t.round.Plan.Trace && t.round.Cage != nil && len(t.spans) > 0:
		t.await(ctx)
	}
}

func (t *spans) keep(traceID []byte, start uint64) bool {
	switch binary.BigEndian.Uint64(traceID) {
	case t.warmup:
		return false
	case t.measured:
		return true
	}
	return start >= t.from.Load() && start <= t.to.Load()
}

// writeRoots gives each operation its root span, and a child for the time that it waited to be sent.
func (t *spans) writeRoots(samples []artifacts.Sample) error {
	epoch := t.round.Epoch()
	t.spans = t.spans[:0]
	for _, s := range samples {
		root := otlp.Span{
			TraceID: artifacts.TraceID(t.measured, s.Seq), SpanID: artifacts.RootSpanID(t.measured, s.Seq),
			Name: cmp.Or(s.Name, "operation"), Kind: otlp.Client, Start: epoch.Add(s.Due), End: epoch.Add(s.Done + s.Paused),
		}
		if s.Outcome == artifacts.OK {
			t.lastOK = binary.BigEndian.Uint64(root.TraceID[8:])
		} else {
			root.Error = cmp.Or(s.Error, s.Outcome.String())
		}
		t.spans = append(t.spans, root)
		if t.round.Plan.Calls && s.Sent > 0 {
			t.calls.addParent(artifacts.GeneratorService, parent{traceID: root.TraceID, spanID: root.SpanID, start: epoch.Add(s.Sent), end: root.End})
		}
		if sent := cmp.Or(s.Sent, s.Done); sent > s.Due {
			queue := otlp.Span{
				TraceID: root.TraceID, SpanID: root.SpanID, ParentID: root.SpanID,
				Name: "queue", Kind: otlp.Internal, Start: root.Start, End: epoch.Add(sent),
			}
			queue.SpanID[7] ^= 2
			t.spans = append(t.spans, queue)
		}
	}
	return t.write(artifacts.GeneratorService, t.spans)
}

// writePauses gives an operation a child for each stretch that is no latency.
func (t *spans) writePauses(parts []artifacts.Sample) error {
	var pauses []otlp.Span
	for _, s := range parts {
		if s.Part == artifacts.Pause {
			pauses = append(pauses, otlp.Span{
				TraceID:  artifacts.TraceID(t.measured, s.Seq),
				SpanID:   artifacts.RootSpanID(t.warmup+uint64(s.Due), s.Seq),
				ParentID: artifacts.RootSpanID(t.measured, s.Seq),
				Name:     artifacts.PauseSpan,
				Kind:     otlp.Internal,
				Start:    t.round.Epoch().Add(s.Due),
				End:      t.round.Epoch().Add(s.Done),
			})
		}
	}
	if len(pauses) == 0 {
		return nil
	}
	return t.write(artifacts.GeneratorService, pauses)
}

func (t *spans) write(service string, ours []otlp.Span) error {
	t.round.Edit(func(run *artifacts.Run) { run.SpanCount += len(ours) })
	return t.receiver.Write(service, ours)
}

// await lets the exporters send what they hold, since many do not on SIGTERM, and consumers work
// their queues off.
func (t *spans) await(ctx context.Context) {
	// The exporters have had all the time since the measurement ended, which profiles can make a second.
	end := time.Unix(0, int64(min(t.to.Load(), uint64(time.Now().UnixNano()))))
	for clock.Sleep(ctx, 20*time.Millisecond) {
		waited := time.Since(end)
		waiting, timedOut := t.exporters.pending(time.Now(), end, t.lastOK, t.round.ExpiredWaits)
		// Background spans can keep the exports from ever pausing.
		paused := time.Since(t.receiver.Stats().LastArrival) >= exportQuiet || waited >= 3*exportQuiet
		if len(waiting) == 0 && paused && waited >= exportQuiet {
			for _, what := range timedOut {
				t.round.ExpiredWaits[what] = true
			}
			return
		}
		if waited >= backlogPatience {
			for _, what := range waiting {
				t.round.Warn("%s was still sending spans %s after the load ended, so its last ones are missing; lower the rate if it cannot keep up",
					cmp.Or(what.sender.Service, "a service"), backlogPatience)
			}
			return
		}
	}
}

func (t *spans) Stop() error {
	if t.receiver == nil {
		return nil
	}
	var err error
	for callee, spans := range t.calls.spans(t.round.Epoch(), t.round.Places) {
		err = errors.Join(err, t.write(callee, spans))
	}
	if t.calls.dropped {
		t.round.Edit(func(run *artifacts.Run) { run.LostCallSpans = true })
		t.round.Warn("only the first %s calls have spans; %s has them all", units.Count(mostCallSpans), artifacts.CallsFile)
	}
	err = errors.Join(err, t.receiver.Close(), t.file.Close())
	s := t.receiver.Stats()
	t.round.Edit(func(run *artifacts.Run) { run.SpanCount += int(s.Kept) })
	if s.Refused+s.RefusedRequests > 0 {
		t.round.Warn("the span receiver refused %d spans and %d whole exports: %s", s.Refused, s.RefusedRequests, s.Reason)
	}
	return err
}
