package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/report"
	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// maxSpanWindows keeps one span with a wild clock from making the judge walk decades of empty windows.
const maxSpanWindows = 50_000_000

// Spans is a store of spans, and the part of it that counts.
type Spans struct {
	Store   *spans.Store
	Rows    []uint32                // each span's operation, or LeftOut
	relayed map[uint32]bool         // the operations of the spans that stand for recorded calls
	judged  []bool                  // if not nil, which traces count in SLOs
	excused func(unixNs int64) bool // see lostSpanSearch
}

// LeftOut is the row of a span that a filter leaves out.
const LeftOut = math.MaxUint32

// ReadSpans reads span files, of which every span counts.
func ReadSpans(ctx context.Context, paths []string, o spans.Options) (*Spans, error) {
	s, err := spans.Read(ctx, paths, o)
	if err != nil {
		return nil, err
	}
	// The reader's own columns, about as large as the store, are garbage now. Collecting them
	// lets the analysis reuse their memory, and is quick since they hold no pointers.
	// Those of a very large input lie in pieces too small for its arrays, and go back to the system.
	if s.Len() > 1<<21 {
		debug.FreeOSMemory()
	} else if s.Len() > 1<<17 {
		runtime.GC()
	}
	d := &Spans{Store: s, Rows: s.Op, relayed: map[uint32]bool{}}
	lo, hi := s.Values(artifacts.CallerAttribute)
	for i := int32(0); lo < hi && int(i) < s.Len(); i++ {
		if slices.ContainsFunc(s.Attrs(i), func(id spans.AttrID) bool { return lo <= id && id < hi }) {
			d.relayed[s.Op[i]] = true
		}
	}
	return d, nil
}

// FromSystem reports whether the system itself sent the spans of an operation. The others are perfcage's: of the load, and of
// recorded calls, whose traces are in part a guess.
func (d *Spans) FromSystem(op uint32) bool {
	return d.Store.Ops[op].Service != artifacts.GeneratorService && !d.relayed[op]
}

// onlyRelayed reports whether all of the named operations are recorded calls.
func (d *Spans) onlyRelayed(named []bool) bool {
	for op, is := range named {
		if is && !d.relayed[uint32(op)] {
			return false
		}
	}
	return slices.Contains(named, true)
}

// SpansOf reads a run's spans. It returns nil, nil if their file is missing or has none.
func SpansOf(ctx context.Context, run *artifacts.Run) (*Spans, error) {
	d, err := ReadSpans(ctx, []string{run.Dir}, spans.Options{})
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, spans.ErrNoSpans) {
		return nil, nil
	}
	return d, err
}

// keep leaves out of SLOs each trace whose root's start it refuses.
func (d *Spans) keep(start func(unixNs int64) bool) {
	d.judged = make([]bool, d.Store.Traces())
	for t := range d.judged {
		root, _ := d.operationRoot(t)
		d.judged[t] = start(d.Store.Start[root])
	}
}

// traces yields those that count in SLOs.
func (d *Spans) traces() iter.Seq[int] {
	return func(yield func(int) bool) {
		for t := range d.Store.Traces() {
			if (d.judged == nil || d.judged[t]) && !yield(t) {
				return
			}
		}
	}
}

// Judge holds the spans against one objective of the span form. One that may be met only because spans were lost is not.
func (d *Spans) Judge(o slo.Objective, multiplier float64) (result Result) {
	s := d.Store
	named := s.Named(o.Service, o.Name)
	var samples slo.Samples
	var traces, mostCalls int
	var unsure []int
	for t := range d.traces() {
		lo, hi := s.Trace(t)
		first := len(samples)
		for i := lo; i < hi; i++ {
			if row := d.Rows[i]; row != LeftOut && named[row] {
				if s.Flags[i]&spans.NoOutcome != 0 {
					unsure = append(unsure, len(samples))
				}
				samples = append(samples, slo.Sample{
					At:      time.Duration(s.Start[i]),
					Latency: time.Duration(s.Dur[i]),
					Failed:  s.Flags[i]&spans.Failed != 0,
				})
			}
		}
		if calls := len(samples) - first; calls > 0 {
			traces, mostCalls = traces+1, max(mostCalls, calls)
		}
	}
	switch {
	case len(samples) == 0:
		return noData(o, multiplier, "%s", d.whyNoSpans(o, slices.Contains(named, true)))
	case o.Metric == slo.PerTrace && d.onlyRelayed(named):
		return noData(o, multiplier, "those are recorded calls, which under load cannot be laid to one trace; write op(NAME).calls(PROCESS).per_op")
	case o.Metric == slo.PerTrace:
		result = newResult(o, o.Judge(float64(mostCalls), traces, multiplier))
	default:
		result = evaluateSpans(o, slices.Clone(samples), multiplier)
	}
	if !result.Met || d.onlyRelayed(named) { // no exporter can have lost those
		return result
	}
	if why := cmp.Or(d.damage(o, multiplier, samples, unsure, mostCalls), d.lossDoubt(o, multiplier, named, samples)); why != "" {
		Distrust(&result, why)
	}
	return result
}

