package analyze

import (
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/search"
)

func TestARateDoesNotHoldWhileItsQueueGrows(t *testing.T) {
	const ms = time.Millisecond
	type d = time.Duration
	for name, c := range map[string]struct {
		wait func(i d) d // of operation i, of 300 in 3 s
		held bool
	}{
		"level":                  {func(i d) d { return i * 7 % 13 * ms }, true},
		"a step":                 {func(i d) d { return i / 150 * 20 * ms }, true},
		"a backlog that drains":  {func(i d) d { return max(0, min(i, 280-i)) * ms }, true},
		"a slight drift":         {func(i d) d { return i * ms / 300 }, true},
		"1% over":                {func(i d) d { return i * ms / 10 }, false},
		"from halfway":           {func(i d) d { return max(0, i-160) * ms }, false},
		"for one request in ten": {func(i d) d { return i % 10 / 9 * i * ms }, false},
	} {
		run := newDraft()
		run.samples, run.Planned, run.moreReadings, run.Scenario.Load.Duration, run.Measure.End = nil, 300, 20, 3*time.Second, 4*time.Second
		for i := range d(300) {
			due := time.Second + i*10*ms
			run.samples = append(run.samples, artifacts.Sample{Due: due, Sent: due, Done: due + 10*ms + c.wait(i)})
		}
		r, err := Check(t.Context(), run.store(t), CheckOptions{SLOs: []string{"p99 < 1s"}})
		if err != nil {
			t.Fatal(err)
		}
		if p := judge.AsProbe(r, artifacts.RateProbe); p.Held != c.held {
			t.Errorf("%s: held is %t: %s", name, p.Held, p.Why)
		}
	}
}

func TestNoSpanStandsOutOnlyAmongSome(t *testing.T) {
	for spans, want := range map[int]string{0: "sent no spans", 100: "no span stands out"} {
		r, err := Check(t.Context(), newDraft().with(traced(spans)).store(t), CheckOptions{})
		if err != nil {
			t.Fatal(err)
		}
		r.Resources.Throttled, r.Run.Host.Cores = 0, 2
		if _, got := search.WhatRanOut(r, nil); !strings.Contains(got, want) {
			t.Errorf("%d spans: %s", spans, got)
		}
	}
}
