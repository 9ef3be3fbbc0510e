package causes

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/text/units"
)

// slowStep names the step of a flow that holds the most of what is to be explained: of a typical
// operation's time, or of the slow ones' excess over the usual time of each step.
func (in *slowRequests) slowStep() []Cause {
	const sampleUsual = 20_000 // operations, enough for the median of a rare step
	if in.Steps == nil {
		return nil
	}
	slow, sent := map[uint64]bool{}, map[uint64]time.Duration{}
	for _, s := range sample(in.ops, sampleUsual) {
		sent[s.Seq] = s.Sent
	}
	for _, s := range sample(in.slow, sampleSlow) {
		slow[s.Seq], sent[s.Seq] = true, s.Sent
	}
	usual := map[string][]float64{}
	inSlow := map[string][]float64{}
	in.Steps(func(s artifacts.Sample) {
		at, sampled := sent[s.Seq]
		if !sampled || s.Outcome == artifacts.Unsent {
			return
		}
		took := float64(s.Done - max(s.Due, at)) // the wait for a slot is queueing
		usual[s.Name] = append(usual[s.Name], took)
		if slow[s.Seq] {
			inSlow[s.Name] = append(inSlow[s.Name], took)
		}
	})
	var whole float64
	for _, s := range sample(in.slow, sampleSlow) {
		whole += latency(s) - in.baseline
	}
	var best Cause
	for _, name := range slices.Sorted(maps.Keys(inSlow)) {
		normal, added := medianOf(usual[name]), 0.0
		what := fmt.Sprintf("step %s, which takes %s", name, units.Duration(time.Duration(medianOf(inSlow[name]))))
		if in.typical {
			normal = 0
		} else {
			what += " there and usually " + units.Duration(time.Duration(normal))
		}
		for _, took := range inSlow[name] {
			added += max(0, took-normal)
		}
		if share := fraction(added, whole); share > best.Share {
			best = Cause{
				Kind:    Step,
				Service: artifacts.GeneratorService,
				Name:    name,
				Share:   share,
				AddedNs: int64(added) / int64(len(slow)),
				Text:    in.sentence(share, what),
			}
		}
	}
	if len(usual) < 2 || best.Share < leastShare {
		return nil
	}
	return []Cause{best}
}
