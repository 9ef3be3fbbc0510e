package html

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// Run writes the report of a run, however little of it took place.
func Run(w io.Writer, r *analyze.Report) error {
	run := cmp.Or(r.Run, &artifacts.Run{})
	p := page{Title: r.Scenario, Subtitle: subtitle(run), Verdict: string(r.Verdict), Flags: flags(r.Uncapped)}
	traces := galleryOf(r.Spans, r.Causes, r.Shift)
	question := "Why"
	if r.Verdict == analyze.Pass {
		question = "Why the slowest requests are slow"
	}
	p.add("verdict", "", slices.Concat(
		[]block{list("reasons", r.Reasons), when(r.Verdict == analyze.Pass, lead(passed(r.SLOs))), when(len(r.Causes) > 0, heading(question))},
		[]block{when(r.Verdict == analyze.Fail && len(r.Causes) == 0 && len(run.Exits) == 0, note("No clear cause."))},
		explanation(r.Causes, r.Markers, r.Shift, traces.links),
		[]block{list("warnings", slices.Concat(r.Warnings, r.Hints)), headline(r, run), baseLink(r, run)},
	)...)
	p.add("slos", "SLOs", sloTable(r.SLOs), multiplied(r.Multiplier))
	p.add("shards", "Shards", shardTable(run.Shards))
	p.add("latency", "Latency", percentileChart(r), when(len(r.Operations) > 1, loadTable("Request", r.Operations)),
		loadTable("Step", figure.StepRows(r.Steps)), errorTable(r.Load))
	p.add("time", "Over time", append(timeline(r, run), recoveryTable(r.Recoveries), processTable(r.Resources))...)
	if r.Spans != nil {
		p.addSpans(r.Spans, traces)
	}
	p.add("profiles", "Profiles", profileBlocks(r.Profiles, false)...)
	if r.Run != nil {
		p.add("settings", "Settings and host", append(exitLogs(run), facts(append(accounts(r), settings(run)...)...), code("Run it again", run.Repeat))...)
	}
	return p.write(w)
}

// baseLink leads to the comparison with a base revision that followed the run, if one did.
func baseLink(r *analyze.Report, run *artifacts.Run) block {
	return when(run.Comparison != "", seeAlso("This run against its base →", reportLink(r.Dir, filepath.Join(r.Dir, run.Comparison))))
}

func flags(uncapped bool) []string {
	if uncapped {
		return []string{"UNCAPPED"}
	}
	return nil
}

func passed(slos []analyze.SLOResult) string {
	if !slices.ContainsFunc(slos, func(s analyze.SLOResult) bool { return !s.Implied }) {
		return "No operation failed. No SLO was set."
	}
	return "Every SLO was met."
}

func multiplied(multiplier float64) block {
	return when(multiplier != 0 && multiplier != 1, note("Time limits are multiplied by "+units.Number(multiplier)+"."))
}

func rate(perSecond float64) string { return slo.PerSecond.Format(perSecond) }

func headline(r *analyze.Report, run *artifacts.Run) block {
	l, res := r.Load, r.Resources
	if l.Planned == 0 {
		return block{}
	}
	missed := func(metric slo.Metric, ppm int) string {
		for _, s := range r.SLOs {
			if o, err := slo.Parse(s.SLO); err == nil && s.Missed() && o.Scope == slo.Run && !o.OfParts() && o.Metric == metric && o.PPM == ppm {
				return bad
			}
		}
		return ""
	}
	errors := l.Planned - l.OK
	items := []tile{
		{"p50", figure.Latency(l, "p50"), "p90 " + figure.Latency(l, "p90"), missed(slo.Percentile, 500_000)},
		{"p99", figure.Latency(l, "p99"), "max " + figure.Latency(l, "max"), missed(slo.Percentile, 990_000)},
		{"Throughput", rate(l.Throughput), "for " + duration(l.Elapsed), missed(slo.Throughput, 0)},
		{"Errors", units.Count(errors), "of " + units.Count(l.Planned), missed(slo.Errors, 0)},
	}
	if res.Measured {
		cpu := tile{"CPU", units.Percent(res.CPUCores), "of one core; " + duration(res.CPUPerOp) + " per op", missed(slo.CPUPerOp, 0)}
		memory := tile{"Peak memory", units.Size(res.PeakMemory), "no cap", missed(slo.Memory, 0)}
		if !r.Uncapped {
			memory.Detail = "of " + units.Size(run.Cap.Applied.Memory)
		}
		if res.OOMKills > 0 {
			memory.Detail, memory.Tone = fmt.Sprintf("OOM kills: %d", res.OOMKills), bad
		}
		items = append(items, cpu, memory)
		if !r.Uncapped {
			items = append(items, tile{"Throttled", units.Percent(res.Throttled), "of periods; cap " + units.Number(run.Cap.Applied.CPU) + " CPU", missed(slo.Throttled, 0)})
		}
	}
	return tiles(items...)
}

