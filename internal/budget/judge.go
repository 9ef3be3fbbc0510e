package budget

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

// The verdicts, as everywhere in perfcage.
const (
	Pass    = "pass"
	Fail    = "fail"
	Invalid = "invalid"
)

// listed is how many slow tests and heavy packages a layer names.
const listed = 5

// A Report is a stream judged against a budget file.
type Report struct {
	Verdict    string        `json:"verdict"`
	Reasons    []string      `json:"reasons"`
	File       string        `json:"file"`
	Multiplier float64       `json:"multiplier"`
	Layers     []LayerResult `json:"layers"`
	Problems   []Problem     `json:"problems"`
	Shards     []Shard       `json:"shards,omitempty"`
}

// A LayerResult is one layer's time. Its limits include the multiplier, and are 0 where unset.
type LayerResult struct {
	Name         string        `json:"name"`
	Verdict      string        `json:"verdict"`
	Tests        int           `json:"tests"` // top-level tests that ran
	Skipped      int           `json:"skipped"`
	Cached       int           `json:"cached"`
	Wall         time.Duration `json:"wall_ns"`
	WallLimit    time.Duration `json:"wall_limit_ns"`
	Sum          time.Duration `json:"sum_ns"`
	PerTestLimit time.Duration `json:"per_test_limit_ns"`
	Slowest      []Timing      `json:"slowest"`
	Packages     []Timing      `json:"packages"` // those that hold most of Sum
	WallLine     int           `json:"-"`
	PerTestLine  int           `json:"-"`
}

// A Timing is the time of a top-level test, or the summed time of a package's tests.
type Timing struct {
	Package string        `json:"package"`
	Test    string        `json:"test,omitempty"`
	Time    time.Duration `json:"time_ns"`
}

// The kinds of Problem that are the breach of a limit.
const (
	KindWall    = "wall"
	KindPerTest = "per_test"
)

// A Problem is one reason why the verdict is not a pass.
type Problem struct {
	// Kind is wall, per_test, failed, build, cached, cut-off, empty, no-layer or command.
	Kind    string `json:"kind"`
	Verdict string `json:"verdict"`
	Layer   string `json:"layer,omitempty"`
	Message string `json:"message"`
	Output  string `json:"output,omitempty"`
	Line    int    `json:"line,omitempty"` // in the budget file
}

func scale(limit time.Duration, by float64) time.Duration {
	return time.Duration(min(float64(limit)*by, math.MaxInt64/16))
}

func label(p *pkg, t *test) string { return t.name + " (" + p.path + ")" }

// Judge holds the stream to the file's limits, each multiplied by multiplier.
func Judge(f *File, s *Stream, multiplier float64) *Report {
	r := &Report{Verdict: Pass, Reasons: []string{}, Problems: []Problem{}, File: f.Path, Multiplier: multiplier}
	for _, stop := range s.stopped {
		r.Problems = append(r.Problems, stop.problem)
	}
	r.findFailures(f, s)
	for i := range f.Layers {
		r.judgeLayer(f, &f.Layers[i], s)
	}
	r.findGaps(f, s)
	if s.exit != nil && !slices.ContainsFunc(r.Problems, func(p Problem) bool { return p.Kind == "failed" || p.Kind == "build" }) {
		r.add(Problem{Kind: "command", Verdict: Invalid, Message: s.exit.Error()})
	}

	slices.SortStableFunc(r.Problems, func(a, b Problem) int { return cmp.Compare(a.Verdict, b.Verdict) })
	for _, p := range slices.Backward(r.Problems) { // fail sorts first, so it has the last word
		r.Verdict = p.Verdict
		for i := range r.Layers {
			if r.Layers[i].Name == p.Layer {
				r.Layers[i].Verdict = p.Verdict
			}
		}
	}
	for _, p := range r.Problems {
		r.Reasons = append(r.Reasons, p.Message)
	}
	return r
}

func (r *Report) add(p Problem) { r.Problems = append(r.Problems, p) }

func (r *Report) findFailures(f *File, s *Stream) {
	for _, p := range s.packages {
		if p.unbuilt {
			r.add(Problem{Kind: "build", Verdict: Fail, Message: p.path + " did not build", Output: p.output.String()})
			continue
		}
		explained := false
		for _, t := range p.tests {
			if t.outcome != "fail" {
				continue
			}
			explained = true
			problem := Problem{Kind: "failed", Verdict: Fail, Message: label(p, t) + " failed", Output: t.output.String()}
			if p.open[t.name] == t {
				problem.Message = label(p, t) + " was still running when its package failed"
			}
			if l := f.layerOf(p.path, t.name); l != nil {
				problem.Layer = l.Name
			}
			r.add(problem)
		}
		if p.outcome == "fail" && !explained {
			r.add(Problem{Kind: "failed", Verdict: Fail, Message: p.path + " failed outside any test", Output: p.output.String()})
		}
	}
}

