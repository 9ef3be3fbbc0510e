package causes

import (
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/profiles"
)

// randomEvidence has latencies that are flat, skewed either way or growing, and counters that may go backwards.
func randomEvidence(random *rand.Rand) Evidence {
	upTo := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d))) }
	e := recordedRun(func(_ int, c *artifacts.Counters) {
		c.ThrottledPeriods, c.Throttled = c.ThrottledPeriods+random.Int64N(4)-1, c.Throttled+upTo(3*tick)-tick/2
		c.CPU, c.MemoryPressure, c.CPUPressure = c.CPU+upTo(2*tick)-tick, c.MemoryPressure+upTo(2*tick), c.CPUPressure+upTo(2*tick)
	})
	e.Samples = e.Samples[:1+random.IntN(120)]
	e.Operations = len(e.Samples)
	shape := random.IntN(4)
	for i := range e.Samples {
		s := &e.Samples[i]
		took := []time.Duration{tick, upTo(upTo(time.Second) + 1), time.Second - upTo(upTo(time.Second)+1), min(time.Duration(i), 20) * tick}[shape] + 1
		s.Done, s.Sent, s.Name = s.Due+took, s.Due+upTo(took), "ab"[random.IntN(2):][:1]
		s.Late = upTo(s.Sent - s.Due + 1)
		if random.IntN(4) == 0 {
			s.Outcome = artifacts.Outcome(random.IntN(4))
		}
	}
	if random.IntN(2) == 0 {
		e.Spans = store(len(e.Samples), func(k *sketch) {
			end := latency(e.Samples[k.n]) / ms
			root := k.span(0, "perfcage "+e.Samples[k.n].Name, 0, end)
			for range random.IntN(4) {
				from := end * (1.2*random.Float64() - 0.1)
				k.span(root, "db query"+strconv.Itoa(random.IntN(2)), from, from+end*random.Float64())
			}
		})
	}
	kind := []string{profiles.CPU, profiles.Mutex, profiles.Heap}[random.IntN(3)]
	withProfile(kind, "main.save", "sync.(*Mutex).Unlock")(&e)
	e.Profiles[0].Total = random.Int64N(1200 * ms)
	e.Run.Faults = []artifacts.Fault{{At: upTo(time.Second), For: upTo(time.Second), Action: "pause"}}
	return e
}

func TestEveryShareIsBetweenZeroAndOne(t *testing.T) {
	printed := regexp.MustCompile(`(\S+)% of`)
	for seed := range uint64(600) {
		random := rand.New(rand.NewPCG(seed, 1))
		in := randomEvidence(random)
		e, _ := Explain(in, Question{
			Latency: true, Limit: []time.Duration{0, tick, time.Second, time.Minute}[random.IntN(4)], Tail: []float64{0, 0.01, 0.25, 0.5, 0.9}[random.IntN(5)],
			CPU: true, Quota: true, Memory: true,
		})
		if in.Spans != nil {
			e.Causes = append(e.Causes, Tail(Requests(in.Spans, MaxRequests)).Causes...)
		}
		said := strings.Join(e.Hints, "\n")
		for _, c := range e.Causes {
			said += "\n" + c.Text
			if !(c.Share >= 0 && c.Share <= 1) {
				t.Fatalf("seed %d: %+v", seed, c)
			}
		}
		for _, m := range printed.FindAllStringSubmatch(said, -1) {
			if n, err := strconv.Atoi(m[1]); err != nil || n < 0 || n > 100 {
				t.Fatalf("seed %d: %s", seed, said)
			}
		}
	}
}
