package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/system/clock"
)

// takes is a server that answers after the time that latency gives.
func takes(latency func(Op) time.Duration) Target {
	return Func(func(ctx context.Context, op Op) error {
		select {
		case <-time.After(latency(op)):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}, nil)
}

func always(d time.Duration) Target { return takes(func(Op) time.Duration { return d }) }

// collect runs a plan and returns its samples by sequence number, which must have no gap or repeat.
func collect(ctx context.Context, t *testing.T, g *Generator, p Plan) ([]artifacts.Sample, error) {
	t.Helper()
	p.PlainTimers, p.Timeout = true, cmp.Or(p.Timeout, 30*time.Second)
	first := g.seq
	var all []artifacts.Sample
	err := g.Run(ctx, p, func(batch []artifacts.Sample) { all = append(all, batch...) })
	slices.SortFunc(all, func(a, b artifacts.Sample) int { return cmp.Compare(a.Seq, b.Seq) })
	for i, s := range all {
		if s.Seq != first+uint64(i) || s.Done < s.Due || s.Outcome != artifacts.Unsent && (s.Sent < s.Due || s.Done < s.Sent) {
			t.Fatalf("sample %d from %d is %+v", i, first, s)
		}
	}
	if g.seq != first+uint64(len(all)) {
		t.Fatalf("%d operations were issued and %d accounted for", g.seq-first, len(all))
	}
	return all, err
}

func runOnce(t *testing.T, target Target, p Plan) []artifacts.Sample {
	t.Helper()
	g := New(target)
	defer g.Close()
	all, err := collect(t.Context(), t, g, p)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func wantOutcomes(t *testing.T, all []artifacts.Sample, want map[string]int) {
	t.Helper()
	got := map[string]int{}
	for _, s := range all {
		got[fmt.Sprintf("%v:%s", s.Outcome, s.Error)]++
	}
	if !maps.Equal(got, want) {
		t.Errorf("outcomes %v, want %v", got, want)
	}
}

func TestAStallShowsInTheTailDespiteFewSlots(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		all := runOnce(t, takes(func(Op) time.Duration {
			if at := time.Since(start); at >= 4*time.Second && at < 5*time.Second {
				return 5*time.Second - at
			}
			return 0
		}), Plan{Rate: 1000, Duration: 10 * time.Second, Concurrency: 32})
		wantOutcomes(t, all, map[string]int{"ok:": 10_000})
		var latencies []time.Duration
		for _, s := range all {
			latencies = append(latencies, s.Done-s.Due)
			if s.Late != 0 {
				t.Fatalf("the wait for a slot was blamed on the generator: %+v", s)
			}
		}
		slices.Sort(latencies)
		if p99 := latencies[9899]; p99 != 900*time.Millisecond {
			t.Errorf("p99 = %v, want 900ms", p99)
		}
	})
}

func TestOperationsInFlightAtTheDeadlineFinish(t *testing.T) {
	for want, plan := range map[int]Plan{
		100: {Rate: 100, Duration: time.Second, Concurrency: 1024},
		32:  {Duration: time.Second, Concurrency: 8},
	} {
		synctest.Test(t, func(t *testing.T) {
			wantOutcomes(t, runOnce(t, always(300*time.Millisecond), plan), map[string]int{"ok:": want})
		})
	}
}

func TestOperationsThatFindNoSlotAreUnsent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		all := runOnce(t, always(time.Hour), Plan{Rate: 10, Count: 10, Concurrency: 1, Timeout: 1950 * time.Millisecond})
		wantOutcomes(t, all, map[string]int{"timed_out:timeout": 2, "unsent:no free slot": 8})
		if last := all[9]; last.Sent != 0 || last.Done-last.Due < 1950*time.Millisecond {
			t.Errorf("given up early: %+v", last)
		}
	})
}