func (r *Report) judgeLayer(f *File, l *Layer, s *Stream) {
	res := LayerResult{
		Name: l.Name, Verdict: Pass, WallLine: l.wallLine, PerTestLine: l.perTestLine,
		WallLimit: scale(l.Wall, r.Multiplier), PerTestLimit: scale(l.PerTest, r.Multiplier),
		Slowest: []Timing{}, Packages: []Timing{},
	}
	var cached []string
	for _, p := range s.packages {
		sum := Timing{Package: p.path}
		for _, t := range p.tests {
			switch {
			case f.layerOf(p.path, t.name) != l:
			case t.outcome == "skip":
				res.Skipped++
			case p.cached:
				res.Cached++
				cached = append(cached, p.path)
			default:
				res.Tests++
				sum.Time += t.time
				res.Slowest = append(res.Slowest, Timing{p.path, t.name, t.time})
			}
		}
		res.Sum += sum.Time
		if sum.Time > 0 {
			res.Packages = append(res.Packages, sum)
		}
	}
	slowestFirst(res.Slowest)
	slowestFirst(res.Packages)
	extent := s.extent(f, l)
	res.Wall = extent.to.Sub(extent.from)

	problem := func(kind, verdict string, line int, format string, args ...any) {
		r.add(Problem{Kind: kind, Verdict: verdict, Layer: l.Name, Line: line, Message: "layer " + l.Name + fmt.Sprintf(format, args...)})
	}
	if l.Wall > 0 && res.Wall > res.WallLimit && !s.wasStopped(l, "", "") {
		problem(KindWall, Fail, l.wallLine, " took %s, over its wall budget of %s", units.Duration(res.Wall), units.Duration(res.WallLimit))
	}
	for _, t := range res.Slowest {
		if l.PerTest > 0 && t.Time > res.PerTestLimit && !s.wasStopped(l, t.Package, t.Test) {
			problem(KindPerTest, Fail, l.perTestLine, ": %s (%s) took %s, over the per_test budget of %s",
				t.Test, t.Package, units.Duration(t.Time), units.Duration(res.PerTestLimit))
		}
	}
	switch {
	case len(cached) > 0:
		problem("cached", Invalid, l.line, ": cached results were not timed (%s); run go test with -count=1",
			text.List(slices.Compact(cached), listed))
	case res.Tests == 0 && res.Skipped > 0:
		problem("empty", Invalid, l.line, " is empty: every test in it was skipped")
	case res.Tests == 0:
		problem("empty", Invalid, l.line, " is empty: no test that ran belongs to it")
	case extent.from.IsZero():
		problem("cut-off", Invalid, l.line, " has no wall time: its events carry no Time")
	}
	res.Slowest = res.Slowest[:min(len(res.Slowest), listed)]
	res.Packages = res.Packages[:min(len(res.Packages), listed)]
	r.Layers = append(r.Layers, res)
}

func slowestFirst(timings []Timing) {
	slices.SortFunc(timings, func(a, b Timing) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Package, b.Package), cmp.Compare(a.Test, b.Test))
	})
}

// extent is the layer's first start and last end. A package that ran this layer's tests alone
// counts whole, with its TestMain; one that layers share counts by its tests.
func (s *Stream) extent(f *File, l *Layer) interval {
	var all interval
	include := func(from, to time.Time) {
		if all.from.IsZero() || from.Before(all.from) {
			all.from = from
		}
		if to.After(all.to) {
			all.to = to
		}
	}
	for _, p := range s.packages {
		mine, shared := false, false
		for _, t := range p.tests {
			switch {
			case t.outcome == "skip" || p.cached:
			case f.layerOf(p.path, t.name) != l:
				shared = true
			case t.paused && t.outcome == "": // never got its turn
			default:
				mine = true
				include(cmp.Or(t.resumed, t.start), cmp.Or(t.end, p.end))
			}
		}
		if mine && !shared {
			include(p.start, p.end)
		}
	}
	return all
}

// findGaps reports what the stream or the file leaves unaccounted for.
func (r *Report) findGaps(f *File, s *Stream) {
	var unfinished, strays []string
	for _, p := range s.packages {
		if p.outcome == "" {
			unfinished = append(unfinished, p.path)
			for _, t := range p.working() {
				unfinished[len(unfinished)-1] = label(p, t)
			}
		}
		for _, t := range p.tests {
			if f.layerOf(p.path, t.name) == nil {
				strays = append(strays, label(p, t))
			}
		}
	}
	cutOff := func(message, output string) {
		r.add(Problem{Kind: "cut-off", Verdict: Invalid, Message: message, Output: output})
	}
	switch {
	case len(s.stopped) > 0:
	case len(s.damaged) > 0:
		cutOff(fmt.Sprintf("the stream is cut off or damaged: line %d is not a whole event as go test writes them", s.damaged[0]), "")
	case s.events == 0:
		cutOff("the input holds no test events; it must come from go test -json", s.other.String())
	case len(unfinished) > 0:
		cutOff("the stream is cut off: it ends during "+text.List(unfinished, listed), "")
	}
	if len(strays) > 0 {
		r.add(Problem{Kind: "no-layer", Verdict: Invalid, Message: "in no layer: " + text.List(strays, listed)})
	}
}
