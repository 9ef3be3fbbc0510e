package compare

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/report"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/slo"
)

const kilo, mega = 1 << 10, 1 << 20

// A heap starts a process afresh, and gives its memory after so many operations.
type heap func(*rand.Rand) func(operations float64) float64

// keeping fills a young heap of 4M with garbage, which hides what it keeps until then.
func keeping(each, most float64) heap {
	return func(r *rand.Rand) func(float64) float64 {
		return func(n float64) float64 {
			return mega + max(min(5*kilo*n, 4*mega), min(each*n, most)) + r.Float64()*mega/2
		}
	}
}

// enlarged grows by steps of 30M, at random and ever more seldom, as a JVM's does.
func enlarged(r *rand.Rand) func(float64) float64 {
	var steps []float64
	for range 6 {
		steps = append(steps, 2000*math.Pow(60, r.Float64()))
	}
	slices.Sort(steps)
	return func(n float64) float64 {
		taken, _ := slices.BinarySearch(steps, n)
		return min(20*mega+10*kilo*n, 110*mega) + 30*mega*float64(taken)
	}
}

// churning has a cache of 30M, and collects what that drops each time that its heap has come to 120M.
func churning(r *rand.Rand) func(float64) float64 {
	floor := (65 + 20*r.Float64()) * mega
	return func(n float64) float64 {
		if taken := 3000 * n; taken > 120*mega {
			return floor + math.Mod(taken-120*mega, 90*mega)
		}
		return mega + 3000*n
	}
}

var level, leaking = keeping(0, 0), keeping(3000, math.Inf(1))

// playSoaks ends each round when it is settled, or else after so many operations; a later one, twice as many.
func playSoaks(t *testing.T, seed uint64, study artifacts.Study, most int, base, head heap) (*Rounds, Ruling) {
	t.Helper()
	study.FalseAlarms = stats.FalseAlarms
	terms, err := TermsOf(&study)
	if err != nil {
		t.Fatal(err)
	}
	r, random := New(terms), rand.New(rand.NewPCG(seed, 0))
	r.system = &artifacts.Run{Scenario: artifacts.Scenario{Processes: []artifacts.Process{{Name: "api"}, {Name: "db"}}}}
	for r.WantsSoak() {
		var soak Soak
		lives := [2]func(float64) float64{base(random), head(random)}
		for n := 0; n <= most*min(2, 1+len(r.soaks)); n += max(16, n/8) {
			for side, life := range lives {
				held := map[string]int64{"api": int64(life(float64(n))), "db": mega}
				soak[side] = append(
					soak[side],
					artifacts.Stage{Operations: n, Memory: held["api"] + held["db"], Processes: held},
				)
			}
			if open, enough := r.Gains(soak, false); enough && len(open) == 0 {
				break
			}
		}
		r.soaks = append(r.soaks, soak)
	}
	return r, r.Rule(true)
}

func TestWhatIsNoLeakNeverFailsGrowth(t *testing.T) {
	for name, sides := range map[string][2]heap{
		"nothing is kept":                 {level, level},
		"a store grows on both sides":     {keeping(20*kilo, math.Inf(1)), keeping(21*kilo, math.Inf(1))},
		"head has a new cache":            {level, keeping(3000, 60*mega)},
		"heaps are enlarged by turns":     {enlarged, enlarged},
		"head's new cache leaves garbage": {level, churning},
		"head mends a leak":               {leaking, level},
	} {
		for seed := range uint64(80) {
			if _, found := playSoaks(t, seed, artifacts.Study{}, 60_000+1000*int(seed), sides[0], sides[1]); found.Verdict == stats.Up {
				t.Fatalf("%s, seed %d: %+v", name, seed, found.Outcomes)
			}
		}
	}
}

func TestLevelMemoryIsBoundedByOneShortRound(t *testing.T) {
	r, found := playSoaks(t, 1, artifacts.Study{}, 1e6, level, level)
	sent := r.Leak()[1]
	if len(r.soaks) != 1 || sent[len(sent)-1].Operations > 6000 || found.Outcomes[0].Verdict != stats.Within {
		t.Errorf("%d rounds, the last ending at %+v: %+v", len(r.soaks), sent[len(sent)-1], found.Outcomes)
	}
}

func TestALeakFailsOnceItIsConfirmedAndCanBeAccepted(t *testing.T) {
	for seed := range uint64(100) {
		r, found := playSoaks(t, seed, artifacts.Study{}, 20_000, level, leaking)
		if found.Verdict != stats.Up || len(r.soaks) != 2 || math.Abs(found.Outcomes[0].Head-3000) > 300 {
			t.Fatalf("seed %d, %d rounds: %+v", seed, len(r.soaks), found.Outcomes)
		}
		_, again := playSoaks(t, seed, artifacts.Study{Accepted: toAccept(found.Outcomes, nil)}, 20_000, level, leaking)
		if o := again.Outcomes[0]; o.Verdict != stats.Within || !o.Accepted {
			t.Fatalf("seed %d, accepted: %+v", seed, o)
		}
	}
	waived := artifacts.Study{Accepted: []string{"memory_growth"}}
	if r, _ := playSoaks(t, 1, waived, 20_000, level, leaking); len(r.soaks) > 0 {
		t.Error("a gate that is waived had a soak round")
	}
}

func TestGrowthThatDoesNotComeAgainIsNoLeak(t *testing.T) {
	starts := 0
	once := func(r *rand.Rand) func(float64) float64 {
		if starts++; starts == 1 {
			return leaking(r)
		}
		return level(r)
	}
	if _, found := playSoaks(t, 1, artifacts.Study{}, 20_000, level, once); starts != 2 ||
		found.Outcomes[0].Verdict != stats.Within {
		t.Errorf("after %d starts: %+v", starts, found.Outcomes)
	}
}

func TestAGateOnEachProcessFailsOnlyTheOneThatLeaks(t *testing.T) {
	_, found := playSoaks(t, 1, artifacts.Study{Metric: "process(*).memory_growth"}, 20_000, level, leaking)
	if got := Failed(found); len(got) != 1 ||
		got[0] != (slo.Objective{Scope: slo.Process, Name: "api", Metric: slo.MemoryGrowth}) {
		t.Errorf("failed: %+v", got)
	}
}

func TestTooFewOperationsAreNeverShownAsAPass(t *testing.T) {
	r, found := playSoaks(t, 1, artifacts.Study{}, 500, level, leaking)
	var c report.Comparison
	Summarise(&c, found, r.terms, 0)
	if len(c.Gates) > 0 || !strings.Contains(strings.Join(c.Warnings, "\n"), "could hide a leak") {
		t.Errorf("by default: %+v, %q", c.Gates, c.Warnings)
	}
	if _, found = playSoaks(t, 1, artifacts.Study{Metric: "memory_growth"}, 500, level, leaking); found.Outcomes[0].Bounded {
		t.Errorf("when it is named: %+v", found.Outcomes[0])
	}
}
