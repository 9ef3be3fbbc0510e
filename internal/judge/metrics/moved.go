package metrics

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/judge/report"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/text/promql"
	"github.com/perfcage/perfcage/slo"
)

const (
	mostMoves, mostOfRuntime = 8, 2
	// A move is by at least leastFactor, and rests on fewestEvents.
	leastFactor, fewestEvents = 1.2, 10
	// Of thousands of series, some differ by chance. A list has about this many of those.
	byChance = 0.1
	// Past this factor, and from zero, moves rank alike.
	greatestFactor = 100
)

// ofRuntime is what a client library publishes unasked, which follows from most changes and explains few.
var ofRuntime = regexp.MustCompile(`^(go|process|nodejs|python|jvm|dotnet|ruby|erlang|php|promhttp)_`)

// notOfLoad is what tells of a start, a build or the scrapes themselves.
var notOfLoad = regexp.MustCompile(`_(created|info)$|_(timestamp|start_time)(_|$)|^promhttp_`)

// A candidate is one figure, in each round of base and of head in which it was exact.
type candidate struct {
	slo.Objective
	name     string
	labelled bool
	rounds   [2][]reading
}

type reading struct {
	value float64
	// For a counter: by how much it rose, and that for each second. For a mean of observations, events is their number.
	events, rate float64
}

type move struct {
	report.Move
	family string
	size   float64
}

// Moved lists the figures that moved most between the rounds of base and those of head, one for each metric.
func Moved(sides [2][]*Table) (moved []report.Move) {
	candidates := map[slo.Objective]*candidate{}
	for side, tables := range sides {
		if len(tables) < 2 {
			return nil
		}
		for _, t := range tables {
			t.offer(candidates, side)
		}
	}
	var moves []move
	varying := 1.0
	for _, c := range candidates {
		if c.varies() {
			varying++
		}
	}
	for _, c := range candidates {
		if m, did := c.move(sides, byChance/varying); did {
			moves = append(moves, m)
		}
	}
	class := func(m move) int {
		if ofRuntime.MatchString(m.family) {
			return 1
		}
		return 0
	}
	slices.SortFunc(moves, func(a, b move) int {
		return cmp.Or(class(a)-class(b), cmp.Compare(b.size, a.size), strings.Compare(a.Metric, b.Metric))
	})
	listed, runtime := map[string]bool{}, 0
	for _, m := range moves {
		if !listed[m.family] && len(moved) < mostMoves && runtime < mostOfRuntime {
			moved, listed[m.family], runtime = append(moved, m.Move), true, runtime+class(m)
		}
	}
	return moved
}

// offer adds a round's figures: of each set of labels, over all processes, and of all of a name's series together.
func (t *Table) offer(candidates map[slo.Objective]*candidate, side int) {
	for name := range t.byName {
		if notOfLoad.MatchString(name) || strings.HasSuffix(name, promql.Bucket) {
			continue
		}
		// A series with no type is taken for what its name suggests.
		all, metric, figure, subject := t.named(name, true), slo.PerOp, (*Query).rise, name
		counts := bySelector(t.named(promql.Family(name)+promql.Count, true))
		switch gauges := t.named(name, false); {
		case strings.HasSuffix(name, promql.Sum) && len(counts) > 0:
			metric, figure, subject = slo.Mean, (*Query).meanObserved, promql.Family(name)
		case len(all) == 0 || len(gauges) > 0 && promql.Family(name) == name && !strings.HasSuffix(name, "_total"):
			all, metric, figure = gauges, slo.Mean, (*Query).level
		}
		if len(all) == 0 || all[0].label(promql.Quantile) != "" || len(all[0].in.lines) < 2 {
			continue
		}
		whole := span{all[0].in.lines, 0, len(all[0].in.lines) - 1}
		processes := t.bearingOn(all, promql.Selector{})
		for labels, group := range bySelector(all) {
			o := slo.Objective{Scope: slo.Scraped, Name: subject + labels, Metric: metric}
			q := &Query{table: t, objective: o, series: group, counts: counts[labels], processes: processes}
			q.selector.Name = subject
			f := figure(q, whole)
			if candidates[o] == nil {
				candidates[o] = &candidate{Objective: o, name: name, labelled: labels != ""}
			}
			r := reading{value: f.Value * q.scale(), events: math.Inf(1)}
			if metric == slo.PerOp {
				r.events = f.Value * float64(f.N)
				r.rate = r.events / whole.lines[whole.last].loaded.Seconds()
			} else if subject != name {
				r.events = float64(f.N)
			}
			if f.N == 0 || f.Doubt != "" {
				r.value = math.NaN()
			}
			candidates[o].rounds[side] = append(candidates[o].rounds[side], r)
		}
	}
}

