package analyze

import (
	"cmp"
	"slices"

	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/spans"
)

// The operations' examples share what a page has room for: the more traces they need, the more each is cut down.
const (
	exampleOperations = 1000
	operationTraces   = 1000
	operationSpans    = 12_000
	operationBytes    = 400 << 10
	// leastExampleSize still shows what is around a span.
	leastExampleSize = 12
)

// exampleKinds says for each kind which span of an operation is best, and which will do if its trace is there already.
var exampleKinds = [...]struct {
	label        string
	best, willDo func(o *Operation, took int64, failed bool) bool
}{
	{
		"slow",
		func(o *Operation, took int64, _ bool) bool { return took == o.P99Ns },
		func(o *Operation, took int64, _ bool) bool { return took >= o.P99Ns-o.P99Ns/10 && took >= o.P95Ns },
	},
	{
		"typical",
		func(o *Operation, took int64, _ bool) bool { return took == o.P50Ns },
		func(o *Operation, took int64, failed bool) bool {
			return !failed && max(took-o.P50Ns, o.P50Ns-took) <= o.P50Ns/10
		},
	},
	{
		"failed",
		func(_ *Operation, _ int64, failed bool) bool { return failed },
		func(_ *Operation, _ int64, failed bool) bool { return failed },
	},
}

// exampleSpans holds an operation's span of each kind, or -1.
type exampleSpans [len(exampleKinds)]int32

// operationExamples is the examples of each row of the table, which is by operation number.
func operationExamples(d *judge.Spans, table []Operation) (examples []Example) {
	s := d.Store
	chosen, order := chooseExamples(d, table)
	wanted := map[int][]int32{}
	for _, op := range order {
		for _, i := range chosen[op] {
			if i >= 0 {
				wanted[s.TraceOf(i)] = append(wanted[s.TraceOf(i)], i)
			}
		}
	}
	n := max(len(wanted), 1)
	room := exampleRoom{min(max(operationSpans/n, leastExampleSize), exampleSize), min(operationBytes/n, exampleBytes)}
	drawn := map[int32]Example{}
	for t, named := range wanted {
		lo, hi := s.Trace(t)
		w := waterfall(s, lo, hi)
		for place, i := range cutDown(&w, s, lo, named, room) {
			drawn[i] = Example{TraceID: w.TraceID, Waterfall: &w, Span: place}
		}
	}
	for _, op := range order {
		for kind, i := range chosen[op] {
			if e, kept := drawn[i]; kept {
				e.Service, e.Name, e.Label = s.Ops[op].Service, s.Ops[op].Name, exampleKinds[kind].label
				examples = append(examples, e)
			}
		}
	}
	return examples
}

// chooseExamples lets one trace stand for as many operations as it can. order is that in which they choose.
func chooseExamples(d *judge.Spans, table []Operation) (chosen []exampleSpans, order []int) {
	s := d.Store
	failed := func(i int32) bool { return s.Flags[i]&spans.Failed != 0 }
	best := slices.Repeat([]exampleSpans{{-1, -1, -1}}, len(table))
	chosen = slices.Clone(best)
	for n, op := range d.Rows {
		i := int32(n)
		if op == judge.LeftOut || !failed(i) && s.Dur[i] != table[op].P50Ns && s.Dur[i] != table[op].P99Ns {
			continue
		}
		for kind, is := range exampleKinds {
			if at := &best[op][kind]; is.best(&table[op], s.Dur[i], failed(i)) && (*at < 0 || failed(*at) && !failed(i)) {
				*at = i
			}
		}
	}
	for op := range table {
		if table[op].Count > 0 {
			order = append(order, op)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(min(table[b].Errors, 1)-min(table[a].Errors, 1), cmp.Compare(table[b].CriticalNs, table[a].CriticalNs))
	})
	order = order[:min(len(order), exampleOperations)]
	taken := map[int]bool{}
	for _, op := range order {
		for kind, i := range best[op] {
			if i < 0 || chosen[op][kind] >= 0 {
				continue
			}
			t := s.TraceOf(i)
			if !taken[t] && len(taken) == operationTraces {
				continue
			}
			chosen[op][kind] = i
			if !taken[t] {
				taken[t] = true
				shareTrace(d, t, table, chosen)
			}
		}
	}
	return chosen, order
}

// shareTrace takes from trace t each span that will do for an example that is still wanted.
func shareTrace(d *judge.Spans, t int, table []Operation, chosen []exampleSpans) {
	s := d.Store
	for i, hi := s.Trace(t); i < hi; i++ {
		op := d.Rows[i]
		for kind, is := range exampleKinds {
			if op != judge.LeftOut && chosen[op][kind] < 0 && is.willDo(&table[op], s.Dur[i], s.Flags[i]&spans.Failed != 0) {
				chosen[op][kind] = i
			}
		}
	}
}
