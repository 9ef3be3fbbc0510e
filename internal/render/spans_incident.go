package render

import (
	"fmt"
	"strings"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/document"
	"github.com/perfcage/perfcage/internal/text"
)

// incident is the few lines that are worth pasting into a channel. It has no table, which those do not draw.
func incident(r *analyze.SpanReport) string {
	var b strings.Builder
	item := func(format string, words string) { fmt.Fprintf(&b, "- "+format+"\n", text.Markdown(words)) }
	if r.Headline != "" {
		fmt.Fprintf(&b, "**%s**\n\n", text.Markdown(r.Headline))
	}
	item("%s", document.SpanHeadline(r))
	if r.AtUnixNs != 0 {
		item("%s", "After against before "+r.Time(r.AtUnixNs).Format(time.DateTime)+" "+r.Zone)
	}
	for _, c := range r.Causes[min(1, len(r.Causes)):min(3, len(r.Causes))] {
		item("Also: %s", c.Text)
	}
	for _, m := range r.Markers[:min(2, len(r.Markers))] {
		item("%s", m.Text)
	}
	var changed []string
	for _, l := range r.Links {
		if l.Changed != "" {
			changed = append(changed, fmt.Sprintf("%s → %s (%s)", l.From, l.To, l.Changed))
		}
	}
	if len(changed) > 0 {
		item("Links that changed: %s", text.List(changed, 4))
	}
	if len(r.Causes) > 0 && len(r.Causes[0].Examples) > 0 {
		item("Traces: %s", strings.Join(r.Causes[0].Examples, ", "))
	}
	for _, remarks := range [][]string{r.Warnings, r.Notes} {
		if len(remarks) > 0 {
			item("Data quality: %s", remarks[0])
		}
	}
	if r.Catch != "" {
		// Indented rather than fenced, so that no name can close the block.
		fmt.Fprintf(&b, "\nThis span SLO would fail on it in CI:\n\n    %s\n", text.Safe(r.Catch))
	}
	return b.String()
}
