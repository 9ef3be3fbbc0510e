package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// An operation is a node of an imaginary system's call tree. Times are in milliseconds.
type operation struct {
	service, name string
	own, spread   float64        // the median of its own time, and the deviation of its logarithm
	stages        [][]*operation // one after another; the calls of a stage run in parallel
	chance        float64        // that its parent calls it
	calls         int            // how often, in a row
	// async, if set, is how it learns that its only child has finished: "wait" or "poll".
	async string
	query bool // its span shares one name with all such, and its own is in the statement
}

// A system is one to three entry points, and the noise that all its requests meet.
type system struct {
	entries []*operation
	common  []*operation // those that are not rare
	weights []float64
	hosts   int
	tenants int
	noise   string
	count   int // operations made so far
	quirks
}

// quirks are what real traces have. Each system has some of them.
type quirks struct {
	clients  bool    // a call to another service has a client span, and all of those have one name
	kinds    bool    // spans say whether they are clients or servers
	skew     float64 // the most that a host's clock is off, in milliseconds
	queries  bool    // some leaves are queries
	wrappers bool    // a childless span covers the root's calls
	async    bool    // a child of the root outlives it
	dropped  float64 // the share of spans that are lost
}

// The kinds of noise. Beyond each span's own spread there may be rare slow spans anywhere, short
// stalls of the whole machine, a speed that wanders by a few percent, or a long tail in every span.
var noises = []string{"plain", "outliers", "stalls", "drift", "heavy-tailed"}

var (
	services = []string{"cart", "auth", "search", "stock", "billing", "profile", "db", "cache"}
	verbs    = []string{"load", "check", "query", "render", "store", "rank", "fetch", "encode"}
)

func logUniform(r *rand.Rand, low, high float64) float64 {
	return low * math.Pow(high/low, r.Float64())
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

func newSystem(r *rand.Rand, entries int) *system {
	s := &system{hosts: 2 + r.IntN(7), tenants: 5 + r.IntN(25), noise: pick(r, noises)}
	some := func(chance float64) bool { return r.Float64() < chance }
	s.quirks = quirks{clients: some(0.75), kinds: some(0.5), queries: some(0.5), wrappers: some(0.3), async: some(0.3), dropped: 0.01 * float64(count(some(0.3)))}
	s.skew = 10 * float64(count(s.clients && some(0.5)))
	rare := count(some(0.3))
	for i := range entries + rare {
		root := s.grow(r, 0, logUniform(r, 0.5, 4))
		root.service, root.name, root.chance, root.calls = "gateway", fmt.Sprintf("GET /page%d", i), 1, 1
		root.claimQueries()
		s.entries, s.weights = append(s.entries, root), append(s.weights, 1+2*r.Float64())
	}
	if rare > 0 {
		s.weights[entries] /= 30
	}
	s.common = s.entries[:entries:entries]
	return s
}

func (s *system) leaf(r *rand.Rand, own float64) *operation {
	s.count++
	return &operation{
		service: pick(r, services), name: fmt.Sprintf("%s.%d", pick(r, verbs), s.count),
		own: own, spread: 0.1 + 0.35*r.Float64(), chance: 1, calls: 1,
	}
}

func (s *system) grow(r *rand.Rand, depth int, scale float64) *operation {
	op := s.leaf(r, scale*logUniform(r, 0.3, 8))
	if depth > 0 && r.IntN(8) == 0 {
		op.chance = 0.3 + 0.6*r.Float64()
	}
	if depth == 3 || depth > 0 && r.IntN(5) < 2+depth {
		if r.IntN(6) == 0 {
			op.calls = 2 + r.IntN(2)
		}
		op.query = s.queries && r.IntN(2) == 0
		return op
	}
	op.own /= 3
	for range 1 + r.IntN(2) + count(depth == 0) {
		var stage []*operation
		for range pick(r, []int{1, 1, 2, 3}) {
			stage = append(stage, s.grow(r, depth+1, scale))
		}
		op.stages = append(op.stages, stage)
	}
	return op
}

// claimQueries gives each query to the service that makes it.
func (op *operation) claimQueries() {
	for _, child := range slices.Concat(op.stages...) {
		if child.query {
			child.service = op.service
		}
		child.claimQueries()
	}
}

func (op *operation) table() string { return strings.ReplaceAll(op.name, ".", "_") }

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// usual is roughly the operation's median length.
func (op *operation) usual() float64 {
	length := op.own
	for _, stage := range op.stages {
		longest := 0.0
		for _, child := range stage {
			longest = max(longest, child.usual()*float64(child.calls))
		}
		length += longest
	}
	return length
}

// sites lists the operations under op, and op itself, that every request calls and keep accepts.
func (op *operation) sites(keep func(*operation) bool) []*operation {
	var found []*operation
	if op.chance < 1 {
		return nil
	}
	if keep(op) {
		found = append(found, op)
	}
	for _, child := range slices.Concat(op.stages...) {
		found = append(found, child.sites(keep)...)
	}
	return found
}
