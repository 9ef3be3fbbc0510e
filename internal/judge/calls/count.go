// Package calls reads what the relays recorded of the calls between processes.
//
// A counting round has one operation in flight, so a call belongs to the operation that was last sent, unless it is
// background work. [Count] tells that from the round's idle stretches, and takes it out. A statement's count is a whole
// number if background work, or a few calls that are made only once, account for the rest.
//
// Under load no call can be laid to one operation with certainty, and [Time] adds them up by statement.
package calls

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/stats"
)

// A Statement is the calls of one name on one link, or the openings of its connections.
type Statement struct {
	Caller, Callee, Protocol, Name string
	Connect                        bool
}

func statementOf(c artifacts.Call) Statement {
	s := Statement{Caller: c.Caller, Callee: c.Callee, Protocol: c.Protocol, Name: c.Name, Connect: c.Connect}
	if c.Connect {
		s.Protocol = "" // it is not always known by then
	}
	return s
}

// Counted is how often one operation makes a statement.
type Counted struct {
	Statement
	PerOp float64
	Time  time.Duration // of one call, on average

	noise float64   // by how much background work leaves PerOp in doubt
	each  []float64 // in each operation
}

// Request is the operations of one name that succeeded.
type Request struct {
	Name       string
	Statements []Counted // the commonest first

	seqs []uint64
}

// Counts is what a counting round shows.
type Counts struct {
	Run      *artifacts.Run
	Requests []Request
}

const (
	// deviations is how far the background work within the operations may be from what the idle stretches suggest.
	deviations = 4
	// stray is how many calls of one statement, or operations with it, may be work that is too rare to have shown there.
	stray = 3
)

// stretch is the time in which calls are one operation's.
type stretch struct {
	artifacts.Window
	artifacts.Sample
}

// Count reads a counting round.
func Count(run *artifacts.Run) (*Counts, error) {
	if run.Counting == nil || run.State != artifacts.Complete {
		return nil, fmt.Errorf("%s is no counting round that came to its end", run.Dir)
	}
	stretches, err := stretchesOf(run)
	if err != nil {
		return nil, err
	}
	type tally struct {
		byStretch map[int]float64
		idle      []float64
		calls     int
		time      time.Duration
	}
	tallies := map[Statement]*tally{}
	err = run.Calls(func(c artifacts.Call) {
		t := tallies[statementOf(c)]
		if t == nil {
			t = &tally{byStretch: map[int]float64{}, idle: make([]float64, len(run.Counting.Idle))}
			tallies[statementOf(c)] = t
		}
		t.calls, t.time = t.calls+1, t.time+c.End-c.Start
		for i, idle := range run.Counting.Idle {
			if idle.Start <= c.Start && c.Start < idle.End {
				t.idle[i] += 1 / float64(idle.End-idle.Start)
			}
		}
		if at := sort.Search(len(stretches), func(i int) bool { return stretches[i].End > c.Start }); at < len(stretches) && stretches[at].Start <= c.Start {
			t.byStretch[at]++
		}
	})
	counts := &Counts{Run: run}
	for _, own := range byRequest(stretches) {
		r := Request{Name: stretches[own[0]].Name}
		var length time.Duration
		for _, i := range own {
			s := stretches[i]
			r.seqs, length = append(r.seqs, s.Seq), length+s.End-s.Start
		}
		scattered := map[Statement]*Counted{}
		for statement, t := range tallies {
			c := Counted{Statement: statement, Time: t.time / time.Duration(t.calls)}
			for _, i := range own {
				c.each = append(c.each, t.byStretch[i])
			}
			// What starts with the process, or is left over from the load, is in only one of the idle stretches.
			background := slices.Min(append(t.idle, math.MaxFloat64)) * float64(length)
			if c.settle(background); c.PerOp > 0 {
				r.Statements = append(r.Statements, c)
			} else if background == 0 && floats.Sum(c.each) > 0 {
				c.scatter(scattered)
			}
		}
		for _, c := range scattered {
			if c.operations() > stray {
				c.settle(0)
				r.Statements = append(r.Statements, *c)
			}
		}
		slices.SortFunc(r.Statements, commonestFirst)
		counts.Requests = append(counts.Requests, r)
	}
	return counts, err
}

func commonestFirst(a, b Counted) int {
	return cmp.Or(cmp.Compare(b.PerOp, a.PerOp), cmp.Compare(a.Callee, b.Callee), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Caller, b.Caller))
}

// stretchesOf is those of the operations that count, in order. The first of a request may do what no other has to.
func stretchesOf(run *artifacts.Run) (all []stretch, err error) {
	var samples []artifacts.Sample
	err = run.Samples(func(s artifacts.Sample) { samples = append(samples, s) })
	slices.SortFunc(samples, func(a, b artifacts.Sample) int { return cmp.Compare(a.Sent, b.Sent) })
	for _, sent := range run.Counting.Sent {
		own := slices.DeleteFunc(slices.Clone(samples), func(s artifacts.Sample) bool { return s.Sent < sent.Start || s.Sent >= sent.End })
		for i := 1; i < len(own); i++ {
			s := stretch{artifacts.Window{Start: own[i].Sent, End: sent.End}, own[i]}
			if i+1 < len(own) {
				s.End = own[i+1].Sent
			}
			if s.Outcome == artifacts.OK {
				all = append(all, s)
			}
		}
	}
	return all, err
}

// byRequest is the places of each request's stretches, which lie together.
func byRequest(stretches []stretch) (all [][]int) {
	for i, s := range stretches {
		if i == 0 || s.Name != stretches[i-1].Name {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], i)
	}
	return all
}

// settle works PerOp out from each, of which so many calls in all are expected to be background work.
func (c *Counted) settle(background float64) {
	n, own := float64(len(c.each)), floats.Sum(c.each)-background
	whole, doubt := stats.Median(c.each), min(stray, n/10)
	if background > 0 {
		whole, doubt = math.Round(max(0, own)/n), deviations*math.Sqrt(background)+stray
		c.noise = doubt / n
	}
	c.PerOp = max(0, own/n)
	seldom := background == 0 && n >= stray && c.operations() <= int(max(1, doubt))
	if seldom || math.Abs(own-n*whole) <= doubt {
		c.PerOp = whole
	}
	for i := range c.each {
		if background > 0 { // which of an operation's calls were its own cannot be told
			c.each[i] = c.PerOp
		}
	}
}

// operations is how many make it.
func (c *Counted) operations() int {
	return floats.Count(func(calls float64) bool { return calls > 0 }, c.each)
}

// scatter adds a statement that is too rare to count to the others of its link. Where many operations have one of those, they
// are one call whose name holds a value, and go by what their names begin with.
func (c Counted) scatter(into map[Statement]*Counted) {
	link := c.Statement
	link.Name = ""
	all := into[link]
	if all == nil {
		into[link] = &c
		return
	}
	floats.Add(all.each, c.each)
	common := strings.TrimSuffix(all.Name, "*")
	for !strings.HasPrefix(c.Name, common) {
		common = common[:strings.LastIndexAny(common[:len(common)-1], " /:")+1]
	}
	all.Name = common + "*"
}
