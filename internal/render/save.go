package render

import (
	"errors"
	"io"
	"path/filepath"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/render/html"
	"github.com/perfcage/perfcage/internal/store"
)

// The derived files of a stored result. No verdict rests on them.
const (
	JSONFile = "report.json"
	HTMLFile = "report.html"
)

// SaveRun writes a run's derived files into its directory.
func SaveRun(r *analyze.Report) error {
	if study := studyAbove(r.Dir); study != nil && r.Verdict == analyze.Pass && (study.Question == artifacts.Capacity || study.Question == artifacts.Fit) {
		r.NotHeld = judge.AsProbe(r, artifacts.RateProbe).Why
	}
	return save(r.Dir, r, html.Run)
}

// SaveComparison writes a comparison's derived files into its directory.
func SaveComparison(c *analyze.Comparison) error { return save(c.Dir, c, html.Comparison) }

// SaveCapacity writes a capacity search's derived files into its directory.
func SaveCapacity(c *analyze.Capacity) error { return save(c.Dir, c, html.Capacity) }

// SaveFit writes a fit's derived files into its directory.
func SaveFit(f *analyze.Fit) error { return save(f.Dir, f, html.Fit) }

// SaveBisection writes a bisection's derived files into its directory.
func SaveBisection(b *analyze.Bisection) error { return save(b.Dir, b, html.Bisection) }

// SaveTrend writes a trend's derived files into its directory.
func SaveTrend(t *analyze.Trend) error { return save(t.Dir, t, html.Trend) }

func save[T any](dir string, result T, page func(io.Writer, T) error) error {
	err := errors.Join(
		store.WriteJSON(filepath.Join(dir, JSONFile), result),
		store.Write(filepath.Join(dir, HTMLFile), func(w io.Writer) error { return page(w, result) }),
	)
	if up, label := above(dir); up != "" {
		linkUp(filepath.Join(dir, HTMLFile), up, label)
	}
	return err
}
