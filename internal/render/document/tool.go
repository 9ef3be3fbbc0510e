package document

import (
	"cmp"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// A tool's first headlineFigures stand for its run, and a table has mostFigures.
const headlineFigures, mostFigures = 3, 60

func isTool(r *analyze.Report) bool {
	return r.Run != nil && r.Run.Scenario.Load.Kind == artifacts.ToolLoad
}

// addTool takes the place of latency and throughput, which would be those of its one run.
func (f *Figures) addTool(r *analyze.Report) {
	outcome := cmp.Or(Only(r.Load.OK > 0, "ran for"), "failed after")
	f.line("load", "the tool %s %s", outcome, units.Duration(r.Load.Elapsed))
	for _, figure := range r.Figures[:min(len(r.Figures), headlineFigures)] {
		value := slo.Unit(figure.Unit).Format(figure.Value)
		f.brief(figure.Name, value)
		f.tile(figure.Name, value, better(figure)+" is better", "")
	}
}

func better(f artifacts.Figure) string { return cmp.Or(Only(f.Higher, "higher"), "lower") }

func figureTable(figures []artifacts.Figure) *Table {
	t := &Table{Title: "The tool's figures", Columns: []Column{{Head: "Figure", Kind: Name}, {Head: "Value"}, {Head: "Better", Kind: Words}}}
	for _, f := range figures[:min(len(figures), mostFigures)] {
		t.row(f.Name, slo.Unit(f.Unit).Format(f.Value), better(f))
	}
	if left := len(figures) - len(t.Rows); left > 0 {
		t.Footer = units.Count(left) + " more in report.json"
	}
	return t
}
