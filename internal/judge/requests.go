package judge

import (
	"cmp"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/spans"
)

// A request is one trace, as it bears on the span that an SLO names.
type request struct {
	at      int64  // Unix nanoseconds
	kind    uint32 // its root's operation
	latency int64  // from when it was sent
	// parentOwnTime is the own time of the spans under which the named one is made. If that was lost, its time is here.
	parentOwnTime int64
	calls         int   // of the named span
	longest       int64 // of those

	failed      bool
	callFailed  bool
	traced      bool // the system sent some span of it
	serviceSeen bool // a service that makes the named span did
	orphaned    bool // a child of the named span came without it
	childless   bool // a span that nearly always has it as a child came without it
}

// placement is what the traces that have a span show of where it is made.
type placement struct {
	named    []bool // by operation, as are the next four
	above    []bool // it is made somewhere under this one
	parent   []bool // this one nearly always has it as a child
	child    []bool // this one is nearly always its child
	service  []bool // this one's service makes it
	services []string
	// async says that it outlasts its request, whose latency therefore does not bound it.
	async bool
	// joined is false if it is only ever a root, of traces that the generator did not start.
	joined bool
}

// nearlyAlways is the share from which an exception is likelier a loss than another path through the code.
const nearlyAlways = 0.9

func (d *Spans) placement(named []bool) placement {
	s, ops := d.Store, len(named)
	l := placement{named: named, above: make([]bool, ops), parent: make([]bool, ops), child: make([]bool, ops), service: make([]bool, ops)}
	counts := make([]struct{ all, linked, asParent, asChild, produced float64 }, ops)
	var calls, outlasting int
	var marks []struct{ above, parent bool }
	for t := range d.traces() {
		lo, hi := s.Trace(t)
		root, ours := d.operationRoot(t)
		marks = append(marks[:0], make([]struct{ above, parent bool }, hi-lo)...)
		for i := hi - 1; i >= lo; i-- {
			op, p, mark := s.Op[i], s.Parent[i], marks[i-lo]
			count := &counts[op]
			count.all++
			l.above[op] = l.above[op] || mark.above
			l.joined = l.joined || ours || mark.above || s.Flags[i]&spans.Orphan != 0
			if mark.parent {
				count.asParent++
			}
			if s.Flags[i].Kind() == spans.Producer {
				count.produced++
			}
			if named[op] {
				calls++
				if s.Flags[i].Kind() == spans.Consumer || s.Start[i] > s.End(root) || s.Dur[i] > s.Dur[root]+int64(time.Millisecond) {
					outlasting++
				}
			}
			if p < 0 {
				continue
			}
			count.linked++
			if named[s.Op[p]] {
				count.asChild++
			}
			marks[p-lo].above = marks[p-lo].above || mark.above || named[op]
			marks[p-lo].parent = marks[p-lo].parent || named[op]
		}
	}
	l.async = outlasting*10 > calls
	for op, c := range counts {
		// A message that was sent is meant to be received, so less will do for a producer.
		l.parent[op] = c.asParent > 0 && (c.asParent >= nearlyAlways*c.all || c.produced > 0 && 2*c.asParent >= c.all)
		l.child[op] = c.asChild > 0 && c.asChild >= nearlyAlways*c.linked
		if named[op] {
			l.services = append(l.services, s.Ops[op].Service)
		}
	}
	for op := range ops {
		l.service[op] = slices.Contains(l.services, s.Ops[op].Service)
	}
	return l
}

// requests is the generator's traces in the order of their starts, or in a file without any, all of
// them. elsewhere is when the named span began in other traces, as a consumer's do.
func (d *Spans) requests(l placement) (requests []request, elsewhere []int64) {
	s := d.Store
	generated := slices.ContainsFunc(s.Ops, func(op spans.Operation) bool { return op.Service == artifacts.GeneratorService })
	for t := range d.traces() {
		root, ours := d.operationRoot(t)
		r := request{at: s.Start[root], kind: s.Op[root], latency: s.Dur[root], failed: s.Flags[root]&spans.Failed != 0}
		for i, hi := s.Trace(t); i < hi; i++ {
			op := s.Op[i]
			if s.Ops[op].Service != artifacts.GeneratorService {
				r.traced = true
			} else if i != root {
				r.latency -= s.Dur[i] // its wait to be sent
			}
			r.serviceSeen = r.serviceSeen || l.service[op]
			r.orphaned = r.orphaned || l.child[op] && s.Flags[i]&spans.Orphan != 0
			switch {
			case l.named[op]:
				r.calls++
				r.longest = max(r.longest, s.Dur[i])
				r.callFailed = r.callFailed || s.Flags[i]&spans.Failed != 0
				if generated && !ours {
					elsewhere = append(elsewhere, s.Start[i])
				}
			case l.above[op] || i == root:
				own, calls := d.ownTime(i, l.named)
				r.parentOwnTime += own
				r.childless = r.childless || l.parent[op] && !calls
			}
		}
		if (ours || !generated) && (r.latency > 0 || !r.failed) { // or else it was never sent
			requests = append(requests, r)
		}
	}
	slices.SortStableFunc(requests, func(a, b request) int { return cmp.Compare(a.at, b.at) })
	return requests, elsewhere
}

// ownTime is how much of span i no child covers, and whether one of its children is named.
func (d *Spans) ownTime(i int32, named []bool) (own int64, calls bool) {
	s := d.Store
	own, covered := s.Dur[i], s.Start[i]
	for c := i + 1; c < s.After[i]; c = s.After[c] {
		end := min(s.End(c), s.End(i))
		own -= max(0, end-max(covered, s.Start[c]))
		covered, calls = max(covered, end), calls || named[s.Op[c]]
	}
	return own, calls
}