// evaluateSpans sorts samples.
func evaluateSpans(o slo.Objective, samples slo.Samples, multiplier float64) Result {
	slices.SortStableFunc(samples, func(a, b slo.Sample) int { return cmp.Compare(a.At, b.At) })
	// Spans recorded without a start are at 0; they join the first window.
	timed := max(0, slices.IndexFunc(samples, func(x slo.Sample) bool { return x.At > 0 }))
	start, end := samples[timed].At, samples[len(samples)-1].At
	if o.Every > 0 && (end-start)/o.Every > maxSpanWindows {
		return noData(o, multiplier, "the spans cover %s, which is too many windows of %s",
			units.Duration(end-start), units.Duration(o.Every))
	}
	return newResult(o, o.Evaluate(samples, start, end, multiplier))
}

func (d *Spans) whyNoSpans(o slo.Objective, exists bool) string {
	if exists {
		return "spans of that name exist, but none among those that are judged"
	}
	sameName := slices.DeleteFunc(slices.Clone(d.Store.Ops), func(op spans.Operation) bool { return op.Name != spans.Name(o.Name) })
	if len(sameName) > 0 {
		return "that service has no such span; the services that do are " +
			text.Choices(o.Service, sameName, func(op spans.Operation) string { return op.Service })
	}
	return "no span has that name; the names are " + text.Choices(o.Name, d.Store.Ops, func(op spans.Operation) string { return op.Name })
}

// operationRoot returns the generator's root span in trace t, or failing that its first root.
func (d *Spans) operationRoot(t int) (root int32, ours bool) {
	lo, hi := d.Store.Trace(t)
	for root = lo; root < hi; root = d.Store.After[root] {
		if d.Store.Ops[d.Store.Op[root]].Service == artifacts.GeneratorService {
			return root, true
		}
	}
	return lo, false
}

// Traced counts the generator's traces that hold at least one span from the system, among those that SLOs judge.
func (d *Spans) Traced() (traced int) {
	s := d.Store
	for t := range d.traces() {
		if _, ours := d.operationRoot(t); !ours {
			continue
		}
		for i, hi := s.Trace(t); i < hi; i++ {
			if d.FromSystem(s.Op[i]) {
				traced++
				break
			}
		}
	}
	return traced
}

func (r *Run) judgeSpans(o slo.Objective) Result {
	if r.Spans == nil {
		return noData(o, r.Multiplier, "%s", cmp.Or(r.spansCut, "the run has no spans; turn trace on"))
	}
	result := r.Spans.Judge(o, r.Multiplier)
	switch {
	case r.spansCut != "":
		Distrust(&result, r.spansCut)
	case r.Stored.LostCallSpans && result.Met && r.Spans.onlyRelayed(r.Spans.Store.Named(o.Service, o.Name)):
		Distrust(&result, "there were too many calls for each to have a span; shorten the load")
	case result.Evidence == slo.NoData && result.N == 0 && ThinCoverage(r.Coverage):
		result.Note += "; " + DescribeCoverage(r.Coverage)
	}
	return result
}

// ThinCoverage reports whether the system sent no span for many operations.
func ThinCoverage(c *Coverage) bool { return c != nil && c.Share < leastCoverage }

// DescribeCoverage says so, with the remedy.
func DescribeCoverage(c *Coverage) string {
	return fmt.Sprintf("span coverage is thin: traces arrived for %s of %s operations; "+
		"check that the system reads traceparent, samples every trace and exports to OTEL_EXPORTER_OTLP_ENDPOINT",
		units.Count(c.Traced), units.Count(c.Operations))
}

// CallsEach is how many spans of the matching operations each traced operation made.
func (d *Spans) CallsEach(matches []bool) (each []float64) {
	s := d.Store
	for t := range d.traces() {
		calls, traced := 0, false
		for i, hi := s.Trace(t); i < hi; i++ {
			traced = traced || d.FromSystem(s.Op[i])
			if matches[s.Op[i]] && !d.relayed[s.Op[i]] {
				calls++
			}
		}
		if _, ours := d.operationRoot(t); ours && traced {
			each = append(each, float64(calls))
		}
	}
	return each
}

// Coverage is the report's.
type Coverage = report.Coverage
