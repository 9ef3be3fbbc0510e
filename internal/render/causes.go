package render

import (
	"fmt"
	"strings"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/text"
)

// A page shows the first few; the JSON and HTML reports have them all.
const (
	shownCauses  = 4
	shownMarkers = 3
)

// explanation returns causes, markers, a shift and hints as a few lines under a heading.
func explanation(style text.Style, heading string, causes []analyze.Cause, markers []analyze.Marker, shift *analyze.Shift, hints []string) string {
	var b strings.Builder
	fmt.Fprintln(&b, style.Bold(heading))
	if len(causes) == 0 {
		fmt.Fprintln(&b, "  No clear cause.")
	}
	writeCauses(&b, style, causes, markers)
	for _, hint := range hints {
		fmt.Fprintf(&b, "  %s %s\n", style.Dim("hint:"), text.Safe(hint))
	}
	if shift != nil {
		fmt.Fprintf(&b, "%s %s\n", style.Bold("Shift:"), text.Safe(shift.Text))
		writeCauses(&b, style, shift.Causes[:min(2, len(shift.Causes))], shift.Markers[:min(2, len(shift.Markers))])
	}
	return b.String()
}

func writeCauses(b *strings.Builder, style text.Style, causes []analyze.Cause, markers []analyze.Marker) {
	shownExamples := false
	for i, c := range causes[:min(shownCauses, len(causes))] {
		fmt.Fprintf(b, "  %d. %s\n", i+1, text.Safe(c.Text))
		if len(c.Examples) > 0 && !shownExamples {
			shownExamples = true
			fmt.Fprintf(b, "     %s\n", style.Dim("traces: "+text.Safe(strings.Join(c.Examples[:min(2, len(c.Examples))], " "))))
		}
	}
	for _, m := range markers[:min(shownMarkers, len(markers))] {
		fmt.Fprintf(b, "  %s %s\n", style.Dim("marker:"), text.Safe(m.Text))
	}
}
