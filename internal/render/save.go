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
	if study := studyAbove(r.Dir); study != nil && r.Verdict == analyze.Pass && Studies[study.Question].probes {
		r.NotHeld = judge.AsProbe(r, artifacts.RateProbe).Why
	}
	return save(r.Dir, r, html.Run)
}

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
