package analyze

import (
	"slices"

	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/spans"
)

// addBase sets the base's figures beside those of each operation and group.
func addBase(r *SpanReport, base *judge.Spans) {
	type key struct {
		spans.Operation
		value   string
		missing bool
	}
	before := map[key]*Operation{}
	pair := func(now *Operation, k key) {
		now.Base = before[k]
		if now.Base != nil && now.Base.P50Ns > 0 {
			now.Change = new(float64(now.P50Ns)/float64(now.Base.P50Ns) - 1)
		}
		delete(before, k)
	}
	named := func(o Operation) spans.Operation { return spans.Operation{Service: o.Service, Name: o.Name} }
	all := describe(base, nil, true, 0).Operations
	for i, o := range all {
		before[key{Operation: named(o)}] = &all[i]
	}
	for i, o := range r.Operations {
		pair(&r.Operations[i], key{Operation: named(o)})
	}
	r.Gone = slices.DeleteFunc(slices.Clone(all), func(o Operation) bool { return before[key{Operation: named(o)}] == nil })
	if r.GroupBy == "" {
		return
	}
	clear(before)
	groups, _ := groupSpans(base, r.GroupBy, false) // a base without the attribute has no groups
	for i, g := range groups {
		before[key{named(g.Operation), g.Value, g.Missing}] = &groups[i].Operation
	}
	for i, g := range r.Groups {
		pair(&r.Groups[i].Operation, key{named(g.Operation), g.Value, g.Missing})
	}
}
