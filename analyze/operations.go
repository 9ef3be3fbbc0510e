package analyze

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/slo"
)

// operation is a sample in 16 bytes, so that ten million can be judged exactly in modest memory.
// Latency keeps every nanosecond; the due time and the lateness keep microseconds.
type operation struct {
	when uint64 // due: 40 bits; lateness: 24
	what uint64 // latency: 48 bits; name: 14; outcome: 2
}

const (
	maxNames   = 1 << 14
	coarseLate = 1 << 23 // set when the lateness is too large for microseconds, and is milliseconds
)

func pack(s *artifacts.Sample, name int) operation {
	late := uint64(s.Late / time.Microsecond)
	if late >= coarseLate {
		late = coarseLate | min(late/1000, coarseLate-1)
	}
	return operation{
		when: uint64(s.Due/time.Microsecond)<<24 | late,
		what: uint64(min(s.Done-s.Due, 1<<48-1))<<16 | uint64(name)<<2 | uint64(s.Outcome),
	}
}

func (o operation) due() time.Duration         { return time.Duration(o.when>>24) * time.Microsecond }
func (o operation) latency() time.Duration     { return time.Duration(o.what >> 16) }
func (o operation) done() time.Duration        { return o.due() + o.latency() }
func (o operation) name() int                  { return int(o.what >> 2 & (maxNames - 1)) }
func (o operation) outcome() artifacts.Outcome { return artifacts.Outcome(o.what & 3) }
func (o operation) unfinished() bool           { return o.outcome() >= artifacts.TimedOut }

func (o operation) late() time.Duration {
	late := time.Duration(o.when & (coarseLate - 1))
	if o.when&coarseLate != 0 {
		return late * time.Millisecond
	}
	return late * time.Microsecond
}

// operations is some of a run's operations, in the order in which they were due. It is a slo.Series.
type operations struct {
	all   []operation
	index []uint32 // nil for all of them
}

func (v *operations) Len() int {
	if v.index != nil {
		return len(v.index)
	}
	return len(v.all)
}

func (v *operations) at(i int) operation {
	if v.index != nil {
		return v.all[v.index[i]]
	}
	return v.all[i]
}

func (v *operations) Sample(i int) slo.Sample {
	o := v.at(i)
	return slo.Sample{At: o.due(), Latency: o.latency(), Failed: o.outcome() == artifacts.Failed, Unfinished: o.unfinished()}
}

// where is those for which keep holds.
func (v *operations) where(keep func(operation) bool) *operations {
	n := 0
	for i := range v.Len() {
		if keep(v.at(i)) {
			n++
		}
	}
	if n == v.Len() {
		return v
	}
	index := make([]uint32, 0, n)
	for i := range v.Len() {
		if keep(v.at(i)) {
			if v.index != nil {
				i = int(v.index[i])
			}
			index = append(index, uint32(i))
		}
	}
	return &operations{v.all, index}
}

// between is those due from one time until just before another. It copies nothing.
func (v *operations) between(from, to time.Duration) *operations {
	first := func(t time.Duration) int {
		return sort.Search(v.Len(), func(i int) bool { return v.at(i).due() >= t.Truncate(time.Microsecond) })
	}
	i, j := first(from), first(max(from, to))
	if v.index != nil {
		return &operations{v.all, v.index[i:j]}
	}
	return &operations{all: v.all[i:j]}
}

func (v *operations) percentiles(ppms ...int) []stats.Figure {
	return stats.Latencies(v.Len(), func(i int) (int64, stats.Ending) {
		o := v.at(i)
		return int64(o.latency()), stats.EndingOf(o.outcome() == artifacts.OK, o.unfinished())
	}, ppms...)
}

func (v *operations) count(outcome artifacts.Outcome) (n int) {
	for i := range v.Len() {
		if v.at(i).outcome() == outcome {
			n++
		}
	}
	return n
}

// samples is samples.csv.
type samples struct {
	*operations
	names  []string         // by operation.name
	named  []*operations    // the same
	errors []map[string]int // the same: how often each reason occurred
}

const maxReasons = 200 // for each name; the rest are counted together

func readSamples(ctx context.Context, run *artifacts.Run) (*samples, error) {
	n, err := run.CountSamples()
	if err != nil {
		return nil, err
	}
	s := &samples{operations: &operations{all: make([]operation, 0, n)}}
	numbers, number := map[string]int{}, -1
	err = run.Samples(func(sample artifacts.Sample) {
		if number < 0 || sample.Name != s.names[number] {
			var known bool
			if number, known = numbers[sample.Name]; !known {
				if number = min(len(s.names), maxNames-1); number == len(s.names) {
					numbers[sample.Name] = number
					s.names, s.errors = append(s.names, sample.Name), append(s.errors, map[string]int{})
				}
			}
		}
		if reasons := s.errors[number]; sample.Outcome != artifacts.OK {
			reason := cmp.Or(sample.Error, sample.Outcome.String())
			if len(reasons) >= maxReasons && reasons[reason] == 0 {
				reason = "other reasons"
			}
			reasons[reason]++
		}
		s.all = append(s.all, pack(&sample, number))
	})
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	slices.SortFunc(s.all, func(a, b operation) int { return cmp.Compare(a.when, b.when) })
	for number := range s.names {
		s.named = append(s.named, s.where(func(o operation) bool { return o.name() == number }))
	}
	return s, nil
}

// withoutLateness is operations as they would have been had the generator kept its schedule.
type withoutLateness struct{ *operations }

func (v withoutLateness) Sample(i int) slo.Sample {
	o, s := v.at(i), v.operations.Sample(i)
	if o.outcome() == artifacts.Unsent && 2*o.late() > o.latency() {
		s.Unfinished, s.Latency = false, 0 // it was given up because the generator came too late to send it
	}
	s.Latency = max(0, s.Latency-o.late())
	return s
}

func (v withoutLateness) operationsCopy() *operations {
	all := make([]operation, v.Len())
	for i := range all {
		o, s := v.at(i), v.Sample(i)
		outcome := o.outcome()
		if o.unfinished() && !s.Unfinished {
			outcome = artifacts.OK
		}
		all[i] = pack(&artifacts.Sample{Due: s.At, Done: s.At + s.Latency, Outcome: outcome}, o.name())
	}
	return &operations{all: all}
}
