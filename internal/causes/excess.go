package causes

import "github.com/perfcage/perfcage/internal/spans/traces"

// excessRatios is the series of each request's duration over what it would have been had no operation
// on its critical path taken more than four times its median. Ordinary variation leaves it at 1, so
// it shows a fault that strikes few requests, which the spread of durations would hide.
func excessRatios(requests []*Request, position map[*Request]int) *series {
	const (
		budget   = 1.5 // of the sample, which covers both sides of a shift here
		ordinary = 4   // medians, which a healthy operation seldom exceeds
	)
	type part struct {
		op            int32
		critical, own int64
	}
	var walker traces.Walker
	names, picked := newNames(), sampleOf(requests, budget)
	parts := make([][]part, len(picked))
	slot := map[int32]int{}
	usual := map[int32][]float64{}
	copies := normalize(picked).copyOf
	for n, r := range picked {
		r := copies[r]
		s, ops := r.Store, names.ops(r.Store)
		clear(slot)
		for i := r.Root; i < s.After[r.Root]; i++ {
			k, ok := slot[ops[s.Op[i]]]
			if !ok {
				k, slot[ops[s.Op[i]]] = len(parts[n]), len(parts[n])
				parts[n] = append(parts[n], part{op: ops[s.Op[i]]})
			}
			parts[n][k].own += traces.Own(s, i)
		}
		for _, p := range walker.Path(s, r.Root) {
			parts[n][slot[ops[s.Op[p.Span]]]].critical += p.End - p.Start
		}
		for _, p := range parts[n] {
			usual[p.op] = append(usual[p.op], float64(p.own))
		}
	}
	medians := map[int32]float64{}
	for op, times := range usual {
		medians[op] = medianOf(times)
	}
	out := &series{}
	for n, r := range picked {
		most := 0.0
		for _, p := range parts[n] {
			if median := medians[p.op]; float64(p.own) > ordinary*median {
				most = max(most, min(float64(p.critical), float64(p.own)-median))
			}
		}
		out.index = append(out.index, position[r])
		out.values = append(out.values, max(1, float64(r.Duration)/max(1, float64(r.Duration)-most)))
	}
	return out
}
