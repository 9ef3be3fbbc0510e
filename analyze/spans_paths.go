package analyze

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/spans/traces"
	"github.com/perfcage/perfcage/internal/text/units"
)

const (
	defaultSlowest = 10
	maxEntryPoints = 50
	maxSteps       = 20
	exampleEntries = 3
)

// describeTraces fills the parts of the report that are about whole requests.
func describeTraces(r *SpanReport, s *spans.Store, slowest int) {
	r.StartUnixNs, r.EndUnixNs = timeRange(s, 0, int32(s.Len()))
	entries := traces.Entries(s)
	if len(entries) > maxEntryPoints {
		r.Notes = append(r.Notes, fmt.Sprintf("critical paths are shown for the %d busiest of %s entry points", maxEntryPoints, units.Count(len(entries))))
		entries = entries[:maxEntryPoints]
	}
	paths := pathAdder{store: s, sums: make([]float64, len(s.Ops))}
	for n, e := range entries {
		roots := traces.ByLength(s, e.Roots)
		typical, tail := traces.Bands(roots)
		p50, p99 := stats.Percentile(roots, 500_000), stats.Percentile(roots, 990_000)
		r.EntryPoints = append(r.EntryPoints, EntryPoint{
			Service: s.Ops[e.Op].Service, Name: s.Ops[e.Op].Name, Orphans: e.Orphans,
			Count: len(roots), P50Ns: s.Dur[p50], P99Ns: s.Dur[p99],
			Typical: paths.mean(typical), Tail: paths.mean(tail),
		})
		if n < exampleEntries {
			r.Examples = append(r.Examples, requestExample(s, p50, "typical"))
			if p99 != p50 {
				r.Examples = append(r.Examples, requestExample(s, p99, "slow"))
			}
		}
	}
	for _, root := range slowestRoots(s, slowest) {
		t := s.TraceOf(root)
		lo, hi := s.Trace(t)
		slow := SlowRequest{
			TraceID: s.TraceID(t), Service: s.Ops[s.Op[root]].Service, Name: s.Ops[s.Op[root]].Name,
			StartUnixNs: s.Start[root], DurationNs: s.Dur[root], Spans: int(hi - lo),
		}
		for _, f := range s.Flags[lo:hi] {
			if f&spans.Failed != 0 {
				slow.Errors++
			}
		}
		if steps := paths.mean([]int32{root}).Steps; len(steps) > 0 {
			slow.Largest = steps[0]
		}
		r.Slowest = append(r.Slowest, slow)
	}
}

// timeRange returns the earliest start and the latest end of the spans lo to hi-1 that have a
// start. If none has, they all count as starting at 0.
func timeRange(s *spans.Store, lo, hi int32) (start, end int64) {
	start = math.MaxInt64
	for i := lo; i < hi; i++ {
		end = max(end, s.End(i))
		if s.Flags[i]&spans.NoStart == 0 {
			start = min(start, s.Start[i])
		}
	}
	if start > end {
		start = 0
	}
	return start, end
}

func longestRoot(s *spans.Store, t int) int32 {
	longest, hi := s.Trace(t)
	for root := s.After[longest]; root < hi; root = s.After[root] {
		if s.Dur[root] > s.Dur[longest] {
			longest = root
		}
	}
	return longest
}

// slowestRoots returns the longest root of each of the n slowest traces, the slowest first.
func slowestRoots(s *spans.Store, n int) []int32 {
	var best []int32
	trim := func() {
		slices.SortFunc(best, func(a, b int32) int { return cmp.Or(cmp.Compare(s.Dur[b], s.Dur[a]), cmp.Compare(a, b)) })
		best = best[:min(n, len(best))]
	}
	bar := int64(-1)
	for t := range s.Traces() {
		if longest := longestRoot(s, t); s.Dur[longest] > bar {
			best = append(best, longest)
			if len(best)/2 >= n {
				trim()
				bar = s.Dur[best[n-1]]
			}
		}
	}
	trim()
	return best
}

// A pathAdder adds up critical paths by operation.
type pathAdder struct {
	store  *spans.Store
	walker traces.Walker
	sums   []float64 // by operation; all zero between calls
}

func (a *pathAdder) mean(roots []int32) CriticalPath {
	s := a.store
	roots = slices.Clone(roots)
	slices.Sort(roots) // the store's order is far kinder to the cache
	var ops []uint32
	var total float64
	for _, root := range roots {
		total += float64(s.Dur[root])
		for _, p := range a.walker.Path(s, root) {
			op := s.Op[p.Span]
			if a.sums[op] == 0 {
				ops = append(ops, op)
			}
			a.sums[op] += float64(p.End - p.Start)
		}
	}
	slices.SortFunc(ops, func(x, y uint32) int { return cmp.Or(cmp.Compare(a.sums[y], a.sums[x]), cmp.Compare(x, y)) })
	perRequest := func(sum float64) int64 { return int64(min(sum/float64(len(roots)), math.MaxInt64-1024)) }
	path := CriticalPath{Requests: len(roots), MeanNs: perRequest(total), Steps: []PathStep{}}
	var rest float64
	for n, op := range ops {
		if sum := a.sums[op]; n < maxSteps {
			path.Steps = append(path.Steps, PathStep{Service: s.Ops[op].Service, Name: s.Ops[op].Name, MeanNs: perRequest(sum), Share: sum / total})
		} else {
			rest += sum
		}
		a.sums[op] = 0
	}
	if rest > 0 {
		path.Steps = append(path.Steps, PathStep{Name: "other", Other: true, MeanNs: perRequest(rest), Share: rest / total})
	}
	// The largest step takes the few nanoseconds that rounding lost.
	if len(path.Steps) > 0 {
		path.Steps[0].MeanNs = path.MeanNs
		for _, step := range path.Steps[1:] {
			path.Steps[0].MeanNs -= step.MeanNs
		}
	}
	return path
}
