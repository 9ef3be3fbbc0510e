package scenarios

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/cluster/stage"
	"github.com/perfcage/perfcage/perf"
)

// Measures what each stage adds to the one before, side by side. It gates nothing.
func TestLadder(t *testing.T) {
	if os.Getenv("PERF_LADDER") != "1" {
		t.Skip("a measurement of about 100 s: set PERF_LADDER=1 to make it")
	}
	t.Setenv("PERF_RUN", "1")
	options, err := perf.OptionsFromEnv()
	if err != nil {
		t.Fatal(err)
	}
	table := []string{"| Stage | Adds to p50 | Adds to CPU per task | Rounds |", "|---|--:|--:|--:|"}
	for s := stage.Builder; s <= stage.Plugin; s++ {
		base, head := rung(t, s-1), rung(t, s)
		// A comparison ends once it is sure which side of the tolerance the change is on. A large
		// cost is measured again against its own size, so that the whole budget narrows its interval.
		o := perf.CompareOptions{Options: options, Gates: []string{"p50"}, Tolerance: 0.01, Budget: 16 * time.Second}
		c, err := perf.Compare(t.Context(), base, head, o)
		if err == nil && c.Verdict == analyze.Regression && c.Change > 0.5 {
			o.Tolerance = c.Change
			c, err = perf.Compare(t.Context(), base, head, o)
		}
		if err != nil {
			t.Fatal(err)
		}
		if c.Verdict == analyze.Invalid {
			t.Fatalf("%s: %s", s, strings.Join(c.Reasons, "\n"))
		}
		table = append(table, fmt.Sprintf("| %s | %s | %s | %d |", s, added(c, "p50"), added(c, "cpu_per_op"), c.Rounds))
	}
	t.Log("\n" + strings.Join(table, "\n"))
}

func rung(t *testing.T, s stage.Stage) perf.Scenario {
	t.Helper()
	scenario := settings.Scenario(binary(t), newDriver(s.Shape(settings.Reads)), false)
	scenario.Name, scenario.Load.Count, scenario.Load.Duration = "ladder-"+s.String(), 0, 600*time.Millisecond
	return scenario
}

// added is a metric's change in milliseconds, with its interval.
func added(c *analyze.Comparison, metric string) string {
	at := slices.IndexFunc(c.Metrics, func(m analyze.Change) bool { return m.Metric == metric })
	if at < 0 || c.Metrics[at].Low == nil || c.Metrics[at].High == nil {
		return "not known"
	}
	m := c.Metrics[at]
	ms := m.Base / float64(time.Millisecond)
	interval := fmt.Sprintf("(%+.2f to %+.2f, at %.3g%%)", *m.Low*ms, *m.High*ms, 100*m.Confidence)
	if *m.Low <= 0 && *m.High >= 0 {
		return "not shown " + interval
	}
	return fmt.Sprintf("%+.2f ms %s", m.Change*ms, interval)
}
