package ci

import (
	"encoding/xml"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/slo"
)

const awkward = "a|b <img src=x> ]]> *c* 100%,d:\x1b[2J\x00\xff\n::error::e"

func outcome(text string, met bool, line int) analyze.SLOResult {
	return analyze.SLOResult{
		SLO: text, Unit: slo.Nanoseconds, File: "/repo/perf/a.yaml", Line: line,
		Result: slo.Result{Met: met, Evidence: slo.Supported, Observed: 14e7, Limit: 8e7},
	}
}

func failedRun(name string) *analyze.Report {
	return &analyze.Report{
		Scenario: name, Verdict: analyze.Fail, Reasons: []string{"p99 < 80ms was missed"},
		SLOs:   []analyze.SLOResult{outcome("p50 < 1s", true, 7), outcome("p99 < 80ms", false, 8), {Implied: true, Result: slo.Result{Met: true}}},
		Causes: []analyze.Cause{{Text: "the time is in " + name}},
		Load:   analyze.Load{Planned: 100, OK: 100, Mean: 2 * time.Millisecond, P50: time.Millisecond, P99: 140 * time.Millisecond, Throughput: 50},
		Run: &artifacts.Run{
			Host:     artifacts.Host{OS: "linux", Arch: "amd64"},
			Cap:      artifacts.Cap{Applied: artifacts.Limits{CPU: 1, Memory: 512 << 20}},
			Scenario: artifacts.Scenario{SLOs: []artifacts.SLO{{Text: "p50 < 1s"}, {Text: "p99 < 80ms"}}},
		},
	}
}

func written(t *testing.T, write func(io.Writer, []Result) error, reports ...*analyze.Report) string {
	t.Helper()
	var results []Result
	for _, r := range reports {
		results = append(results, Run(r))
	}
	var b strings.Builder
	if err := write(&b, results); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestJUnitShowsEveryVerdict(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*analyze.Report)
		want   []string
	}{
		"a miss is a failure": {func(*analyze.Report) {}, []string{"p50 < 1s", "p99 < 80ms failure: p99 < 80ms was missed: 140ms against 80ms"}},
		"a failed start is an error of each SLO": {
			func(r *analyze.Report) {
				r.Verdict, r.Reasons, r.SLOs, r.Load = analyze.Invalid, []string{"api never got ready"}, nil, analyze.Load{}
			},
			[]string{"p50 < 1s error: api never got ready", "p99 < 80ms error: api never got ready"},
		},
		"a crash with every SLO met is not green": {
			func(r *analyze.Report) { r.Reasons, r.SLOs = []string{"api died"}, r.SLOs[:1] },
			[]string{"p50 < 1s", "verdict failure: api died"},
		},
		"a pass without SLOs is not empty": {
			func(r *analyze.Report) { r.Verdict, r.SLOs, r.Run = analyze.Pass, nil, nil }, []string{"verdict"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := failedRun(awkward)
			c.change(r)
			var doc junitSuites
			if err := xml.Unmarshal([]byte(written(t, JUnit, r)), &doc); err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, c := range doc.Suites[0].Cases {
				if c.Failure != nil {
					c.Name += " failure: " + c.Failure.Message
				}
				if c.Error != nil {
					c.Name += " error: " + c.Error.Message
				}
				got = append(got, c.Name)
			}
			all := strings.Join(got, "\n")
			if !slices.Equal(got, c.want) || doc.Tests != len(got) || doc.Failures != strings.Count(all, "failure:") || doc.Errors != strings.Count(all, "error:") {
				t.Errorf("got %q, counted as %+v", got, doc.junitCounts)
			}
			if !strings.HasPrefix(doc.Suites[0].Name, "a|b <img src=x> ]]> *c*") {
				t.Errorf("the name became %q", doc.Suites[0].Name)
			}
		})
	}
}

