package spans_test

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/test/sidebyside"
)

// BenchmarkLibraryAnalyze times all that perfcage analyze does with a protobuf file.
func BenchmarkLibraryAnalyze(b *testing.B) {
	const count = 500_000
	path := filepath.Join(b.TempDir(), "spans.pb")
	if err := os.WriteFile(path, spans.CollectorFile(count), 0o644); err != nil {
		b.Fatal(err)
	}
	for _, mode := range []string{"full", "summary"} {
		b.Run(mode, func(b *testing.B) {
			run := func(library bool) *analyze.SpanReport {
				spans.UseLibrary = library
				report, err := analyze.Spans(b.Context(), []string{path}, analyze.SpanOptions{Summary: mode == "summary"})
				if err != nil {
					b.Fatal(err)
				}
				return report
			}
			if !reflect.DeepEqual(run(true), run(false)) {
				b.Fatal("the two readers give different reports")
			}
			if spans.LibraryCalls.Load() == 0 {
				b.Skip("needs the build that scripts/bench-plumbing makes")
			}
			sidebyside.Compare(b, count,
				sidebyside.Side{Name: "ours", Run: func() { run(false) }},
				sidebyside.Side{Name: "protobuf", Run: func() { run(true) }})
		})
	}
}
