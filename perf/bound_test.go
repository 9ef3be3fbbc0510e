package perf

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/system/proc/fake"
)

var errOops = errors.New("oops")

// versus compares two scenarios that differ as change says.
func (s stage) versus(base Scenario, change func(head *Scenario), o CompareOptions) *analyze.Comparison {
	s.Helper()
	head := base
	change(&head)
	accept := o.Accept
	o.Options = s.options
	o.Accept = accept
	c, err := Compare(s.Context(), base, head, o)
	if err != nil {
		s.Fatal(err)
	}
	return c
}

func with(target Target) func(*Scenario) { return func(head *Scenario) { head.Load.Target = target } }

// byStart takes each of the times in turn, one for each start of the system.
func byStart(times ...time.Duration) Connect {
	var starts atomic.Int64
	return func(context.Context, *System) (Func, func(), error) {
		return taking(times[int(starts.Add(1))%len(times)]), nil, nil
	}
}

// byAge takes what times gives for how long the load has lasted.
func byAge(began *atomic.Int64, times func(age time.Duration) time.Duration) Connect {
	return func(context.Context, *System) (Func, func(), error) {
		began.Store(0)
		return func(ctx context.Context, _ Op) error {
			began.CompareAndSwap(0, time.Now().UnixNano())
			return pause(ctx, times(time.Since(time.Unix(0, began.Load()))))
		}, nil, nil
	}
}

func TestExitZeroIsABound(t *testing.T) {
	plain := Scenario{Load: Load{Target: taking(2 * ms), Duration: 200 * ms}}
	scripted(t, "one round rules nothing out", func(s stage) {
		s.expectComparison(s.versus(plain, with(taking(2*ms)), CompareOptions{Budget: ms}), analyze.Inconclusive, 3, "")
	})
	scripted(t, "an open gate has three times the budget, and is then named", func(s stage) {
		began := time.Now()
		c := s.versus(plain, with(byStart(ms, 5*ms)), CompareOptions{Gates: []string{"p50"}, Budget: time.Second})
		s.expectComparison(c, analyze.Inconclusive, 3, "")
		if took := time.Since(began); took < 2500*ms || took > 3*time.Second || !c.Gates[0].Open || !strings.Contains(c.Summary, "its ceiling is 25%") {
			s.Errorf("after %s: %s", took, c.Summary)
		}
	})
	scripted(t, "undecided under the ceiling passes, unless strict", func(s stage) {
		for strict, code := range map[bool]int{false: 0, true: 3} {
			s.options.Strict = strict
			c := s.versus(plain, with(byStart(1900*time.Microsecond, 2150*time.Microsecond)), CompareOptions{Gates: []string{"p50"}, Budget: 2 * time.Second})
			if s.expectComparison(c, analyze.Inconclusive, code, ""); *c.Gates[0].High >= c.Gates[0].Ceiling {
				s.Error(c.Summary)
			}
		}
	})
	scripted(t, "a gain is bounded as soon as no change would be", func(s stage) {
		c := s.versus(plain, with(byStart(1300*time.Microsecond, 1400*time.Microsecond, 1500*time.Microsecond)), CompareOptions{Gates: []string{"p50"}, Budget: 1400 * ms, WholeRounds: true})
		if c.ExitCode() != 0 || c.Rounds != 3 {
			s.Errorf("%d rounds: %s", c.Rounds, c.Summary)
		}
	})
	scripted(t, "patience only adds time", func(s stage) {
		slow := Scenario{Load: Load{Target: taking(time.Second), Duration: 41 * time.Second}, Compare: Comparing{Patience: time.Minute}}
		s.expectComparison(s.versus(slow, with(taking(time.Second)), CompareOptions{}), analyze.NoChange, 0, "")
		slow = plain
		slow.Compare = Comparing{Budget: ms, Patience: time.Minute}
		s.expectComparison(s.versus(slow, with(taking(4*ms)), CompareOptions{}), analyze.Regression, 1, "")
	})
	scripted(t, "every round has the whole load", func(s stage) {
		long := Scenario{Load: Load{Target: taking(10 * ms), Duration: time.Hour}, Compare: Comparing{Round: 4 * time.Second}}
		c := s.versus(long, with(byStart(9*ms, 12*ms)), CompareOptions{Budget: time.Minute})
		if c.Rounds < 4 || c.Run.Scenario.Load.Duration != 4*time.Second {
			s.Errorf("round %d lasted %s", c.Rounds, c.Run.Scenario.Load.Duration)
		}
	})
	scripted(t, "a gross change that varies still has an interval", func(s stage) {
		c := s.versus(plain, with(byStart(5*ms, 100*ms, 6*ms, 4*ms)), CompareOptions{Gates: []string{"p50"}, WholeRounds: true})
		if s.expectComparison(c, analyze.Regression, 1, ""); c.Rounds > 7 || *c.Low < 0.9 {
			s.Errorf("%d rounds: %s", c.Rounds, c.Summary)
		}
	})
}

