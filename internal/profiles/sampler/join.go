package sampler

import (
	"slices"
	"sort"
	"time"
)

// A tolerance says when a sighting is sure to have a stack of py-spy's: if it is so little earlier or later than
// the sample, or if the stack lasts for so many more samples.
type tolerance struct {
	earlier, later time.Duration
	samples        int
	// A sample's time is only good to half a millisecond, so a short function's neighbours are near to some of its sightings.
	// A stack that is merely near must be so this often, as a share of the commonest.
	share float64
}

var (
	forWaits = tolerance{time.Millisecond, time.Millisecond, 3, 0.15}
	// A thread that takes a page is running. One that does so after a sample may have been waiting for py-spy's core, in another function.
	forFaults = tolerance{200 * time.Microsecond, 50 * time.Microsecond, 10, 0.6}
)

// changesOf finds one of the kernel's threads, which py-spy may know by another id.
func (line *timeline) changesOf(p *process, thread int) []change {
	const descriptorSize = 4 << 10
	if changes, known := line.threads[thread]; known {
		return changes
	}
	for id, changes := range line.threads {
		if p.descriptors[thread]-uint64(id) < descriptorSize || len(line.threads) == 1 && thread == p.pid {
			return changes
		}
	}
	return nil
}

// around returns the stacks that py-spy saw on either side of a sighting, and whether it is sure of the first.
func (t *timelines) around(s sighting, within tolerance) (stacks [][]place, sure bool) {
	line := t.byProcess[s.python]
	if line == nil {
		return nil, false
	}
	changes := line.changesOf(s.python, s.thread)
	i := sort.Search(len(changes), func(i int) bool { return changes[i].at > s.at })
	if i == 0 || i == len(changes) {
		return nil, false
	}
	last, next := changes[i-1], changes[i]
	switch since, until := s.at-last.at, next.at-s.at; {
	case until > time.Duration(within.samples)*t.step:
		return [][]place{last.stack}, true
	case until < since && until <= within.earlier:
		return [][]place{next.stack, last.stack}, true
	default:
		return [][]place{last.stack, next.stack}, since <= within.later
	}
}

// findResting notes the stacks that are idle by their names. A call that is idle under any stack says nothing of it.
func (t *timelines) findResting(waits []named, isIdle func(named, []place) bool) {
	for _, one := range waits {
		if around, _ := t.around(one.sighting, forWaits); len(around) > 0 && one.kind != polling && one.kind != idle && isIdle(one, around[0]) {
			t.resting[describe(around[0])] = true
		}
	}
}

func (t *timelines) isBusy(stack []place) bool { return len(stack) > 0 && !t.resting[describe(stack)] }

// Sightings are alike if the kernel saw the same of them.
type likeness struct{ kind, chain string }

// common returns a test of whether a stack is often near to sightings of one likeness. A burst of them counts once.
func (t *timelines) common(all []named, within tolerance) func(likeness, []place) bool {
	type pair struct {
		likeness
		stack string
	}
	votes, most, last := map[pair]float64{}, map[likeness]float64{}, map[pair]time.Duration{}
	for _, one := range all {
		if around, sure := t.around(one.sighting, within); sure && len(around) > 1 && t.isBusy(around[0]) {
			p := pair{likeness{one.kind, one.chain}, describe(around[0])}
			if votes[p] == 0 || one.at-last[p] > within.earlier+within.later {
				votes[p], last[p] = votes[p]+1, one.at
				most[p.likeness] = max(most[p.likeness], votes[p])
			}
		}
	}
	return func(like likeness, stack []place) bool {
		return votes[pair{like, describe(stack)}] >= within.share*most[like]
	}
}

// join gives Python's sightings their functions, and drops those that are next to a stack for which isIdle holds.
// Most of what is short falls between py-spy's samples, or is hidden in a stretch of idling. Each such sighting
// takes the stack of the next like it that was not, or else of the last.
func (t *timelines) join(all []named, within tolerance, isIdle func(named, []place) bool) (joined []named) {
	common := t.common(all, within)
	pending := map[likeness][]int{}
	last := map[likeness][]place{}
	for _, one := range all {
		around, sure := t.around(one.sighting, within)
		if slices.ContainsFunc(around, func(stack []place) bool { return len(stack) > 0 && isIdle(one, stack) }) {
			continue
		}
		joined = append(joined, one)
		if one.python == nil {
			continue
		}
		like := likeness{one.kind, one.chain}
		pending[like] = append(pending[like], len(joined)-1)
		if sure && t.isBusy(around[0]) && (len(around) == 1 || common(like, around[0])) {
			for _, i := range pending[like] {
				joined[i].stack = around[0]
			}
			pending[like], last[like] = nil, around[0]
		}
	}
	for like, rest := range pending {
		for _, i := range rest {
			if last[like] != nil {
				joined[i].stack = last[like]
			}
		}
	}
	return joined
}
