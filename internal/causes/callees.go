package causes

import (
	"maps"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/spans/traces"
	"github.com/perfcage/perfcage/internal/text/fold"
)

// mostSiblings bounds the search for a call's place among its parent's.
const mostSiblings = 16

// addressKeys are the attributes that give a callee's address.
var addressKeys = []string{"server.address", "net.peer.name", "http.host"}

// callees learns from the calls that were answered whom the others were meant for.
type callees struct {
	ops      numbering[spans.Operation] // with their ids folded
	stores   map[*spans.Store]*calledStore
	sites    map[callSite]*answers
	isACall  map[int32]bool
	services map[string]bool // that have spans
}

type calledStore struct {
	targets
	ops []int32
}

// A callSite tells apart calls that share a name. What is left out of account is none.
type callSite struct {
	op, parent, nth int32
	target          string
}

// answers tallies a site's calls. The server span is one of the service that answers most, if any has a majority.
type answers struct {
	store            *spans.Store
	server           int32
	lead, all, unmet int
}

func newCallees() *callees {
	return &callees{stores: map[*spans.Store]*calledStore{}, sites: map[callSite]*answers{}, isACall: map[int32]bool{}, services: map[string]bool{}}
}

func (c *callees) in(s *spans.Store) *calledStore {
	if c.stores[s] == nil {
		c.stores[s] = &calledStore{targets: targetsOf(s)}
		for _, op := range s.Ops {
			op.Name, c.services[op.Service] = fold.Name(op.Name), true
			c.stores[s].ops = append(c.stores[s].ops, c.ops.of(op))
		}
	}
	return c.stores[s]
}

// name is the operation of span i, with its ids folded.
func (c *callees) name(s *spans.Store, i int32) spans.Operation {
	return c.ops.values[c.in(s).ops[s.Op[i]]]
}

// sitesOf has the sites of span i, the most exact first.
func (s *calledStore) sitesOf(i int32) [3]callSite {
	op, parent, nth := s.ops[s.Op[i]], int32(none), int32(0)
	if p := s.Parent[i]; p >= 0 {
		parent = s.ops[s.Op[p]]
		for c, seen := p+1, 0; c < i && seen < mostSiblings; c, seen = s.After[c], seen+1 {
			nth += int32(count(s.Op[c] == s.Op[i]))
		}
	}
	target, _ := s.attribute(i)
	return [3]callSite{{op, parent, nth, target}, {op, parent, none, target}, {op, none, none, target}}
}

// learn takes in the spans from lo to hi-1.
func (c *callees) learn(store *spans.Store, lo, hi int32) {
	s := c.in(store)
	for i := lo; i < hi; i++ {
		server, op := calleeOf(store, i), s.ops[s.Op[i]]
		if server < 0 && (!c.isACall[op] || failed(store, i)) {
			continue
		}
		c.isACall[op] = true
		for _, site := range s.sitesOf(i) {
			a := c.sites[site]
			if a == nil {
				a = &answers{}
				c.sites[site] = a
			}
			switch {
			case server < 0:
				a.unmet++
				continue
			case a.lead == 0:
				a.store, a.server, a.lead = store, server, 1
			case serviceOf(a.store, a.server) == serviceOf(store, server):
				a.lead++
			default:
				a.lead--
			}
			a.all++
		}
	}
}

// server is the span that answered call i, or one that answered a call like it. It is -1 if there is none.
func (c *callees) server(store *spans.Store, i int32) (*spans.Store, int32) {
	s := c.in(store)
	if server := calleeOf(store, i); server >= 0 || !c.isACall[s.ops[s.Op[i]]] || callsOwnService(store, i) {
		return store, server
	}
	for _, site := range s.sitesOf(i) {
		if a := c.sites[site]; a != nil {
			// A site that mostly succeeds with no answer calls something that is not traced.
			if 2*a.lead > a.all && 2*a.all >= a.unmet {
				return a.store, a.server
			}
			break
		}
	}
	return store, -1
}

// service is the service that span i calls, or "" if it is no call or that is not known. A slow or
// failing query is more often its author's doing than the database's, so that is no call to a service.
func (c *callees) service(store *spans.Store, i int32) string {
	if _, server := c.server(store, i); server < 0 && c.in(store).value(i, spans.StatementKey) != "" {
		return ""
	}
	return c.callee(store, i)
}

// callee is whom span i calls: who answers such calls, the peer that it names, or a service that has the name of its host.
func (c *callees) callee(store *spans.Store, i int32) string {
	if s, server := c.server(store, i); server >= 0 {
		return serviceOf(s, server)
	}
	kind := store.Flags[i].Kind()
	if kind == spans.Server || kind >= spans.Producer || callsOwnService(store, i) {
		return ""
	}
	peer := c.in(store).value(i, traces.PeerKeys...)
	host, _, _ := strings.Cut(c.in(store).value(i, addressKeys...), ":")
	switch host, _, _ = strings.Cut(host, "."); {
	case host != "" && c.services[host] && !c.services[peer]:
		return host
	case peer == "" && kind == spans.Client && store.After[i] > i+1:
		return serviceOf(store, i+1)
	}
	return peer
}

// value is that of one of some keys, if span i has any.
func (s *calledStore) value(i int32, keys ...string) string {
	for _, id := range s.Attrs(i) {
		if a := &s.Attributes[id]; slices.Contains(keys, a.Key) {
			return a.Value
		}
	}
	return ""
}

// An Unanswered is a call of which the callee has no span.
type Unanswered struct {
	Span   int32
	Callee string
}

// UnansweredCalls finds, in each store, the failed calls that have no span of their callee under them. For a peer
// that has no spans at all the calls that succeed are there too, since they alone say what share fails.
func UnansweredCalls(stores ...*spans.Store) [][]Unanswered {
	found, untraced := make([][]Unanswered, len(stores)), map[string]bool{}
	v := Traffic{Head: stores}.timeline()
	c, learnt := v.callees, false
	for n, s := range stores {
		for i := range int32(s.Len()) {
			if !failed(s, i) || s.After[i] > i+1 {
				continue
			}
			if !learnt {
				learnt = true
				v.eachSampled(func(_ int, s *spans.Store, lo, hi int32) { c.learn(s, lo, hi) })
			}
			if callee := c.callee(s, i); callee != "" && callee != serviceOf(s, i) {
				found[n], untraced[callee] = append(found[n], Unanswered{i, callee}), !c.services[callee]
			}
		}
	}
	maps.DeleteFunc(untraced, func(_ string, is bool) bool { return !is })
	for n, s := range stores {
		for i := int32(0); len(untraced) > 0 && int(i) < s.Len(); i++ {
			if !failed(s, i) && s.After[i] == i+1 && untraced[c.in(s).value(i, traces.PeerKeys...)] {
				found[n] = append(found[n], Unanswered{i, c.in(s).value(i, traces.PeerKeys...)})
			}
		}
	}
	return found
}

func callsOwnService(s *spans.Store, i int32) bool {
	return s.After[i] > i+1 && serviceOf(s, i+1) == serviceOf(s, i)
}
