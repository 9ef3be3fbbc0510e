package render

import (
	"errors"
	"io"
	"path/filepath"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/html"
	"github.com/perfcage/perfcage/internal/store"
)

// The derived files of a stored result. Nothing reads them back.
const (
	JSONFile = "report.json"
	HTMLFile = "report.html"
)

// SaveRun writes a run's derived files into its directory.
func SaveRun(r *analyze.Report) error { return save(r.Dir, r, html.Run) }

// SaveComparison writes a comparison's derived files into its directory.
func SaveComparison(c *analyze.Comparison) error { return save(c.Dir, c, html.Comparison) }

// SaveCapacity writes a capacity search's derived files into its directory.
func SaveCapacity(c *analyze.Capacity) error { return save(c.Dir, c, html.Capacity) }

// SaveFit writes a fit's derived files into its directory.
func SaveFit(f *analyze.Fit) error { return save(f.Dir, f, html.Fit) }

func save[T any](dir string, result T, page func(io.Writer, T) error) error {
	return errors.Join(
		store.WriteJSON(filepath.Join(dir, JSONFile), result),
		store.Write(filepath.Join(dir, HTMLFile), func(w io.Writer) error { return page(w, result) }),
	)
}
