package causes

import (
	"cmp"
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
	// given is the sureness of what a missed SLO or a failed gate has shown already: that of a doubling.
	given = math.Ln2 * math.Ln2
	// holds is the share of the slowness from which one thing accounts for it, and is told before what lies inside it.
	holds = 0.5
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

// A Finding is a cause with its evidence.
type Finding struct {
	Cause
	evidence
	// From is the findings that would lead to this one.
	From []*Finding
	// Question counts what was asked, such as the gates that failed, from the worst.
	Question int

	root     string          // the service whose fault would explain it
	callees  []string        // a fault in one of these would explain it too
	shownBy  spans.Operation // the spans in which it can be measured
	from, to int64           // when it began and ended, where that is known
}

// Measured is a finding that holds a share of what was asked about.
func Measured(c Cause, share float64) *Finding {
	return &Finding{Cause: c, evidence: evidence{sure: given, harm: share}, root: c.Service}
}

// Shares makes a finding of each cause, which weighs as its share.
func Shares(causes ...Cause) (found []*Finding) {
	for _, c := range causes {
		found = append(found, Measured(c, c.Share))
	}
	return found
}

// answering sets what spans say on the scale of what was measured otherwise, since it was asked for too. The
// weights keep their proportions, and the heaviest weighs as its share, and errors as no less than half.
func answering(found []*Finding) []*Finding {
	if len(found) == 0 {
		return nil
	}
	top := slices.MaxFunc(found, func(a, b *Finding) int { return cmp.Compare(a.weight(), b.weight()) })
	weight, share := top.weight(), max(top.Share, holds*float64(count(top.isTrouble())))
	for _, f := range found {
		if weight > 0 {
			f.evidence = evidence{sure: given, harm: share * f.weight() / weight}
		} else {
			f.evidence = evidence{sure: given, harm: f.Share}
		}
	}
	return found
}

func (f *Finding) isTrouble() bool { return f.Kind == Errors || f.Kind == Retries || f.Kind == Silent }

// Within says that some findings were seen inside the first of the outer ones, if that holds most of the slowness.
func Within(outer []*Finding, inner ...*Finding) {
	for _, f := range inner {
		if len(outer) > 0 && (outer[0].Share >= holds || outer[0].isTrouble()) {
			f.From = append(f.From, outer[0])
		}
	}
}

// Rank puts all causes in order, whatever they come from.
//
// Each finding is joined to the heaviest that would lead to it, and so at last to the service at the root of a fault.
// A fault weighs as much as its own findings do together, or as the heaviest that follows from them. The heaviest
// fault is told first, and within it the heaviest finding, after what leads to it. A fault under least is left out.
func Rank(found []*Finding, least float64) (ranked []*Finding) {
	found = slices.Clone(found)
	slices.SortStableFunc(found, func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(b.weight(), a.weight()), cmp.Compare(b.Share, a.Share), cmp.Compare(a.Text, b.Text))
	})
	inCallee := calleeFaults(found)
	leader := map[*Finding]*Finding{}
	origin := func(f *Finding) *Finding {
		for leader[f] != nil {
			f = leader[f]
		}
		return f
	}
	for _, f := range found {
		for _, other := range found {
			if leader[f] == nil && (inCallee[f] == other || slices.Contains(f.From, other)) && origin(other) != f {
				leader[f] = other
			}
		}
	}
	type fault struct {
		question int
		service  string
	}
	faults, own, follows := map[*Finding]fault{}, map[fault]float64{}, map[fault]float64{}
	for _, f := range found {
		at := fault{origin(f).Question, origin(f).root}
		if faults[f] = at; leader[f] == nil {
			own[at] += f.weight()
		} else {
			follows[at] = max(follows[at], f.weight())
		}
	}
	weight := func(f *Finding) float64 { return max(own[faults[f]], follows[faults[f]]) }
	slices.SortStableFunc(found, func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(faults[a].question, faults[b].question), cmp.Compare(weight(b), weight(a)),
			cmp.Compare(faults[a].service, faults[b].service))
	})
	var tell func(f *Finding)
	tell = func(f *Finding) {
		if f != nil && !slices.Contains(ranked, f) {
			tell(leader[f])
			ranked = append(ranked, f)
		}
	}
	for _, f := range found {
		if weight(f) >= least {
			tell(f)
		}
	}
	return ranked
}

// calleeFaults gives, for what fails in calling a service that is silent or at fault itself, the heaviest finding there.
func calleeFaults(byWeight []*Finding) map[*Finding]*Finding {
	own, silent, heaviest := map[string]float64{}, map[string]bool{}, map[string]*Finding{}
	for _, f := range byWeight {
		own[f.root] += f.weight()
		silent[f.Service] = silent[f.Service] || f.Kind == Silent
		heaviest[f.root] = cmp.Or(heaviest[f.root], f)
	}
	found := map[*Finding]*Finding{}
	for _, f := range byWeight {
		if len(f.callees) == 0 || silent[f.root] {
			continue
		}
		callee := slices.MaxFunc(f.callees, func(a, b string) int { return cmp.Compare(own[a], own[b]) })
		if silent[callee] || own[callee] >= max(leastWeight, explains*f.weight()) {
			found[f] = heaviest[callee]
		}
	}
	return found
}

// preferNew makes what has no beginning the background of what began and has not ended, if anything did.
func preferNew(all ...[]*Finding) {
	lasts := func(f *Finding) bool { return f.from != 0 && f.to == 0 && f.weight() >= leastWeight }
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

// InTurn numbers the answers to several questions, the most pressing first.
func InTurn(answers ...[]*Finding) []*Finding {
	for n, answer := range answers {
		for _, f := range answer {
			f.Question = n
		}
	}
	return slices.Concat(answers...)
}

// Told is the causes of the first findings.
func Told(ranked []*Finding) (causes []Cause) {
	for _, f := range ranked[:min(len(ranked), mostCauses)] {
		causes = append(causes, f.Cause)
	}
	return causes
}