// bySelector groups series by their labels, as a selector writes them, and has them all under the empty one.
func bySelector(all []*series) map[string][]*series {
	groups := map[string][]*series{}
	for _, s := range all {
		labels := strings.TrimPrefix(s.selector().String(), s.Name)
		groups[labels] = append(groups[labels], s)
	}
	if len(all) > 0 {
		groups[""] = all
	}
	return groups
}

func (s *series) selector() promql.Selector {
	selector := promql.Selector{Name: s.Name}
	for _, l := range s.Labels {
		selector.Matchers = append(selector.Matchers, promql.Matcher{Label: l[0], Operator: "=", Value: l[1]})
	}
	return selector
}

func (c *candidate) move(sides [2][]*Table, alpha float64) (m move, did bool) {
	var values, rates [2][]float64
	var events float64
	isNew := false
	for side, rounds := range c.rounds {
		published := len(sides[side][0].byName[c.name]) > 0
		switch {
		case len(rounds) == 0 && c.Metric == slo.PerOp && (published || side == 0): // it is left out until it counts
			rounds, isNew = make([]reading, len(sides[side])), isNew || !published
		case len(rounds) < len(sides[side]): // a label may hold what each start has anew, such as a port
			return m, false
		}
		fewest := math.Inf(1)
		for _, r := range rounds {
			values[side], rates[side] = append(values[side], r.value), append(rates[side], r.rate)
			fewest = min(fewest, r.events)
		}
		events = max(events, fewest)
	}
	base, head := stats.Median(values[0]), stats.Median(values[1])
	whole := math.Abs(events-math.Round(events)) < 1e-6
	switch {
	case chanceOf(values) > alpha, whole && events < fewestEvents:
		return m, false
	case c.Metric == slo.PerOp && max(base, head) < 0.1 && c.Unit() == slo.Count && chanceOf(rates) == 1:
		return m, false // it follows the clock, and there were only fewer operations to share it
	}
	m.Move = report.Move{Metric: gate.Gate{Objective: c.Objective}.String(), Unit: c.Unit(), Base: &base, Head: head}
	m.family, m.size = promql.Family(c.name), sizeOf(base, head)
	switch {
	case isNew: // it may only have been added
		m.Base, m.size = nil, 0
	case c.labelled: // the whole says it more simply, unless a part moved clearly more
		m.size *= 0.8
	}
	return m, true
}

// chanceOf is the p-value of a t test, on relative spreads, that the sides differ by more than leastFactor. It is
// 1 unless the sides lie apart by leastFactor, and no value is negative or unknown.
func chanceOf(values [2][]float64) float64 {
	low, high := values[0], values[1]
	if slices.Min(low) > slices.Min(high) {
		low, high = high, low
	}
	if !(slices.Min(low) >= 0 && slices.Min(high) > leastFactor*slices.Max(low)) {
		return 1
	}
	variance := 1e-12
	for _, side := range values {
		if mean, spread := stat.MeanVariance(side, nil); mean > 0 {
			variance += spread / (mean * mean) / float64(len(side))
		}
	}
	t := (sizeOf(stat.Mean(low, nil), stat.Mean(high, nil)) - math.Log(leastFactor)) / math.Sqrt(variance)
	return 2 * distuv.StudentsT{Sigma: 1, Nu: float64(len(low) + len(high) - 2)}.Survival(t)
}

func sizeOf(a, b float64) float64 { return math.Log(min(greatestFactor, max(a, b)/min(a, b))) }

// varies reports whether rounds of one side differ enough that the sides could by chance.
func (c *candidate) varies() bool {
	return slices.ContainsFunc(c.rounds[:], func(rounds []reading) bool {
		return slices.ContainsFunc(rounds,
			func(r reading) bool { return math.Abs(r.value-rounds[0].value) > r.value/50 })
	})
}
