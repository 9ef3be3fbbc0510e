package judge

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/slo"
)

// Run is all that is known about one run while it is judged. Times are offsets from its epoch.
type Run struct {
	Stored     *artifacts.Run
	Objectives []Objective
	Multiplier float64

	Start, End time.Duration // the measurement, until its last operation ended
	Elapsed    time.Duration // End - Start, less the time in which another system had the load
	loadEnd    time.Duration // when operations stopped falling due

	Samples
	phases  []artifacts.Window
	whole   *Run // of which this is a phase, or nil
	Parts   map[artifacts.Part]Samples
	Outages []Outage    // one for each planned fault
	apart   []Outage    // those that SLOs leave out
	judged  *Operations // without the operations in them

	Readings []artifacts.Reading
	scrapes  scrapes
	Spans    *Spans    // nil until ReadSpans, and without spans
	Coverage *Coverage // nil until ReadSpans, and without trace
	Warnings []string  // from Results

	readingsCut, spansCut, partsCut string // why each file cannot be trusted, or nothing
}

// Open reads a run's samples and readings. SLOs and a multiplier, if given, replace the stored ones.
func Open(ctx context.Context, dir string, multiplier float64, texts ...string) (*Run, error) {
	run, err := artifacts.Open(dir)
	if err != nil {
		return nil, err
	}
	r := &Run{Stored: run, Multiplier: cmp.Or(multiplier, run.Multiplier, 1)}
	if !(r.Multiplier > 0) || math.IsInf(r.Multiplier, 0) {
		return nil, fmt.Errorf("the SLO multiplier is %v; it must be above zero", r.Multiplier)
	}
	slos := run.Scenario.SLOs
	if len(texts) > 0 {
		slos = nil
		for _, text := range texts {
			slos = append(slos, artifacts.SLO{Text: text})
		}
	}
	r.Objectives, err = parseObjectives(slos)
	if err != nil {
		return nil, err
	}
	r.Samples, err = readSamples(ctx, run, artifacts.Whole)
	if err != nil {
		return nil, err
	}
	if err := r.readParts(ctx); err != nil {
		return nil, err
	}
	r.Readings, err = run.Readings()
	if err != nil {
		return nil, err
	}
	r.readScrapes()
	r.judged = r.All
	r.Start, r.End = run.Measure.Start, max(run.Measure.Start, run.Measure.End)
	if run.Measure.End == 0 {
		for i := range r.All.Len() {
			r.End = max(r.End, r.All.At(i).Done())
		}
	}
	r.loadEnd, r.Elapsed, r.phases = r.End, r.End-r.Start, run.PhaseWindows()
	if len(run.Slices) > 0 {
		r.Elapsed = 0
		for _, slice := range run.Slices {
			r.Elapsed += slice.End - slice.Start
		}
	} else if d := run.Scenario.Load.Duration; d > 0 {
		r.loadEnd = min(r.End, r.Start+d)
	} else if l := run.Scenario.Load; l.Rate > 0 && l.RampTo == 0 && !l.Poisson {
		// The last operation has its gap too, or n of them would seem to come at n/(n-1) times the rate.
		r.Elapsed = max(r.Elapsed, time.Duration(float64(r.All.Len())/l.Rate*float64(time.Second)))
	}
	r.readingsCut, r.Outages = r.checkReadings(), r.outages()
	// Without an SLO on recovery nothing would limit what an outage may hide, so everything is judged.
	if slices.ContainsFunc(r.Objectives, func(o Objective) bool { return o.Metric == slo.Recovery }) {
		r.apart = r.Outages
		r.judged = r.All.Where(func(op Operation) bool { return !r.SetApart(op.Due(), op.Done()) })
	}
	return r, nil
}

// ReadSpans adds the spans of a run that has some, and if it was traced their coverage.
func (r *Run) ReadSpans(ctx context.Context) (err error) {
	if !r.Stored.Scenario.Trace && !r.Stored.Scenario.Calls || r.All.Len() == 0 {
		return nil
	}
	if r.Stored.Scenario.Trace {
		r.Coverage = &Coverage{Operations: r.judged.Len() - r.judged.Count(artifacts.Unsent)}
	}
	r.Spans, err = SpansOf(ctx, r.Stored)
	r.spansCut = r.checkSpans()
	if r.Spans == nil {
		return err
	}
	r.Spans.excused = func(unixNs int64) bool { return r.lostToAKill(time.Duration(unixNs - r.Stored.Epoch.UnixNano())) }
	if len(r.apart) > 0 {
		r.Spans.keep(func(startUnixNs int64) bool {
			at := time.Duration(startUnixNs - r.Stored.Epoch.UnixNano())
			due := r.All.Between(at, at+time.Microsecond)
			return !r.SetApart(at, at) && (due.Len() == 0 || !r.SetApart(at, due.At(0).Done()))
		})
	}
	if c := r.Coverage; c != nil {
		c.Traced = r.Spans.Traced()
		c.Share = min(1, float64(c.Traced)/float64(max(c.Operations, 1)))
	}
	return nil
}
