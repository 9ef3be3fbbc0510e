package judge

import (
	"fmt"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/text/units"
)

// CutOff says which of a complete run's files hold less than it wrote. Only the SLOs that read one suffer.
func (r *Run) CutOff() []string {
	return slices.DeleteFunc([]string{r.readingsCut, r.spansCut, r.partsCut, r.scrapes.cut}, func(s string) bool { return s == "" })
}

func cutOff(file, format string, args ...any) string {
	return fmt.Sprintf("%s is cut off or damaged: %s; copy the whole run directory, or run it again", file, fmt.Sprintf(format, args...))
}

// checkReadings goes by the run's count of them. The first release kept none, but it too took one
// before the measurement and one after, and never fewer than one a second in between.
func (r *Run) checkReadings() string {
	run, n := r.Stored, len(r.Readings)
	switch {
	case run.State != artifacts.Complete || len(run.Scenario.Processes) == 0:
		return ""
	case run.ReadingCount > 0 && n == run.ReadingCount:
		return ""
	case run.ReadingCount > 0:
		return cutOff(artifacts.ReadingsFile, "it has %d readings, but the run took %d", n, run.ReadingCount)
	case n == 0 || r.Readings[0].At > r.Start || r.Readings[n-1].At < r.End:
		return cutOff(artifacts.ReadingsFile, "it does not cover the whole measurement")
	}
	for i := 1; i < n; i++ {
		if gap := r.Readings[i].At - r.Readings[i-1].At; gap > max(time.Second, r.Elapsed/1000) {
			return cutOff(artifacts.ReadingsFile, "it has no reading for %s", units.Duration(gap))
		}
	}
	return ""
}

// checkSpans goes by the run's count of them, and by the root that each operation was given.
func (r *Run) checkSpans() string {
	var found spans.Quality
	roots := 0
	if r.Spans != nil {
		found = r.Spans.Store.Quality
		for t := range r.Spans.Store.Traces() {
			if _, ours := r.Spans.operationRoot(t); ours {
				roots++
			}
		}
	}
	switch run := r.Stored; {
	case run.State != artifacts.Complete:
	case found.Records < run.SpanCount:
		return cutOff(artifacts.SpansFile, "it has %s spans, but the run stored %s", units.Count(found.Records), units.Count(run.SpanCount))
	case roots < r.All.Len():
		return cutOff(artifacts.SpansFile, "it has the traces of %s of %s operations", units.Count(roots), units.Count(r.All.Len()))
	case run.LostSpans:
		return "the span files that were added are damaged; merge again with whole ones"
	case found.Damaged > 0:
		return cutOff(artifacts.SpansFile, "%d of its records are broken", found.Damaged)
	}
	return ""
}

// SpansCut reports whether the spans are among those.
func (r *Run) SpansCut() bool { return r.spansCut != "" }
