package causes

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/spans/traces"
	"github.com/perfcage/perfcage/internal/text/fold"
)

// mostTargets is into how many calls one name is split. More are ids that folding missed.
const mostTargets = 100

// leastFolded is how many names must fold into one before they are taken to hold ids.
const leastFolded = 3

// The attributes that say what a span calls, or serves, the most telling first.
var targetKeys = append([]string{spans.StatementKey, "http.route", "url.template", spans.PathKey, "rpc.method"}, traces.PeerKeys...)

var method = regexp.MustCompile(`(?i)^(HTTP[ _]?)?(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)?$`)

// targets reads what the spans of a store call.
type targets struct {
	*spans.Store
	ranges [][2]spans.AttrID // of each of targetKeys that the store has
}

func targetsOf(s *spans.Store) targets {
	t := targets{Store: s}
	for _, key := range targetKeys {
		if lo, hi := s.Values(key); lo < hi {
			t.ranges = append(t.ranges, [2]spans.AttrID{lo, hi})
		}
	}
	return t
}

// attribute is the statement, the route or the peer of span i, unless its name has that already.
func (t targets) attribute(i int32) (target string, isStatement bool) {
	for _, r := range t.ranges {
		for _, id := range t.Attrs(i) {
			if r[0] <= id && id < r[1] {
				a, name := t.Attributes[id], t.Ops[t.Op[i]].Name
				isStatement = a.Key == spans.StatementKey
				if strings.Contains(name, a.Value) || !isStatement && strings.Contains(name, "/") {
					return "", false
				}
				return a.Value, isStatement
			}
		}
	}
	return "", false
}

// entry names a root, so that routes which share one name are entry points of their own.
func (t targets) entry(root int32, folded map[uint32]string) spans.Operation {
	op := t.Ops[t.Op[root]]
	if op.Service == artifacts.GeneratorService {
		return op
	}
	if _, ok := folded[t.Op[root]]; !ok {
		folded[t.Op[root]] = fold.Name(op.Name)
	}
	op.Name = folded[t.Op[root]]
	if target, _ := t.attribute(root); target != "" {
		op.Name += " " + target
	}
	return op
}

// A call is an operation and what it calls.
type call struct {
	op     int32
	target string
}

// nameCalls gives the spans of the copies their calls' names for operations. A name is kept as it is unless it stands
// for several calls. Where it says too little of its only one, m.targets has the rest.
func (m normalized) nameCalls(copies []*spans.Store) {
	var ops numbering[spans.Operation]
	var calls numbering[call]
	numbers := foldNames(copies, &ops)
	called := map[int32][]string{}
	queries := map[int32]bool{}
	known, peers := newCallees(), map[call]string{}
	for _, s := range copies {
		known.learn(s, 0, int32(s.Len()))
	}
	remote := map[int32]string{} // by the callee's operation
	callsOf := make([][]uint32, len(copies))
	for n, s := range copies {
		t := known.in(s)
		ids := make([]uint32, s.Len())
		for i := range int32(s.Len()) {
			c := call{op: numbers[n][s.Op[i]]}
			target, isStatement := t.attribute(i)
			// A call that got no answer has the name of those like it that did.
			other, callee := known.server(s, i)
			if callee >= 0 && !isStatement {
				op := numbers[slices.Index(copies, other)][other.Op[callee]]
				if remote[op] == "" {
					remote[op] = "to " + label(ops.values[op])
				}
				route, _ := known.in(other).attribute(callee)
				target = remote[op]
				if route != "" {
					target += " " + route
				}
			}
			c.target = target
			if _, seen := calls.number[c]; !seen && target != "" {
				called[c.op] = append(called[c.op], target)
				queries[c.op] = isStatement
			}
			if callee < 0 && peers[c] == "" && serviceOf(s, i) != artifacts.GeneratorService {
				peers[c] = known.service(s, i)
			}
			ids[i] = uint32(calls.of(c))
		}
		callsOf[n] = ids
	}
	var named numbering[spans.Operation]
	renumbered := make([]uint32, len(calls.values))
	for n, c := range calls.values {
		op, all := ops.values[c.op], called[c.op]
		switch {
		case len(all) > 1 && slices.Contains(all[:min(len(all), mostTargets)], c.target):
			op.Name += " " + c.target
		case len(all) == 1 && (queries[c.op] || method.MatchString(op.Name)):
			m.targets[op] = all[0]
		}
		renumbered[n], m.recorded[op] = uint32(named.of(op)), ops.values[c.op]
		if peers[c] != "" && peers[c] != op.Service {
			m.peers[op] = peers[c]
		}
	}
	for n, s := range copies {
		s.Ops, s.Op = named.values, callsOf[n]
		for i, op := range s.Op {
			s.Op[i] = renumbered[op]
		}
	}
}

// foldNames numbers each store's operations that are in use, with their ids folded.
func foldNames(stores []*spans.Store, ops *numbering[spans.Operation]) []map[uint32]int32 {
	foldedOf := map[spans.Operation]spans.Operation{}
	alike := map[spans.Operation]int{}
	numbers := make([]map[uint32]int32, len(stores))
	for n, s := range stores {
		numbers[n] = map[uint32]int32{}
		for _, number := range s.Op {
			numbers[n][number] = -1
		}
		for number := range numbers[n] {
			op := s.Ops[number]
			if _, seen := foldedOf[op]; !seen && op.Service != artifacts.GeneratorService {
				foldedOf[op] = spans.Operation{Service: op.Service, Name: fold.Name(op.Name)}
				alike[foldedOf[op]]++
			}
		}
	}
	for n, s := range stores {
		for _, number := range slices.Sorted(maps.Keys(numbers[n])) {
			op := s.Ops[number]
			if alike[foldedOf[op]] >= leastFolded {
				op = foldedOf[op]
			}
			numbers[n][number] = ops.of(op)
		}
	}
	return numbers
}