func TestTheWholeOfWorseGates(t *testing.T) {
	failing := func(when func(Op) bool) Func {
		return func(ctx context.Context, op Op) error {
			return errors.Join(pause(ctx, ms), map[bool]error{true: errOops}[when(op)])
		}
	}
	slowAt := func(when func(Op) bool, d time.Duration) Func {
		return func(ctx context.Context, op Op) error {
			return pause(ctx, map[bool]time.Duration{false: ms, true: d}[when(op)])
		}
	}
	shop := func(checkout Target) Target {
		return Mix{{Name: "browse", Weight: 999, Target: taking(ms)}, {Name: "checkout", Target: checkout}}
	}
	open := Load{Target: taking(ms), Rate: 100, Duration: 500 * ms}
	rare := Load{Target: shop(taking(ms)), Rate: 100, Duration: 500 * ms}
	for name, c := range map[string]struct {
		base Scenario
		head Target
		says string
	}{
		"a freeze in a closed loop":                {Scenario{Load: Load{Target: taking(ms), Duration: time.Second}}, slowAt(func(op Op) bool { return op.Seq%300 == 299 }, 300*ms), "throughput"},
		"a missed SLO":                             {Scenario{Load: open, SLOs: []string{"max < 50ms"}, Compare: Comparing{Gates: []string{"p50"}}}, slowAt(func(op Op) bool { return op.Seq == 9 }, 60*ms), "max < 50ms was missed"},
		"errors in the warm-up":                    {Scenario{Load: Load{Target: taking(ms), Rate: 100, Warmup: 200 * ms, Duration: 500 * ms}}, failing(func(op Op) bool { return op.Seq < 15 }), "warm-up"},
		"a slow request that the load never draws": {Scenario{Load: rare}, shop(taking(20 * ms)), "op(checkout).p50"},
		"a broken request under an SLO on errors":  {Scenario{Load: rare, SLOs: []string{"errors < 1%"}}, shop(failing(func(Op) bool { return true })), "op(checkout).errors"},
	} {
		scripted(t, name, func(s stage) {
			got := s.versus(c.base, with(c.head), CompareOptions{})
			if s.expectComparison(got, analyze.Regression, 1, ""); !strings.Contains(got.Summary, c.says) {
				s.Error(got.Summary)
			}
			s.expectComparison(s.versus(c.base, with(c.base.Load.Target), CompareOptions{}), analyze.NoChange, 0, "")
		})
	}
	scripted(t, "a rare request's extra operations are in no pooled figure", func(s stage) {
		c := s.versus(Scenario{Load: rare}, with(shop(taking(20*ms))), CompareOptions{Gates: []string{"mean", "throughput"}})
		if s.expectComparison(c, analyze.NoChange, 0, ""); c.Run.Planned > 50 {
			s.Errorf("%d operations", c.Run.Planned)
		}
	})
	scripted(t, "a rare request that is slow only among the load", func(s stage) {
		mix := func(under time.Duration) Target {
			return Mix{{Name: "browse", Weight: 19, Target: taking(ms)}, {Name: "checkout", Target: slowAt(func(op Op) bool { return op.Seq < 50 }, under)}}
		}
		c := s.versus(Scenario{Load: Load{Target: mix(ms), Rate: 100, Duration: 500 * ms}}, with(mix(9*ms)), CompareOptions{Gates: []string{"op(*).p50 +15%"}})
		s.expectComparison(c, analyze.Regression, 1, "")
	})
	scripted(t, "a pause that times out on both sides leaves no gate open", func(s stage) {
		paused := Scenario{Load: Load{Target: slowAt(func(op Op) bool { return op.Seq%25 == 9 }, time.Second), Rate: 100, Duration: 500 * ms, Timeout: 50 * ms}, SLOs: []string{"errors < 10%"}}
		s.expectComparison(s.versus(paused, with(paused.Load.Target), CompareOptions{WholeRounds: true}), analyze.NoChange, 0, "")
	})
	scripted(t, "a request that is slow by nature is no freeze", func(s stage) {
		mix := Mix{{Name: "list", Weight: 200, Target: taking(ms)}, {Name: "report", Target: taking(1500 * ms)}}
		s.expect(s.run(Scenario{Load: Load{Target: mix, Duration: 6 * time.Second}, SLOs: []string{"op(list).p99 < 50ms", "p99 < 50ms"}}), 0)
	})
	scripted(t, "a death in the pilot", func(s stage) {
		api := Process{Name: "api", Command: []string{"api", "${api.port}"}, Ready: Ready{Command: []string{"true"}}}
		s.script("api.step", fake.ExitAfter(0, 0))
		s.script("api", fake.ExitAfter(2*time.Second, 1), fake.Script{})
		c := s.versus(Scenario{Load: Load{Target: taking(10 * ms), Duration: 4 * time.Second}, Processes: []Process{api}}, with(taking(10*ms)), CompareOptions{})
		if s.expectComparison(c, analyze.Regression, 1, ""); !strings.Contains(c.Summary, "head died") {
			s.Error(c.Summary)
		}
	})
}

