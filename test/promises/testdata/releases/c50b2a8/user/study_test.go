package shop_test

import (
	"testing"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/perf"
)

func TestCappedCompare(t *testing.T) {
	base, head := shop(t, "-query", "1ms"), shop(t, "-query", "25ms")
	base.Load.Count, base.Load.Duration = 0, 400*time.Millisecond
	head.Load = base.Load
	live, err := perf.Compare(t.Context(), base, head, perf.CompareOptions{Options: options(t), Metric: "p50", Tolerance: 0.1, Budget: time.Minute, WholeRounds: true})
	check(t, err)
	if live.Verdict != analyze.Regression || live.ExitCode() != 1 || *live.Low < 0.1 {
		t.Fatalf("%s: %s %v", live.Verdict, live.Summary, live.Reasons)
	}
	stored, err := analyze.CheckComparison(t.Context(), live.Dir, analyze.CompareOptions{})
	check(t, err)
	study, err := artifacts.OpenStudy(live.Dir)
	check(t, err)
	if stored.Change != live.Change || study.Question != artifacts.Compare || len(study.Runs) < 2*live.Rounds {
		t.Errorf("a change of %v is stored as %v, in %+v", live.Change, stored.Change, study)
	}
}

func TestCappedCapacity(t *testing.T) {
	s := shop(t, "-query", "20ms") // so at most 50 a second
	s.Load = perf.Load{Target: s.Load.Target, Rate: 40, Duration: 500 * time.Millisecond}
	s.SLOs = []string{"p50 < 150ms"}
	live, err := perf.Capacity(t.Context(), s, options(t))
	check(t, err)
	stored, err := analyze.CheckCapacity(t.Context(), live.Dir)
	check(t, err)
	if live.Verdict != analyze.Pass || live.Rate <= 0 || live.Rate > 200 || stored.Rate != live.Rate {
		t.Errorf("%s: %s %v; stored as %v", live.Verdict, live.Summary, live.Reasons, stored.Rate)
	}
}

func TestCappedFit(t *testing.T) {
	s, headroom := shop(t, "-hold", "24"), 0.5
	s.Load = perf.Load{Target: s.Load.Target, Rate: 50, Duration: 300 * time.Millisecond}
	live, err := perf.Fit(t.Context(), s, perf.FitOptions{Options: options(t), Headroom: &headroom})
	check(t, err)
	stored, err := analyze.CheckFit(t.Context(), live.Dir)
	check(t, err)
	if live.Verdict != analyze.Pass || live.CPU <= 0 || live.Memory < 24<<20 || live.Headroom != headroom || stored.Docker != live.Docker {
		t.Errorf("%s: %s %v; stored as %s", live.Verdict, live.Summary, live.Reasons, stored.Docker)
	}
}
