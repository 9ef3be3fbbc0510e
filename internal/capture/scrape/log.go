package scrape

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/perfcage/perfcage/internal/text/promql"
	"github.com/perfcage/perfcage/internal/text/units"
)

// The most series that a run may see, in all its processes, and the most bytes in all their names and labels.
const mostSeries, mostKeyBytes = 50_000, 16 << 20

// A Log writes metrics.jsonl.
type Log struct {
	families     []string
	named, other *sequence
	processes    map[string]*process
	scrapes      int

	series, keyBytes int
	key              []byte
}

type process struct {
	series  map[string]*series
	read    bool // at least once
	failed  bool // its last scrape
	started float64
}

// NewLog keeps the series with the given names, and the others of their histograms and summaries, in finer detail.
func NewLog(out io.Writer, names []string) *Log {
	l := &Log{named: newSequence(out, true), other: newSequence(out, false), processes: map[string]*process{}}
	for _, name := range names {
		l.families = append(l.families, promql.Family(name))
	}
	return l
}

// Add takes in one scrape of all processes. It sets Err in a page that is past the limits.
func (l *Log) Add(at time.Duration, pages []Page, last bool) error {
	l.scrapes++
	for i := range pages {
		l.add(&pages[i])
	}
	alone := l.scrapes == 1 || last
	return errors.Join(l.named.add(at, l.scrapes, pages, alone), l.other.add(at, l.scrapes, pages, alone))
}

// Lines is how many have been written.
func (l *Log) Lines() int { return l.named.lines + l.other.lines }

func (l *Log) add(page *Page) {
	p := l.processes[page.Process]
	if p == nil {
		p = &process{series: map[string]*series{}}
		l.processes[page.Process] = p
	}
	page.samples(func(s sample) {
		found, err := l.find(p, page.Process, s)
		if page.Err = cmp.Or(page.Err, err); err != nil || math.IsNaN(s.value) || math.Abs(s.value) > math.MaxFloat32 {
			return
		}
		if found.seen != l.scrapes {
			found.seen, found.now = l.scrapes, 0
		}
		found.now += s.value // one that is listed twice adds up, like any two that match
	})
	if page.Err == nil {
		// Some clients work the time out from the clock, at each scrape.
		started := page.started()
		page.restarted = p.read && math.Abs(started-p.started) > 1 || p.failed && (!p.read || started == 0)
		page.first, p.read, p.started = !p.read, true, started
	}
	p.failed = page.Err != nil
}

func (l *Log) find(p *process, name string, s sample) (*series, error) {
	l.key = s.appendKey(l.key[:0])
	if found := p.series[string(l.key)]; found != nil {
		return found, nil
	}
	if l.series == mostSeries || l.keyBytes+len(l.key) > mostKeyBytes {
		return nil, fmt.Errorf("with %s the run has more than %s series, or %s of labels; publish fewer",
			s.name, units.Count(mostSeries), units.Size(mostKeyBytes))
	}
	l.series, l.keyBytes = l.series+1, l.keyBytes+len(l.key)
	in := l.other
	if slices.Contains(l.families, promql.Family(s.name)) {
		in = l.named
	}
	p.series[string(l.key)] = in.enter(s.series(name))
	return p.series[string(l.key)], nil
}
