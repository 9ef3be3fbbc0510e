package study

import (
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/engine"
	"github.com/perfcage/perfcage/internal/judge/compare"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/scenario/schema"
)

func planFor(t *testing.T, l schema.Load) *scenario.Plan {
	t.Helper()
	api := schema.Process{
		Name:    "api",
		Command: []string{"api", "${self.addr}"},
		Limits:  schema.Limits{Memory: 100 << 20},
	}
	plan, err := scenario.Resolve(schema.Scenario{Processes: []schema.Process{api}, Load: l}, scenario.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestASoakRoundPressesOnlyWhatIsItsOwn(t *testing.T) {
	own, deployed := schema.HTTP{URL: "http://${api.addr}/"}, schema.HTTP{URL: "https://shop.test/"}
	for name, c := range map[string]struct {
		load    schema.Load
		outside bool
		rate    float64
		callers int
	}{
		"a rate gives way":                {schema.Load{Rate: 5, Count: 9, Target: own}, false, 0, 16},
		"within the stated concurrency":   {schema.Load{Rate: 5, Count: 9, Concurrency: 2, Target: own}, false, 0, 2},
		"a closed loop keeps its callers": {schema.Load{Count: 9, Target: own}, false, 0, 1},
		"another host keeps its rate":     {schema.Load{Rate: 5, Count: 9, Target: deployed}, false, 5, scenario.OpenConcurrency},
		"so does a system that calls one": {schema.Load{Rate: 5, RampTo: 2, Count: 9, Target: own}, true, 2, scenario.OpenConcurrency},
	} {
		v := &version{plan: planFor(t, c.load)}
		playing := &comparison{versions: [2]*version{v, v}, outside: c.outside}
		if got := v.plan.ForSoak(playing.reachesOutside()).Load.Plan; got.Rate != c.rate ||
			got.Concurrency != c.callers {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestASoakRoundStopsBeforeItDoesHarm(t *testing.T) {
	plan := planFor(t, schema.Load{Count: 9, Target: schema.HTTP{URL: "http://${api.addr}/"}})
	for name, c := range map[string]struct {
		stage       artifacts.Stage
		usualErrors float64
		why         string
	}{
		"all is well":           {artifacts.Stage{Operations: 1000, Memory: 700 << 20}, 0, ""},
		"errors are as usual":   {artifacts.Stage{Operations: 1000, Failed: 110}, 0.1, ""},
		"errors are new":        {artifacts.Stage{Operations: 1000, Failed: 20}, 0, "failed"},
		"the cage is near full": {artifacts.Stage{Memory: 900 << 20}, 0, "memory cap"},
		"a process is":          {artifacts.Stage{Processes: map[string]int64{"api": 90 << 20}}, 0, "memory cap"},
	} {
		s := soak{plans: [2]*scenario.Plan{plan, plan}, caps: [2]int64{1 << 30, 1 << 30}, usualErrors: c.usualErrors}
		safe := s.isSafe([2]*engine.Soak{1: {Stages: []artifacts.Stage{c.stage}}})
		if safe != (c.why == "") || !strings.Contains(s.cutShort, c.why) {
			t.Errorf("%s: %v, %q", name, safe, s.cutShort)
		}
	}
}

func TestABoundThatTheBaseUndoesEndsASoakRoundTooSoon(t *testing.T) {
	stages := func(dip int64) (all []artifacts.Stage) {
		for n := 0; n <= 4400; n += 100 {
			all = append(all, artifacts.Stage{At: time.Duration(n) * time.Millisecond, Operations: n, Memory: 8 << 20})
			if n > 3000 {
				all[len(all)-1].Memory -= dip
			}
		}
		return all
	}
	terms, err := compare.TermsOf(&artifacts.Study{FalseAlarms: stats.FalseAlarms, Metric: "memory_growth"})
	if err != nil {
		t.Fatal(err)
	}
	rounds := compare.New(terms)
	system := &artifacts.Run{Dir: t.TempDir(), Scenario: artifacts.Scenario{Processes: []artifacts.Process{{Name: "api"}}}}
	if err := rounds.AddSoakRound(system, system); err != nil {
		t.Fatal(err)
	}
	for dip, want := range map[int64]bool{0: false, 1 << 20: true} {
		s := soak{rounds: rounds, longest: time.Minute, patient: true, played: compare.Soak{1: stages(0)}}
		if s.goesOn() {
			t.Fatal("level memory keeps head going")
		}
		if s.played[0] = stages(dip); s.endedTooSoon() != want {
			t.Errorf("the base gives back %d bytes, and too soon is %v", dip, !want)
		}
		if s.least = 8800; !s.goesOn() {
			t.Error("the next round stops where this one did")
		}
	}
}