func TestAComparisonsCaseFollowsItsExitCode(t *testing.T) {
	for _, c := range []struct {
		finding analyze.Finding
		want    Status
	}{
		{analyze.Finding{Verdict: analyze.Regression}, Failed},
		{analyze.Finding{Verdict: analyze.Improvement}, Passed},
		{analyze.Finding{Verdict: analyze.Inconclusive}, Unjudged},
		{analyze.Finding{Verdict: analyze.Inconclusive, Bounded: true}, Undecided},
		{analyze.Finding{Verdict: analyze.Inconclusive, Bounded: true, Strict: true}, Unjudged},
		{analyze.Finding{Verdict: analyze.NoChange, Interrupted: true}, Unjudged},
	} {
		r := Comparison(&analyze.Comparison{Finding: c.finding, Metrics: []analyze.Change{{Metric: "p50", Unit: slo.Nanoseconds}}})
		if cases := r.cases(); len(cases) != 1 || cases[0].Status != c.want || (len(r.Benchmarks) == 0) != (c.want == Unjudged) {
			t.Errorf("%+v gave %+v", c.finding, r)
		}
	}
}

func TestAnnotationIsOneCommandAtTheLine(t *testing.T) {
	t.Setenv("GITHUB_WORKSPACE", "/repo")
	got := written(t, Annotations, failedRun("a,b: 5%"))
	want := "::error file=" + filepath.Join("perf", "a.yaml") + ",line=8,title=a%2Cb%3A 5%25%3A p99 < 80ms::p99 < 80ms was missed: 140ms against 80ms%0Athe time is in a,b: 5%25\n"
	if got != want {
		t.Errorf("got  %qwant %q", got, want)
	}
	if got := written(t, Annotations, failedRun(awkward)); strings.Count(got, "\n") != 1 || strings.Contains(got, "\x1b") {
		t.Errorf("a name broke out: %q", got)
	}
}

func TestMarkdownKeepsNamesAsText(t *testing.T) {
	passed := failedRun("fine")
	passed.Verdict = analyze.Pass
	got := written(t, Markdown, passed, failedRun(awkward))
	for _, want := range []string{"1 of 2 passed", `| ❌ | a\|b \<img src=x\> \]\]\> \*c\*`, `| ❌ | p99 \< 80ms | 140ms | 80ms | supported |`, "1. the time is in"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
	if strings.Contains(got, "\n::error") || strings.Contains(got, "### ✅") {
		t.Errorf("got:\n%s", got)
	}
}

func TestMarkdownFitsInAStepSummary(t *testing.T) {
	r := failedRun(strings.Repeat("*", 5000))
	r.Reasons = slices.Repeat([]string{r.Scenario}, 100)
	if got := written(t, Markdown, slices.Repeat([]*analyze.Report{r}, 20)...); len(got) > 1<<19 || !strings.Contains(got, "left out") {
		t.Errorf("%d bytes", len(got))
	}
}

func TestBenchHasOneLineForEachTrustedRun(t *testing.T) {
	invalid := failedRun("other")
	invalid.Verdict = analyze.Invalid
	got := written(t, Bench, failedRun("check out"), invalid)
	want := fmt.Sprint("goos: linux\ngoarch: amd64\ncpu:\ncap: 100% 512M\n",
		"BenchmarkCheck_out\t100\t2000000 ns/op\t1000000 p50-ns/op\t140000000 p99-ns/op\t50 ops/s\t0 errors\n")
	if got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func TestAUnitIsOneWordAndEachOutputIsKnownAgain(t *testing.T) {
	results := []Result{{Name: "shop", Verdict: "no-change", Benchmarks: []Benchmark{{[]string{"shop", "side=base"}, 1, []Metric{{5, "span(GET /cart).p50-ns/op"}}}}}}
	for own, write := range map[*regexp.Regexp]func(io.Writer, []Result) error{BenchFile: Bench, JUnitFile: JUnit, MarkdownFile: Markdown} {
		for _, results := range [][]Result{results, append(results, results...)} {
			var out strings.Builder
			if err := write(&out, results); err != nil || !own.MatchString(out.String()) || strings.Contains(out.String(), "GET /cart") {
				t.Errorf("%v: %s", err, out.String())
			}
		}
	}
}
