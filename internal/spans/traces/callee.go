package traces

import (
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/text/fold"
)

// PeerKeys are the attributes that name a call's callee.
var PeerKeys = []string{"service.peer.name", "peer.service"}

// addressKeys give its address.
var addressKeys = []string{"server.address", "net.peer.name", "http.host"}

// mostTurns bounds the earlier siblings that are looked at to tell one call of a name from the next.
const mostTurns = 64

// IsCall reports whether span i is its service's record of a call, which its first child, in another service, answers.
func IsCall(s *spans.Store, i int32) bool {
	child := i + 1
	if s.After[i] == child || s.After[child] != s.After[i] || service(s, child) == service(s, i) {
		return false
	}
	kind := s.Flags[i].Kind()
	return kind == spans.Client || kind == spans.Unspecified && s.Parent[i] >= 0 && s.Dur[i] >= s.Dur[child]
}

func service(s *spans.Store, i int32) string { return s.Ops[s.Op[i]].Service }

// An Unanswered is a call of which the callee has no span.
type Unanswered struct {
	Span   int32
	Callee string
}

// UnansweredCalls finds, in each store, the failed calls that have no span of their callee under them. The callee is
// the peer that a call names, or else the service that answers such calls in any of the stores. For a peer that has no
// spans at all the calls that succeed are there too, since they alone say what share fails.
func UnansweredCalls(stores ...*spans.Store) [][]Unanswered {
	found := make([][]Unanswered, len(stores))
	c := callees{services: map[string]bool{}, failing: map[spans.Operation]bool{}, usual: map[callSite]string{}}
	var sides []*callSites
	for _, s := range stores {
		side := &callSites{Store: s, peers: valuesOf(s, PeerKeys), addresses: valuesOf(s, addressKeys)}
		side.failed = failedWithoutAnswer(s)
		for _, i := range side.failed {
			c.failing[side.name(i)] = true
		}
		for _, op := range s.Ops {
			c.services[op.Service] = true
		}
		sides = append(sides, side)
	}
	if len(c.failing) == 0 {
		return found
	}
	for _, side := range sides {
		c.learn(side)
	}
	untraced := map[string]bool{}
	for n, side := range sides {
		next := int32(side.Len()) // a call within a call, as an attempt is, stands for both
		for _, i := range slices.Backward(side.failed) {
			if callee := c.of(side, i); callee != "" && callee != service(side.Store, i) && next >= side.After[i] {
				found[n], next = append(found[n], Unanswered{i, callee}), i
				if !c.services[callee] {
					untraced[callee] = true
				}
			}
		}
	}
	for n, side := range sides {
		for i := int32(0); len(untraced) > 0 && int(i) < side.Len(); i++ {
			if side.Flags[i]&spans.Failed == 0 && side.After[i] == i+1 && mayCall(side.Flags[i]) {
				if peer := side.value(i, side.peers); untraced[peer] {
					found[n] = append(found[n], Unanswered{i, peer})
				}
			}
		}
	}
	return found
}

func mayCall(f spans.Flags) bool { return f.Kind() != spans.Server && f.Kind() != spans.Consumer }

// failedWithoutAnswer is the failed spans that may be calls, and have no span of another service under them.
func failedWithoutAnswer(s *spans.Store) (failed []int32) {
	for i, flags := range s.Flags {
		if flags&spans.Failed == 0 || !mayCall(flags) {
			continue
		}
		own, under := service(s, int32(i)), s.Op[i+1:s.After[i]]
		if len(under) <= mostTurns && !slices.ContainsFunc(under, func(op uint32) bool { return s.Ops[op].Service != own }) {
			failed = append(failed, int32(i))
		}
	}
	return failed
}

// A callSite tells apart calls that share a name, as all do that are called GET.
type callSite struct {
	op, parent spans.Operation
	address    string
	turn       int // among its siblings of that name, from 1; 0 stands for any
}

type callees struct {
	services map[string]bool
	failing  map[spans.Operation]bool // only their sites are worth learning
	usual    map[callSite]string      // empty where the callee varies
}

func (c *callees) learn(s *callSites) {
	for i := range int32(s.Len()) {
		if !IsCall(s.Store, i) || !c.failing[s.name(i)] {
			continue
		}
		for _, site := range s.sites(i) {
			callee := service(s.Store, i+1)
			if usual, known := c.usual[site]; known && usual != callee {
				callee = ""
			}
			c.usual[site] = callee
		}
	}
}

// of is the callee of a call that got no answer, or empty. Who answers such calls counts for more than the name that
// the caller has for it, unless that is a service's own.
func (c *callees) of(s *callSites, i int32) string {
	peer := s.value(i, s.peers)
	if peer != "" && c.services[peer] {
		return peer
	}
	for _, site := range s.sites(i) {
		if callee := c.usual[site]; callee != "" {
			return callee
		}
	}
	host, _, _ := strings.Cut(s.value(i, s.addresses), ":")
	if host, _, _ = strings.Cut(host, "."); host != "" && c.services[host] {
		return host
	}
	return peer
}

// callSites reads the calls of one store.
type callSites struct {
	*spans.Store
	peers, addresses [][2]spans.AttrID
	failed           []int32
	folded           []spans.Operation
}

func valuesOf(s *spans.Store, keys []string) (ranges [][2]spans.AttrID) {
	for _, key := range keys {
		if lo, hi := s.Values(key); lo < hi {
			ranges = append(ranges, [2]spans.AttrID{lo, hi})
		}
	}
	return ranges
}

// value is that of the first of some keys that span i has.
func (s *callSites) value(i int32, keys [][2]spans.AttrID) string {
	for _, values := range keys {
		for _, id := range s.Attrs(i) {
			if values[0] <= id && id < values[1] {
				return s.Attributes[id].Value
			}
		}
	}
	return ""
}

// name is the operation of span i, without the ids in its name.
func (s *callSites) name(i int32) spans.Operation {
	if s.folded == nil {
		for _, op := range s.Ops {
			s.folded = append(s.folded, spans.Operation{Service: op.Service, Name: fold.Name(op.Name)})
		}
	}
	return s.folded[s.Op[i]]
}

// sites is the place of call i in any turn, and in its own.
func (s *callSites) sites(i int32) [2]callSite {
	site := callSite{op: s.name(i), address: s.value(i, s.peers) + " " + s.value(i, s.addresses)}
	parent := s.Parent[i]
	if parent < 0 {
		return [2]callSite{site, site}
	}
	site.parent = s.name(parent)
	inTurn := site
	for sibling, n := parent+1, 0; sibling <= i && n < mostTurns; sibling, n = s.After[sibling], n+1 {
		if s.name(sibling) == site.op {
			inTurn.turn++
		}
	}
	return [2]callSite{site, inTurn}
}
