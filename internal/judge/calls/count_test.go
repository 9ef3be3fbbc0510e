package calls

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/slo"
	"github.com/perfcage/perfcage/test/madeup"
)

func TestACountIsTheOperationsOwn(t *testing.T) {
	two := func(string, uint64) []madeup.Call { return madeup.Repeat("BEGIN", 2) }
	every := func(n uint64, more int) func(string, uint64) []madeup.Call {
		return func(_ string, seq uint64) []madeup.Call {
			if seq%n == 0 {
				return madeup.Repeat("BEGIN", 2+more)
			}
			return two("", 0)
		}
	}
	unfolded := func(_ string, seq uint64) []madeup.Call { return madeup.Repeat(fmt.Sprint("GET /users/", seq), 1) }
	for name, c := range map[string]struct {
		madeup.System
		want float64
	}{
		"alone":                            {madeup.System{Operation: two}, 2},
		"beside a quick poll":              {madeup.System{Operation: two, Polling: 300 * time.Microsecond, Poll: "SELECT jobs"}, 2},
		"beside a poll of its own query":   {madeup.System{Operation: two, Polling: 7 * time.Millisecond, Poll: "BEGIN"}, 2},
		"beside a poll too slow to show":   {madeup.System{Operation: two, Polling: time.Second, Phase: 420 * time.Millisecond, Poll: "SELECT jobs"}, 2},
		"without what the first alone did": {madeup.System{Operation: every(1000, 50)}, 2},
		"with a miss in every fourth":      {madeup.System{Operation: every(4, 1)}, 2.25},
		"with a rare but long loop":        {madeup.System{Operation: every(40, 80)}, 4},
		"beside a rare job of many queries": {madeup.System{Operation: func(_ string, seq uint64) []madeup.Call {
			return append(two("", 0), madeup.Repeat("DELETE old", 20*int(seq/40))...)
		}}, 2},
		"with another name each time": {madeup.System{Operation: unfolded}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			counts, err := Count(madeup.Counting(t, c.System, 41, "list"))
			if err != nil {
				t.Fatal(err)
			}
			f, unknown := counts.Of(slo.Objective{Scope: slo.Op, Name: "list", Service: "db", Metric: slo.Calls})
			if f.PerOp != c.want || unknown != "" || len(f.Statements) != 1 || !slices.Contains([]string{"BEGIN", "GET /users/*"}, f.Statements[0].Name) {
				t.Errorf("%+v, want %v calls; %s", f, c.want, unknown)
			}
		})
	}
}

func TestTheWholeLoadWeighsItsRequestsAndAConnectionIsNoCall(t *testing.T) {
	counts, _ := Count(madeup.Counting(t, madeup.System{Operation: func(request string, _ uint64) []madeup.Call {
		return append(madeup.Repeat("SELECT", len(request)), madeup.Call{Name: "connect", Connect: true})
	}}, 5, "a", "bbb", "ccccc"))
	for metric, want := range map[slo.Metric]float64{slo.Calls: 3, slo.Connections: 1} {
		if f, _ := counts.Of(slo.Objective{Scope: slo.Run, Service: "db", Metric: metric}); f.PerOp != want {
			t.Errorf("%s: %v, want %v", metric, f.PerOp, want)
		}
	}
}

func TestCallsThatWereNotAllSeenAreUnknownAndNotZero(t *testing.T) {
	none := func(string, uint64) []madeup.Call { return nil }
	for callee, want := range map[string]string{"db": "round the relay", "cache": "nothing connected"} {
		counts, _ := Count(madeup.Counting(t, madeup.System{Operation: none, Bypassed: true}, 5, "list"))
		if _, unknown := counts.Of(slo.Objective{Scope: slo.Run, Service: callee, Metric: slo.Calls}); !strings.Contains(unknown, want) {
			t.Errorf("%s: %q", callee, unknown)
		}
	}
	cut := madeup.Counting(t, madeup.System{Operation: none}, 5, "list")
	cut.CallCount++
	if _, err := Count(cut); err == nil {
		t.Error("a file that lacks a call was counted")
	}
}
