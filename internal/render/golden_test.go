package render_test

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/report"
	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/render/ci"
	"github.com/perfcage/perfcage/internal/render/document"
	"github.com/perfcage/perfcage/internal/render/html"
	"github.com/perfcage/perfcage/internal/text"
)

var update = flag.Bool("update", false, "write the golden files again")

const storedRuns = "../../test/promises/testdata/releases/6064cdb/stored/runs.tar.gz"

// A span report gives its times in the local zone.
func init() { time.Local = time.UTC }

// drawing is what a golden page leaves out: the style, the scripts and their data, and the geometry of charts.
var drawing = regexp.MustCompile(`(?s)<meta http-equiv.*?</style>|<script.*?</script>| (d|data-hover|style)="[^"]*"|<button class="row.*?</button>\n|<wbr>`)

// forms is a report in each of them, under the name of its golden file's ending.
func forms[T any](t *testing.T, terminal func(T, text.Style) string, result func(T) ci.Result, page func(io.Writer, T) error) func(T, error) map[string]string {
	return func(report T, err error) map[string]string {
		t.Helper()
		var markdown, junit, whole bytes.Buffer
		if err == nil {
			results := []ci.Result{result(report)}
			err = errors.Join(ci.Markdown(&markdown, results), ci.JUnit(&junit, results), page(&whole, report))
		}
		if err != nil {
			t.Fatal(err)
		}
		lines := strings.NewReplacer("</li>", "</li>\n", "</p>", "</p>\n", "</figure>", "</figure>\n", "</dd>", "</dd>\n")
		return map[string]string{
			"txt": terminal(report, false), "md": markdown.String(), "xml": junit.String(), "html": lines.Replace(drawing.ReplaceAllString(whole.String(), "")),
		}
	}
}

func TestEachKindOfReportInEachForm(t *testing.T) {
	goldens, _ := filepath.Abs("testdata")
	dir, ctx := t.TempDir(), t.Context()
	if out, err := exec.Command("tar", "-xzf", storedRuns, "-C", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	t.Chdir(dir)
	t.Setenv("GITHUB_WORKSPACE", "")
	all, untried := map[string]map[string]string{}, maps.Clone(render.Studies)
	for name, folder := range map[string]string{
		"compare": "checkout-compare", "gates": "gates-compare", "capacity": "checkout-capacity",
		"fit": "checkout-fit", "bisect": "history-bisect", "trend": "history-trend",
	} {
		stored, err := artifacts.OpenStudy("runs/" + folder)
		if err != nil {
			t.Fatal(err)
		}
		kind := render.Studies[stored.Question]
		saved := func(w io.Writer, answer report.Answer) error {
			if err := kind.Save(answer); err != nil {
				return err
			}
			page, err := os.ReadFile(filepath.Join(stored.Dir, render.HTMLFile))
			_, _ = w.Write(page)
			return err
		}
		all[name] = forms(t, kind.Text, kind.CI, saved)(kind.Check(ctx, "runs/"+folder))
		delete(untried, stored.Question)
	}
	for question := range untried {
		t.Errorf("%s has no golden files", question)
	}
	for _, name := range []string{"pass", "missed", "death", "recovery", "flow", "shards"} {
		all[name] = forms(t, render.Run, ci.Run, html.Run)(analyze.Check(ctx, "runs/"+name, analyze.CheckOptions{}))
	}
	for name, opts := range map[string]analyze.SpanOptions{
		"spans": {SLOs: []string{`span("*").p99 < 1ms`}}, "spans-compared": {Base: []string{"runs/pass/latest"}},
	} {
		written := func(write func(render.SpanPage, io.Writer, *analyze.SpanReport) error, r *analyze.SpanReport) string {
			var b strings.Builder
			for _, page := range []render.SpanPage{{SpanView: document.SpanView{Top: 5}}, {SpanView: document.SpanView{Graph: true}}} {
				_ = write(page, &b, r)
			}
			return b.String()
		}
		terminal := func(r *analyze.SpanReport, _ text.Style) string { return written(render.SpanPage.Text, r) }
		r, err := analyze.Spans(ctx, []string{"runs/missed/latest"}, opts)
		all[name] = forms(t, terminal, func(r *analyze.SpanReport) ci.Result { return ci.Spans(name, r) }, html.Spans)(r, err)
		all[name]["page.md"] = written(render.SpanPage.Markdown, r)
	}
	for name, written := range all {
		for ending, got := range written {
			file := filepath.Join(goldens, name+"."+ending)
			if *update {
				_ = os.WriteFile(file, []byte(got), 0o644)
			}
			if want, err := os.ReadFile(file); err != nil || got != string(want) {
				t.Errorf("%v; if the change is meant, run go test -update\n%s", err, diff.Diff(file, want, "now", []byte(got)))
			}
		}
	}
}
