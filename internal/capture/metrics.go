package capture

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/capture/journal"
	"github.com/perfcage/perfcage/internal/capture/scrape"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/clock"
)

const (
	scrapeEvery = time.Second
	// A scrape under load that takes longer has failed, so that a gauge is never long unread without a mark.
	scrapePatience = 2 * time.Second
	// Those before and after the load hold nothing up but the round.
	endScrapePatience = 10 * time.Second
)

// metrics scrapes the members that publish their own, as the measurement begins, each second, and as it ends.
type metrics struct {
	round   Round
	members []*scenario.Member
	file    io.WriteCloser
	log     *scrape.Log
	stop    func()
	warned  map[string]bool
}

func (s *metrics) Start(round Round, _ *Taps) (err error) {
	s.round, s.members, s.warned = round, round.Plan.Scraped(), map[string]bool{}
	if len(s.members) == 0 {
		return nil
	}
	s.file, err = round.Out.Create(artifacts.MetricsFile)
	if err != nil {
		return journal.StorageError(err)
	}
	s.log = scrape.NewLog(s.file, round.Plan.MetricNames())
	for _, m := range s.members {
		s.edit(m.Name, func(p *artifacts.Process) { p.Scraped = true })
	}
	return nil
}

func (s *metrics) Mark(ctx context.Context, m Moment) {
	switch {
	case s.log == nil:
	case m == Begin:
		pages := s.fetch(ctx, endScrapePatience)
		s.store(ctx, s.round.Now(), pages, false)
		s.stop = clock.Every(scrapeEvery, func() {
			at := s.round.Now()
			s.store(ctx, at, s.fetch(ctx, scrapePatience), false)
		})
	case m == End:
		s.stop()
		at := s.round.Now()
		s.store(ctx, at, s.fetch(ctx, endScrapePatience), true)
	}
}

// fetch asks all at once, so that the gauges of replicas can be added up.
func (s *metrics) fetch(ctx context.Context, patience time.Duration) []scrape.Page {
	pages := make([]scrape.Page, len(s.members))
	var all sync.WaitGroup
	for i, m := range s.members {
		all.Go(func() { pages[i] = scrape.Fetch(ctx, m.Name, m.Metrics.In(s.round.Places), patience) })
	}
	all.Wait()
	return pages
}

func (s *metrics) store(ctx context.Context, at time.Duration, pages []scrape.Page, last bool) {
	s.round.Stored(s.log.Add(at, pages, last))
	s.round.Edit(func(run *artifacts.Run) { run.MetricsLines = s.log.Lines() })
	for _, page := range pages {
		if page.Err == nil {
			s.edit(page.Process, func(p *artifacts.Process) { p.Answered = true })
		} else if !s.warned[page.Process] && ctx.Err() == nil {
			s.warned[page.Process] = true
			s.round.Warn("a scrape of the metrics of %s failed: %v", page.Process, page.Err)
		}
	}
}

func (s *metrics) edit(name string, change func(*artifacts.Process)) {
	s.round.Edit(func(run *artifacts.Run) {
		all := run.Scenario.Processes
		change(&all[slices.IndexFunc(all, func(p artifacts.Process) bool { return p.Name == name })])
	})
}

func (s *metrics) Stop() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}
