package causes

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/perfcage/perfcage/internal/spans"
)

const (
	// leastWeight is what a change must weigh to be a cause: a span that doubles and so adds 0.4% to requests.
	leastWeight = 0.002
	// risk is the chance that sampling and drift alone make any one of the things tried seem to have changed.
	risk = 0.01
	// unnoticed is the part of its harm that counts for what requests neither wait for nor fail by.
	unnoticed = 0.1
	// usersDoing scales the sureness of what users can bring about with nothing broken, such as more calls.
	usersDoing = 0.04
	// otherTraffic is the sureness of a change in which requests arrive. It is a cause from a harm of a third.
	otherTraffic = 3 * leastWeight
	// alwaysThere scales the sureness of what is not known to be new, such as a tail, or is
	// over: healthy systems have those too.
	alwaysThere = 0.25
	// background scales it again where something else began within the input and still goes on.
	background = 0.01
	// explains is the part of the weight of some errors that a fault under them must have, to be taken for their cause.
	explains = 0.2
	// mostCauses is how many are told.
	mostCauses = 6
)

// evidence is what any kind of finding is ranked by.
type evidence struct {
	// sure is how sure it is that something broke: see sureness.
	sure float64
	// harm is the share of all requests that it spoils. A failure spoils a whole request, and a delay the part that it adds.
	harm float64
}

func (e evidence) weight() float64 { return e.sure * e.harm }

// sureness is the square of the logarithm of the factor by which something grew, since healthy systems often
// drift by a little and seldom by a lot. It fades to nothing as z, in standard errors, falls to what chance can give.
func sureness(factor, z, chance float64) float64 {
	if !(z > chance && factor > 1) {
		return 0
	}
	return math.Pow(math.Log(factor), 2) * (1 - chance*chance/(z*z))
}

// A finding is a cause with its evidence.
type finding struct {
	Cause
	evidence
	root     string          // the service whose fault would explain it
	callees  []string        // a fault in one of these would explain it too
	shownBy  spans.Operation // the spans in which it can be measured
	from, to int64           // when it began and ended, where that is known
}

// rank orders findings. Those that one fault explains are joined under the service at its root, the
// heaviest service comes first, and within it the heaviest finding. Services under least are left out.
func rank(found []finding, least float64) []finding {
	found = slices.Clone(found)
	slices.SortStableFunc(found, func(a, b finding) int {
		return cmp.Or(cmp.Compare(b.weight(), a.weight()), cmp.Compare(a.Text, b.Text))
	})
	weigh := func() map[string]float64 {
		weights := map[string]float64{}
		for _, f := range found {
			weights[f.root] += f.weight()
		}
		return weights
	}
	own, follows, silent := weigh(), map[string]bool{}, map[string]bool{}
	for _, f := range found {
		silent[f.Service] = silent[f.Service] || f.Kind == Silent
	}
	for i, f := range found {
		if len(f.callees) == 0 || silent[f.root] {
			continue
		}
		callee := slices.MaxFunc(f.callees, func(a, b string) int { return cmp.Compare(own[a], own[b]) })
		if silent[callee] || own[callee] >= max(leastWeight, explains*f.weight()) {
			found[i].root, follows[f.Text] = callee, true
		}
	}
	weights := weigh()
	maps.DeleteFunc(weights, func(_ string, weight float64) bool { return weight < least })
	found = slices.DeleteFunc(found, func(f finding) bool { _, kept := weights[f.root]; return !kept })
	slices.SortStableFunc(found, func(a, b finding) int {
		return cmp.Or(cmp.Compare(weights[b.root], weights[a.root]), cmp.Compare(a.root, b.root),
			cmp.Compare(count(follows[a.Text]), count(follows[b.Text])))
	})
	return found[:min(len(found), mostCauses)]
}

// preferNew makes what has no beginning the background of what began and has not ended, if anything did.
func preferNew(all ...[]finding) {
	lasts := func(f finding) bool { return f.from != 0 && f.to == 0 && f.weight() >= leastWeight }
	if !slices.ContainsFunc(slices.Concat(all...), lasts) {
		return
	}
	for _, found := range all {
		for i := range found {
			if found[i].from == 0 {
				found[i].sure *= background
			}
		}
	}
}

func causesOf(found []finding) (causes []Cause) {
	for _, f := range found {
		causes = append(causes, f.Cause)
	}
	return causes
}
