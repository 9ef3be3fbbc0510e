package perf

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/capture/otlp"
	"github.com/perfcage/perfcage/internal/text/redact"
)

// generatorService is the service of our own spans.
const generatorService = "perfcage"

const (
	// exportQuiet outlasts the export delay that the processes are given.
	exportQuiet = 300 * time.Millisecond
	// exportPatience outlasts the SDKs' default delay, for a program that ignores ours.
	exportPatience = 6 * time.Second
)

// tracer fills spans.jsonl with the measured operations' traces, and with any other span that
// starts during the measurement.
type tracer struct {
	epoch            time.Time
	file             *os.File
	receiver         *otlp.Receiver
	warmup, measured uint64 // trace id prefixes

	from, to atomic.Uint64 // the measurement, in Unix nanoseconds
	// recent holds the ends of the trace ids last received; an id picks its own slot.
	recent [4096]atomic.Uint64
	lastOK uint64 // the end of the last successful operation's trace id
	spans  []otlp.Span
}

func startTracer(run *artifacts.Run, secrets *redact.Set) (*tracer, error) {
	t := &tracer{epoch: run.Epoch, measured: rand.Uint64() | 1<<63}
	t.warmup = t.measured ^ 1<<62
	t.from.Store(math.MaxUint64)
	t.to.Store(math.MaxUint64)
	var err error
	if t.file, err = os.Create(filepath.Join(run.Dir, artifacts.SpansFile)); err != nil {
		return nil, storageError(err)
	}
	if t.receiver, err = otlp.Listen(otlp.Config{Out: t.file, Keep: t.keep, Redact: secrets.Text}); err != nil {
		return nil, errors.Join(err, t.file.Close())
	}
	return t, nil
}

func (t *tracer) open() { t.from.Store(uint64(time.Now().UnixNano())) }
func (t *tracer) shut() { t.to.Store(uint64(time.Now().UnixNano())) }

func (t *tracer) slot(end uint64) *atomic.Uint64 { return &t.recent[end%uint64(len(t.recent))] }

func (t *tracer) keep(traceID []byte, start uint64) bool {
	switch binary.BigEndian.Uint64(traceID) {
	case t.warmup:
		return false
	case t.measured:
		end := binary.BigEndian.Uint64(traceID[8:])
		t.slot(end).Store(end)
		return true
	}
	return start >= t.from.Load() && start <= t.to.Load()
}

// writeRoots gives each operation its root span, and a child for the time that it waited to be sent.
func (t *tracer) writeRoots(samples []artifacts.Sample) error {
	t.spans = t.spans[:0]
	for _, s := range samples {
		root := otlp.Span{
			TraceID: artifacts.TraceID(t.measured, s.Seq), SpanID: artifacts.RootSpanID(t.measured, s.Seq),
			Name: cmp.Or(s.Name, "operation"), Kind: otlp.Client, Start: t.epoch.Add(s.Due), End: t.epoch.Add(s.Done),
		}
		if s.Outcome == artifacts.OK {
			t.lastOK = binary.BigEndian.Uint64(root.TraceID[8:])
		} else {
			root.Error = cmp.Or(s.Error, s.Outcome.String())
		}
		t.spans = append(t.spans, root)
		if sent := cmp.Or(s.Sent, s.Done); sent > s.Due {
			queue := otlp.Span{
				TraceID: root.TraceID, SpanID: root.SpanID, ParentID: root.SpanID,
				Name: "queue", Kind: otlp.Internal, Start: root.Start, End: t.epoch.Add(sent),
			}
			queue.SpanID[7] ^= 2
			t.spans = append(t.spans, queue)
		}
	}
	return t.receiver.Write(generatorService, t.spans)
}

// await lets the exporters send what they hold, since many do not on SIGTERM. It waits until the
// last operation's trace is in and exports have paused; if prompt, for the pause alone. It
// returns whether the next round may be prompt.
func (t *tracer) await(ctx context.Context, prompt bool) bool {
	// The exporters have had all the time since the measurement ended, which profiles can make a second.
	start := time.Unix(0, int64(min(t.to.Load(), uint64(time.Now().UnixNano()))))
	for time.Since(start) < exportPatience {
		select {
		case <-ctx.Done():
			return prompt
		case <-time.After(20 * time.Millisecond):
		}
		arrived := prompt || t.lastOK == 0 || t.slot(t.lastOK).Load() == t.lastOK
		// Background spans can keep the exports from ever pausing.
		paused := time.Since(t.receiver.Stats().LastArrival) >= exportQuiet || time.Since(start) >= 3*exportQuiet
		if arrived && paused && time.Since(start) >= exportQuiet {
			return prompt
		}
	}
	return t.receiver.Stats().LastArrival.Sub(start) < 3*exportQuiet
}

func (t *tracer) close() (warning string, err error) {
	err = errors.Join(t.receiver.Close(), t.file.Close())
	if s := t.receiver.Stats(); s.Refused+s.RefusedRequests > 0 {
		warning = fmt.Sprintf("the span receiver refused %d spans and %d whole exports: %s", s.Refused, s.RefusedRequests, s.Reason)
	}
	return warning, err
}
