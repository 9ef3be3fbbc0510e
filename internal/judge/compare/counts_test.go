package compare

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/test/madeup"
)

// A version starts a system afresh.
type version func(*rand.Rand) madeup.System

func making(n func(random *rand.Rand, seq uint64) int, slos ...string) version {
	return func(random *rand.Rand) madeup.System {
		return madeup.System{SLOs: slos, Operation: func(_ string, seq uint64) []madeup.Call { return madeup.Repeat("SELECT", n(random, seq)) }}
	}
}

func always(n int, slos ...string) version {
	return making(func(*rand.Rand, uint64) int { return n }, slos...)
}

func playCounts(t *testing.T, seed uint64, study artifacts.Study, operations int, base, head version) Ruling {
	t.Helper()
	study.FalseAlarms = stats.FalseAlarms
	terms, err := TermsOf(&study)
	r, random := New(terms), rand.New(rand.NewPCG(seed, 0))
	for err == nil && r.WantsCount() {
		err = r.AddCountingRound(madeup.Counting(t, base(random), operations, "list"), madeup.Counting(t, head(random), operations, "list"))
	}
	if err != nil {
		t.Fatal(err)
	}
	return r.Rule(false)
}

func TestIdenticalCodeNeverFailsACount(t *testing.T) {
	for name, same := range map[string]version{
		"a cache that misses at random": making(func(r *rand.Rand, _ uint64) int { return 1 + 5*r.IntN(2) }, "calls(db).per_op <= 3.5"),
		"a count that follows the data": making(func(_ *rand.Rand, seq uint64) int { return int(seq * 7 % 30) }),
		"a cache that is ready late": func(r *rand.Rand) madeup.System {
			ready := r.Uint64N(41)
			return making(func(_ *rand.Rand, seq uint64) int { return int(3 - 2*min(1, seq/(ready+1))) })(r)
		},
		"a poll of the same query": func(r *rand.Rand) madeup.System {
			s := always(1)(r)
			s.Poll, s.Polling = "SELECT", time.Duration(1+r.IntN(20))*time.Millisecond
			return s
		},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(25) {
				found := playCounts(t, seed, artifacts.Study{}, 41, same, same)
				if found.Verdict == stats.Up || len(found.Misses) > 0 || slices.ContainsFunc(found.Outcomes, func(o Outcome) bool { return !o.Bounded }) {
					t.Errorf("seed %d: %v %+v", seed, found.Verdict, found.Misses)
				}
			}
		})
	}
}

func TestACountThatRisesFails(t *testing.T) {
	for name, c := range map[string]struct {
		base, head version
		operations int
		study      artifacts.Study
		rounds     int // in which it fails; zero if it holds
	}{
		"one more":              {always(2), always(3), 41, artifacts.Study{}, 3},
		"from none":             {always(0), always(1), 41, artifacts.Study{}, 3},
		"a loop over the data":  {always(2), making(func(_ *rand.Rand, seq uint64) int { return 2 + int(seq%4/3*20) }), 41, artifacts.Study{}, 3},
		"a loop of random size": {always(2), making(func(r *rand.Rand, _ uint64) int { return 2 + r.IntN(40) }), 41, artifacts.Study{}, 3},
		"in few operations":     {always(2), always(21), 3, artifacts.Study{}, 5},
		"past an SLO alone":     {always(20, "calls(db).per_op <= 20"), always(21), 41, artifacts.Study{}, 3},
		"within the tolerance":  {always(20), always(21), 41, artifacts.Study{}, 0},
		"accepted":              {always(2), always(3), 41, artifacts.Study{Accepted: []string{"op(list).calls(*).per_op +60%"}}, 0},
		"more than is accepted": {always(2), always(4), 41, artifacts.Study{Accepted: []string{"op(list).calls(db).per_op +60%"}}, 3},
	} {
		found := playCounts(t, 1, c.study, c.operations, c.base, c.head)
		if failed := found.Verdict == stats.Up; failed != (c.rounds > 0) || found.CountingRounds != max(1, c.rounds) {
			t.Errorf("%s: %v after %d rounds", name, found.Verdict, found.CountingRounds)
		}
	}
}

func TestAGateThatWasAskedForIsNeverPassedOnUnknownCalls(t *testing.T) {
	hidden := func(r *rand.Rand) madeup.System {
		s := always(0)(r)
		s.Bypassed = true
		return s
	}
	asked := playCounts(t, 1, artifacts.Study{Gates: []string{"calls(db).per_op +10%"}}, 41, always(2), hidden)
	if o := asked.Outcomes[0]; o.Gap != OnlyInBase || o.Bounded {
		t.Errorf("%+v", o)
	}
	if usual := playCounts(t, 1, artifacts.Study{}, 41, always(2), hidden); len(usual.Uncounted) != 1 || len(usual.Outcomes) > 0 {
		t.Errorf("%+v", usual)
	}
}

func TestAnSLOOnUnknownCallsLeavesTheComparisonOpen(t *testing.T) {
	hidden := func(r *rand.Rand) madeup.System {
		s := always(0, "calls(db).per_op <= 3")(r)
		s.Bypassed = true
		return s
	}
	if found := playCounts(t, 1, artifacts.Study{}, 41, hidden, hidden); len(found.Misses) != 1 || found.Misses[0].Unjudged == 0 || len(found.Uncounted) != 1 {
		t.Errorf("%+v", found)
	}
}
