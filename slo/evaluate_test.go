package slo

import (
	"testing"
	"time"
)

const ms = time.Millisecond

// series has a sample each millisecond that takes 1 ms, unless change says otherwise.
func series(n int, change func(i int, s *Sample)) Samples {
	samples := make(Samples, n)
	for i := range samples {
		samples[i] = Sample{At: time.Duration(i) * ms, Latency: ms}
		change(i, &samples[i])
	}
	return samples
}

func evaluate(t *testing.T, text string, s Samples) Result {
	return parse(t, text).Evaluate(s, 0, time.Duration(len(s))*ms, 1)
}

func slowWhere(slow func(i int) bool) func(int, *Sample) {
	return func(i int, s *Sample) {
		if slow(i) {
			s.Latency = time.Second
		}
	}
}

func TestEvidence(t *testing.T) {
	for name, c := range map[string]struct {
		n    int
		slow func(int) bool
		met  bool
		want Evidence
	}{
		"299 with none over support a p99":   {299, func(int) bool { return false }, true, Supported},
		"298 are too few":                    {298, func(int) bool { return false }, true, TooFew},
		"9 of 1000 over is close":            {1000, func(i int) bool { return i%112 == 0 }, true, Close},
		"11 of 1000 over is a close miss":    {1000, func(i int) bool { return i%91 == 0 }, false, Close},
		"half of 20 over is a clear miss":    {20, func(i int) bool { return i%2 == 0 }, false, Supported},
		"15 scattered in 3000 is supported":  {3000, func(i int) bool { return i%200 == 0 }, true, Supported},
		"15 in one burst is only close":      {3000, func(i int) bool { return i < 15 }, true, Close},
		"45 in one burst is not a sure miss": {3000, func(i int) bool { return i < 45 }, false, Close},
	} {
		if r := evaluate(t, "p99 < 5ms", series(c.n, slowWhere(c.slow))); r.Met != c.met || r.Evidence != c.want {
			t.Errorf("%s: %+v", name, r)
		}
	}
}

func TestLimitItselfPassesOnlyWhenInclusive(t *testing.T) {
	s := series(10, func(int, *Sample) {})
	if evaluate(t, "p50 < 1ms", s).Met || !evaluate(t, "p50 <= 1ms", s).Met || !evaluate(t, "throughput >= 1000/s", s).Met {
		t.Error("the boundary is on the wrong side")
	}
}

func TestFastFailuresCannotImproveLatency(t *testing.T) {
	s := series(100, func(i int, s *Sample) {
		s.Latency = 50 * ms
		if i >= 10 {
			s.Latency, s.Failed = 0, true
		}
	})
	for _, text := range []string{"p50 < 10ms", "mean < 10ms"} {
		if r := evaluate(t, text, s); r.Met || r.Observed != 50e6 || r.N != 10 {
			t.Errorf("%s: %+v", text, r)
		}
	}
	if r := evaluate(t, "p50 < 10ms", s[10:]); r.Met || r.Missed() {
		t.Errorf("only failures: %+v", r)
	}
	if r := evaluate(t, "span(a).p50 < 10ms", s); !r.Met || r.N != 100 {
		t.Errorf("failed spans count: %+v", r)
	}
}

func TestUnfinishedIsOverAnyLimit(t *testing.T) {
	s := series(100, func(i int, s *Sample) {
		if i < 2 {
			s.Latency, s.Unfinished = 2*ms, true
		}
	})
	for text, met := range map[string]bool{"p98 < 1h": true, "p99 < 1h": false, "max < 1h": false, "mean < 1h": false} {
		if r := evaluate(t, text, s); r.Met != met || r.LowerBound == met {
			t.Errorf("%s: %+v", text, r)
		}
	}
	if r := evaluate(t, "errors < 1%", s); r.Observed != 0.02 || r.Met {
		t.Errorf("errors: %+v", r)
	}
}

func TestWindowsCatchWhatTheWholeRunHides(t *testing.T) {
	outage := series(30_000, func(i int, s *Sample) { s.Failed = i/1000 == 12 })
	r := evaluate(t, "errors < 5% every 1s", outage)
	if !evaluate(t, "errors < 5%", outage).Met || r.Met || r.WorstStart != 12*time.Second || r.WorstEnd != 13*time.Second || r.WindowsMissed != 1 || r.Windows != 30 {
		t.Errorf("outage: %+v", r)
	}
	stall := series(3000, func(i int, s *Sample) {
		if i/1000 == 1 {
			s.Latency = 2*time.Second - s.At
		}
	})
	if r := evaluate(t, "throughput > 500/s every 1s", stall); r.Met || r.WorstStart != time.Second {
		t.Errorf("stall: %+v", r)
	}
}

func TestStragglersJoinTheLastWindow(t *testing.T) {
	s := series(2002, func(i int, s *Sample) { s.Failed = i == 2001 })
	if r := evaluate(t, "errors < 5% every 1s", s); !r.Met || r.Windows != 2 || r.N != 1002 {
		t.Errorf("%+v", r)
	}
}

func TestAWindowInWhichNothingFinishedIsAMiss(t *testing.T) {
	frozen := series(500, func(i int, s *Sample) {
		if i == 499 {
			s.Latency = 4 * time.Second
		}
	})
	for text, met := range map[string]bool{
		"p99 < 50ms every 1s": false, "errors < 1% every 1s": false, "mean < 50ms every 1s": false, "span(a).p99 < 50ms every 1s": false,
		"p99 < 5s every 1s": true, "span(a).errors < 1% every 1s": true,
	} {
		r := parse(t, text).Evaluate(frozen, 0, 4*time.Second, 1)
		if r.Met != met || !met && (r.WindowsMissed != 3 || !r.Stalled) {
			t.Errorf("%s: %+v", text, r)
		}
	}
	sparse := Samples{{At: 990 * ms, Latency: 20 * ms}, {At: 3500 * ms, Latency: ms}}
	if r := parse(t, "errors < 1% every 1s").Evaluate(sparse, 0, 4*time.Second, 1); !r.Met || r.Windows != 2 {
		t.Errorf("idle windows are no stall: %+v", r)
	}
}
