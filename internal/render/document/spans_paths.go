package document

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/text/units"
)

const shownSteps = 8

// PathSteps pairs the steps of an entry point's typical critical path with those of its tail. The first of a pair has
// the name. other is the time of each path that is in no step.
func PathSteps(e analyze.EntryPoint) (steps [][2]analyze.PathStep, other [2]int64) {
	for side, path := range []analyze.CriticalPath{e.Typical, e.Tail} {
		for _, step := range path.Steps {
			if step.Other {
				other[side] += step.MeanNs
				continue
			}
			at := slices.IndexFunc(steps, func(s [2]analyze.PathStep) bool { return s[0].Service == step.Service && s[0].Name == step.Name })
			if at < 0 {
				at, steps = len(steps), append(steps, [2]analyze.PathStep{{Service: step.Service, Name: step.Name}})
			}
			steps[at][side] = step
		}
	}
	return steps, other
}

// pathTable sets the typical and the tail path side by side, the steps that matter most in either first.
func (view SpanView) pathTable(e analyze.EntryPoint) *Table {
	t := &Table{Columns: []Column{{Head: "Service", Kind: Name}, {Head: "Operation", Kind: Name}, {Head: "Typical"}, {Head: "Share"}, {Head: "Tail"}, {Head: "Share"}}}
	t.Title = fmt.Sprintf("Critical path of %s %s: %s, p50 %s, p99 %s", e.Service, e.Name, units.Counted(e.Count, "request"), figure.Nanos(e.P50Ns), figure.Nanos(e.P99Ns))
	t.Title += Only(e.Orphans, " (their parents are missing)")
	steps, _ := PathSteps(e)
	slices.SortStableFunc(steps, func(a, b [2]analyze.PathStep) int {
		return cmp.Compare(max(b[0].Share, b[1].Share), max(a[0].Share, a[1].Share))
	})
	if !view.All {
		steps = steps[:min(len(steps), shownSteps)]
	}
	add := func(service, name string, typical, tail int64) {
		t.row(service, name, figure.Nanos(typical), tenthPercent(float64(typical)/float64(max(e.Typical.MeanNs, 1))),
			figure.Nanos(tail), tenthPercent(float64(tail)/float64(max(e.Tail.MeanNs, 1))))
	}
	typical, tail := e.Typical.MeanNs, e.Tail.MeanNs
	for _, s := range steps {
		add(s[0].Service, s[0].Name, s[0].MeanNs, s[1].MeanNs)
		typical, tail = typical-s[0].MeanNs, tail-s[1].MeanNs
	}
	if typical > 0 || tail > 0 {
		add("", "(other)", typical, tail)
	}
	add("", "(whole request)", e.Typical.MeanNs, e.Tail.MeanNs)
	return t
}

func entryTable(entries []analyze.EntryPoint) *Table {
	t := &Table{Title: "All entry points", Fold: true, Columns: []Column{{Head: "Entry point", Kind: Name}, {Head: "Requests"}, {Head: "p50"}, {Head: "p99"}}}
	for _, e := range entries {
		t.row(Cell{Text: e.Name, Detail: e.Service + Only(e.Orphans, ", parent not found")}, units.Count(e.Count), figure.Nanos(e.P50Ns), figure.Nanos(e.P99Ns))
	}
	return t
}

func slowestTable(r *analyze.SpanReport) *Table {
	t := &Table{Title: "Slowest traces (analyze --trace ID draws any of them)", Fold: true, Columns: []Column{
		{Head: "Trace", Kind: Name}, {Head: "Length", For: textForms}, {Head: "Entry point", Kind: Name, For: textForms},
		{Head: "Entry point", Kind: Name, For: HTML, Wide: true}, {Head: "Largest step", Kind: Name, For: HTML},
		{Head: "Spans", Wide: true}, {Head: "Errors", Wide: true}, {Head: "Took", For: HTML}, {Head: "Largest step", Kind: Name, For: textForms},
	}}
	unknown := slices.ContainsFunc(r.Operations, func(o analyze.Operation) bool { return o.Unknown > 0 })
	for _, s := range r.Slowest {
		failed := errorCount(s.Errors)
		if unknown && s.Errors == 0 {
			failed = Cell{Text: "?"}
		}
		took, step := figure.Nanos(s.DurationNs), s.Largest
		t.row(Cell{Text: s.TraceID, Trace: s.TraceID}, took, s.Service+" "+s.Name,
			Cell{Text: s.Name, Detail: s.Service}, Cell{Text: step.Name, Detail: step.Service + ", " + figure.Nanos(step.MeanNs)},
			units.Count(s.Spans), failed, took, Only(step.MeanNs > 0, fmt.Sprintf("%.0f%% %s %s", 100*step.Share, step.Service, step.Name)))
	}
	return t
}
