// Package compare turns paired rounds of two versions into a verdict on each of several gates.
//
// The unit is a round with fresh processes, since two starts of one program differ by more than
// their samples would suggest. The verdict may be asked for after every round.
package compare

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/judge/stats"
)

// Rounds gathers a comparison. The first round that has figures fixes what its gates stand for.
type Rounds struct {
	asked       []gate.Gate
	falseAlarms float64

	series  []*series
	ungated []Ungated // from the start
	n       int
	errors  errorCounts
}

// series is one gate's differences so far.
type series struct {
	gate.Gate
	alpha       float64 // its part of the false alarms; zero if it is only reported
	each        bool    // it is one of those that a * stands for
	differences []difference
	gap         Gap // why some round gave none
}

// A Gap is why a gate that the base could have had has no figure.
type Gap int

// The gaps.
const (
	OnlyInBase  Gap = iota + 1 // head has no such span, request or reading
	BothTimeOut                // a timeout set against a timeout says nothing
	NoSpans                    // the scenario is traced, and the base sent nothing
	SpansLost                  // head sent none where the base did, or a side's were cut off
)

// errorCounts is the operations that did not succeed, over all rounds. Each array holds base, then head.
type errorCounts struct {
	Failed, Planned [2]int
	Commonest       string
	overLimit       [2]int // rounds that missed a limit on errors, the implied zero included
	allowed         bool   // an SLO expects some
}

// New begins a comparison in which identical versions are called a regression with at most that chance.
func New(gates []gate.Gate, falseAlarms float64) *Rounds {
	return &Rounds{asked: gates, falseAlarms: falseAlarms}
}

// Add takes in one round of each version.
func (r *Rounds) Add(ctx context.Context, base, head *judge.Run) error {
	return r.AddParts(ctx, base, head, 1)
}

// AddParts takes in equal parts of two runs, as if they were rounds.
func (r *Rounds) AddParts(ctx context.Context, base, head *judge.Run, parts int) error {
	runs, spans := [2]*judge.Run{base, head}, r.n == 0 || r.needsSpans()
	for i, run := range runs {
		if spans {
			if err := run.ReadSpans(ctx); err != nil {
				return err
			}
		}
		if len(run.Stored.Stalls) > 0 {
			runs[i] = run.WithoutStalls()
		}
		r.errors.add(i, runs[i])
	}
	for part := range time.Duration(parts) {
		var sides [2]stretch
		for i, run := range runs {
			step := (run.End - run.Start) / time.Duration(parts)
			sides[i] = stretch{run, run.Start + part*step, run.Start + (part+1)*step}
			if int(part) == parts-1 {
				sides[i].to = run.End + time.Microsecond
			}
		}
		r.add(sides[0], sides[1])
	}
	return nil
}

// needsSpans is false once the gates on spans are settled, since spans are slow to read.
func (r *Rounds) needsSpans() bool {
	return slices.ContainsFunc(r.series, func(s *series) bool {
		return s.NeedsSpans() && s.alpha > 0 && (!s.IsCount() || s.gap == SpansLost || len(s.differences) > 0 && s.judge(false).Verdict != stats.Within)
	})
}

func (e *errorCounts) add(side int, run *judge.Run) {
	e.Planned[side] += run.All.Len()
	e.Failed[side] += run.All.Len() - run.All.Count(artifacts.OK)
	e.allowed = e.allowed || run.AllowsErrors()
	if run.OverErrorLimit() {
		e.overLimit[side]++
	}
	if top := judge.Commonest(run.Errors...); len(top) > 0 {
		e.Commonest = cmp.Or(e.Commonest, top[0].Error)
	}
}

func (r *Rounds) add(base, head stretch) {
	if r.n == 0 {
		r.begin(base)
	}
	r.n++
	for _, s := range r.series {
		b, inBase := base.measure(s.Gate)
		h, inHead := head.measure(s.Gate)
		switch {
		case inBase && inHead && b.bound && h.bound:
			s.gap = BothTimeOut
		case inBase && inHead:
			s.differences = append(s.differences, differ(s.Gate, b, h))
		case s.NeedsSpans() && (base.SpansCut() || head.SpansCut() || inBase && !head.traced()):
			s.gap = SpansLost
		case inBase:
			s.gap = OnlyInBase
		}
	}
}

// begin shares the false alarms among the gates, and adds the figures that every report has.
func (r *Rounds) begin(base stretch) {
	add := func(s series) {
		if !slices.ContainsFunc(r.series, func(other *series) bool { return other.Objective == s.Objective }) {
			r.series = append(r.series, &s)
		}
	}
	for _, asked := range r.asked {
		gates := slices.DeleteFunc(base.expand(asked), func(g gate.Gate) bool {
			_, exists := base.measure(g)
			return g.Optional && !exists && (!g.NeedsSpans() || !base.SpansCut())
		})
		if len(gates) == 0 && !asked.Optional {
			gates = append(gates, asked) // it will have no figure, and say so
		}
		for _, g := range gates {
			g.Optional = g.Optional || len(gates) > 1
			add(series{Gate: g, alpha: g.Weight / float64(len(gates)), each: asked.Name == gate.Each})
		}
	}
	if base.Stored.Scenario.Trace && !base.SpansCut() && !base.traced() && slices.ContainsFunc(r.asked, gate.Gate.NeedsSpans) {
		r.ungated = append(r.ungated, Ungated{gate.AllCalls, NoSpans})
	}
	var total float64
	for _, s := range r.series {
		total += s.alpha
	}
	for _, s := range r.series {
		s.alpha *= r.falseAlarms / total
	}
	for _, name := range []string{"p50", "p99", "throughput", "errors", "cpu_per_op", "memory", "calls_per_trace"} {
		g, _ := gate.Parse(name, r.asked[0].Tolerance)
		g.Optional = true
		add(series{Gate: g})
	}
}
