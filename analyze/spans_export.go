package analyze

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/store"
)

// export writes the spans of the table to o.Export, if that is set.
func (r *SpanReport) export(ctx context.Context, d *judge.Spans, paths []string, o SpanOptions) error {
	if o.Export == "" {
		return nil
	}
	path := o.Export
	if info, err := os.Stat(path); err == nil {
		if !info.Mode().IsRegular() {
			return fmt.Errorf("export: %s is not a regular file", path)
		}
		path, err = filepath.EvalSymlinks(path)
		if err != nil {
			return fmt.Errorf("export: %w", err)
		}
		if slices.ContainsFunc(slices.Concat(paths, o.Base), func(input string) bool { return isWithin(path, input) }) {
			return fmt.Errorf("export: %s is an input, and would be overwritten; name another file", o.Export)
		}
	}
	err := store.Write(path, func(w io.Writer) error {
		err := d.Store.Export(w, func(i int32) bool { return d.Rows[i] != judge.LeftOut && ctx.Err() == nil })
		return cmp.Or(err, ctx.Err())
	})
	if err != nil {
		return fmt.Errorf("export: %w", err)
	}
	if d.Store.Quality.DetailsCut {
		r.Warnings = append(r.Warnings, "the export lacks some messages, long values and id-like attributes, which took too much memory; export fewer files at a time")
	}
	return nil
}

// isWithin reports whether the file at path is the input, or lies in it.
func isWithin(path, input string) bool {
	target, err := os.Stat(input)
	if err != nil {
		return false
	}
	for path, _ = filepath.Abs(path); path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, target) {
			return true
		}
	}
	return false
}