func TestAnInterruptAccountsForWhatWasDueAndNoMore(t *testing.T) {
	for _, c := range []struct {
		plan Plan
		want map[string]int
	}{
		{Plan{Rate: 10, Duration: time.Hour, Concurrency: 4}, map[string]int{"timed_out:interrupted": 4, "unsent:interrupted": 7}},
		{Plan{Count: 100, Concurrency: 4}, map[string]int{"timed_out:interrupted": 4}},
	} {
		synctest.Test(t, func(t *testing.T) {
			g, start := New(always(time.Minute)), time.Now()
			defer g.Close()
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(1050*time.Millisecond, cancel)
			all, err := collect(ctx, t, g, c.plan)
			if took := time.Since(start); !errors.Is(err, context.Canceled) || took != 1050*time.Millisecond {
				t.Errorf("returned %v after %v", err, took)
			}
			wantOutcomes(t, all, c.want)
		})
	}
}

func TestEveryOperationIsAccountedForOnceWithinTheConcurrency(t *testing.T) {
	for seed := range uint64(60) {
		synctest.Test(t, func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			plan := Plan{Rate: float64(r.IntN(3) * 200), Poisson: r.IntN(2) == 0, Count: 1 + r.IntN(60),
				Concurrency: 1 + r.IntN(8), Timeout: time.Duration(20+r.IntN(60)) * time.Millisecond}
			g := New(&counting{t: t, most: int64(plan.Concurrency)})
			defer g.Close()
			for range 3 {
				if all, err := collect(t.Context(), t, g, plan); err != nil || len(all) != plan.Count {
					t.Fatalf("%+v gave %d samples, %v", plan, len(all), err)
				}
			}
			if len(g.callers) > plan.Concurrency {
				t.Errorf("%d callers for %+v", len(g.callers), plan)
			}
		})
	}
}

// counting fails the test if more than most operations are in flight.
type counting struct {
	t        *testing.T
	most     int64
	inFlight atomic.Int64
}

func (c *counting) Name(uint64) string { return "" }
func (c *counting) NewCaller() Caller  { return c }
func (c *counting) Close()             {}

func (c *counting) Call(_ context.Context, op Op) error {
	if n := c.inFlight.Add(1); n > c.most {
		c.t.Errorf("%d in flight, over %d", n, c.most)
	}
	defer c.inFlight.Add(-1)
	time.Sleep(min(time.Duration(op.Seq*37%50)*time.Millisecond, time.Until(op.Deadline)))
	return nil
}

func TestARunTakesItsDurationAndDeliversAsItGoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, start := New(always(0)), time.Now()
		defer g.Close()
		plan := Plan{Rate: 1, Duration: 3 * time.Second, Concurrency: 1, Timeout: time.Second, PlainTimers: true}
		err := g.Run(t.Context(), plan, func(batch []artifacts.Sample) {
			if age := time.Since(start) - batch[0].Done; age > 250*time.Millisecond {
				t.Errorf("a sample was held for %v", age)
			}
		})
		if took := time.Since(start); err != nil || took != plan.Duration {
			t.Errorf("took %v, %v", took, err)
		}
	})
}

func TestASlowSinkDelaysNoOperation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, n := New(always(time.Millisecond)), 0
		defer g.Close()
		plan := Plan{Rate: 1000, Count: 2000, Concurrency: 4, Timeout: time.Second, PlainTimers: true}
		err := g.Run(t.Context(), plan, func(batch []artifacts.Sample) {
			time.Sleep(time.Second)
			for _, s := range batch {
				n++
				if s.Done-s.Due != time.Millisecond {
					t.Fatalf("delayed: %+v", s)
				}
			}
		})
		if err != nil || n != 2000 {
			t.Errorf("%d samples, %v", n, err)
		}
	})
}

// oversleeping is the pacer of a generator that loses the CPU for a second, once.
type oversleeping struct {
	clock.PlainTimer
	done bool
}

func (p *oversleeping) Sleep(ctx context.Context, until time.Time) {
	if !p.done {
		p.done, until = true, until.Add(time.Second)
	}
	p.PlainTimer.Sleep(ctx, until)
}

func TestAStarvedPacerOwnsUpAndSkipsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, late := New(always(0)), map[uint64]time.Duration{}
		defer g.Close()
		g.precise = &oversleeping{}
		err := g.Run(t.Context(), Plan{Rate: 10, Count: 20, Concurrency: 2, Timeout: time.Minute}, func(batch []artifacts.Sample) {
			for _, s := range batch {
				late[s.Seq] = s.Late
				if s.Late != s.Done-s.Due {
					t.Errorf("latency that the lateness does not explain: %+v", s)
				}
			}
		})
		if err != nil || len(late) != 20 || late[1] != time.Second || late[6] != 500*time.Millisecond || late[12] != 0 {
			t.Errorf("lateness %v, %v", late, err)
		}
	})
}

