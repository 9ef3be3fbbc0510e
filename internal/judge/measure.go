package judge

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// Measure gives a selector's figure, and holds it to its limit if it has one. SLOs and gates both come here.
func (r *Run) Measure(o slo.Objective) Result { return r.measure(Objective{Objective: o}) }

func (r *Run) measure(o Objective) (result Result) {
	switch {
	case o.Phase != "":
		return r.inPhase(o, (*Run).measure)
	case o.Scope == slo.Figure:
		return r.measureFigure(o.Objective)
	case o.Scope == slo.Scraped:
		return r.judgeScraped(o.Objective)
	case o.OfParts():
		about, restated := r.About(o.Objective)
		return about.Measure(restated)
	case o.Metric.IsCounted():
		return r.measureCount(o.Objective)
	case o.Metric == slo.Recovery:
		return r.judgeRecovery(o.Objective)
	case o.Metric == slo.Startup:
		return r.measureStartup(o.Objective)
	case o.Metric == slo.MemoryGrowth:
		return r.judgeGrowth(o.Objective)
	case o.Metric == slo.ReplySize:
		return r.measureReplies(o.Objective)
	case o.Scope == slo.Span:
		return r.judgeSpans(o.Objective)
	case o.Metric == slo.CPUPerOp, o.Metric == slo.Memory, o.Metric == slo.Throttled:
		result = r.judgeResource(o.Objective)
		// What was read of memory and CPU is a lower bound, so a miss stands.
		if r.readingsCut != "" && (!result.Missed() || o.Metric == slo.Throttled || o.Every > 0) {
			Distrust(&result, r.readingsCut)
		}
		return result
	}
	return r.judgeLoad(o)
}

// measureStartup adds up the processes, which start one after another, and takes the slowest of each one's replicas.
func (r *Run) measureStartup(o slo.Objective) Result {
	slowest := map[string]time.Duration{}
	total := time.Duration(0)
	for _, p := range r.Stored.Scenario.Processes {
		if group := cmp.Or(p.Group, p.Name); p.Startup > slowest[group] && (o.Scope == slo.Run || o.Name == p.Name || o.Name == group) {
			total, slowest[group] = total+p.Startup-slowest[group], p.Startup
		}
	}
	result := newResult(o, o.Judge(float64(total), len(slowest), r.Multiplier))
	if result.Missed() && len(slowest) > 1 {
		name := slices.MaxFunc(slices.Sorted(maps.Keys(slowest)), func(a, b string) int { return cmp.Compare(slowest[a], slowest[b]) })
		result.Note = name + " takes " + units.Duration(slowest[name]) + " of it"
	}
	return result
}

func (r *Run) measureReplies(o slo.Objective) Result {
	sum := r.Replies(o)
	return newResult(o, o.Judge(float64(sum.Bytes)/float64(max(1, sum.Operations)), sum.Operations, r.Multiplier))
}

// Replies adds up those that a selector is about.
func (r *Run) Replies(o slo.Objective) (sum artifacts.Replies) {
	for name, replies := range r.Stored.Replies {
		if o.Scope == slo.Run || o.Name == name {
			sum.Operations += replies.Operations
			sum.Compressed += replies.Compressed
			sum.Bytes += replies.Bytes
		}
	}
	return sum
}

// Judge holds the run to an SLO that need not be its own.
func (r *Run) Judge(o slo.Objective) Result { return r.judge(Objective{Objective: o}) }

// Whole is the run with no outage left out, as a comparison takes it: both sides have the same faults.
func (r *Run) Whole() *Run {
	c := *r
	c.apart, c.judged = nil, r.All
	return &c
}

// Between is the stretch of a whole run from one time until just before another, as a run of its own.
func (r *Run) Between(from, to time.Duration) *Run {
	c := *r
	c.Start = from
	c.End = to
	c.loadEnd = min(to, r.loadEnd)
	c.Elapsed = min(to-from, r.Elapsed)
	c.Samples, c.Parts = r.between(from, to), map[artifacts.Part]Samples{}
	c.judged, c.Readings = c.All, ReadingsBetween(r.Readings, from, to)
	for part, samples := range r.Parts {
		c.Parts[part] = samples.between(from, to)
	}
	if r.Spans != nil {
		if to > r.End {
			to = math.MaxInt64 // spans keep their own clock when stalls are cut out of the run's
		}
		c.Spans = new(*r.Spans)
		c.Spans.keep(func(unixNs int64) bool {
			at := time.Duration(unixNs - r.Stored.Epoch.UnixNano())
			return at >= from-time.Microsecond && at < to
		})
	}
	return &c
}

func (s Samples) between(from, to time.Duration) Samples {
	s.All = s.All.Between(from, to)
	s.Named = slices.Clone(s.Named)
	for i, named := range s.Named {
		s.Named[i] = named.Between(from, to)
	}
	return s
}

// Extra is the operations of rare requests that followed the measurement, with their steps, as a run of their own.
func (r *Run) Extra() *Run {
	untraced := *r
	untraced.Spans = nil
	c := untraced.Between(r.End+time.Microsecond, math.MaxInt64)
	c.Samples = r.ofPart(artifacts.Extra).Samples
	c.judged = c.All
	return c
}
