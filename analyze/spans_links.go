package analyze

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/causes"
	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/spans/traces"
	"github.com/perfcage/perfcage/internal/text/units"
)

const mostLinks = 5000

// links counts each span whose parent is of another service. A call that got no answer counts too,
// and so does a span that has a link to another service's.
func links(s *spans.Store, unanswered []causes.Unanswered) []Link {
	var names []string
	numbers := map[string]uint32{}
	number := func(service string) uint32 {
		if _, known := numbers[service]; !known {
			numbers[service], names = uint32(len(names)), append(names, service)
		}
		return numbers[service]
	}
	services := convert(s.Ops, func(op spans.Operation) uint32 { return number(op.Service) })
	type calls struct {
		lengths []int64
		errors  int
	}
	found := map[[2]uint32]*calls{}
	add := func(from, to uint32, length int64, flags spans.Flags) {
		c := found[[2]uint32{from, to}]
		if c == nil {
			c = &calls{}
			found[[2]uint32{from, to}] = c
		}
		c.lengths = append(c.lengths, length)
		if flags&spans.Failed != 0 {
			c.errors++
		}
	}
	for i := range int32(s.Len()) {
		parent, own := s.Parent[i], services[s.Op[i]]
		if parent >= 0 && services[s.Op[parent]] != own {
			seen := i
			if traces.IsCall(s, parent) {
				seen = parent
			}
			add(services[s.Op[parent]], own, s.Dur[seen], s.Flags[i]|s.Flags[seen])
		}
		for _, op := range s.Linked(i) {
			if from := services[op]; from != own && (parent < 0 || from != services[s.Op[parent]]) {
				add(from, own, s.Dur[i], s.Flags[i])
			}
		}
	}
	for _, call := range unanswered {
		add(services[s.Op[call.Span]], number(call.Callee), s.Dur[call.Span], s.Flags[call.Span])
	}
	all := []Link{}
	for ends, c := range found {
		var row Operation
		setLengths(&row, c.lengths)
		all = append(all, Link{
			From: names[ends[0]], To: names[ends[1]], Count: len(c.lengths), Errors: c.errors,
			P50Ns: row.P50Ns, P99Ns: row.P99Ns, PerTrace: float64(len(c.lengths)) / float64(s.Traces()),
		})
	}
	slices.SortFunc(all, func(a, b Link) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
	})
	return all[:min(len(all), mostLinks)]
}

// addLinks sets the links of head, each beside that of the base if there is one, and adds those that only the base has.
func addLinks(r *SpanReport, head, before *spans.Store) {
	if before == nil {
		r.Links = links(head, causes.UnansweredCalls(head)[0])
		return
	}
	unanswered := causes.UnansweredCalls(head, before)
	r.Links = links(head, unanswered[0])
	base := links(before, unanswered[1])
	places := map[[2]string]int{}
	for i, l := range r.Links {
		places[[2]string{l.From, l.To}] = i
	}
	for i, b := range base {
		at, still := places[[2]string{b.From, b.To}]
		if !still {
			at, r.Links = len(r.Links), append(r.Links, Link{From: b.From, To: b.To})
		}
		r.Links[at].Base = &base[i]
	}
	for i := range r.Links {
		l := &r.Links[i]
		if l.Base != nil && l.Base.P50Ns > 0 && l.Count > 0 {
			l.Change = new(float64(l.P50Ns)/float64(l.Base.P50Ns) - 1)
		}
		l.Changed = linkChanges(l, r.Traces)
	}
}

// linkChanges passes over what a few calls, or a machine's drift, could have done.
func linkChanges(l *Link, traces int) string {
	const few = 10
	b := l.Base
	switch {
	case b == nil && l.Count >= few:
		return "new"
	case b == nil:
		return ""
	case l.Count == 0 && b.PerTrace*float64(traces) >= few:
		return "gone"
	case min(l.Count, b.Count) < few/2:
		return ""
	}
	var words []string
	now, before := float64(l.Errors)/float64(l.Count), float64(b.Errors)/float64(b.Count)
	if expected := before * float64(l.Count); now > 2*before && float64(l.Errors) > expected+3*math.Sqrt(expected+1) {
		words = append(words, fmt.Sprintf("%s of calls fail, from %s", units.Percent(now), units.Percent(before)))
	}
	// The fewer the calls, the larger a ratio must be.
	beyond := func(ratio, least float64) bool {
		return math.Abs(math.Log(ratio)) > math.Log(least)+3/math.Sqrt(float64(min(l.Count, b.Count)))
	}
	if ratio := float64(max(l.P50Ns, 1)) / float64(max(b.P50Ns, 1)); beyond(ratio, 1.25) {
		words = append(words, "p50 "+units.Change(ratio-1))
	} else if ratio := float64(l.P99Ns) / float64(max(b.P99Ns, 1)); ratio > 3 && min(l.Count, b.Count) >= 500 {
		words = append(words, "p99 "+units.Change(ratio-1))
	}
	if ratio := l.PerTrace / b.PerTrace; beyond(ratio, 1.25) {
		words = append(words, "calls per trace "+units.Change(ratio-1))
	}
	return strings.Join(words, ", ")
}
