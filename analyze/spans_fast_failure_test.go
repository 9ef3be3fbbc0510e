package analyze

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWorkThatFailingRequestsNoLongerDoIsNoCause(t *testing.T) {
	rows := []string{"trace_id,span_id,parent_span_id,service,name,start,duration_ms,status"}
	for i := range 400 {
		start, took, status := int64(1_750_000_000_000+100*i), 30+i%7, "OK"
		if i >= 200 {
			took, status = 1, "ERROR"
		}
		rows = append(rows,
			fmt.Sprintf("%032x,a1,,portal,GET /quote,%d,%d,%s", i+1, start, took+4, status),
			fmt.Sprintf("%032x,a2,a1,tariffs,GET /rate,%d,%d,%s", i+1, start+2, took, status))
	}
	path := filepath.Join(t.TempDir(), "spans.csv")
	if err := os.WriteFile(path, []byte(strings.Join(rows, "\n")), 0o666); err != nil {
		t.Fatal(err)
	}
	r, err := Spans(t.Context(), []string{path}, SpanOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if len(r.Causes) != 1 || r.Causes[0].Kind != "errors" || r.Causes[0].Service != "tariffs" || r.Shift == nil || len(r.Shift.Causes) > 0 {
		t.Errorf("causes %+v, and the shift %+v", r.Causes, r.Shift)
	}
}
