package document

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// study puts a finding's answer above what body adds, and its doubts below.
func study(f *analyze.Finding, body func(d *Document)) *Document {
	d := &Document{Title: f.Scenario, Verdict: f.Verdict, Flags: Only(f.Uncapped, []string{"UNCAPPED"}), Lead: []string{f.Summary}}
	body(d)
	d.add("", 0, Remarks{slices.DeleteFunc(slices.Clone(f.Reasons), func(reason string) bool { return reason == f.Summary }), f.Warnings})
	d.addFooter(f.Dir, Only(f.ExitCode() != 0, f.Repeat))
	return d
}

// addGrowth explains a regression. Without one, a terminal has no room for what there is to say.
func (d *Document) addGrowth(found []analyze.Cause, hints []string, regressed bool) {
	d.add("", Only(!regressed, Markdown|HTML), Explanation{Heading: heading("What grew", found), Causes: found, Hints: hints, Due: regressed})
}

// Comparison is the report of head against base.
func Comparison(c *analyze.Comparison) *Document {
	return study(&c.Finding, func(d *Document) {
		measured := len(c.Metrics) > 0
		if measured {
			facts := Facts{{"rounds", fmt.Sprintf("%d, %s", c.Rounds, c.Design)}}
			if c.Changed != nil {
				facts = append(facts, [2]string{"changed", figure.Changed(c.Changed)})
			}
			d.add("metrics", 0, changeTable(c))
			d.add("", Terminal, facts)
		}
		d.addGrowth(c.Causes, c.Hints, measured && c.Verdict == analyze.Regression)
		d.add("verdict", 0, moveTable(c.Moved))
		if lines := figure.ToAccept(c); lines != "" {
			d.add("verdict", Terminal|HTML, Code{figure.HowToAccept, lines, true})
		}
	})
}

// changeTable draws each interval on one scale, with no change in the middle.
func changeTable(c *analyze.Comparison) *Table {
	reach := max(2*c.Tolerance, 0.01)
	for _, m := range c.Metrics {
		reach = max(reach, 1.4*math.Abs(m.Change))
	}
	place := func(change float64) float64 { return min(max(0.5+change/reach/2, 0), 1) }
	t := &Table{Columns: []Column{
		{Head: "Metric", Kind: Name, Most: 48}, {Head: "Base"}, {Head: "Head"}, {Head: "Change"},
		{Head: "Interval", For: Terminal | Markdown}, {Head: "Sure", For: Terminal | Markdown}, {Head: "Gates at", For: Terminal | Markdown}, {Kind: Words, For: Terminal},
		{Head: "Interval", For: HTML, Wide: true}, {Head: "±" + units.Percent(reach), For: HTML, Wide: true},
	}}
	for _, m := range c.Metrics {
		tone, interval := cmp.Or(Only(m.Worse, Bad), Only(m.Better, Good)), figure.Interval(m.Low, m.High)
		mark := Cell{Text: cmp.Or(Only(m.Worse, "worse"), Only(m.Better, "better")), Tone: tone}
		unsettled := cmp.Or(Only(m.Open, "open"), Only(m.Gate == analyze.Inconclusive, "undecided"))
		if unsettled != "" {
			mark = Cell{Text: unsettled, Tone: Warn}
		}
		drawn := &Interval{At: place(m.Change), From: place(m.Change)}
		if interval != "" {
			drawn.From, drawn.Width = place(*m.Low), place(*m.High)-place(*m.Low)
		}
		t.row(Cell{Text: m.Metric, Detail: Joined(", ", Only(m.Gate != "", "gates at "+figure.Tolerance(m)), unsettled)},
			m.Unit.Format(m.Base), m.Unit.Format(m.Head), Cell{Text: units.Change(m.Change), Tone: tone, Phone: interval},
			interval, figure.Confidence(m), figure.Tolerance(m), mark,
			Joined(" at ", interval, figure.Confidence(m)), Cell{Tone: tone, Interval: drawn})
	}
	return t
}

// Capacity is the report of a search for the highest rate.
func Capacity(c *analyze.Capacity) *Document {
	return study(&c.Finding, func(d *Document) {
		byRate := slices.DeleteFunc(slices.Clone(c.Probes), func(p analyze.Probe) bool { return p.Role == artifacts.Pilot })
		slices.SortStableFunc(byRate, func(a, b analyze.Probe) int { return cmp.Compare(a.Rate, b.Rate) })
		d.add("", Terminal, probeTable(byRate, true))
		d.add("probes", HTML, probeTable(c.Probes, true))
		if c.LimitText != "" {
			d.add("", Terminal, Facts{{"limit", c.LimitText}})
		}
		d.addGrowth(c.Causes, nil, false)
	})
}

// Fit is the report of a search for the smallest cap, with the recommendation as each tool spells it.
func Fit(f *analyze.Fit) *Document {
	return study(&f.Finding, func(d *Document) {
		d.add("probes", Terminal|HTML, probeTable(f.Probes, false))
		for _, setting := range []Code{{Title: "Kubernetes", Body: f.Kubernetes}, {Title: "docker run", Body: f.Docker}, {Title: "systemd", Body: f.Systemd}} {
			if setting.Body != "" {
				d.add("recommendation", Terminal|HTML, setting)
			}
		}
	})
}

// probeTable has a row for each probe, which starts with what was varied: the rate, or else the cap.
func probeTable(probes []analyze.Probe, rates bool) *Table {
	varied := []Column{{Short: "CPU cap", For: Terminal}, {Short: "memory cap", For: Terminal}}
	if rates {
		varied = []Column{{Short: "rate", For: Terminal}}
	}
	t := &Table{Columns: slices.Concat([]Column{{Kind: State, For: HTML}, {Head: "Probe", Kind: Words, For: HTML}}, varied, []Column{
		{Head: "p50", Wide: true}, {Head: "p99"}, {Head: "Throughput", Short: "served", Wide: true}, {Head: "Errors\nof operations"},
		{Short: "cores", For: Terminal}, {Head: "CPU\nof one core", For: HTML, Wide: true}, {Head: "Throttled\nof periods", Wide: true},
		{Head: "Peak memory", Short: "memory", Wide: true}, {Kind: Words, For: Terminal},
	})}
	for _, p := range probes {
		state, outcome := Cell{Text: "held", Tone: Good}, Cell{Text: "held", Tone: Good}
		if !p.Held {
			state, outcome = Cell{Text: "failed", Tone: Bad}, Cell{Text: "failed:", Tone: Bad, Aside: text.Clip(p.Why, 48)}
		}
		figure := func(text string) string { return cmp.Or(Only(p.PeakMemory > 0 || p.P50 > 0, text), "-") }
		asked := Joined(", ", Only(p.Rate > 0, slo.PerSecond.Format(p.Rate)), Only(p.CPU > 0, units.Percent(p.CPU)+" CPU"), Only(p.Memory > 0, units.Size(p.Memory)))
		cells := []any{state, Cell{Text: asked, Detail: p.Why, Dir: p.Dir}}
		if rates {
			cells = append(cells, units.Number(p.Rate)+"/s")
		} else {
			cells = append(cells, units.Percent(p.CPU), units.Size(p.Memory))
		}
		t.row(append(cells,
			figure(units.Duration(p.P50)), figure(units.Duration(p.P99)), figure(units.Number(p.Throughput)+"/s"), figure(units.Percent(p.Errors)),
			figure(fmt.Sprintf("%.2f", p.CPUUsed)), figure(units.Percent(p.CPUUsed)), figure(units.Percent(p.Throttled)), figure(units.Size(p.PeakMemory)), outcome)...)
	}
	return t
}
