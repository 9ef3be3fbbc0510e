package html

import (
	"cmp"
	"io"
	"path/filepath"
	"slices"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/render/document"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// Run writes the report of a run, however little of it took place.
func Run(w io.Writer, r *analyze.Report) error {
	run := cmp.Or(r.Run, &artifacts.Run{})
	p, traces := newPage(document.Run(r), subtitle(run), r.Dir), galleryOf(r.Spans, r.Causes, r.Shift)
	p.open(traces.links, "reasons", []block{when(r.Verdict == analyze.Pass, lead(passed(r.SLOs)))}, headline(r, p.document), baseLink(r, run))
	p.addSLOs(r.Multiplier)
	p.add("shards", "Shards")
	p.add("latency", "Latency", percentileChart(r))
	p.add("time", "Over time", timeline(r, run)...)
	if r.Spans != nil {
		p.addSpans(r.Spans, traces, galleryBytes) // as much again for the profiles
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

func headline(r *analyze.Report, d *document.Document) block {
	return when(r.Load.Planned > 0, block{"tiles", d.Figures.Tiles})
}

func (p *page) addSLOs(multiplier float64) {
	p.addWhole("slos", "SLOs", append(p.ofSection("slos"), multiplied(multiplier))...)
}

func exitLogs(run *artifacts.Run) []block {
	var blocks []block
	for _, exit := range first(run.Exits, listItems) {
		blocks = append(blocks, code(exit.Process+" "+exit.How, exit.Log))
	}
	return blocks
}
