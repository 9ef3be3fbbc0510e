package study

import (
	"slices"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
)

// dropUnevenScrapes stops the scraping of each process that answered in head and never in the base, as when the change
// is what adds its metrics: head alone would pay for the scrapes, and there is nothing to set its figures against.
// It reports whether there was one, so that the round does not count.
func (c *comparison) dropUnevenScrapes(reports [2]*analyze.Report) (dropped bool) {
	if slices.ContainsFunc(reports[:], troubled) {
		return false
	}
	for _, base := range reports[0].Run.Scenario.Processes {
		answers := func(head artifacts.Process) bool { return head.Name == base.Name && head.Answered }
		if base.Scraped && !base.Answered && slices.ContainsFunc(reports[1].Run.Scenario.Processes, answers) {
			c.unscraped, dropped = append(c.unscraped, base.Name), true
			c.warn("the metrics of " + base.Name + " are scraped on neither side, since the base does not give them")
		}
	}
	return dropped
}
