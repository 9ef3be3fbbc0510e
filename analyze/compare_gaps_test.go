package analyze

import (
	"strings"
	"testing"
	"time"
)

func TestAGateWithoutAFigureIsNeverDroppedInSilence(t *testing.T) {
	renamed := func(d *draft) {
		traced(100)(d)
		d.spans = strings.ReplaceAll(d.spans, "query", "select")
	}
	slowAndSilent := func(d *draft) {
		traced(0)(d)
		for i := range d.samples {
			d.samples[i].Done += time.Millisecond
		}
	}
	for name, c := range map[string]struct {
		base, head func(*draft)
		verdict    Verdict
		says       string
	}{
		"both sides send their spans":       {traced(100), traced(100), NoChange, ""},
		"head sends none":                   {traced(100), traced(0), Invalid, "spans are missing"},
		"which does not hide a regression":  {traced(100), slowAndSilent, Regression, ""},
		"neither sends any":                 {traced(0), traced(0), NoChange, "not gated, because the base sent no spans: calls_per_trace"},
		"head has no span of the same name": {traced(100), renamed, NoChange, "not gated, because only the base has a figure: span(query, service=w).per_trace"},
	} {
		t.Run(name, func(t *testing.T) {
			base, head := newDraft(), newDraft()
			c.base(base)
			c.head(head)
			got, err := CompareRuns(t.Context(), base.store(t), head.store(t), CompareOptions{})
			if err != nil {
				t.Fatal(err)
			}
			says := got.Summary + strings.Join(got.Warnings, "\n")
			if got.Verdict != c.verdict || !strings.Contains(says, c.says) || c.says == "" && strings.Contains(says, "not gated") {
				t.Errorf("%s: %s", got.Verdict, says)
			}
		})
	}
}
