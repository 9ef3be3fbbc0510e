package document

import (
	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/text/units"
)

// moveTable has what moved most among the system's own metrics.
func moveTable(moves []analyze.Move) *Table {
	t := &Table{Columns: []Column{
		{Head: "Its own metrics that moved most", Kind: Name, Most: 120},
		{Head: "Base"}, {Head: "Head"}, {Head: "Change"},
	}}
	for _, m := range moves {
		base, change := "-", "new"
		if m.Base != nil {
			base, change = m.Unit.Format(*m.Base), "from 0"
		}
		if m.Base != nil && *m.Base != 0 {
			change = units.Change(m.Head / *m.Base - 1)
		}
		t.row(m.Metric, base, m.Unit.Format(m.Head), change)
	}
	return t
}
