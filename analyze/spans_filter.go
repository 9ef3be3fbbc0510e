package analyze

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

// filter keeps the traces that the options select, and marks the spans in them that match. If that
// is none, the error says what there was to choose from.
func filter(d *judge.Spans, o SpanOptions) error {
	timed := !o.Since.IsZero() || !o.Until.IsZero()
	if len(o.Services)+len(o.Operations)+len(o.Attributes) == 0 && !timed {
		return nil
	}
	all := d.Store
	rows, why := matchSpans(all, o)
	d.Rows = make([]uint32, 0, len(rows))
	d.Store = all.Select(func(t int) bool {
		lo, hi := all.Trace(t)
		if timed {
			ns, _ := timeRange(all, lo, hi)
			if start := time.Unix(0, ns); start.Before(o.Since) || !o.Until.IsZero() && !start.Before(o.Until) {
				return false
			}
		}
		if !slices.ContainsFunc(rows[lo:hi], func(row uint32) bool { return row != judge.LeftOut }) {
			return false
		}
		d.Rows = append(d.Rows, rows[lo:hi]...)
		return true
	})
	switch {
	case d.Store.Len() > 0:
		return nil
	case why != "":
		return errors.New("no span matches the filters: " + why)
	case timed:
		start, end := timeRange(all, 0, int32(all.Len()))
		clock := func(ns int64) string { return time.Unix(0, ns).UTC().Format(time.RFC3339Nano) }
		return fmt.Errorf("no span matches the filters: the spans run from %s to %s", clock(start), clock(end))
	}
	return errors.New("no span matches all of the filters at once")
}

// matchSpans returns the operation of each span that matches, and judge.LeftOut for the others. why names a
// filter that can match nothing.
func matchSpans(s *spans.Store, o SpanOptions) (rows []uint32, why string) {
	matching := func(patterns []string) func(string) bool {
		patterns = slices.Clone(patterns)
		for i := range patterns {
			patterns[i] = spans.Name(patterns[i])
		}
		return text.Wildcards(patterns...)
	}
	services, names := matching(o.Services), matching(o.Operations)
	rowOf := make([]uint32, len(s.Ops))
	var anyService, anyName bool
	for n, op := range s.Ops {
		service, name := services(spans.Name(op.Service)), names(spans.Name(op.Name))
		anyService, anyName, rowOf[n] = anyService || service, anyName || name, judge.LeftOut
		if service && name {
			rowOf[n] = uint32(n)
		}
	}
	if !anyService {
		why = "the services are " + text.Choices(o.Services[0], s.Ops, func(op spans.Operation) string { return op.Service })
	} else if !anyName {
		why = "the operations are " + text.Choices(o.Operations[0], s.Ops, func(op spans.Operation) string { return op.Name })
	}
	rows = make([]uint32, s.Len())
	for i, op := range s.Op {
		rows[i] = rowOf[op]
	}
	for _, key := range slices.Sorted(maps.Keys(o.Attributes)) {
		values, of := attributeValues(s, key)
		wanted := make([]bool, len(values)+1)
		for _, value := range o.Attributes[key] {
			if n, ok := slices.BinarySearch(values, spans.Shorten(value)); ok {
				wanted[n] = true
			}
		}
		if !slices.Contains(wanted, true) {
			why = cmp.Or(why, noSuchValue(s, key, values))
		}
		for i, value := range of {
			if !wanted[value] {
				rows[i] = judge.LeftOut
			}
		}
	}
	return rows, why
}

func noSuchValue(s *spans.Store, key string, values []string) string {
	switch {
	case slices.Contains(s.Quality.IDLikeKeys, key):
		return fmt.Sprintf("no span has that value of %q", key)
	case len(values) > 0:
		return fmt.Sprintf("the values of %q are %s", key, text.Choices("", values, func(v string) string { return v }))
	case len(s.Attributes) == 0:
		return "the spans have no attributes"
	}
	return fmt.Sprintf("no span has the attribute %q; the keys are %s", key, text.Choices(key, s.Attributes, func(a spans.Attribute) string { return a.Key }))
}

// attributeValues returns the sorted values of a key, and for each span the index of the one that it
// has: its own, or else its resource's, or else its parent's. The index len(values) means none.
func attributeValues(s *spans.Store, key string) (values []string, of []uint32) {
	of = make([]uint32, s.Len())
	if key == "service.name" {
		index := make([]uint32, len(s.Ops))
		for n, op := range s.Ops {
			if n == 0 || op.Service != s.Ops[n-1].Service {
				values = append(values, op.Service)
			}
			index[n] = uint32(len(values) - 1)
		}
		for i, op := range s.Op {
			of[i] = index[op]
		}
		return values, of
	}
	lo, hi := s.Values(spans.Shorten(key))
	for _, a := range s.Attributes[lo:hi] {
		values = append(values, a.Value)
	}
	for i := range int32(s.Len()) {
		of[i] = uint32(len(values))
		if s.Parent[i] >= 0 {
			of[i] = of[s.Parent[i]]
		}
		for _, attrs := range [...][]spans.AttrID{s.ResourceAttrs(i), s.Attrs(i)} {
			for _, a := range attrs {
				if lo <= a && a < hi {
					of[i] = uint32(a - lo)
				}
			}
		}
	}
	return values, of
}

// groupSpans splits the table by the values of an attribute.
func groupSpans(d *judge.Spans, key string, ownTime bool) ([]SpanGroup, error) {
	s := d.Store
	if slices.Contains(s.Quality.IDLikeKeys, key) {
		return nil, fmt.Errorf("cannot group by %q: it has more than %s distinct values", key, units.Count(spans.MaxValues))
	}
	values, rows := attributeValues(s, key)
	if len(values) == 0 {
		return nil, errors.New("cannot group: " + noSuchValue(s, key, nil))
	}
	type pair struct{ op, value uint32 }
	var pairs []pair
	numbers := map[pair]uint32{}
	for i, op := range d.Rows {
		if op == judge.LeftOut {
			rows[i] = judge.LeftOut
			continue
		}
		p := pair{op, rows[i]}
		n, ok := numbers[p]
		if !ok {
			if len(pairs) == spans.MaxOperations {
				return nil, fmt.Errorf("cannot group by %q: that makes more than %s rows; filter first", key, units.Count(spans.MaxOperations))
			}
			n = uint32(len(pairs))
			numbers[p], pairs = n, append(pairs, p)
		}
		rows[i] = n
	}
	table := tabulate(s, rows, len(pairs), ownTime)
	slices.SortFunc(pairs, func(a, b pair) int { return cmp.Or(cmp.Compare(a.op, b.op), cmp.Compare(a.value, b.value)) })
	groups := make([]SpanGroup, len(pairs))
	for n, p := range pairs {
		g := &groups[n]
		g.Operation, g.Missing = table[numbers[p]], int(p.value) == len(values)
		g.Service, g.Name = s.Ops[p.op].Service, s.Ops[p.op].Name
		if !g.Missing {
			g.Value = values[p.value]
		}
	}
	return groups, nil
}
