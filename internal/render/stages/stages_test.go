package stages

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/analyze"
)

func run(name string, p50 time.Duration, verdict analyze.Verdict) *analyze.Report {
	return &analyze.Report{Scenario: "TestPerf_" + name, Verdict: verdict, Load: analyze.Load{Planned: 1, OK: 1, P50: p50 * time.Millisecond}}
}

func TestEachRunIsSetAgainstTheOneItBuildsOn(t *testing.T) {
	var got []string
	for _, s := range Pair([]*analyze.Report{
		run("S1_A/plain", 1, analyze.Pass), run("S1_A/with_trace", 3, analyze.Pass), run("Other", 50, analyze.Pass),
		run("S2_B/1/plain", 2, analyze.Pass), run("S2_B/10/plain", 5, analyze.Fail), run("S2_B/100/plain", 9, analyze.Pass),
		run("S3_C/plain", 4, analyze.Pass), run("S4_D/plain", 4, analyze.Invalid), run("S5_E/plain", 4, analyze.Pass), run("S7_G/plain", 4, analyze.Pass),
	}) {
		adds, _ := s.Adds()
		got = append(got, strings.TrimSpace(adds+" "+s.Against()))
	}
	want := []string{"", "+2ms plain", "", "+1ms S1_A", "+4ms S1_A", "+8ms S1_A", "-1ms S2_B/10", "", "", ""}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOneBadRunDecidesTheWhole(t *testing.T) {
	failed := run("b\x1b[2J", 1, analyze.Fail)
	failed.Reasons, failed.Uncapped = []string{"p50 was missed"}, true
	all := Pair([]*analyze.Report{run("a", 1, analyze.Pass), run("c", 1, analyze.Invalid), failed})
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
