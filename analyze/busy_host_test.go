package analyze

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
)

func TestABusyHostIsNotTheSystemsFailure(t *testing.T) {
	const ms = time.Millisecond
	// Of two cores, for a second of 100 operations.
	type host struct{ used, others, pressure, throttled float64 }
	crowded := host{used: 0.1, others: 1.9, pressure: 0.6}
	for name, c := range map[string]struct {
		host
		latency, growth time.Duration
		slo             string
		want            Verdict
	}{
		"the wait explains the miss":     {crowded, 8 * ms, 0, "p50 < 4ms", Invalid},
		"a tail meets whole waits":       {host{used: 0.1, others: 1.9, pressure: 0.1}, ms, ms / 20, "p99 < 4ms", Invalid},
		"but not every operation does":   {host{used: 0.1, others: 1.9, pressure: 0.1}, 8 * ms, 0, "p99 < 4ms", Fail},
		"a pass stands":                  {crowded, 8 * ms, 0, "p50 < 9ms", Pass},
		"far more than the wait":         {crowded, 80 * ms, 0, "p50 < 10ms", Fail},
		"CPU time is not waiting":        {crowded, 8 * ms, 0, "cpu_per_op < 900us", Fail},
		"a rate that was never offered":  {crowded, 8 * ms, 0, "throughput > 110/s", Fail},
		"busy, but it did not wait":      {host{used: 0.1, others: 1.9}, 8 * ms, 0, "p50 < 7ms", Fail},
		"it fills the cores by itself":   {host{used: 1.9, others: 0.1, pressure: 1}, 8 * ms, 0, "p50 < 7.9ms", Fail},
		"it waits for its own threads":   {host{used: 0.3, pressure: 0.6}, 8 * ms, 0, "p50 < 7ms", Fail},
		"it waits for its quota":         {host{0.1, 1.9, 0.6, 1}, 8 * ms, 0, "p50 < 7ms", Fail},
		"a backlog that the wait built":  {host{used: 0.5, others: 1.5, pressure: 0.5}, 8 * ms, 2 * ms, "p50 < 20ms", Invalid},
		"a backlog that it builds alone": {host{used: 1.4, others: 0.6, pressure: 1}, 8 * ms, 20 * ms, "p50 < 20ms", Fail},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDraft()
			d.Host.Cores = 2
			for i := range d.samples {
				d.samples[i].Done = d.samples[i].Due + c.latency + time.Duration(i)*c.growth
			}
			w, err := artifacts.Create(t.TempDir(), &d.Run)
			if err != nil {
				t.Fatal(err)
			}
			err = w.WriteSamples(d.samples)
			for i := range 11 {
				of := func(share float64) time.Duration { return time.Duration(share * float64(i) * float64(100*ms)) }
				err = errors.Join(err, w.WriteReading(artifacts.Reading{
					At: time.Second + of(1), HostIdle: time.Hour + of(2-c.used-c.others),
					Counters: artifacts.Counters{CPU: of(c.used), CPUPressure: of(c.pressure), ThrottledPeriods: int64(c.throttled) * int64(i)},
				}))
			}
			if err := errors.Join(err, w.Close()); err != nil {
				t.Fatal(err)
			}
			r, err := Check(t.Context(), d.Dir, CheckOptions{SLOs: []string{c.slo}})
			if err != nil {
				t.Fatal(err)
			}
			if busy := c.want == Invalid; r.Verdict != c.want || r.SLOs[0].BusyHost != busy || strings.Contains(r.SLOs[0].Note, "quieter machine") != busy {
				t.Errorf("%s: %v", r.Verdict, r.Reasons)
			}
		})
	}
}
