package gate

import (
	"fmt"
	"strings"
	"testing"
)

func TestAGateIsASelectorAndATolerance(t *testing.T) {
	for text, want := range map[string]string{
		"p50": "p50 0.05", "P99.9 +10%": "p99.9 0.1", "median 2.5 %": "p50 0.025", "throughput -5%": "throughput 0.05", "p(95)": "p95 0.05",
		"op(*).p50 +10%": "op(*).p50 0.1", "cpu_per_op": "cpu_per_op 0.05", "process(db).memory +20%": "process(db).memory 0.2",
		"errors": "errors 0", "errors +1%": "errors 0.01", "calls_per_trace +0%": "calls_per_trace 0", "recovery +50%": "recovery 0.5",
		`span("a, b <c> 5%", service=db).per_trace`: `span("a, b <c> 5%", service=db).per_trace 0.05`,
	} {
		g, err := Parse(text, 0)
		if got := fmt.Sprint(g, " ", g.Tolerance); err != nil || got != want {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
		if again, err := Parse(g.String(), g.Tolerance); err != nil || again.Objective != g.Objective {
			t.Errorf("%s does not read back: %+v, %v", g, again, err)
		}
	}
	for text, want := range map[string]string{
		"latency": "no metric", "p50 < 5ms": "no metric", "p50 +5": "in percent", "p50 +0%": "allow some", "op(a).memory": "no metric", "": "no metric",
	} {
		if _, err := Parse(text, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}
