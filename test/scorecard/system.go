package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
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
}

// A system is one to three entry points, and the noise that all its requests meet.
type system struct {
	entries []*operation
	weights []float64
	hosts   int
	tenants int
	noise   string
	count   int // operations made so far
}

// The kinds of noise. Beyond each span's own spread there may be rare slow spans anywhere, short
// stalls of the whole machine, or a speed that wanders by a few percent.
var noises = []string{"plain", "outliers", "stalls", "drift"}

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
	for i := range entries {
		root := s.grow(r, 0, logUniform(r, 0.5, 4))
		root.service, root.name, root.chance, root.calls = "gateway", fmt.Sprintf("GET /page%d", i), 1, 1
		s.entries, s.weights = append(s.entries, root), append(s.weights, 1+2*r.Float64())
	}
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
