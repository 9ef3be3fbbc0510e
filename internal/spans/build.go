package spans

import (
	"maps"
	"slices"
)

// A Span is one input to Build.
type Span struct {
	Trace, ID, Parent uint64 // Parent is 0 for a root
	Service, Name     string
	Start, Dur        int64 // nanoseconds
	Kind              Kind
	Failed            bool
	Message           string
	Attrs, Resource   map[string]string
}

// Build returns the store that a file of these spans would give, in any order. It serves tests,
// and panics past a limit.
func Build(spans []Span) *Store {
	d, t := newDictionary(nil, nil), new(table)
	in := newInterner(d)
	var b batch
	add := func(attrs map[string]string) {
		b.reset()
		for _, key := range slices.Sorted(maps.Keys(attrs)) {
			b.attrs = in.attr(b.attrs, []byte(key), []byte(attrs[key]))
		}
	}
	for _, s := range spans {
		r := row{
			trace:  traceID{lo: s.Trace},
			id:     s.ID,
			parent: s.Parent,
			start:  s.Start,
			dur:    s.Dur,
			name:   in.name([]byte(s.Name), true),
			flags:  Flags(s.Kind),
		}
		if s.Failed {
			r.flags |= Failed
		}
		if s.Dur < 0 {
			r.flags |= negative
		}
		add(s.Resource)
		r.resource = in.resource([]byte(s.Service), withoutDetails(b.attrs))
		add(s.Attrs)
		if s.Message != "" {
			b.attrs = in.hold(b.attrs, statusMessage, []byte(s.Message))
		}
		b.attrs, in.held = in.settle(nil, b.attrs, &r), in.held[:0]
		b.add(&r, 0)
		t.add(b.rows, b.attrs)
	}
	if in.err != nil {
		panic(in.err)
	}
	store, err := finish(t, d, Quality{})
	if err != nil {
		panic(err)
	}
	return store
}
