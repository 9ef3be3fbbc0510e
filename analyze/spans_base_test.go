package analyze

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestWithABaseTheTableGivesBothAndAStarGatesARoute(t *testing.T) {
	file := func(took int, other string) []string {
		path := filepath.Join(t.TempDir(), "rows.csv")
		rows := fmt.Sprintf("trace_id,span_id,name,start,took\n1,1,GET /users/1,1700000000,%d\n2,1,%s,1700000000,1\n", took, other)
		if err := os.WriteFile(path, []byte(rows), 0o644); err != nil {
			t.Fatal(err)
		}
		return []string{path}
	}
	r, err := Spans(t.Context(), file(30, "new"), SpanOptions{
		Base: file(20, "old"), Columns: map[string]string{"duration": "took:ms"}, SLOs: []string{`span("GET /users/*").p50 < 25ms`},
	})
	if err != nil {
		t.Fatal(err)
	}
	both, added := r.Operations[0], r.Operations[1]
	if both.Base.P50Ns != 20e6 || *both.Change != 0.5 || added.Base != nil || len(r.Gone) != 1 || r.Gone[0].Name != "old" || r.Verdict != Fail {
		t.Errorf("%+v", r)
	}
}
