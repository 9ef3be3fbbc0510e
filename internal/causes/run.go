package causes

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/profiles"
	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/text/units"
)

// Evidence is what a run recorded. Any of it but Run may be missing.
type Evidence struct {
	Failed bool // the miss stands, whatever the harness and the host did

	Run        *artifacts.Run
	Operations int
	Samples    []artifacts.Sample // the operations, or a fair sample of them, in any order
	// Steps visits the steps of all the operations.
	Steps func(visit func(artifacts.Sample))
	// SetApart tells the operations that planned faults keep out of the SLOs.
	SetApart func(due, done time.Duration) bool
	Readings []artifacts.Reading
	Spans    *spans.Store
	Profiles []*profiles.Profile
}

// Question is what a run's missed SLOs ask. With nothing set, only OOM kills are reported.
type Question struct {
	// Latency asks about operations over Limit, of which the slowest Tail (0 to 1) matter most.
	// If half of them are over it, the answer is where typical time goes.
	Latency bool
	Limit   time.Duration
	Tail    float64
	Name    string // of the operations asked about; empty for all
	Step    string // of their flow, if the question is about one
	// Span, if set, is what the spans are asked in place of that.
	Span *SpanLimit

	CPU    bool // where the CPU went
	Quota  bool // who used up the quota
	Memory bool // what holds the memory
	Errors bool // where errors begin

	// Answered is the causes of the missed SLOs that need none of this evidence.
	Answered []Cause
}

// A slowRequests is the operations of one run that a question is about.
type slowRequests struct {
	Evidence
	ops      []artifacts.Sample // those with a latency, in order of it
	slow     []artifacts.Sample
	typical  bool    // all are slow, and all of their time is to be explained
	baseline float64 // the latency that is no excess
	excess   float64 // over all the run's operations
	whole    string
}

func latency(s artifacts.Sample) float64 { return float64(s.Done - s.Due) }

// Explain answers a question about a run.
func Explain(evidence Evidence, q Question) (Explanation, *Shift) {
	var e Explanation
	if q.Span != nil {
		var allSlow bool
		e, allSlow = q.Span.Explain(evidence.Spans)
		if allSlow {
			q.Limit = 0
		}
		q.Latency = !q.Span.Calls
	}
	in := newSlowRequests(evidence, q)
	var shift *Shift
	var steps, asked []Cause
	slowness, cpuBound := Shares(e.Causes...), 0.0
	if q.Latency && len(in.slow) > 0 {
		steps = in.slowStep()
		// Where another step holds the time, the traces would explain that one.
		if q.Step != "" && len(steps) > 0 && steps[0].Name != q.Step {
			steps = nil
		} else if q.Span == nil {
			e, shift = in.fromSpans(q)
			in.addQueueing(&e)
		}
		throttling := in.throttling()
		cpuBound = max(throttling.Share, in.cpuBound())
		slowness = withStalls(e.Causes, in.functions(cpuBound, e.Causes), in.memoryPressure(), throttling, in.diskCap())
		e.Hints = slices.Concat(e.Hints, in.plannedFaults(), in.busyHostHints())
	}
	if q.Quota && !slices.ContainsFunc(slowness, func(f *Finding) bool { return f.Kind == Throttling }) {
		asked = in.exhausted()
	}
	if q.CPU && cpuBound < minCPUBound {
		asked = append(asked, in.hottest(1)...)
	}
	if q.Memory {
		asked = append(asked, in.largestHolder()...)
	}
	failing, trouble := in.trouble(), []*Finding(nil)
	if !q.Errors {
		failing, trouble = nil, slices.DeleteFunc(failing, func(f *Finding) bool { return f.weight() < leastWeight })
	}
	e.Causes = Told(Rank(InTurn(
		failing, Shares(q.Answered...), Shares(in.oomKills()...), slowness, Shares(steps...), Shares(asked...), trouble), 0))
	e.Hints = append(e.Hints, in.settings(q, e.Causes, cpuBound)...)
	return e, shift
}

// trouble is the run's errors, retries and silence.
func (in *slowRequests) trouble() []*Finding {
	start := in.Run.Epoch.Add(in.Run.Measure.Start)
	return Traffic{Head: []*spans.Store{in.Spans}, Clock: func(unixNs int64) string {
		return units.Duration(max(0, time.Unix(0, unixNs).Sub(start))) + " into the run"
	}}.findings()
}

// withStalls weighs what spans and profiles say beside the cage's stalls. A stalled cage makes every span look slow,
// so they keep what the stall leaves. Where it holds the time, what matters next is who used the resource.
func withStalls(bySpans, functions []Cause, stalls ...Cause) []*Finding {
	const (
		leastStall = 0.2 // of the slowness; any cage stalls a little
		metStall   = 0.4 // a span with less has merely met the stall
	)
	found := Rank(Shares(slices.DeleteFunc(stalls, func(c Cause) bool { return c.Share < leastStall })...), 0)
	spans, inner, left := Rank(Shares(bySpans...), 0), Shares(functions...), 1.0
	if len(found) > 0 {
		if left -= found[0].Share; left <= 1-holds {
			spans = slices.DeleteFunc(spans, func(f *Finding) bool { return f.Share < metStall })
		}
	}
	Within(found, inner...)
	Within(spans, inner...)
	for _, f := range slices.Concat(spans, inner) {
		f.harm *= left
	}
	return slices.Concat(found, spans, inner)
}

