// Package metrics gives the figures of the system's own metrics, from the scrapes that a run stored.
//
// # One rule
//
// A [Figure] is the range in which the true one lies. It is a point where nothing was lost. A counter that fell, a
// series that vanished, a scrape that failed and a restart each lose something that could only have added to a rise or
// a level, and so leave a lower bound; of a mean or a percentile of observations they leave nothing. A histogram's
// percentile lies anywhere in its bucket. An SLO is met if the whole range meets it, and missed if none of it does.
//
// A counter loses nothing to a scrape that fails between two that succeed, if process_start_time_seconds shows that
// the process is still the same.
//
// # What is added up
//
// All series that a selector matches, in all processes. As in Prometheus, each has the labels job, which is its
// process, and instance, which is its replica, unless it has its own. The quantiles of summaries cannot be added: the
// true one lies between the least and the greatest.
package metrics

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"sort"
	"time"

	"github.com/perfcage/perfcage/artifacts"
)

// Table is a run's scrapes.
type Table struct {
	run       *artifacts.Run
	sequences [2]sequence
	byName    map[string][]*series
}

// A sequence is the lines that some of the series share.
type sequence struct {
	lines  []line
	series []*series
}

type line struct {
	at        time.Duration
	scrapes   int
	lapses    []artifacts.Lapse
	underLoad bool
	// Until then: the operations that succeeded, and the time for which this system had the load.
	operations int
	loaded     time.Duration
}

type series struct {
	artifacts.Series
	job string
	in  *sequence
	// These are lines. From each of turns on it is gone, and back, in turn.
	born        int
	fell, turns []int
	points      []point
}

// A point is a counter's rise until a line, or a gauge's mean and peak from a line on.
type point struct {
	line        int
	value, peak float64
}

// Read reads the scrapes of a run that has some. succeeded gives the time at which each such operation ended.
func Read(run *artifacts.Run, succeeded iter.Seq[time.Duration]) (*Table, error) {
	t := &Table{run: run, byName: map[string][]*series{}}
	if err := run.Metrics(t.add); err != nil {
		return nil, err
	}
	for i := range t.sequences {
		t.sequences[i].addLoad(run, succeeded)
	}
	return t, nil
}

func (t *Table) add(stored *artifacts.Scrapes) (err error) {
	q := &t.sequences[0]
	if stored.Named {
		q = &t.sequences[1]
	}
	at := len(q.lines)
	if stored.Count < 1 || at > 0 && stored.At < q.lines[at-1].at {
		return errors.New("it is out of order, or has no scrape")
	}
	q.lines = append(q.lines, line{at: stored.At, scrapes: stored.Count, lapses: stored.Lapses})
	for _, s := range stored.Series {
		entered := &series{Series: s, job: t.jobOf(s.Process), in: q, born: at}
		q.series, t.byName[s.Name] = append(q.series, entered), append(t.byName[s.Name], entered)
	}
	numbered := func(id int) *series {
		if id < 0 || id >= len(q.series) {
			err = errors.New("it is about a series that no line has named")
			return &series{}
		}
		return q.series[id]
	}
	for _, rise := range stored.Rises {
		s := numbered(int(rise[0]))
		s.points = append(s.points, point{line: at, value: s.at(at).value + rise[1]})
	}
	for _, level := range stored.Levels {
		s := numbered(int(level[0]))
		s.points = append(s.points, point{at, level[1], level[2]})
	}
	for _, id := range stored.Fell {
		s := numbered(id)
		s.fell = append(s.fell, at)
	}
	for _, id := range slices.Concat(stored.Gone, stored.Back) {
		s := numbered(id)
		s.turns = append(s.turns, at)
	}
	return err
}

func (t *Table) jobOf(process string) string {
	for _, p := range t.run.Scenario.Processes {
		if p.Name == process {
			return cmp.Or(p.Group, p.Name)
		}
	}
	return process
}

func (q *sequence) addLoad(run *artifacts.Run, succeeded iter.Seq[time.Duration]) {
	last := len(q.lines) - 1
	if last < 1 {
		return
	}
	for done := range succeeded {
		q.lines[1+sort.Search(last-1, func(i int) bool { return done <= q.lines[1+i].at })].operations++
	}
	turns := run.Slices
	if len(turns) == 0 {
		turns = []artifacts.Window{{Start: run.Measure.Start, End: cmp.Or(run.Measure.End, q.lines[last].at)}}
	}
	var earlier time.Duration // the turns that are over
	for i := 1; i <= last; i++ {
		l := &q.lines[i]
		for ; len(turns) > 0 && turns[0].End <= l.at; turns = turns[1:] {
			earlier += turns[0].End - turns[0].Start
		}
		l.operations, l.loaded = l.operations+q.lines[i-1].operations, earlier
		if l.underLoad = len(turns) > 0 && turns[0].Start <= l.at; l.underLoad {
			l.loaded += l.at - turns[0].Start
		}
	}
}

// at is the point that holds at a line.
func (s *series) at(line int) point {
	if n := sort.Search(len(s.points), func(i int) bool { return s.points[i].line > line }); n > 0 {
		return s.points[n-1]
	}
	return point{}
}

// goneIn reports whether it was absent from a scrape of the lines from first to last.
func (s *series) goneIn(first, last int) bool {
	before, _ := slices.BinarySearch(s.turns, first+1)
	return before%2 == 1 || before < len(s.turns) && s.turns[before] <= last
}

func (s *series) label(name string) string {
	if at := slices.IndexFunc(s.Labels, func(l [2]string) bool { return l[0] == name }); at >= 0 {
		return s.Labels[at][1]
	}
	switch name {
	case jobLabel:
		return s.job
	case instanceLabel:
		return s.Process
	}
	return ""
}

const jobLabel, instanceLabel = "job", "instance"

func (l line) lapseOf(process string) artifacts.Lapse {
	if at := slices.IndexFunc(l.lapses, func(lapse artifacts.Lapse) bool { return lapse.Process == process }); at >= 0 {
		return l.lapses[at]
	}
	return artifacts.Lapse{}
}
