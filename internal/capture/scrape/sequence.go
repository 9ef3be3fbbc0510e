package scrape

import (
	"cmp"
	"encoding/json"
	"io"
	"math"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
)

// After each so many bytes, the lines of a sequence stand for twice as many scrapes.
const namedBytes, otherBytes = 8 << 20, 2 << 20

// A sequence is the lines about some of the series.
type sequence struct {
	out            io.Writer
	perDoubling    int
	written, lines int

	series []*series
	line   artifacts.Scrapes // that is being filled
}

type series struct {
	process string
	counter bool
	// now is its value in the scrape whose number is seen.
	seen int
	now  float64
	// before is a counter's last value. One that appears in a later scrape than its process's first began at zero.
	// It is NaN for one that has been listed, but never with a number.
	before float64

	// Within the line: a counter's rise or the sum of a gauge's readings, and the highest of those.
	sum, peak    float64
	readings     int
	fell, absent bool

	// As the lines so far have it.
	level [2]float64
	gone  bool
}

func newSequence(out io.Writer, named bool) *sequence {
	q := &sequence{out: out, perDoubling: otherBytes, line: artifacts.Scrapes{Named: named}}
	if named {
		q.perDoubling = namedBytes
	}
	return q
}

func (q *sequence) enter(s artifacts.Series) *series {
	q.series = append(q.series, &series{process: s.Process, counter: s.Counter})
	q.line.Series = append(q.line.Series, s)
	return q.series[len(q.series)-1]
}

// add takes in the scrape of that number, whose values the series hold. One that is alone has a line to itself.
func (q *sequence) add(at time.Duration, scrape int, pages []Page, alone bool) error {
	if alone && q.line.Count > 0 {
		if err := q.write(); err != nil {
			return err
		}
	}
	q.line.At, q.line.Count = at, q.line.Count+1
	pageOf := map[string]*Page{}
	for i, page := range pages {
		pageOf[page.Process] = &pages[i]
		q.noteLapse(page)
	}
	for _, s := range q.series {
		if page := pageOf[s.process]; page.Err == nil {
			s.add(scrape, page.first)
		}
	}
	if alone || q.line.Count >= 1<<(q.written/q.perDoubling) {
		return q.write()
	}
	return nil
}

func (q *sequence) noteLapse(page Page) {
	at := slices.IndexFunc(q.line.Lapses, func(l artifacts.Lapse) bool { return l.Process == page.Process })
	if at < 0 && page.Err == nil && !page.restarted {
		return
	}
	if at < 0 {
		at, q.line.Lapses = len(q.line.Lapses), append(q.line.Lapses, artifacts.Lapse{Process: page.Process})
	}
	lapse := &q.line.Lapses[at]
	lapse.Unread, lapse.Restarted = page.Err != nil, lapse.Restarted || page.restarted
	if page.Err != nil {
		lapse.Error = cmp.Or(lapse.Error, page.Err.Error())
	}
}

func (s *series) add(scrape int, first bool) {
	switch {
	case s.seen != scrape:
		if s.absent = true; s.seen == 0 {
			s.before = math.NaN()
		}
		return
	case !s.counter:
		if s.readings++; s.readings == 1 || s.now > s.peak {
			s.peak = s.now
		}
		s.sum += s.now
	case first || math.IsNaN(s.before):
	case s.now < s.before: // it may have been reset, or be another worker's, so no rise is sure
		s.fell = true
	default:
		s.sum += s.now - s.before
	}
	s.before = s.now
}

func (q *sequence) write() error {
	line := &q.line
	for id, s := range q.series {
		level := [2]float64{s.sum / float64(line.Count), s.peak}
		switch {
		case s.counter && s.sum > 0:
			line.Rises = append(line.Rises, [2]float64{float64(id), s.sum})
		case !s.counter && level != s.level:
			line.Levels, s.level = append(line.Levels, [3]float64{float64(id), level[0], level[1]}), level
		}
		if s.fell {
			line.Fell = append(line.Fell, id)
		}
		if s.absent && !s.gone {
			line.Gone = append(line.Gone, id)
		} else if !s.absent && s.gone {
			line.Back = append(line.Back, id)
		}
		s.gone = s.absent
		s.sum, s.peak, s.readings, s.fell, s.absent = 0, 0, 0, false, false
	}
	encoded, err := json.Marshal(line)
	if err != nil {
		return err
	}
	// The names of series have a limit of their own.
	if q.lines++; q.lines > 1 {
		q.written += min(len(encoded), q.perDoubling)
	}
	q.line = artifacts.Scrapes{Named: line.Named}
	_, err = q.out.Write(append(encoded, '\n'))
	return err
}
