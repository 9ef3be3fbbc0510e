package analyze

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/causes"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/profiles"
	"github.com/perfcage/perfcage/slo"
)

// explainedSamples is how many of a long run's operations are lined up with its readings.
const explainedSamples = 200_000

// explain fills in why the run missed its SLOs. A run that passed, or whose load went elsewhere, has nothing to explain.
func explain(in *judge.Run, read []*profiles.Profile, r *Report) {
	if r.Verdict == Pass || in.Stored.Stray != nil {
		return
	}
	q := question(in, r)
	evidence := causes.Evidence{Run: in.Stored, Readings: in.Readings, Operations: in.All.Len(), SetApart: in.SetApart, Failed: r.Verdict == Fail, Profiles: read}
	if phase := in.InPhase(missedPhase(in, r)); phase != nil {
		evidence.SetApart = func(due, done time.Duration) bool {
			return due < phase.Start || due >= phase.End || in.SetApart(due, done)
		}
	}
	if in.Spans != nil {
		evidence.Spans = in.Spans.Store
	}
	if q.Latency {
		// The judge keeps too little of each operation, so they are read again. It has reported any damage.
		random := rand.New(rand.NewPCG(1, 1))
		_ = in.Stored.Samples(func(s artifacts.Sample) {
			s.Error = ""
			if random.IntN(max(1, in.All.Len())) < explainedSamples {
				evidence.Samples = append(evidence.Samples, s)
			}
		})
		evidence.Steps = func(visit func(artifacts.Sample)) { _ = in.Stored.Parts(artifacts.Step, visit) }
	}
	q.Answered = slices.Concat(explainCounts(r, in), explainGrowth(r, in))
	q.Errors = r.Load.Failed >= r.Load.TimedOut && slices.ContainsFunc(r.SLOs, func(s SLOResult) bool {
		return s.Missed() && in.Objective(s.SLO).Metric == slo.Errors
	})
	e, shift := causes.Explain(evidence, q)
	r.Causes, r.Markers, r.Shift, r.Hints = listed(e.Causes), listed(e.Markers), shift, e.Hints
}

// missedPhase is the phase that all the missed SLOs are about, if there is one. The others may be slow by design.
func missedPhase(in *judge.Run, r *Report) string {
	var phases []string
	for _, result := range r.SLOs {
		if result.Missed() {
			phases = append(phases, in.Objective(result.SLO).Phase)
		}
	}
	if phases = slices.Compact(phases); len(phases) != 1 {
		return ""
	}
	return phases[0]
}

// question gathers what the missed SLOs ask. Of several about latency, the broadest is answered:
// when the median is missed, the tail is beside the point.
func question(in *judge.Run, r *Report) causes.Question {
	var q causes.Question
	breadth := -1.0
	ask := func(b float64, latency causes.Question) {
		if b > breadth {
			latency.Latency, latency.CPU, latency.Quota, latency.Memory = true, q.CPU, q.Quota, q.Memory
			q, breadth = latency, b
		}
	}
	for _, result := range r.SLOs {
		// The system is not asked to explain what the harness lacked or slept through.
		if !result.Missed() || result.Untrusted && len(in.Stored.Shortages)+len(in.Stored.Stalls) > 0 {
			continue
		}
		o, name := in.Objective(result.SLO), ""
		if o.Scope == slo.Op {
			name = o.Name
		}
		switch {
		case o.Scope == slo.Scraped: // its limit says nothing of the load's own times
		case o.Scope == slo.Span:
			if o.Metric.IsLatency() || o.Metric == slo.PerTrace {
				ask(tailOf(o), causes.Question{Span: spanLimit(o, result), Limit: r.Load.P90 + 1})
			}
		case o.OfParts() && o.Metric.IsLatency():
			// The operations that are slowest are taken to be those in which this part was.
			ask(1+tailOf(o)/10, causes.Question{Step: o.Name, Limit: wholeLimit(in, o, result), Tail: tailOf(o)})
		case o.Metric.IsLatency():
			ask(2+tailOf(o), causes.Question{Name: name, Limit: time.Duration(result.Limit), Tail: tailOf(o)})
		case o.Metric == slo.Errors && r.Load.TimedOut+r.Load.Unsent > r.Load.Failed:
			ask(1.5, causes.Question{Name: name, Limit: in.Stored.Scenario.Load.Timeout * 9 / 10, Tail: 0.25})
		case o.Metric == slo.Throughput:
			ask(1.2, causes.Question{Name: name})
		case o.Metric == slo.CPUPerOp, o.Scope == slo.Figure:
			q.CPU = true
		case o.Metric == slo.Throttled:
			q.CPU, q.Quota = true, true
		case o.Metric == slo.Memory, o.Metric == slo.MemoryGrowth:
			q.Memory = true
		}
	}
	return q
}

// wholeLimit is the latency that as large a share of the operations is over, as of the parts is over o's limit.
func wholeLimit(in *judge.Run, o slo.Objective, result SLOResult) time.Duration {
	about, _ := in.About(o)
	parts := about.All
	if at := slices.Index(about.Names, o.Name); at >= 0 {
		parts = about.Named[at]
	}
	within := parts.Where(func(op judge.Operation) bool { return float64(op.Latency()) < result.Limit })
	return time.Duration(in.All.Percentiles(min(1e6, 1e6*(within.Len()+1)/max(1, parts.Len())))[0].Value)
}

// tailOf is the share of requests that a latency objective is about.
func tailOf(o slo.Objective) float64 {
	switch o.Metric {
	case slo.Percentile:
		return 1 - float64(o.PPM)/1e6
	case slo.Mean:
		return 0.1
	}
	return 0
}

func spanLimit(o slo.Objective, result SLOResult) *causes.SpanLimit {
	if !o.Inclusive {
		result.Limit = math.Ceil(result.Limit) - 1
	}
	return &causes.SpanLimit{Service: o.Service, Name: o.Name, Limit: result.Limit, Tail: tailOf(o), Calls: o.Metric == slo.PerTrace}
}
