package calls

import (
	"cmp"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/stats"
)

// Timed is one statement under load.
type Timed struct {
	PerOp, Failed float64 // calls for each operation, and the share of them
	// Mean and Median are the time of a call in nanoseconds, and Deviation is the standard error of Mean.
	Mean, Median, Deviation float64
	Calls                   int
	Received                float64 // bytes a call
	// Requests has the calls that were made while operations of only one name were in flight, by that name.
	Requests map[string]int
}

// Pool is the connections from one process to another.
type Pool struct {
	Connections int
	// Busy is the share of the time in which each had a call. Waiting is the time, in nanoseconds for each
	// operation, that operations then spent in flight with no call.
	Busy, Waiting float64
}

// Times is what a round under load shows.
type Times struct {
	Run        *artifacts.Run
	Statements map[Statement]Timed
	Pools      map[[2]string]Pool // by caller and callee
}

// Time reads a round that recorded calls. It leaves out those that lie in no one operation, such as a long poll.
func Time(run *artifacts.Run) (*Times, error) {
	ops, err := inFlightOf(run)
	if err != nil {
		return nil, err
	}
	durations, byLink := map[Statement][]float64{}, map[[2]string][]artifacts.Call{}
	t := &Times{Run: run, Statements: map[Statement]Timed{}, Pools: map[[2]string]Pool{}}
	err = run.Calls(func(c artifacts.Call) {
		names := ops.during(c)
		if len(names) == 0 {
			return
		}
		s, link := statementOf(c), [2]string{c.Caller, c.Callee}
		timed := t.Statements[s]
		if timed.Requests == nil {
			timed.Requests = map[string]int{}
		}
		if len(names) == 1 {
			timed.Requests[names[0]]++
		}
		timed.Received += float64(c.Received)
		if c.Failed {
			timed.Failed++
		}
		t.Statements[s], durations[s], byLink[link] = timed, append(durations[s], float64(c.End-c.Start)), append(byLink[link], c)
	})
	for s, all := range durations {
		timed, n := t.Statements[s], float64(len(all))
		timed.Calls, timed.PerOp, timed.Failed = len(all), n/float64(len(ops.all)), timed.Failed/n
		timed.Received /= n
		timed.Mean, timed.Median = stat.Mean(all, nil), stats.Median(all)
		timed.Deviation = stat.PopStdDev(all, nil) / math.Sqrt(n)
		t.Statements[s] = timed
	}
	for link, all := range byLink {
		t.Pools[link] = poolOf(all, ops.all)
	}
	return t, err
}

// inFlight is the operations that were sent, in that order.
type inFlight struct {
	all []artifacts.Sample
	// latest has, for each name and each operation, the latest end among those of that name up to it.
	latest map[string][]time.Duration
	sent   map[string][]time.Duration
}

func inFlightOf(run *artifacts.Run) (*inFlight, error) {
	f := &inFlight{latest: map[string][]time.Duration{}, sent: map[string][]time.Duration{}}
	err := run.Samples(func(s artifacts.Sample) {
		if s.Sent > 0 {
			f.all = append(f.all, s)
		}
	})
	// The time of a flow leaves out its thinking, so only its steps say when it was in flight.
	steps := slices.Clone(f.all)
	if err == nil && run.PartCounts[artifacts.Step.File()] > 0 {
		names := map[uint64]string{}
		for _, s := range f.all {
			names[s.Seq] = s.Name
		}
		err = run.Parts(artifacts.Step, func(s artifacts.Sample) {
			s.Name = names[s.Seq]
			steps = append(steps, s)
		})
	}
	slices.SortFunc(steps, func(a, b artifacts.Sample) int { return cmp.Compare(a.Sent, b.Sent) })
	for _, s := range steps {
		if before := f.latest[s.Name]; len(before) > 0 {
			s.Done = max(s.Done, before[len(before)-1])
		}
		f.sent[s.Name], f.latest[s.Name] = append(f.sent[s.Name], s.Sent), append(f.latest[s.Name], s.Done)
	}
	return f, err
}

// lag is how much later than an operation's end the relay may note that of its last call.
const lag = time.Millisecond

// during is the names of the operations that were in flight throughout a call.
func (f *inFlight) during(c artifacts.Call) (names []string) {
	for name, sent := range f.sent {
		if after, _ := slices.BinarySearch(sent, c.Start+1); after > 0 && f.latest[name][after-1] >= max(c.Start, c.End-lag) {
			names = append(names, name)
		}
	}
	return names
}

func poolOf(all []artifacts.Call, ops []artifacts.Sample) (p Pool) {
	type event struct {
		at         time.Duration
		ops, calls int
	}
	var events []event
	connections := map[uint64]bool{}
	for _, c := range all {
		connections[c.Connection] = true
		events = append(events, event{at: c.Start, calls: 1}, event{at: c.End, calls: -1})
	}
	for _, s := range ops {
		events = append(events, event{at: s.Sent, ops: 1}, event{at: s.Done, ops: -1})
	}
	slices.SortFunc(events, func(a, b event) int { return cmp.Compare(a.at, b.at) })
	p.Connections = len(connections)
	var now event
	var loaded float64 // the time with an operation in flight
	for _, e := range events {
		length := float64(e.at - now.at)
		if now.ops > 0 {
			loaded += length
		}
		if now.calls >= p.Connections && now.ops > 0 {
			p.Busy += length
			p.Waiting += length * float64(max(0, now.ops-now.calls)) / float64(len(ops))
		}
		now = event{e.at, now.ops + e.ops, now.calls + e.calls}
	}
	p.Busy /= max(1, loaded)
	return p
}
