package document

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// Run is the report of one run: its faults, the SLOs, what was used, and why an SLO was missed.
func Run(r *analyze.Report) *Document {
	run := cmp.Or(r.Run, &artifacts.Run{})
	d := &Document{Title: r.Scenario, Verdict: r.Verdict, Flags: Only(r.Uncapped, []string{"UNCAPPED"}), Figures: figuresOf(r)}
	d.widerVerdict(r)
	for _, f := range r.Recoveries {
		d.Lead = append(d.Lead, describeFault(f))
	}
	measured := Only(r.Load.Planned == 0, HTML)
	d.add("slos", cmp.Or(measured, Terminal|HTML), sloTable(r.SLOs, r.Multiplier))
	d.add("shards", HTML, shardTable(run.Shards, math.MaxInt/3))
	if r.Load.Planned > 0 {
		d.add("", Terminal, shardTable(run.Shards, 16))
		d.add("latency", Terminal|HTML, figureTable(r.Figures))
		d.add("latency", Terminal|HTML, loadTable("Phase", r.Phases))
		d.add("latency", Terminal|HTML, loadTable("Request", Only(len(r.Operations) > 1, r.Operations)))
		d.add("latency", Terminal|HTML, loadTable("Step", figure.StepRows(r.Steps)))
		d.add("latency", Terminal|HTML, callTable(r.Calls))
		d.add("", Terminal, d.Figures.Lines)
	}
	d.add("latency", HTML, errorTable(r.Load))
	d.add("time", HTML, recoveryTable(r.Recoveries))
	d.add("time", HTML.when(len(r.Resources.Processes) > 1), processTable(r.Resources))
	d.add("", 0, Remarks{r.Reasons, r.Warnings})

	// A crash, an error or a planned fault is its own explanation.
	slow := slices.ContainsFunc(r.SLOs, func(s analyze.SLOResult) bool { return s.Missed() && s.Unit != slo.Share })
	why := Explanation{heading("Why", r.Causes), r.Causes, r.Markers, r.Shift, r.Hints, r.Verdict == analyze.Fail && slow && len(run.Exits)+len(run.Faults) == 0}
	switch {
	case r.Verdict == analyze.Pass:
		why.Heading = heading("Why the slowest requests are slow", r.Causes)
		d.add("", HTML, why)
	case r.Verdict == analyze.Fail && (why.Due || len(r.Causes)+len(r.Hints) > 0):
		d.add("", 0, why)
	default:
		d.add("", Markdown|HTML, why)
	}
	d.addFooter(r.Dir, Only(r.Verdict != analyze.Pass && r.Verdict != analyze.Partial, run.Repeat))
	return d
}

// widerVerdict takes the pass from a run that met its SLOs, but failed in what it was made for.
func (d *Document) widerVerdict(r *analyze.Report) {
	switch c := r.Comparison; {
	case r.Verdict != analyze.Pass:
	case c != nil && c.ExitCode() != 0:
		d.Verdict, d.Lead = c.Verdict, []string{"against the base: " + firstLine(c.Summary)}
	case r.NotHeld != "":
		d.Verdict, d.Lead = analyze.Fail, []string{"this probe did not hold: " + r.NotHeld}
	}
}

func describeFault(f analyze.Recovery) string {
	outcome := "never recovered"
	if f.Recovered {
		outcome = "recovered in " + units.Duration(f.Took)
	}
	if f.Load.Planned > 0 {
		outcome += fmt.Sprintf("; meanwhile %s, max %s", accounting(f.Load), figure.Latency(f.Load, "max"))
	}
	return fmt.Sprintf("planned fault: %s at %s: %s", f.Fault, units.Duration(f.At), outcome)
}

func sloTable(results []analyze.SLOResult, multiplier float64) *Table {
	t := &Table{Columns: []Column{
		{Kind: Words, For: Terminal}, {Kind: State, For: HTML}, {Head: "SLO", Short: "objective", Kind: Name}, {Head: "Measured", Short: "observed"},
		{Head: "Limit", Wide: true}, {Head: "Samples", Short: "n", Wide: true}, {Head: "Evidence", Kind: Words, For: Terminal}, {Head: "Evidence", For: HTML},
	}}
	for _, s := range results {
		mark, state := Cell{Text: "met", Tone: Good}, Cell{Text: "met", Tone: Good}
		measured := Cell{Text: Only(s.LowerBound, "≥") + s.Unit.Format(s.Observed), Detail: ShareIn(s.SLO)}
		switch {
		case s.Untrusted:
			mark, state = Cell{Text: "invalid", Tone: Warn}, Cell{Text: "untrusted", Tone: Warn}
		case !s.Met:
			mark, state, measured.Tone = Cell{Text: "MISSED", Tone: Bad}, Cell{Text: "missed", Tone: Bad}, Bad
		}
		if s.Evidence == slo.NoData {
			state = Cell{Text: "no data", Tone: Warn}
			measured = Cell{Text: cmp.Or(Only(s.N == 0 || s.Observed == 0 && !s.LowerBound, "-"), measured.Text)}
		}
		limit := Cell{Text: s.Unit.Format(s.Limit)}
		if s.Limit != s.Base {
			limit.Aside = fmt.Sprintf("(%s %s %s)", s.Unit.Format(s.Base), cmp.Or(Only(s.Unit != slo.Nanoseconds, "/"), "x"), units.Number(multiplier))
		}
		evidence := Cell{Text: string(s.Evidence)}
		if s.Needed > 0 {
			evidence.Detail = "needs " + units.Count(s.Needed)
			evidence.Aside = "(" + evidence.Detail + ")"
		}
		objective := Cell{Text: s.SLO, Detail: cmp.Or(s.Note, Only(s.Implied, "the default, as no SLO sets errors"))}
		t.row(mark, state, objective, measured, limit, units.Count(s.N), evidence, evidence)
	}
	return t
}