type nilError struct{ text string }

func (e *nilError) Error() string { return e.text }

func TestAFunctionThatMisbehavesNeitherHangsNorCrashesTheRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release, cleaned := make(chan struct{}), 0
		defer close(release)
		all := runOnce(t, Func(func(_ context.Context, op Op) error {
			switch op.Seq {
			case 0:
				<-release
			case 1:
				panic("boom")
			case 2:
				runtime.Goexit()
			case 3:
				return (*nilError)(nil)
			case 4:
				return errors.New("first line\nsecond line")
			}
			return nil
		}, func() { cleaned++ }), Plan{Count: 6, Concurrency: 1, Timeout: time.Second})
		wantOutcomes(t, all, map[string]int{
			"timed_out:timeout": 1, "failed:panic: boom": 1, "failed:" + errGoexit.Error(): 1, "failed:first line": 1, "ok:": 1,
			"failed:panic: runtime error: invalid memory address or nil pointer dereference": 1,
		})
		if cleaned != 1 {
			t.Errorf("cleaned up %d times", cleaned)
		}
	})
}

func TestErrorsWithIDsCollapseToFewReasons(t *testing.T) {
	all := runOnce(t, Func(func(_ context.Context, op Op) error { return fmt.Errorf("task %d: wrong result", op.Seq) }, nil),
		Plan{Count: 500, Concurrency: 1})
	distinct := map[string]bool{}
	for _, s := range all {
		distinct[s.Error] = true
	}
	if len(distinct) != exactReasons+1 || all[0].Error != "task 0: wrong result" || all[499].Error != "task N: wrong result" {
		t.Errorf("reasons: %v", distinct)
	}
}

func TestAFunctionsContextCarriesTheRootSpan(t *testing.T) {
	for _, prefix := range []uint64{0, 42} {
		all := runOnce(t, Func(func(ctx context.Context, op Op) error {
			got, want := "", op.Traceparent()
			if sc := trace.SpanContextFromContext(ctx); sc.IsValid() {
				got = fmt.Sprintf("00-%s-%s-%s", sc.TraceID(), sc.SpanID(), sc.TraceFlags())
			}
			if got != want || (got == "") != (prefix == 0) {
				return fmt.Errorf("%q, not %q", got, want)
			}
			return nil
		}, nil), Plan{Count: 3, Concurrency: 1, TracePrefix: prefix})
		wantOutcomes(t, all, map[string]int{"ok:": 3})
	}
}

func TestThePrecisePacerIsNeverEarlyAndCanBeInterrupted(t *testing.T) {
	g := New(always(0))
	defer g.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	// The second operation is due in a day, so only the interrupt can end this run.
	err := g.Run(ctx, Plan{Rate: 1.0 / 86_400, Count: 2, Concurrency: 1, Timeout: time.Minute}, func([]artifacts.Sample) { cancel() })
	if !errors.Is(err, context.Canceled) || g.seq != 1 {
		t.Fatalf("%d operations, %v", g.seq, err)
	}
	err = g.Run(t.Context(), Plan{Rate: 10_000, Count: 50, Concurrency: 50, Timeout: time.Minute}, func(batch []artifacts.Sample) {
		for _, s := range batch {
			if s.Sent < s.Due || s.Late != s.Sent-s.Due {
				t.Errorf("%+v", s)
			}
		}
	})
	if err != nil || g.seq != 51 {
		t.Errorf("%d operations, %v", g.seq, err)
	}
}

func BenchmarkShortRun(b *testing.B) {
	g := New(Func(func(context.Context, Op) error { return nil }, nil))
	defer g.Close()
	for b.Loop() {
		_ = g.Run(b.Context(), Plan{Rate: 1, Count: 1, Concurrency: 1, Timeout: time.Second}, func([]artifacts.Sample) {})
	}
}