func newSlowRequests(evidence Evidence, q Question) *slowRequests {
	in := &slowRequests{Evidence: evidence, whole: tailWords.whole}
	for _, s := range evidence.Samples {
		if s.Outcome != artifacts.Failed && (q.Name == "" || s.Name == q.Name) && !in.setApart(s.Due, s.Done) {
			in.ops = append(in.ops, s)
		}
	}
	n := len(in.ops)
	if n == 0 {
		return in
	}
	slices.SortFunc(in.ops, func(a, b artifacts.Sample) int {
		return cmp.Or(cmp.Compare(a.Done-a.Due, b.Done-b.Due), cmp.Compare(a.Due, b.Due))
	})
	median := latency(in.ops[(n-1)/2])
	in.typical = median >= float64(q.Limit)
	if in.typical {
		in.slow, in.whole = middleHalf(in.ops), typicalWords.whole
	} else {
		under := sort.Search(n, func(i int) bool { return latency(in.ops[i]) >= float64(q.Limit) })
		// What is quicker than the baseline has no excess to explain.
		in.slow, in.baseline = in.ops[n-min(slowCount(n, n-under, q.Tail), n/2+1):], median
	}
	for _, s := range in.ops {
		if in.typical || in.isSlow(s) {
			in.excess += latency(s) - in.baseline
		}
	}
	in.excess *= float64(evidence.Operations) / float64(len(evidence.Samples))
	return in
}

// isSlow reports whether an operation is nearer to the slow ones than to the baseline.
func (in *slowRequests) isSlow(s artifacts.Sample) bool {
	return latency(s) > (in.baseline+latency(in.slow[0]))/2
}

func (in *slowRequests) setApart(due, done time.Duration) bool {
	return in.SetApart != nil && in.SetApart(due, done)
}

// share is the part of the slow operations' excess that explained accounts for.
func (in *slowRequests) share(explained func(artifacts.Sample) float64) (share float64, added int64) {
	var part, whole float64
	slow := sample(in.slow, sampleSlow)
	for _, s := range slow {
		excess := max(0, latency(s)-in.baseline)
		part += max(0, min(excess, explained(s)))
		whole += excess
	}
	return fraction(part, whole), int64(part / float64(len(slow)))
}

// fromSpans explains the slow operations by their traces, and looks for a shift even without them.
func (in *slowRequests) fromSpans(q Question) (Explanation, *Shift) {
	const mostlyQueue = 0.7 // a queue with more of the slowness hides the spans behind it
	requests := slices.DeleteFunc(Requests(in.Spans, MaxRequests), func(r *Request) bool {
		// A failure is not in the percentiles, unless it is the timeout that put it in their tail.
		failed := r.Store.Flags[r.Root]&spans.Failed != 0 && float64(r.Duration) < latency(in.slow[0])
		due := time.Duration(r.Start - in.Run.Epoch.UnixNano())
		return failed || in.setApart(due, due+time.Duration(r.Duration)) ||
			q.Name != "" && r.Entry.Service == artifacts.GeneratorService && r.Entry.Name != q.Name
	})
	if len(requests) == 0 {
		for _, s := range sample(in.ops, MaxRequests) {
			requests = append(requests, &Request{
				Entry: spans.Operation{Name: s.Name}, Start: in.Run.Epoch.Add(s.Due).UnixNano(), Duration: int64(s.Done - s.Due),
			})
		}
		slices.SortStableFunc(requests, func(a, b *Request) int { return cmp.Compare(a.Start, b.Start) })
		return in.mixOfNames(), FindShift(requests)
	}
	var e Explanation
	if in.typical {
		e = typical(requests)
	} else {
		e = slowest(requests, max(1, (len(in.slow)*len(requests)+len(in.ops)/2)/len(in.ops)), tailWords)
	}
	if len(e.Causes) > 0 && e.Causes[0].Kind == Queueing && e.Causes[0].Share > mostlyQueue {
		// A queue is a symptom too: say what the system was doing meanwhile.
		c := serviceTime(requests)
		if c.Kind != "" && !slices.ContainsFunc(e.Causes, func(o Cause) bool { return o.Kind != Queueing && o.Name == c.Name }) {
			c.Share *= 1 - e.Causes[0].Share
			e.Causes = append(e.Causes, c)
		}
	}
	return e, FindShift(requests)
}