// ShareIn says what an SLO's figure is a share of, if it is a share.
func ShareIn(objective string) string {
	o, err := slo.Parse(objective)
	switch {
	case err != nil || o.Unit() != slo.Share:
		return ""
	case o.Metric == slo.Throttled:
		return "of quota periods"
	case o.Scope == slo.Span:
		return "of these spans"
	}
	return "of operations"
}

func loadTable(kind string, loads []analyze.Load) *Table {
	t := &Table{Title: "By " + strings.ToLower(kind), Columns: []Column{
		{Head: kind, Kind: Name}, {Head: "Planned", Short: "n", Wide: true}, {Head: "Errors"},
		{Head: "p50"}, {Head: "p90", For: HTML, Wide: true}, {Head: "p99"}, {Head: "max", Wide: true},
	}}
	for _, l := range loads {
		t.row(l.Name, units.Count(l.Planned), units.Count(l.Planned-l.OK),
			figure.Latency(l, "p50"), figure.Latency(l, "p90"), figure.Latency(l, "p99"), figure.Latency(l, "max"))
	}
	return t
}

// mostCalls is the rows of calls that a reader will go through.
const mostCalls = 40

func callTable(all []analyze.Calls) *Table {
	t := &Table{Title: "Calls of one operation", Columns: []Column{
		{Head: "Request", Kind: Name}, {Head: "Callee", Kind: Name, Wide: true}, {Head: "Call", Kind: Name, Most: 64}, {Head: "Calls"}, {Head: "Each", Wide: true},
	}}
	for _, c := range all[:min(len(all), mostCalls)] {
		t.row(cmp.Or(c.Request, "-"), c.Service, c.Name, units.Number(c.PerOp), units.Duration(c.Time))
	}
	if left := len(all) - len(t.Rows); left > 0 {
		t.Footer = units.Count(left) + " more in report.json"
	}
	return t
}

func errorTable(l analyze.Load) *Table {
	t := &Table{Title: "Errors", Columns: []Column{{Head: "Error", Kind: Name}, {Head: "Count"}}}
	for _, e := range l.Errors {
		t.row(e.Error, units.Count(e.Count))
	}
	return t
}

func recoveryTable(recoveries []analyze.Recovery) *Table {
	t := &Table{Title: "Planned faults", Columns: []Column{
		{Head: "Fault", Kind: Name}, {Head: "At"}, {Head: "Recovered in"}, {Head: "Operations", Wide: true}, {Head: "Errors"}, {Head: "max", Wide: true},
	}}
	for _, r := range recoveries {
		took := Cell{Text: units.Duration(r.Took)}
		if !r.Recovered {
			took = Cell{Text: "never", Tone: Bad}
		}
		t.row(r.Fault, units.Duration(r.At), took, units.Count(r.Load.Planned), units.Count(r.Load.Planned-r.Load.OK), figure.Latency(r.Load, "max"))
	}
	return t
}

func processTable(used analyze.Resources) *Table {
	t := &Table{Title: "By process", Columns: []Column{{Head: "Process", Kind: Name}, {Head: "CPU\nof one core"}, {Head: "CPU per op"}, {Head: "Peak memory"}}}
	for _, p := range used.Processes {
		t.row(p.Name, Cell{Text: units.Percent(p.CPUCores), Bar: p.CPUCores / used.CPUCores}, units.Duration(p.CPUPerOp), units.Size(p.PeakMemory))
	}
	return t
}

// shardTable shows so many of the first shards, and twice as many more that had trouble.
func shardTable(shards []artifacts.ShardRow, first int) *Table {
	t := &Table{Columns: []Column{
		{Head: "shard", Kind: Words}, {Head: "host", Kind: Name, Wide: true}, {Head: "operations"}, {Head: "ok", Wide: true},
		{Head: "p50", Wide: true}, {Head: "p99"}, {Head: "behind", Wide: true}, {Head: "trouble", Kind: Words},
	}}
	for i, s := range shards {
		if i >= first && (s.Trouble == "" || len(t.Rows)+1 >= 3*first) {
			continue
		}
		figure := func(text string) string { return cmp.Or(Only(s.Planned > 0, text), "-") }
		t.row(fmt.Sprintf("%d/%d", s.Index, s.Of), s.Host, figure(units.Count(s.Planned)), figure(units.Count(s.OK)),
			figure(units.Duration(s.P50)), figure(units.Duration(s.P99)), figure(units.Duration(s.Behind)), Cell{Text: string(s.Trouble), Tone: Bad})
	}
	if left := len(shards) - len(t.Rows); left > 0 {
		t.Footer = units.Counted(left, "more shard") + " in run.json"
	}
	return t
}
