package study

import (
	"strings"
	"testing"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/engine"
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
