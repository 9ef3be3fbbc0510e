package analyze

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/store"
)

// export writes the spans of the table to o.Export, if that is set.
func export(ctx context.Context, r *SpanReport, d *judge.Spans, o SpanOptions) error {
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
	}
	err := store.Write(path, func(w io.Writer) error {
		err := d.Store.Export(w, func(i int32) bool { return d.Rows[i] != judge.LeftOut && ctx.Err() == nil })
		return cmp.Or(err, ctx.Err())
	})
	if err != nil {
		return fmt.Errorf("export: %w", err)
	}
	if d.Store.Quality.DetailsCut {
		r.Warnings = append(r.Warnings, "the export lacks some messages, events, long values and id-like attributes, which took too much memory; export fewer files at a time")
	}
	return nil
}
