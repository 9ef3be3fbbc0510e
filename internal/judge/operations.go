package judge

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/report"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/slo"
)

// Operation is a sample in 16 bytes, so that ten million can be judged exactly in modest memory.
// Latency keeps every nanosecond; the due time and the lateness keep microseconds.
type Operation struct {
	when uint64 // due: 40 bits; lateness: 24
	what uint64 // lacked: 1 bit; latency: 47; name: 14; outcome: 2
}

const (
	maxNames   = 1 << 14
	lackedBit  = 1 << 63 // it failed for want of the harness's own resources
	coarseLate = 1 << 23 // set when the lateness is too large for microseconds, and is milliseconds
)

func pack(s *artifacts.Sample, name int) Operation {
	late := uint64(s.Late / time.Microsecond)
	if late >= coarseLate {
		late = coarseLate | min(late/1000, coarseLate-1)
	}
	return Operation{
		when: uint64(s.Due/time.Microsecond)<<24 | late,
		what: uint64(min(s.Done-s.Due, 1<<47-1))<<16 | uint64(name)<<2 | uint64(s.Outcome),
	}
}

// Due is when it should have been sent.
func (o Operation) Due() time.Duration { return time.Duration(o.when>>24) * time.Microsecond }

// Latency runs from the due time.
func (o Operation) Latency() time.Duration { return time.Duration(o.what &^ lackedBit >> 16) }

// Done is when it ended.
func (o Operation) Done() time.Duration { return o.Due() + o.Latency() }

// Outcome is how it ended.
func (o Operation) Outcome() artifacts.Outcome { return artifacts.Outcome(o.what & 3) }

func (o Operation) name() int        { return int(o.what >> 2 & (maxNames - 1)) }
func (o Operation) lacked() bool     { return o.what&lackedBit != 0 }
func (o Operation) unfinished() bool { return o.Outcome() >= artifacts.TimedOut }

// Late is the generator's own delay.
func (o Operation) Late() time.Duration {
	late := time.Duration(o.when & (coarseLate - 1))
	if o.when&coarseLate != 0 {
		return late * time.Millisecond
	}
	return late * time.Microsecond
}

// Operations is some of a run's operations, in the order in which they were due. It is a slo.Series.
type Operations struct {
	all   []Operation
	index []uint32 // nil for all of them
}

// Len is their number.
func (v *Operations) Len() int {
	if v.index != nil {
		return len(v.index)
	}
	return len(v.all)
}

// At is the i-th.
func (v *Operations) At(i int) Operation {
	if v.index != nil {
		return v.all[v.index[i]]
	}
	return v.all[i]
}

// Sample is the i-th, as an SLO sees it.
func (v *Operations) Sample(i int) slo.Sample {
	o := v.At(i)
	return slo.Sample{At: o.Due(), Latency: o.Latency(), Failed: o.Outcome() == artifacts.Failed, Unfinished: o.unfinished()}
}

// Where is those for which keep holds.
func (v *Operations) Where(keep func(Operation) bool) *Operations {
	n := 0
	for i := range v.Len() {
		if keep(v.At(i)) {
			n++
		}
	}
	if n == v.Len() {
		return v
	}
	index := make([]uint32, 0, n)
	for i := range v.Len() {
		if keep(v.At(i)) {
			if v.index != nil {
				i = int(v.index[i])
			}
			index = append(index, uint32(i))
		}
	}
	return &Operations{v.all, index}
}

// Between is those due from one time until just before another. It copies nothing.
func (v *Operations) Between(from, to time.Duration) *Operations {
	first := func(t time.Duration) int {
		return sort.Search(v.Len(), func(i int) bool { return v.At(i).Due() >= t.Truncate(time.Microsecond) })
	}
	i, j := first(from), first(max(from, to))
	if v.index != nil {
		return &Operations{v.all, v.index[i:j]}
	}
	return &Operations{all: v.all[i:j]}
}

// Percentiles of their latency, each given in parts per million.
func (v *Operations) Percentiles(ppms ...int) []stats.Figure {
	return stats.Latencies(v.Len(), func(i int) (int64, stats.Ending) {
		o := v.At(i)
		return int64(o.Latency()), stats.EndingOf(o.Outcome() == artifacts.OK, o.unfinished())
	}, ppms...)
}

// Count is how many ended so.
func (v *Operations) Count(outcome artifacts.Outcome) (n int) {
	for i := range v.Len() {
		if v.At(i).Outcome() == outcome {
			n++
		}
	}
	return n
}

// Samples is samples.csv, or the file of a part.
type Samples struct {
	All    *Operations
	Names  []string         // of the requests
	Named  []*Operations    // for each name
	Errors []map[string]int // for each name, how often each reason occurred
}

// Commonest adds reasons up, and returns the first ten.
func Commonest(reasons ...map[string]int) []ErrorCount {
	total := map[string]int{}
	for _, counts := range reasons {
		for reason, n := range counts {
			total[reason] += n
		}
	}
	var list []ErrorCount
	for reason, n := range total {
		list = append(list, ErrorCount{Error: reason, Count: n})
	}
	slices.SortFunc(list, func(a, b ErrorCount) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Error, b.Error)) })
	return list[:min(len(list), 10)]
}

const maxReasons = 200 // for each name; the rest are counted together

func readSamples(ctx context.Context, run *artifacts.Run, part artifacts.Part) (Samples, error) {
	n, err := run.CountParts(part)
	if err != nil {
		return Samples{}, err
	}
	s := Samples{All: &Operations{all: make([]Operation, 0, n)}}
	numbers, number := map[string]int{}, -1
	err = run.Parts(part, func(sample artifacts.Sample) {
		if number < 0 || sample.Name != s.Names[number] {
			var known bool
			number, known = numbers[sample.Name]
			if !known {
				number = min(len(s.Names), maxNames-1)
				if number == len(s.Names) {
					numbers[sample.Name] = number
					s.Names = append(s.Names, sample.Name)
					s.Errors = append(s.Errors, map[string]int{})
				}
			}
		}
		if reasons := s.Errors[number]; sample.Outcome != artifacts.OK {
			reason := cmp.Or(sample.Error, sample.Outcome.String())
			if len(reasons) >= maxReasons && reasons[reason] == 0 {
				reason = "other reasons"
			}
			reasons[reason]++
		}
		op := pack(&sample, number)
		if sample.Outcome == artifacts.Failed &&
			slices.ContainsFunc(run.Shortages, func(s artifacts.Shortage) bool { return s.Error == sample.Error }) {
			op.what |= lackedBit
		}
		s.All.all = append(s.All.all, op)
	})
	err = cmp.Or(err, ctx.Err())
	if err != nil {
		return Samples{}, err
	}
	slices.SortFunc(s.All.all, func(a, b Operation) int { return cmp.Compare(a.when, b.when) })
	return s.with(s.All.all), nil
}

// with is s with these operations in place of its own.
func (s Samples) with(all []Operation) Samples {
	s.All, s.Named = &Operations{all: all}, nil
	for number := range s.Names {
		s.Named = append(s.Named, s.All.Where(func(o Operation) bool { return o.name() == number }))
	}
	return s
}

// ErrorCount is the report's.
type ErrorCount = report.ErrorCount
