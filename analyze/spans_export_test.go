package analyze

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestExportStaysTextAndReadsBackToTheSameTable(t *testing.T) {
	f := shopSpans()
	for n, name := range []string{"=1+1", "+a", "-", "@a", "'a", "\ta", "  a ", `a"b,c`, "a\nb", "a\r\nb", "null", "", "1e10", "{'a':'b'}"} {
		f.add(1000+n, 0x1e10, 0, name, name, n, 5, `"tenant":"=c\n","error":"-1+2"`)
	}
	path := filepath.Join(t.TempDir(), "rows.csv")
	want := f.report(t, SpanOptions{Export: path, GroupBy: "tenant"})
	got, err := Spans(t.Context(), []string{path}, SpanOptions{GroupBy: "tenant"})
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(got.Operations, want.Operations) || !reflect.DeepEqual(got.Groups, want.Groups) || len(got.Warnings) > 0 {
		t.Errorf("read back\n%+v\n%v\nwant\n%+v", got.Groups, got.Warnings, want.Groups)
	}
	data, _ := os.ReadFile(path)
	rows, err := csv.NewReader(strings.NewReader(string(data))).ReadAll()
	if err != nil || len(rows) != want.Spans+1 || rows[1][1] != "'0000000000001e10" || rows[1][9] != "'-1+2" {
		t.Fatalf("%v: %.400s", err, data)
	}
	for _, row := range rows {
		for _, cell := range row {
			if strings.IndexAny(cell, "=+-@\t\r ") == 0 {
				t.Errorf("a spreadsheet may run %q", cell)
			}
		}
	}
}

func TestExportIsFilteredAndSparesItsInput(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "rows.csv")
	shopSpans().report(t, SpanOptions{Export: path, Services: []string{"cache"}, Summary: true})
	for _, input := range []string{path, dir} {
		if _, err := Spans(t.Context(), []string{input}, SpanOptions{Export: path}); err == nil || !strings.Contains(err.Error(), "is an input") {
			t.Errorf("%s: %v", input, err)
		}
	}
	data, _ := os.ReadFile(path)
	files, _ := os.ReadDir(dir)
	if lines := strings.Count(string(data), "\n"); lines != 101 || len(files) != 1 {
		t.Errorf("%d lines, in %v", lines, files)
	}
}

func TestARowOfTotalsUnderAnExportIsNoSpan(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rows.csv")
	want := shopSpans().report(t, SpanOptions{Export: path})
	data, _ := os.ReadFile(path)
	var edited spanFile
	edited.WriteString(string(data) + "Total,,,,,,,123,,,,\n")
	if got := edited.report(t, SpanOptions{}); got.Spans != want.Spans {
		t.Errorf("%d spans, want %d", got.Spans, want.Spans)
	}
}
