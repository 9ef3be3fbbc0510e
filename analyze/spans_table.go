package analyze

import (
	"math"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/spans/traces"
)

// tabulate describes n groups of spans, without their names. rows holds each span's group, or judge.LeftOut.
func tabulate(s *spans.Store, rows []uint32, n int, ownTime bool) []Operation {
	type tally struct{ count, errors, unknown, traces, lastTrace, calls, mostCalls int32 }
	tallies := make([]tally, n)
	for t := range s.Traces() {
		lo, hi := s.Trace(t)
		for i := lo; i < hi; i++ {
			if rows[i] == judge.LeftOut {
				continue
			}
			c := &tallies[rows[i]]
			if c.lastTrace != hi {
				c.lastTrace, c.calls = hi, 0
				c.traces++
			}
			c.count++
			c.calls++
			c.mostCalls = max(c.mostCalls, c.calls)
			if s.Flags[i]&spans.Failed != 0 {
				c.errors++
			} else if s.Flags[i]&spans.NoOutcome != 0 {
				c.unknown++
			}
		}
	}
	table, next := make([]Operation, n), make([]int32, n)
	var lengths []int64
	// The lengths are copied for some groups at a time, so that a large store's are not held twice.
	const mostLengths = 1 << 21
	for from, to := 0, 0; from < n; from = to {
		var total int32
		for ; to < n && (to == from || total+tallies[to].count <= mostLengths); to++ {
			next[to] = total
			total += tallies[to].count
		}
		lengths = slices.Grow(lengths[:0], int(total))[:total]
		for i, row := range rows {
			if uint32(from) <= row && row < uint32(to) {
				lengths[next[row]] = s.Dur[i]
				next[row]++
			}
		}
		inParallel(to-from, func(take func() (int, bool)) {
			for k, ok := take(); ok; k, ok = take() {
				if c, o, end := tallies[from+k], &table[from+k], next[from+k]; c.count > 0 {
					*o = Operation{Count: int(c.count), Errors: int(c.errors), Unknown: int(c.unknown), MaxPerTrace: int(c.mostCalls)}
					o.PerTrace = float64(c.count) / float64(c.traces)
					setLengths(o, lengths[end-c.count:end])
				}
			}
		})
	}
	if ownTime {
		own := ownTimes(s, rows, n)
		for row := range table {
			table[row].OwnTime = &own[row]
		}
	}
	return table
}

// inParallel runs work on every core. Between them, the calls to take return each of 0 to n-1 once.
func inParallel(n int, work func(take func() (int, bool))) {
	var next atomic.Int64
	var wg sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		wg.Go(func() {
			work(func() (int, bool) {
				i := int(next.Add(1) - 1)
				return i, i < n
			})
		})
	}
	wg.Wait()
}

// addTime adds lengths, stopping at the largest rather than wrapping round.
func addTime(a, b int64) int64 { return int64(min(uint64(a)+uint64(b), math.MaxInt64)) }

// setLengths fills the figures of a row, reordering lengths as it goes.
func setLengths(o *Operation, lengths []int64) {
	for _, d := range lengths {
		o.TotalNs, o.MaxNs = addTime(o.TotalNs, d), max(o.MaxNs, d)
	}
	from := 0
	at := func(ppm int) int64 {
		k := stats.Rank(len(lengths), ppm) - 1
		partitionAt(lengths[from:], k-from)
		from = k
		return lengths[k]
	}
	o.P50Ns, o.P90Ns, o.P95Ns, o.P99Ns = at(500_000), at(900_000), at(950_000), at(990_000)
}

// partitionAt moves the k-th smallest to v[k], with nothing smaller after it. Unlike stats.Select it
// works in place, which suits thousands of groups. Sorting takes over if the pivots are unlucky.
func partitionAt(v []int64, k int) {
	for tries := 2 * bits.Len(uint(len(v))); len(v) > 16 && tries > 0; tries-- {
		a, b, c := v[len(v)/4], v[len(v)/2], v[len(v)*3/4]
		pivot := max(min(a, b), min(max(a, b), c))
		less := moveToFront(v, pivot-1)
		if k < less {
			v = v[:less]
			continue
		}
		if less == 0 { // the pivot is the least: pass over all its copies
			less = moveToFront(v, pivot)
			if k < less {
				return
			}
		}
		v, k = v[less:], k-less
	}
	slices.Sort(v)
}

// moveToFront puts the values up to limit first and counts them, with no branch to mispredict.
func moveToFront(v []int64, limit int64) (n int) {
	for i, x := range v {
		v[i], v[n] = v[n], x
		if x <= limit {
			n++
		}
	}
	return n
}

// ownTimes sums each group's own time, and its time on the critical paths of all roots.
func ownTimes(s *spans.Store, rows []uint32, n int) []OwnTime {
	const block = 1024 // traces
	total := make([]OwnTime, n)
	var mu sync.Mutex
	inParallel((s.Traces()+block-1)/block, func(take func() (int, bool)) {
		var walker traces.Walker
		sums := make([]OwnTime, n)
		for b, ok := take(); ok; b, ok = take() {
			lo, _ := s.Trace(b * block)
			_, hi := s.Trace(min((b+1)*block, s.Traces()) - 1)
			for i := lo; i < hi; i++ {
				if row := rows[i]; row != judge.LeftOut {
					sums[row].OwnNs = addTime(sums[row].OwnNs, traces.Own(s, i))
				}
			}
			for root := lo; root < hi; root = s.After[root] {
				for _, p := range walker.Path(s, root) {
					if row := rows[p.Span]; row != judge.LeftOut {
						sums[row].CriticalNs = addTime(sums[row].CriticalNs, p.End-p.Start)
					}
				}
			}
		}
		mu.Lock()
		defer mu.Unlock()
		for row, sum := range sums {
			total[row] = OwnTime{OwnNs: addTime(total[row].OwnNs, sum.OwnNs), CriticalNs: addTime(total[row].CriticalNs, sum.CriticalNs)}
		}
	})
	return total
}
