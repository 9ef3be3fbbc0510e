package ci

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/slo"
)

func gated(verdict analyze.Verdict, p50, p99 analyze.Verdict) *analyze.Comparison {
	return &analyze.Comparison{
		Finding: analyze.Finding{Scenario: "shop", Verdict: verdict, Bounded: verdict == analyze.Inconclusive, Summary: "about 9 rounds would decide it"},
		Gates:   []analyze.Gate{{Metric: "p50", Verdict: p50, Tolerance: 0.05}, {Metric: "p99", Verdict: p99, Tolerance: 0.5}},
		Metrics: []analyze.Change{{Metric: "p50", Unit: slo.Nanoseconds, Gate: p50, Tolerance: 0.05, Confidence: 0.95}},
	}
}

func TestInconclusiveIsNeverShownAsPassed(t *testing.T) {
	result := Comparison(gated(analyze.Inconclusive, analyze.NoChange, analyze.Inconclusive))
	for _, c := range []struct {
		write func(io.Writer, []Result) error
		want  []string
	}{
		{JUnit, []string{`tests="2" failures="0" errors="0" skipped="1"`, `<skipped message="about 9 rounds would decide it">`}},
		{Annotations, []string{"::warning title=shop%3A p99 against base::about 9 rounds would decide it\n"}},
		{Markdown, []string{"### ⚠️ shop: inconclusive", "> [!WARNING]", "about 9 rounds would decide it", "| Sure | Gates at |", "| 95% | +5% |"}},
	} {
		var got strings.Builder
		if err := c.write(&got, []Result{result}); err != nil {
			t.Fatal(err)
		}
		for _, want := range c.want {
			if !strings.Contains(got.String(), want) {
				t.Errorf("no %q in:\n%s", want, &got)
			}
		}
	}
}

func TestEachGateIsACase(t *testing.T) {
	strict := gated(analyze.Inconclusive, analyze.NoChange, analyze.Inconclusive)
	strict.Strict = true
	open := gated(analyze.Inconclusive, analyze.Inconclusive, analyze.Inconclusive)
	open.Bounded, open.Gates[1].Open = false, true
	for name, c := range map[string]struct {
		comparison *analyze.Comparison
		want       []Status
	}{
		"one regressed": {gated(analyze.Regression, analyze.Regression, analyze.Inconclusive), []Status{Failed, Undecided}},
		"head died":     {gated(analyze.Regression, analyze.NoChange, analyze.NoChange), []Status{Passed, Passed, Failed}},
		"invalid":       {gated(analyze.Invalid, analyze.NoChange, analyze.Regression), []Status{Unjudged, Unjudged}},
		"one is open":   {open, []Status{Undecided, Unjudged}},
		"strict":        {strict, []Status{Passed, Unjudged}},
	} {
		var got []Status
		for _, check := range Comparison(c.comparison).cases() {
			got = append(got, check.Status)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
