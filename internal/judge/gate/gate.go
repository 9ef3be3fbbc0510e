// Package gate is the grammar of what gates a comparison: an SLO's selector and a tolerance, as in "op(*).p50 +10%".
package gate

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfcage/perfcage/slo"
)

// CeilingFactor is how many times its tolerance a gate's ceiling is. No comparison passes unless it has shown each gate to be under that.
const CeilingFactor = 5

// usualGrowth is the tolerance of memory growth. Of a base that keeps nothing, it is half a kilobyte an operation.
const usualGrowth = 0.5

// Each is the name that stands for each request, step, span or process.
const Each = "*"

// Gate is one figure that head must not make worse than a tolerance allows.
type Gate struct {
	// Objective is the selector; its limit means nothing. PerTrace without a span is all calls together.
	slo.Objective
	Tolerance float64 // a share of the base's figure; for a figure that is itself a share, a difference
	Floor     float64 // a change under this, in the figure's unit or for throughput in time for each operation, is too small to matter
	Weight    float64 // its part of the false alarms
	Optional  bool    // a scenario in which neither side has such a figure goes without it
	Default   bool    // nobody asked for it
}

var (
	withTolerance = regexp.MustCompile(`^(.*\w|.*\))\s+([-+±]?)\s*([\d.]+\s*%?)$`)
	plainName     = regexp.MustCompile(`^[\w.*/-]+( [\w.*/-]+)*$`)
)

// AllCalls is the selector of all of the system's spans together.
const AllCalls = "calls_per_trace"

// Parse reads a gate. One without a tolerance takes the given one, or if that is zero, 5%: for errors none, and for
// memory growth the family's.
func Parse(text string, tolerance float64) (Gate, error) {
	selector, falls := strings.TrimSpace(text), false
	if m := withTolerance.FindStringSubmatch(selector); m != nil && !strings.EqualFold(m[1], "p") {
		var err error
		selector, falls = m[1], m[2] == "-"
		tolerance, err = strconv.ParseFloat(strings.TrimRight(m[3], " %"), 64)
		tolerance /= 100
		if err != nil || !strings.HasSuffix(m[3], "%") {
			return Gate{}, fmt.Errorf("gate %q: write the tolerance in percent, as in %s +5%%", text, selector)
		}
	} else if strings.HasSuffix(strings.ToLower(selector), string(slo.MemoryGrowth)) {
		tolerance = cmp.Or(tolerance, usualGrowth)
	} else if !strings.HasSuffix(strings.ToLower(selector), string(slo.Errors)) {
		tolerance = cmp.Or(tolerance, 0.05)
	}
	g := Gate{Tolerance: tolerance, Weight: 1}
	var known bool
	g.Objective, known = parseSelector(selector)
	g.Higher = falls && g.Scope == slo.Scraped // a tool's figure has its own direction
	if known && g.Tolerance == 0 && !g.IsCount() {
		return Gate{}, fmt.Errorf("gate %q: no measurement can show a change of 0%%; allow some", text)
	} else if known {
		return g, nil
	}
	if strings.Contains(selector, string(slo.Scraped)+"(") {
		if _, err := slo.Parse(selector + " < 1"); err != nil {
			return Gate{}, fmt.Errorf("gate %q: %w", text, errors.Unwrap(err))
		}
	}
	return Gate{}, fmt.Errorf("%q is no metric to gate on; write an SLO's selector, such as p50, cpu_per_op, op(login).p95 or span(*).per_trace, "+
		"or %s, and after it if you like a tolerance such as +10%%", text, AllCalls)
}

func parseSelector(selector string) (slo.Objective, bool) {
	if strings.EqualFold(selector, AllCalls) {
		return slo.Objective{Scope: slo.Run, Metric: slo.PerTrace}, true
	}
	if prefix, is := strings.CutSuffix(selector, string(slo.ReplySize)); is { // it takes the prefixes that throughput does
		o, known := parseSelector(prefix + string(slo.Throughput))
		o.Metric = slo.ReplySize
		return o, known && !o.OfParts() && o.Phase == ""
	}
	for _, limit := range []string{"< 1s", "< 1%", "> 1/s", "< 1M", "< 1", "< 1M/s"} {
		if o, err := slo.Parse(selector + limit); err == nil && !strings.ContainsAny(selector[strings.LastIndex(selector, ")")+1:], "<>=") {
			return Selector(o), true
		}
	}
	return slo.Objective{}, false
}