func TestAChangeCannotLoosenItsOwnGate(t *testing.T) {
	base := Scenario{Load: Load{Target: taking(2 * ms), Duration: 200 * ms}}
	gated := base
	gated.Compare.Gates, gated.SLOs = []string{"p50 +50%"}, []string{"p50 < 2.5ms"}
	for name, c := range map[string]struct {
		base    Scenario
		loosen  Comparing
		slos    []string
		slower  time.Duration
		accept  string
		verdict analyze.Verdict
	}{
		"a wider tolerance":            {Scenario{Load: base.Load, Compare: gated.Compare}, Comparing{Gates: []string{"p50 +2000%"}}, nil, 20 * ms, "", analyze.Regression},
		"gates in place of the family": {base, Comparing{Gates: []string{"errors"}}, nil, 20 * ms, "", analyze.Regression},
		"no time to tell":              {base, Comparing{Budget: ms, Round: ms}, nil, 2400 * time.Microsecond, "", analyze.Regression},
		"a wider SLO":                  {gated, gated.Compare, []string{"p50 < 1s"}, 2600 * time.Microsecond, "", analyze.Regression},
		"an accepted cost":             {base, Comparing{}, nil, 2200 * time.Microsecond, "p50 +20%", analyze.NoChange},
		"more than was accepted":       {base, Comparing{}, nil, 2800 * time.Microsecond, "p50 +20%\nthroughput\np95\np90", analyze.Regression},
		"a waived gate and its SLO":    {gated, gated.Compare, nil, 20 * ms, "p50", analyze.NoChange},
	} {
		scripted(t, name, func(s stage) {
			got := s.versus(c.base, func(head *Scenario) { head.Load.Target, head.Compare, head.SLOs = taking(c.slower), c.loosen, c.slos },
				CompareOptions{Options: Options{Accept: strings.Split(c.accept, "\n")}})
			if got.Verdict != c.verdict || strings.Join(got.Accepted, "\n") != c.accept {
				s.Errorf("%s: %s; accepted %q", got.Verdict, got.Summary, got.Accepted)
			}
		})
	}
	scripted(t, "the lines that a failing report prints are enough", func(s stage) {
		c := s.versus(gated, with(taking(20*ms)), CompareOptions{})
		s.expectComparison(c, analyze.Regression, 1, "")
		s.expectComparison(s.versus(gated, with(taking(20*ms)), CompareOptions{Options: Options{Accept: c.ToAccept}}), analyze.NoChange, 0, "")
	})
}

