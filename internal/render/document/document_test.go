package document

import (
	"fmt"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/slo"
)

func TestARunThatMetItsSLOsIsNoPassIfWhatItWasForFailed(t *testing.T) {
	compared := func(v analyze.Verdict) *analyze.Comparison {
		return &analyze.Comparison{Finding: analyze.Finding{Verdict: v, Summary: "p50 moved"}}
	}
	for want, r := range map[analyze.Verdict]analyze.Report{
		analyze.Regression: {Comparison: compared(analyze.Regression)}, analyze.Pass: {Comparison: compared(analyze.NoChange)}, analyze.Fail: {NotHeld: "its queue was growing"},
	} {
		r.Verdict = analyze.Pass
		if d := Run(&r); d.Verdict != want || (len(d.Lead) == 0) != (want == analyze.Pass) {
			t.Errorf("%s with %q, want %s", d.Verdict, d.Lead, want)
		}
	}
}

func TestAPlannedFaultLeadsAndNeedsNoOtherCause(t *testing.T) {
	r := &analyze.Report{
		Verdict: analyze.Fail, SLOs: []analyze.SLOResult{{SLO: "recovery < 1s", Unit: slo.Nanoseconds, Result: slo.Result{Evidence: slo.Supported}}},
		Recoveries: []analyze.Recovery{{Fault: "kill api"}}, Run: &artifacts.Run{},
	}
	if why := All[Explanation](Run(r), HTML); !why[0].Due {
		t.Error("without the fault, a cause is due")
	}
	r.Run.Faults = append(r.Run.Faults, make([]artifacts.Fault, 1)...)
	if d := Run(r); All[Explanation](d, HTML)[0].Due || !strings.Contains(d.Lead[0], "kill api at 0") || !strings.HasSuffix(d.Lead[0], "never recovered") {
		t.Errorf("%+v", d)
	}
}

func TestOnlyTimeIsAShareOfTheAddedTime(t *testing.T) {
	for kind, want := range map[string][2]string{
		"errors": {"of failing requests", "What went wrong"}, "oom": {"", "What went wrong"}, "function": {"", "What grew"}, "slower": {"of the added time", "What grew"},
	} {
		c := analyze.Cause{Kind: kind, Share: 1, AddedNs: Only(kind == "slower", int64(5))}
		if got := [2]string{ShareOf(c), heading("What grew", []analyze.Cause{c})}; got != want {
			t.Errorf("%s: %q", kind, got)
		}
	}
}

func TestATrendShowsTheGateThatMovedAndItsStepsCause(t *testing.T) {
	gates := []analyze.Gate{{Metric: "p50", Tolerance: 0.05}, {Metric: "errors", Tolerance: 0.05}, {Metric: "memory", Verdict: analyze.Regression, Change: 2, Tolerance: 0.1}}
	step := analyze.Revision{Commit: "abc", Rounds: 3, Verdict: analyze.Regression, Gates: gates, Causes: []analyze.Cause{{Kind: "function", Text: "cache.Put"}}}
	d := Trend(&analyze.Trend{Metric: "p50", Gates: gates, Commits: []analyze.Revision{step}, Steps: []analyze.Revision{step}})
	for _, form := range []Form{Terminal, Markdown, HTML} {
		var shown string
		for _, table := range All[*Table](d, form) {
			shown += fmt.Sprint(table.In(form))
		}
		why := All[Explanation](d, form)
		if !strings.Contains(shown, "memory") || !strings.Contains(shown, "+200%") || len(why) != 1 || why[0].Heading != "What grew at abc" {
			t.Errorf("form %d: %s, %+v", form, shown, why)
		}
	}
}
