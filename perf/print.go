package perf

import (
	"io"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/text"
)

// Print writes the page that [Test] and the perfcage command show for a report.
func Print(w io.Writer, r *analyze.Report) error {
	_, err := io.WriteString(w, render.Run(r, text.StyleFor(w)))
	return err
}