// Each seed slows one request far past its ceiling: throughout, or unless the load hardly draws it, in a quarter of the load.
func TestASlowdownPastTheCeilingNeverExitsZero(t *testing.T) {
	codes := map[int]int{}
	for seed := range uint64(40) {
		scripted(t, strconv.FormatUint(seed, 10), func(s stage) {
			random := rand.New(rand.NewPCG(seed, 25))
			const length = 600 * ms
			weights, slow, factor := []float64{100, 4 + 20*random.Float64(), 0.01}, random.IntN(3), time.Duration(30+random.IntN(30))
			from, to := time.Duration(0), time.Hour
			if slow < 2 && random.IntN(3) > 0 {
				from = time.Duration(random.IntN(4)) * length / 4
				to = from + length/4
			}
			var sides [2]Scenario
			for side := range sides {
				var mix Mix
				var began atomic.Int64 // by this side's latest start
				for i, weight := range weights {
					jitter, starts := rand.New(rand.NewPCG(seed, uint64(3*side+i))), new(sync.Mutex)
					mix = append(mix, Choice{Name: "abc"[i : i+1], Weight: weight, Target: byAge(&began, func(age time.Duration) time.Duration {
						starts.Lock()
						defer starts.Unlock()
						took := time.Duration(float64(ms) * (1 + jitter.Float64()/2))
						if side == 1 && i == slow && age >= from && age < to {
							took *= factor
						}
						return took
					})})
				}
				sides[side] = Scenario{
					Load:      Load{Target: mix, Rate: 200, Duration: length},
					Processes: []Process{{Name: "api", Command: []string{"api", "${api.port}"}, Ready: Ready{Command: []string{"true"}}}},
				}
			}
			starts := make([]fake.Script, 12)
			if trouble := random.IntN(3); trouble > 0 { // a start that fails, or a death under load
				starts[random.IntN(len(starts)-1)] = fake.ExitAfter(time.Duration(trouble-1)*length/2, 1)
			}
			s.script("api.step", fake.ExitAfter(0, 0))
			s.script("api", starts...)
			o := CompareOptions{Budget: time.Duration(1+random.IntN(6000)) * ms, WholeRounds: random.IntN(3) == 0}
			c := s.versus(sides[0], with(sides[1].Load.Target), o)
			if codes[c.ExitCode()]++; c.ExitCode() == 0 {
				s.Errorf("request %d, %d times slower from %s, in %s: %s", slow, factor, from, o.Budget, c.Summary)
			}
			// Whatever rounds are left of it give no pass either.
			study, err := artifacts.OpenStudy(c.Dir)
			for tries := 0; err == nil && len(study.Runs) > 0 && tries < 3; tries++ {
				lost := random.IntN(len(study.Runs))
				study.Runs = slices.Delete(study.Runs, lost, lost+1)
				if err = study.Save(); err == nil {
					c, err = analyze.CheckComparison(s.Context(), study.Dir, analyze.CompareOptions{})
				}
				if err == nil && c.ExitCode() == 0 {
					s.Errorf("with %d runs left: %s", len(study.Runs), c.Summary)
				}
			}
			if err != nil {
				s.Fatal(err)
			}
		})
	}
	if codes[1] < 5 || codes[3] < 5 {
		t.Errorf("the seeds gave exit codes %v, and so try too little of both endings", codes)
	}
}
