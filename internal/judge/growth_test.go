package judge

import (
	"math"
	"math/rand/v2"
	"regexp"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/slo"
)

// holding is a run in which api holds so many megabytes at each second, and db always 10.
func holding(length time.Duration, megabytes func(second float64) float64) *Run {
	r := &Run{Stored: &artifacts.Run{}, Multiplier: 1, End: length}
	r.Stored.Scenario.Processes, r.Stored.Cap.Asked.Memory = []artifacts.Process{{Name: "api"}, {Name: "db"}}, 8<<30
	random := rand.New(rand.NewPCG(1, 1))
	for at := time.Duration(0); at <= length; at += max(50*ms, length/5000) {
		api, db := int64((megabytes(at.Seconds())+random.Float64()/10)*(1<<20)), int64(10<<20)
		r.Readings = append(r.Readings, artifacts.Reading{
			At: at, Counters: artifacts.Counters{Memory: api + db}, Processes: map[string]artifacts.Counters{"api": {Memory: api}, "db": {Memory: db}},
		})
	}
	return r
}

func growthSLO(t *testing.T, r *Run, prefix string) Result {
	t.Helper()
	o, err := slo.Parse(prefix + "memory_growth < 1M/min")
	if err != nil {
		t.Fatal(err)
	}
	return r.Measure(o)
}

func leak(second float64) float64 { return 20 + 4096*second/3600 }

func TestALongerRunSettlesWhatAShortOneCannot(t *testing.T) {
	for name, c := range map[string]struct {
		megabytes func(float64) float64
		outcome   string
	}{
		"level":          {func(float64) float64 { return 20 }, "met"},
		"a sawtooth":     {func(s float64) float64 { return 200 + 2*math.Mod(s, 100) }, "met"},
		"a cache":        {func(s float64) float64 { return 20 + 30*min(1, s/40) }, "met"},
		"a leak":         {leak, "missed"},
		"a leak in both": {func(s float64) float64 { return 300 + s/6 + 20*math.Mod(s, 3) }, "missed"},
	} {
		t.Run(name, func(t *testing.T) {
			length := 5 * time.Second
			expect(t, growthSLO(t, holding(length, c.megabytes), ""), "untrusted", "too short to tell")
			for range 12 {
				result := growthSLO(t, holding(length, c.megabytes), "")
				if !result.Untrusted {
					expect(t, result, c.outcome, "the trend lies between")
					return
				}
				needed, err := time.ParseDuration(regexp.MustCompile(`\S+$`).FindString(result.Note))
				if err != nil || needed <= length {
					t.Fatalf("after %s: %s", length, result.Note)
				}
				length = needed
			}
			t.Errorf("%s was still too short", length)
		})
	}
}

func TestGrowthIsOfTheProcessThatIsNamed(t *testing.T) {
	r := holding(2*time.Minute, leak)
	expect(t, growthSLO(t, r, "process(api)."), "missed", "")
	expect(t, growthSLO(t, r, "process(db)."), "met", "")
	expect(t, growthSLO(t, r, "process(web)."), "untrusted", "api")
}

func TestAJVMMayFillItsHeap(t *testing.T) {
	r := holding(time.Minute, leak)
	r.Stored.Scenario.Processes[0].JVM = true
	expect(t, growthSLO(t, r, ""), "untrusted", "before it is collected")
}

func TestARestartDoesNotHideALeak(t *testing.T) {
	r := holding(4*time.Minute, func(s float64) float64 { return leak(math.Mod(s, 130)) })
	r.Stored.Faults = []artifacts.Fault{{At: 130 * time.Second, Action: "restart"}}
	r.Outages = []Outage{{From: 130 * time.Second, To: 131 * time.Second}}
	expect(t, growthSLO(t, r, ""), "missed", "")
}

func TestAJobHasNoGrowth(t *testing.T) {
	r := holding(time.Minute, leak)
	r.Stored.Scenario.Processes = []artifacts.Process{{Name: artifacts.LoadProcess}}
	r.Stored.Scenario.Load.Kind = artifacts.CommandLoad
	if expect(t, growthSLO(t, r, ""), "untrusted", "stays up"); r.Growth("") != nil {
		t.Error("it has a trend")
	}
}
