package madeup

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/capture/scrape"
)

// Down is the page of a scrape that fails.
const Down = "down"

// OperationsEachSecond is the load of a [Scraped] round.
const OperationsEachSecond = 10

// Publisher says what a system's metrics are.
type Publisher struct {
	Seconds int
	// Page is a replica's after so many seconds, from 0 until Seconds. A semicolon ends a line.
	Page     func(replica string, second int) string
	Replicas []string // of api; by default it has none
	Named    []string // the metrics that its SLOs name
	// Edit may change the run before it is stored.
	Edit func(*artifacts.Run)
}

// Scraped stores a round whose load begins at 1 s, and returns its directory.
func Scraped(t testing.TB, p Publisher) string {
	t.Helper()
	length := time.Duration(p.Seconds) * time.Second
	run := &artifacts.Run{
		State: artifacts.Complete, Epoch: time.Unix(0, 0),
		Measure: artifacts.Window{Start: time.Second, End: time.Second + length},
		Scenario: artifacts.Scenario{Name: "made-up",
			Load: artifacts.Load{Rate: OperationsEachSecond, Duration: length}},
		Planned: p.Seconds * OperationsEachSecond, ReadingCount: 1,
	}
	for _, name := range p.Replicas {
		run.Scenario.Processes = append(run.Scenario.Processes,
			artifacts.Process{Name: name, Group: "api", Scraped: true})
	}
	if p.Replicas == nil {
		run.Scenario.Processes = []artifacts.Process{{Name: "api", Scraped: true}}
	}
	if p.Edit != nil {
		p.Edit(run)
	}
	w, err := artifacts.Create(t.TempDir(), run)
	if err != nil {
		t.Fatal(err)
	}
	file, err := w.Create(artifacts.MetricsFile)
	if err != nil {
		t.Fatal(err)
	}
	log := scrape.NewLog(file, p.Named)
	for second := range p.Seconds + 1 {
		var pages []scrape.Page
		for _, process := range run.Scenario.Processes {
			page := scrape.Page{Process: process.Name, Err: errors.New("status 503")}
			if text := p.Page(process.Name, second); text != Down {
				page = scrape.Parse(process.Name, []byte(strings.ReplaceAll(text, ";", "\n")))
			}
			pages = append(pages, page)
		}
		err = errors.Join(err, log.Add(time.Duration(1+second)*time.Second, pages, second == p.Seconds))
	}
	run.MetricsLines = log.Lines()
	samples := make([]artifacts.Sample, run.Planned)
	for i := range samples {
		due := time.Second + time.Duration(i)*time.Second/OperationsEachSecond
		samples[i] = artifacts.Sample{Due: due, Sent: due, Done: due + time.Millisecond, Seq: uint64(i)}
	}
	err = errors.Join(err, file.Close(), w.WriteSamples(samples), w.WriteReading(artifacts.Reading{}), w.Close(),
		run.Save())
	if err != nil {
		t.Fatal(err)
	}
	return run.Dir
}
