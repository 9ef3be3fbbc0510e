package shop_test

import (
	"testing"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/slo"
)

// A program that measures by its own means can store a run, and have it judged.
func TestWriteARunAndJudgeIt(t *testing.T) {
	run := &artifacts.Run{
		State: artifacts.Complete, Epoch: time.Now(), Multiplier: 1, Planned: 100,
		Cap:     artifacts.Cap{Uncapped: true},
		Measure: artifacts.Window{Start: time.Second, End: 11 * time.Second},
		Scenario: artifacts.Scenario{
			Name: "imported", SLOs: []artifacts.SLO{{Text: "p90 <= 90ms"}},
			Load: artifacts.Load{Target: "a replay", Rate: 10, Concurrency: 1, Count: 100, Timeout: time.Minute},
		},
	}
	w, err := artifacts.Create(t.TempDir(), run)
	check(t, err)
	for i := range time.Duration(100) {
		due := time.Second + i*100*time.Millisecond
		latency := (i*37%100 + 1) * time.Millisecond // each of 1 to 100 once
		check(t, w.WriteSamples([]artifacts.Sample{{Due: due, Sent: due, Done: due + latency, Seq: uint64(i), Outcome: artifacts.OK}}))
	}
	check(t, w.Close())
	check(t, run.Save())

	report, err := analyze.Check(t.Context(), run.Dir, analyze.CheckOptions{})
	check(t, err)
	if report.Verdict != analyze.Pass || report.Load.P90 != 90*time.Millisecond || report.SLOs[0].Unit != slo.Nanoseconds {
		t.Errorf("%s %v: %+v", report.Verdict, report.Reasons, report.Load)
	}

	opened, err := artifacts.Open(run.Dir)
	check(t, err)
	var series slo.Samples
	check(t, opened.Samples(func(s artifacts.Sample) {
		series = append(series, slo.Sample{At: s.Due, Latency: s.Done - s.Due, Failed: s.Outcome != artifacts.OK})
	}))
	objective, err := slo.Parse("p99 < 80ms")
	check(t, err)
	result := objective.Evaluate(series, opened.Measure.Start, opened.Measure.End, 1)
	if !result.Missed() || result.N != 100 || objective.Metric.Unit().Format(result.Observed) != "99ms" || len(opened.Unlike(run)) != 0 {
		t.Errorf("%+v; unlike in %v", result, opened.Unlike(run))
	}
}
