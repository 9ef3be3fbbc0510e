package spans

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/report"
	"github.com/perfcage/perfcage/internal/text"
)

// A Store holds spans as columns, indexed by an int32 that is the span's only name. It does not
// change once built, so any number of goroutines may read it.
//
// Traces lie one after another, ordered by their earliest start. Within a trace each tree lies in
// pre-order with siblings ordered by start: a parent comes before its children, and the spans under
// i are exactly i+1 to After[i]-1. The children of i are
//
//	for c := i + 1; c < s.After[i]; c = s.After[c] { ... }
//
// Nothing about the order depends on the order of the input.
type Store struct {
	Start  []int64  // Unix nanoseconds, never negative
	Dur    []int64  // nanoseconds, never negative; Start+Dur does not overflow
	Op     []uint32 // index into Ops
	Parent []int32  // -1 for a root
	After  []int32
	Flags  []Flags

	Ops        []Operation // sorted by service, then name
	Attributes []Attribute // indexed by AttrID; sorted by key, then value
	Quality    Quality

	first     []int32 // trace t is the spans first[t] to first[t+1]-1
	traceIDs  []traceID
	textIDs   map[traceID]string
	attrs     []uint32 // per span, into lists
	resource  []uint32 // per span, into resources
	lists     *attrLists
	resources []resource
	details   []string
	linked    map[spanKey]uint32 // the operations of the spans that others have links to
	*redactor
	ids []spanIDs // per span, only with Options.Export
}

type spanIDs struct{ own, parent uint64 }

// An Operation is what spans are counted by.
type Operation struct{ Service, Name string }

// An AttrID is an index into Store.Attributes.
type AttrID uint32

// Kind is a span's kind, numbered as in OTLP.
type Kind uint8

// The kinds of span.
const (
	Unspecified Kind = iota
	Internal
	Server
	Client
	Producer
	Consumer
)

// Name returns a word such as "server", or "" for an unspecified kind.
func (k Kind) Name() string { return strings.ToLower(kindNames[k]) }

// Flags holds a span's kind and its marks.
type Flags uint16

const (
	kindMask Flags = 7

	// Failed marks a span whose status is an error.
	Failed Flags = 1 << (iota + 2)
	// Orphan marks a root that names a parent: one that is absent, untimed or part of a cycle.
	Orphan
	// NoStart marks a span recorded with a length but no start. Its Start is 0.
	NoStart
	// NoOutcome marks a span of which the input does not say whether it failed.
	NoOutcome
	// Detached marks a span that follows from its parent, which does not wait for it.
	Detached

	shared // the server half of a Zipkin span, which has the id of the client half
	untimed
	negative
	malformed
	collected // from a file that was added to a run

	leftOut = untimed | negative | malformed
)

// Kind returns the span's kind.
func (f Flags) Kind() Kind { return Kind(f & kindMask) }

// Len returns the number of spans.
func (s *Store) Len() int { return len(s.Dur) }

// Traces returns the number of traces.
func (s *Store) Traces() int { return len(s.traceIDs) }

// Trace returns the spans of trace t: lo to hi-1, at least one. Its roots are lo, After[lo], and so on.
func (s *Store) Trace(t int) (lo, hi int32) { return s.first[t], s.first[t+1] }

// TraceOf returns the trace that holds span i, by binary search.
func (s *Store) TraceOf(i int32) int {
	t, _ := slices.BinarySearch(s.first, i+1)
	return t - 1
}

// TraceID returns the id of trace t as 32 hex digits, or as it was written if that was no number.
func (s *Store) TraceID(t int) string { return s.traceText(s.traceIDs[t]) }

func (s *Store) traceText(id traceID) string {
	if text, ok := s.textIDs[id]; ok {
		return text
	}
	return fmt.Sprintf("%016x%016x", id.hi, id.lo)
}

// FindTrace returns the trace with this id, in any spelling that a file may use.
func (s *Store) FindTrace(text string) (t int, found bool) {
	id, _ := parseID([]byte(text), 16)
	t = slices.Index(s.traceIDs, id)
	if lo := decimalID(text); t < 0 && lo != 0 {
		// A short number is more likely the beginning of an id.
		t = slices.IndexFunc(s.traceIDs, func(id traceID) bool { return id.lo == lo && lo > math.MaxUint32 })
	}
	return t, t >= 0
}

// End returns the end of span i in Unix nanoseconds.
func (s *Store) End(i int32) int64 { return s.Start[i] + s.Dur[i] }

// Attrs returns the attributes of span i itself. Spans share these slices: do not change them.
// Keys with more than MaxValues distinct values are absent; Quality.IDLikeKeys names them.
func (s *Store) Attrs(i int32) []AttrID {
	attrs, _ := s.split(i)
	return attrs
}

// ResourceAttrs returns the attributes of the resource of span i, without service.name. Like
// Attrs, the slice is shared.
func (s *Store) ResourceAttrs(i int32) []AttrID { return s.resources[s.resource[i]].attrs }