func sloTable(results []analyze.SLOResult) block {
	t := table{Head: []string{"", "SLO", "Measured", "Limit", "Samples", "Evidence"}}
	for _, s := range results {
		state, measured := pill("met", good), num(s.Unit.Format(s.Observed))
		measured.Detail = shareIn(s.SLO)
		switch {
		case s.Evidence == slo.NoData:
			state, measured = pill("no data", warn), num("–")
		case s.Untrusted:
			state = pill("untrusted", warn)
		case !s.Met:
			state = pill("missed", bad)
			measured.Class += " " + bad
		}
		if s.LowerBound {
			measured.Text = "≥ " + measured.Text
		}
		objective := name(s.SLO)
		objective.Detail = s.Note
		if s.Implied {
			objective.Detail = cmp.Or(s.Note, "the default, as no SLO sets errors")
		}
		evidence := cell{Text: string(s.Evidence), Class: "num", Detail: only(s.Needed > 0, "needs "+units.Count(s.Needed))}
		t.row(state, objective, measured, wide(num(s.Unit.Format(s.Limit))), wide(num(units.Count(s.N))), evidence)
	}
	return t.block()
}

// shareIn says what an SLO's figure is a share of, if it is a share.
func shareIn(objective string) string {
	o, err := slo.Parse(objective)
	switch {
	case err != nil || o.Metric.Unit() != slo.Share:
		return ""
	case o.Metric == slo.Throttled:
		return "of quota periods"
	case o.Scope == slo.Span:
		return "of these spans"
	}
	return "of operations"
}

func loadTable(kind string, loads []analyze.Load) block {
	t := table{Title: "By " + strings.ToLower(kind), Head: []string{kind, "Planned", "Errors", "p50", "p90", "p99", "max"}}
	for _, l := range loads {
		t.row(name(l.Name), wide(num(units.Count(l.Planned))), num(units.Count(l.Planned-l.OK)),
			num(figure.Latency(l, "p50")), wide(num(figure.Latency(l, "p90"))), num(figure.Latency(l, "p99")), wide(num(figure.Latency(l, "max"))))
	}
	return t.block()
}

func errorTable(l analyze.Load) block {
	t := table{Title: "Errors", Head: []string{"Error", "Count"}}
	for _, e := range l.Errors {
		t.row(name(e.Error), num(units.Count(e.Count)))
	}
	return t.block()
}

func recoveryTable(recoveries []analyze.Recovery) block {
	t := table{Title: "Planned faults", Head: []string{"Fault", "At", "Recovered in", "Operations", "Errors", "max"}}
	for _, r := range recoveries {
		took := num(duration(r.Took))
		if !r.Recovered {
			took = cell{Text: "never", Class: "num " + bad}
		}
		t.row(name(r.Fault), num(duration(r.At)), took, wide(num(units.Count(r.Load.Planned))),
			num(units.Count(r.Load.Planned-r.Load.OK)), wide(num(figure.Latency(r.Load, "max"))))
	}
	return t.block()
}

func processTable(res analyze.Resources) block {
	t := table{Title: "By process", Head: []string{"Process", "CPU\nof one core", "CPU per op", "Peak memory"}}
	for _, p := range res.Processes {
		cpu := num(units.Percent(p.CPUCores))
		cpu.Bar = p.CPUCores / res.CPUCores
		t.row(name(p.Name), cpu, num(duration(p.CPUPerOp)), num(units.Size(p.PeakMemory)))
	}
	return when(len(t.Rows) > 1, t.block())
}

func exitLogs(run *artifacts.Run) []block {
	var blocks []block
	for _, exit := range first(run.Exits, listItems) {
		blocks = append(blocks, code(exit.Process+" "+exit.How, exit.Log))
	}
	return blocks
}

// joined joins the parts that are not empty.
func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), separator)
}

func shardTable(shards []artifacts.ShardRow) block {
	t := table{Head: figure.ShardHead()}
	for _, shard := range shards {
		c := figure.Shard(shard)
		t.row(num(c[0]), wide(name(c[1])), num(c[2]), wide(num(c[3])), wide(num(c[4])), num(c[5]), wide(num(c[6])), cell{Text: c[7], Class: bad})
	}
	return t.block()
}
