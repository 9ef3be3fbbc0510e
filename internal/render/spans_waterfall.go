package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

const (
	barWidth  = 40
	maxIndent = 12 // levels; a deeper span shows its depth as a number
)

func waterfallTitle(w *analyze.Waterfall, clock analyze.Clock) string {
	return fmt.Sprintf("Trace %s: %s, %s from %s", w.TraceID, units.Counted(len(w.Spans), "span"), figure.Nanos(w.DurationNs),
		figure.Clock(clock.Time(w.StartUnixNs)))
}

// spanDetails is the lines under a span's bar.
func spanDetails(s *analyze.WaterfallSpan) (lines []string) {
	if s.Message != "" {
		lines = append(lines, "error: "+s.Message)
	}
	if s.Kind != "" {
		lines = append(lines, "kind: "+s.Kind)
	}
	for _, a := range s.Attributes {
		lines = append(lines, a.Key+" = "+a.Value)
	}
	for _, e := range s.Events {
		lines = append(lines, "at "+figure.Nanos(e.OffsetNs)+": "+e.Name)
		for _, a := range e.Attributes {
			lines = append(lines, "  "+a.Key+" = "+a.Value)
		}
	}
	return lines
}

// waterfallText draws a bar for each span, solid where the span is itself on the critical path.
func waterfallText(style text.Style, w *analyze.Waterfall) string {
	rows := [][]string{{style.Dim("span"), style.Dim("start"), style.Dim("length"), style.Dim("critical")}}
	for _, s := range w.Spans {
		name := strings.Repeat("  ", min(s.Depth, maxIndent))
		if s.Depth > maxIndent {
			name += fmt.Sprintf("(%d) ", s.Depth)
		}
		name += style.Dim(text.Clip(text.Safe(s.Service), 24)) + " " + text.Clip(text.Safe(s.Name), 48)
		if s.Error {
			name += " " + style.Bad("error")
		}
		cells := []rune(strings.Repeat(" ", barWidth))
		paint := func(from, to int64, mark rune) {
			cell := func(ns int64) int { return min(int(float64(ns)/float64(max(w.DurationNs, 1))*barWidth), barWidth-1) }
			for i := cell(from); i <= cell(max(to-1, from)); i++ {
				cells[i] = mark
			}
		}
		paint(s.OffsetNs, s.OffsetNs+s.DurationNs, '░')
		for _, stretch := range s.Critical {
			// A sliver would fill a whole cell, and make a waiting parent look busy.
			if length := stretch[1] - stretch[0]; length >= w.DurationNs/barWidth/2 || length > s.DurationNs/2 {
				paint(stretch[0], stretch[1], '█')
			}
		}
		critical := ""
		if s.CriticalNs > 0 {
			critical = figure.Nanos(s.CriticalNs)
		}
		rows = append(rows, []string{name, figure.Nanos(s.OffsetNs), figure.Nanos(s.DurationNs), critical, "│" + string(cells) + "│"})
	}
	var out strings.Builder
	for n, line := range slices.Collect(strings.Lines(text.Table("  ", "lrrrl", rows))) {
		out.WriteString(line)
		if n > 0 {
			s := &w.Spans[n-1]
			for _, detail := range spanDetails(s) {
				out.WriteString(strings.Repeat("  ", min(s.Depth, maxIndent)+3) + style.Dim(text.Safe(detail)) + "\n")
			}
		}
	}
	return out.String() + "  " + style.Dim("█ on the critical path, which is inferred from timing   ░ waiting for a child, or off the path") + "\n"
}