// Values returns the ids lo to hi-1 of the values that key has.
func (s *Store) Values(key string) (lo, hi AttrID) {
	at, _ := slices.BinarySearchFunc(s.Attributes, key, func(a Attribute, key string) int { return strings.Compare(a.Key, key) })
	end := at
	for end < len(s.Attributes) && s.Attributes[end].Key == key {
		end++
	}
	return AttrID(at), AttrID(end)
}

// Named says of each operation whether it has this name and service. An empty service is any, and * stands for
// any text, unless some span has that very name.
func (s *Store) Named(service, name string) []bool {
	matches := s.Matcher(service, name)
	named := make([]bool, len(s.Ops))
	for n, op := range s.Ops {
		named[n] = matches(op)
	}
	return named
}

// Matcher is Named for any operation.
func (s *Store) Matcher(service, name string) func(Operation) bool {
	service, name = Name(service), Name(name)
	inService := func(op Operation) bool { return service == "" || Name(op.Service) == service }
	matches := func(other string) bool { return other == name }
	if strings.Contains(name, "*") &&
		!slices.ContainsFunc(s.Ops, func(op Operation) bool { return inService(op) && Name(op.Name) == name }) {
		matches = text.Wildcards(name)
	}
	return func(op Operation) bool {
		// A pattern is about the system, and not about the generator's own spans.
		return inService(op) && matches(Name(op.Name)) && (op.Name == name || service != "" || op.Service != artifacts.GeneratorService)
	}
}

// Awaits reports whether a span may have waited for a child with these flags. A producer does not wait for its consumer.
func (f Flags) Awaits(child Flags) bool {
	return child&Detached == 0 && (child.Kind() != Consumer || f.Kind() != Producer)
}

// Copy returns a store that has each of these spans, with all under it, as a trace of its own. Its columns may be changed.
func (s *Store) Copy(roots []int32) *Store {
	out := *s
	out.first, out.traceIDs = []int32{0}, nil
	for t, root := range roots {
		out.first = append(out.first, out.first[t]+s.After[root]-root)
		out.traceIDs = append(out.traceIDs, s.traceIDs[s.TraceOf(root)])
	}
	out.allocate(int(out.first[len(roots)]), false)
	for t, root := range roots {
		out.copySpans(out.first[t], s, root, s.After[root]-root)
		out.Parent[out.first[t]] = -1
	}
	return &out
}

// Select returns a store with only the traces that keep accepts. Ops, Attributes and Quality are
// those of s, so an operation may have no span left.
func (s *Store) Select(keep func(t int) bool) *Store {
	out := *s
	out.first, out.traceIDs = []int32{0}, nil
	var from []int32
	for t, id := range s.traceIDs {
		if keep(t) {
			lo, hi := s.Trace(t)
			from = append(from, lo)
			out.traceIDs = append(out.traceIDs, id)
			out.first = append(out.first, out.first[len(out.first)-1]+hi-lo)
		}
	}
	if len(from) == s.Traces() {
		return s
	}
	out.allocate(int(out.first[len(from)]), s.Start == nil)
	for t, lo := range from {
		out.copySpans(out.first[t], s, lo, out.first[t+1]-out.first[t])
	}
	return &out
}

// allocate makes the columns for n spans; a flat store has only Dur, Op and Flags.
func (s *Store) allocate(n int, flat bool) {
	s.Dur = makeColumn[int64](n)
	s.Op = makeColumn[uint32](n)
	s.Flags = makeColumn[Flags](n)
	if !flat {
		s.Start = makeColumn[int64](n)
		s.Parent = makeColumn[int32](n)
		s.After = makeColumn[int32](n)
		s.attrs, s.resource = makeColumn[uint32](n), makeColumn[uint32](n)
	}
	if s.ids != nil {
		s.ids = make([]spanIDs, n)
	}
}

// copySpans copies the n spans of whole traces at lo in src to at. src may be s if at <= lo.
func (s *Store) copySpans(at int32, src *Store, lo, n int32) {
	copy(s.Dur[at:], src.Dur[lo:lo+n])
	copy(s.Op[at:], src.Op[lo:lo+n])
	copy(s.Flags[at:], src.Flags[lo:lo+n])
	if s.Start == nil {
		return
	}
	copy(s.Start[at:], src.Start[lo:lo+n])
	copy(s.attrs[at:], src.attrs[lo:lo+n])
	copy(s.resource[at:], src.resource[lo:lo+n])
	if s.ids != nil {
		copy(s.ids[at:], src.ids[lo:lo+n])
	}
	for k := range n {
		parent := src.Parent[lo+k]
		if parent >= 0 {
			parent += at - lo
		}
		s.Parent[at+k], s.After[at+k] = parent, src.After[lo+k]+at-lo
	}
}

// truncate shortens the columns to n spans.
func (s *Store) truncate(n int32) {
	s.Dur, s.Op, s.Flags = s.Dur[:n], s.Op[:n], s.Flags[:n]
	if s.Start != nil {
		s.Start, s.Parent, s.After = s.Start[:n], s.Parent[:n], s.After[:n]
		s.attrs, s.resource = s.attrs[:n], s.resource[:n]
	}
}

// Attribute is the report's.
type Attribute = report.Attribute
