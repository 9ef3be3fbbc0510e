package document

import (
	"slices"
	"testing"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/slo"
)

func TestEveryFormListsWhatMoved(t *testing.T) {
	d := Comparison(&analyze.Comparison{Moved: []analyze.Move{
		{Metric: "metric(a).per_op", Unit: slo.Count, Base: new(2.0), Head: 5},
		{Metric: "metric(b).per_op", Unit: slo.Count, Base: new(0.0), Head: 1},
		{Metric: "metric(c).per_op", Unit: slo.Count, Head: 1},
	}})
	for _, form := range []Form{Terminal, Markdown, HTML} {
		var changes []string
		for _, row := range All[*Table](d, form)[0].Rows {
			changes = append(changes, row[3].Text)
		}
		if !slices.Equal(changes, []string{"+150%", "from 0", "new"}) {
			t.Errorf("form %d: %q", form, changes)
		}
	}
}
