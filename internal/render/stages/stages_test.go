package stages

import (
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
)

func run(name string, p50 time.Duration, verdict analyze.Verdict) *analyze.Report {
	return &analyze.Report{Scenario: "TestPerf_" + name, Verdict: verdict, Load: analyze.Load{Planned: 1, OK: 1, P50: p50 * time.Millisecond}}
}

func TestASummaryHasNoDifferencesAndEachNoteOnce(t *testing.T) {
	reports := []*analyze.Report{run("S1_A/plain", 5, analyze.Pass), run("S2_B/plain", 2, analyze.Pass)}
	for _, r := range reports {
		r.Run = &artifacts.Run{Cap: artifacts.Cap{Notes: []string{"The cap is loose."}}}
	}
	var page strings.Builder
	if err := Print(&page, Of(reports)); err != nil {
		t.Fatal(err)
	}
	if s := page.String(); strings.Contains(s, "3ms") || strings.Count(s, "The cap is loose.") != 1 {
		t.Errorf("got %s", s)
	}
}

func TestOneBadRunDecidesTheWhole(t *testing.T) {
	failed := run("b\x1b[2J", 1, analyze.Fail)
	failed.Reasons, failed.Uncapped = []string{"p50 was missed"}, true
	all := Of([]*analyze.Report{run("a", 1, analyze.Pass), run("c", 1, analyze.Invalid), failed})
	for n, want := range []analyze.Verdict{analyze.Pass, analyze.Invalid, analyze.Fail} {
		if got := Verdict(all[:n+1]); got != want {
			t.Errorf("the first %d are %s, want %s", n+1, got, want)
		}
	}
	var page strings.Builder
	if err := Print(&page, all); err != nil {
		t.Fatal(err)
	}
	if s := page.String(); !strings.HasSuffix(s, "  p50 was missed\nFAIL  1 of 3 runs passed, UNCAPPED\n") || strings.Contains(s, "\x1b") {
		t.Errorf("got %q", s)
	}
}