// Selector is an objective without its limit.
func Selector(o slo.Objective) slo.Objective {
	return slo.Objective{Scope: o.Scope, Name: o.Name, Service: o.Service, Metric: o.Metric, PPM: o.PPM, Wait: o.Wait, Phase: o.Phase}
}

// Lines is the gates in texts that each hold one on a line.
func Lines(texts ...string) []string {
	return slices.DeleteFunc(strings.Split(strings.Join(texts, "\n"), "\n"), func(line string) bool {
		return strings.TrimSpace(line) == ""
	})
}

// Family stands for the default gates, in a list that must not be empty.
const Family = "default"

// ParseAll reads gates, or without any gives the family. It adds those on errors and replies, without which no time means anything.
func ParseAll(texts []string, tolerance float64) ([]Gate, error) {
	if !(tolerance >= 0) || math.IsInf(tolerance, 0) {
		return nil, fmt.Errorf("the tolerance is %v; it must be above zero", tolerance)
	}
	if len(texts) == 0 || slices.Equal(texts, []string{Family}) {
		return append(family(tolerance), sameWork...), nil
	}
	var gates []Gate
	for _, text := range texts {
		g, err := Parse(text, tolerance)
		if err != nil {
			return nil, err
		}
		gates = append(gates, g)
	}
	return append(gates, sameWork...), nil
}

// sameWork is the gates that show that both sides did what was asked. A rise in errors that is under a request's
// tolerance still shows among all errors.
var sameWork = []Gate{
	{Objective: slo.Objective{Scope: slo.Run, Metric: slo.Errors}, Weight: 0.1, Optional: true, Default: true},
	{Objective: slo.Objective{Scope: slo.Op, Name: Each, Metric: slo.Errors}, Tolerance: 0.05, Weight: 0.1, Optional: true, Default: true},
	{Objective: slo.Objective{Scope: slo.Run, Metric: slo.ReplySize}, Tolerance: 0.75, Weight: 0.05, Optional: true, Default: true},
	{
		Objective: slo.Objective{Scope: slo.Op, Name: Each, Metric: slo.ReplySize},
		Tolerance: 0.75,
		Weight:    0.05,
		Optional:  true,
		Default:   true,
	},
}

// EachTail is the PPM of the family's gates on the tail of each request and step, which show a slow part of the load.
const EachTail = 900_000

// Tail is the PPM of the family's gate on the highest percentile that a round has the samples for.
const Tail = -1