// mixOfNames tells, without spans, when the slow operations are simply those of a slower request.
func (in *slowRequests) mixOfNames() Explanation {
	if in.typical {
		return Explanation{}
	}
	byName := map[string][]float64{}
	slowCount := map[string]int{}
	top := in.slow[0].Name
	for _, s := range in.ops {
		byName[s.Name] = append(byName[s.Name], latency(s))
	}
	for _, s := range in.slow {
		slowCount[s.Name]++
		if slowCount[s.Name] > slowCount[top] {
			top = s.Name
		}
	}
	share, added := in.share(func(s artifacts.Sample) float64 { return quantile(byName[s.Name], p50) - in.baseline })
	if len(byName) < 2 || share < holds {
		return Explanation{}
	}
	f := cost{kind: Mix, op: spans.Operation{Service: artifacts.GeneratorService, Name: top}}
	f.own = [2]float64{float64(len(byName[top])) / float64(len(in.ops)), float64(slowCount[top]) / float64(len(in.slow))}
	return Explanation{Causes: []Cause{{
		Kind:    Mix,
		Service: artifacts.GeneratorService,
		Name:    top,
		Share:   share,
		AddedNs: added,
		Text:    in.sentence(share, f.describe(tailWords)),
	}}}
}

func (in *slowRequests) sentence(share float64, what string) string {
	return fmt.Sprintf("%s of %s is %s", percent(share), in.whole, what)
}

// addQueueing accounts for the wait before operations were sent, which the samples know best.
func (in *slowRequests) addQueueing(e *Explanation) {
	const leastQueue = 0.25 // of the slowness; any operation is sent a little late
	// When every operation timed out, all that sets the slow ones apart is the jitter of their start.
	if !slices.ContainsFunc(in.ops, func(s artifacts.Sample) bool { return s.Outcome != artifacts.TimedOut }) {
		return
	}
	share, added := in.share(func(s artifacts.Sample) float64 {
		if s.Outcome == artifacts.Unsent {
			return latency(s)
		}
		return float64(s.Sent - s.Due)
	})
	late, _ := in.share(func(s artifacts.Sample) float64 { return float64(s.Late) })
	at := slices.IndexFunc(e.Causes, func(c Cause) bool { return c.Kind == Queueing && c.Service == artifacts.GeneratorService })
	queue := cost{kind: Queueing, op: spans.Operation{Service: artifacts.GeneratorService, Name: "queue"}}
	if at < 0 && share >= leastQueue && (len(e.Causes) == 0 || in.Spans == nil) {
		at = len(e.Causes)
		e.Causes = append(e.Causes, Cause{
			Kind:    Queueing,
			Service: artifacts.GeneratorService,
			Name:    queue.op.Name,
			Share:   share,
			AddedNs: added,
			Text:    in.sentence(share, queue.describe(tailWords)),
		})
	}
	if at >= 0 && 2*late > share {
		e.Causes[at].Text = in.sentence(e.Causes[at].Share, "queueing in the load generator, which was late: the machine is too busy")
	}
}

func (in *slowRequests) plannedFaults() []string {
	var hints []string
	for _, f := range in.Run.Faults {
		share, _ := in.share(func(s artifacts.Sample) float64 {
			return latency(s) * float64(count(s.Due <= f.At+f.For && s.Done >= f.At))
		})
		if share >= holds && !in.typical {
			hints = append(hints, fmt.Sprintf("%s of %s overlaps the planned fault %q at %s", percent(share), in.whole,
				label(spans.Operation{Service: f.Action, Name: f.Process}), units.Duration(f.At-in.Run.Measure.Start)))
		}
	}
	return hints
}

// settings names the settings that would have shown more.
func (in *slowRequests) settings(q Question, found []Cause, cpuBound float64) []string {
	var hints []string
	stalled := len(found) > 0 && slices.Contains([]string{OOM, Throttling, MemoryPressure, Disk}, found[0].Kind)
	if q.Latency && !stalled && len(in.slow) > 0 {
		if len(in.Run.Scenario.Processes) == 0 && !in.Run.Scenario.Trace {
			hints = append(hints,
				"to see which spans hold the time, let a scenario start the system with `trace: true`, or give its own span dump to `perfcage analyze`")
		} else if !in.Run.Scenario.Trace {
			hints = append(hints, "set `trace: true` to see which spans hold the time")
		} else if in.Spans == nil ||
			!slices.ContainsFunc(in.Spans.Ops, func(op spans.Operation) bool { return op.Service != artifacts.GeneratorService }) {
			hints = append(hints, "`trace` is on, but no span arrived: the system must export OTLP to OTEL_EXPORTER_OTLP_ENDPOINT")
		}
	}
	processes := in.Run.Scenario.Processes
	busiest, _ := in.busiest()
	profiled := slices.ContainsFunc(processes, func(p artifacts.Process) bool {
		return (p.Profiled || p.Sampled) && (busiest == "" || p.Name == busiest)
	})
	if len(processes) > 0 && !profiled && (q.CPU || q.Memory || cpuBound >= minCPUBound || q.Latency && len(found) == 0) {
		hints = append(hints,
			fmt.Sprintf("set `profile: true` to see the hottest functions of %s; for a Go program, `pprof` adds lock waits and allocations",
				cmp.Or(busiest, "a process")))
	}
	return hints
}