// family is what users care about. The tolerances are set against the noise between two starts of
// one program. A given tolerance replaces the median's, and moves the others in proportion.
func family(tolerance float64) []Gate {
	const µs, ms = float64(time.Microsecond), float64(time.Millisecond)
	of := func(scope slo.Scope, metric slo.Metric, ppm int, usual, floor, weight float64) Gate {
		g := Gate{slo.Objective{Scope: scope, Metric: metric, PPM: ppm}, usual, floor, weight, true, true}
		if scope != slo.Run {
			g.Name = Each
		}
		if tolerance > 0 {
			g.Tolerance = usual * tolerance / 0.05
			g.Floor = floor * min(1, tolerance/0.05)
		}
		return g
	}
	gates := []Gate{
		of(slo.Run, slo.Percentile, 500_000, 0.05, 5*µs, 4),
		of(slo.Run, slo.Percentile, Tail, 0.30, ms, 1),
		of(slo.Run, slo.Percentile, 990_000, 1.5, 5*ms, 0.5), // where the tail is lower: a rare stall must be gross to show
		of(slo.Run, slo.CPUPerOp, 0, 0.10, 5*µs, 2),
		of(slo.Run, slo.Memory, 0, 0.20, 4<<20, 1),
		of(slo.Run, slo.Errors, 0, 0, 0, 0.5),
		of(slo.Op, slo.Percentile, 500_000, 0.15, 10*µs, 3),
		of(slo.Run, slo.PerTrace, 0, 0.10, 0.05, 0.2),
		of(slo.Span, slo.PerTrace, 0, 0.10, 0.05, 0.2),
		of(slo.Run, slo.Throughput, 0, 0.15, 10*µs, 1), // of a closed loop
		of(slo.Run, slo.Startup, 0, 0.50, 250*ms, 0.5),
		of(slo.Run, slo.MemoryGrowth, 0, usualGrowth, 0, 0),
	}
	gates[0].Optional = false
	ofStreams := func(wait slo.Wait, g Gate) Gate {
		g.Wait = wait
		return g
	}
	gates = append(gates,
		of(slo.Step, slo.Percentile, 500_000, 0.15, 10*µs, 3),
		ofStreams(slo.FirstMessage, of(slo.Step, slo.Percentile, 500_000, 0.15, 10*µs, 1)),
		ofStreams(slo.Gap, of(slo.Step, slo.Percentile, 500_000, 0.15, ms, 0.5)), // messages that come in one read have no gap to speak of
		ofStreams(slo.Gap, of(slo.Step, slo.Percentile, 990_000, 1.5, 5*ms, 0.5)),
		of(slo.Op, slo.Percentile, EachTail, 1.5, 5*ms, 0.5),
		of(slo.Step, slo.Percentile, EachTail, 1.5, 5*ms, 0.5),
	)
	for _, g := range []Gate{of(slo.Run, slo.Percentile, 500_000, 0.15, 10*µs, 2), of(slo.Run, slo.Percentile, EachTail, 1.5, 5*ms, 0.5)} {
		g.Phase = Each
		gates = append(gates, g)
	}
	figures := of(slo.Figure, slo.Value, 0, 0.10, 0, 8)
	figures.Optional = false // where the load is a tool
	gates = append(gates, figures)
	for _, metric := range []slo.Metric{slo.Calls, slo.Connections} {
		g := of(slo.Op, metric, 0, 0.10, 0.25, 0)
		g.Service = Each
		gates = append(gates, g)
	}
	return gates
}

// IsCount reports whether the figure is counted and not timed, so that it is nearly free of noise.
func (g Gate) IsCount() bool {
	return g.Metric == slo.PerTrace || g.Metric == slo.Errors || g.Metric == slo.ReplySize || g.Metric.IsCounted()
}

// Falls reports whether less of the figure is worse. Its tolerance is then the share by which it may fall.
func (g Gate) Falls() bool { return g.IsFloor() || g.Metric == slo.ReplySize }

// NeedsSpans reports whether the figure comes from spans.
func (g Gate) NeedsSpans() bool { return g.Scope == slo.Span || g.Metric == slo.PerTrace }

// With is the selector and a tolerance, in a form that Parse reads.
func (g Gate) With(tolerance float64) string {
	sign := " +"
	if g.Higher {
		sign = " -"
	}
	return g.String() + sign + strconv.FormatFloat(math.Round(tolerance*1e6)/1e4, 'f', -1, 64) + "%"
}

// String is the selector, in a form that Parse reads.
func (g Gate) String() string {
	if phase := g.Phase; phase != "" {
		g.Phase = ""
		return "phase(" + phase + ")." + g.String()
	}
	metric := string(g.Metric)
	switch {
	case g.Metric == slo.Percentile:
		metric = "p" + strconv.FormatFloat(float64(g.PPM)/1e4, 'f', -1, 64)
	case g.Metric == slo.PerTrace && g.Scope == slo.Run:
		metric = AllCalls
	case g.Metric.IsCounted():
		metric, g.Service = metric+"("+g.Service+").per_op", ""
	}
	if g.Wait != "" {
		metric = string(g.Wait) + "." + metric
	}
	if g.Scope == slo.Run {
		return metric
	}
	quote := func(name string) string {
		if plainName.MatchString(name) {
			return name
		}
		return strconv.Quote(name)
	}
	subject := quote(g.Name)
	switch {
	case g.Scope == slo.Figure:
		return "figure(" + subject + ")"
	case g.Scope == slo.Scraped:
		subject = g.Name
	case g.Service != "":
		subject += ", service=" + quote(g.Service)
	}
	return fmt.Sprintf("%s(%s).%s", g.Scope, subject, metric)
}
