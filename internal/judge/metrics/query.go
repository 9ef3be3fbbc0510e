package metrics

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/promql"
	"github.com/perfcage/perfcage/slo"
)

// A Query is an objective with the series that give its figure.
type Query struct {
	table     *Table
	objective slo.Objective
	selector  promql.Selector
	figure    func(*Query, span) Figure
	// counts are those of the observations, beside the series of their sums or quantiles.
	series, counts []*series
	// processes are those whose scrapes bear on it.
	processes []string
	sampled   bool // it is made of readings, and not of rises
}

// Query finds the series that an objective is about. The error says why it can have no figure.
func (t *Table) Query(o slo.Objective) (*Query, error) {
	selector, err := promql.Parse(o.Name)
	if err != nil {
		return nil, err
	}
	if len(t.sequences[0].lines) < 2 || len(t.sequences[1].lines) < 2 {
		return nil, errors.New("the run ended before its second scrape")
	}
	q := &Query{table: t, objective: o, selector: selector}
	all, err := q.choose()
	if err != nil {
		return nil, err
	}
	if q.series = matching(all, selector); len(q.series) == 0 {
		return nil, noSuchLabels(all, selector)
	}
	q.counts = matching(q.counts, selector)
	q.processes = t.bearingOn(all, selector)
	return q, nil
}

// choose settles how the figure is made, by what kind of metric has the name, and returns the series of that kind.
func (q *Query) choose() (all []*series, err error) {
	t, name, metric := q.table, q.selector.Name, q.objective.Metric
	family := strings.TrimSuffix(name, promql.Bucket)
	counters, gauges := t.named(name, true), t.named(name, false)
	buckets, sums := t.named(family+promql.Bucket, true), t.named(family+promql.Sum, true)
	q.counts = t.named(family+promql.Count, true)
	// A gauge may share its name with a histogram.
	summary := len(q.counts) > 0 &&
		slices.ContainsFunc(gauges, func(s *series) bool { return s.label(promql.Quantile) != "" })
	oneQuantile := slices.ContainsFunc(q.selector.Matchers,
		func(m promql.Matcher) bool { return m.Label == promql.Quantile })
	switch rises, observed := metric == slo.PerOp || metric == slo.Rate, len(q.counts) > 0 && len(sums) > 0; {
	case rises && len(counters) > 0:
		q.figure = (*Query).rise
		return counters, nil
	case (metric == slo.Percentile || metric == slo.Max) && len(buckets) > 0:
		q.figure = (*Query).percentile
		return buckets, nil
	case metric == slo.Mean && observed && !oneQuantile:
		q.figure = (*Query).meanObserved
		return sums, nil
	case (metric == slo.Percentile || metric == slo.Max && !oneQuantile) && summary:
		q.figure, q.sampled = (*Query).quantile, true
		return quantiles(name, gauges, q.share())
	case (metric == slo.Mean || metric == slo.Max) && len(gauges) > 0:
		q.figure, q.sampled = (*Query).level, true
		return gauges, nil
	case rises && len(q.counts) > 0:
		return nil, fmt.Errorf("%s is a histogram or a summary; %s is of %[1]s_count or %[1]s_sum", name, metric)
	case len(gauges) > 0:
		return nil, fmt.Errorf("%s is a gauge, which has max and mean", name)
	case len(counters) > 0:
		return nil, fmt.Errorf("%s is a counter, which has per_op and rate", name)
	case observed:
		return nil, fmt.Errorf("%s has no buckets or quantiles, so it has only a mean", name)
	}
	return nil, t.noSuchName(name)
}

// share is that of the observations that lie at or under the figure.
func (q *Query) share() float64 {
	if q.objective.Metric == slo.Max {
		return 1
	}
	return float64(q.objective.PPM) / stats.Million
}

func (t *Table) named(name string, counter bool) []*series {
	return slices.DeleteFunc(slices.Clone(t.byName[name]), func(s *series) bool { return s.Counter != counter })
}

func matching(all []*series, selector promql.Selector) []*series {
	return slices.DeleteFunc(slices.Clone(all), func(s *series) bool { return !selector.Matches(s.label) })
}

func quantiles(name string, all []*series, share float64) (found []*series, err error) {
	var published []string
	for _, s := range all {
		x, _ := strconv.ParseFloat(s.label(promql.Quantile), 64)
		if published = append(published, "p"+strconv.FormatFloat(100*x, 'g', 7, 64)); x == share {
			found = append(found, s)
		}
	}
	if len(found) == 0 {
		slices.Sort(published)
		return nil, fmt.Errorf("%s is a summary, which has only its mean and %s", name,
			text.List(slices.Compact(published), 8))
	}
	return found, nil
}

// bearingOn is the processes that have series of the name, or may have had them by the end, but for those that the
// selector rules out by their own names.
func (t *Table) bearingOn(all []*series, selector promql.Selector) (processes []string) {
	lines := all[0].in.lines
	for _, p := range t.run.Scenario.Processes {
		own := slices.IndexFunc(all, func(s *series) bool { return s.Process == p.Name })
		if own < 0 && !lines[len(lines)-1].lapseOf(p.Name).Unread {
			continue
		}
		bare := &series{job: t.jobOf(p.Name)}
		bare.Process = p.Name
		ruledOut := slices.ContainsFunc(selector.Matchers, func(m promql.Matcher) bool {
			return (m.Label == jobLabel || m.Label == instanceLabel) && !m.Matches(bare.label(m.Label))
		})
		matches := func(s *series) bool { return s.Process == p.Name && selector.Matches(s.label) }
		if !ruledOut || slices.ContainsFunc(all, matches) {
			processes = append(processes, p.Name)
		}
	}
	return processes
}

func (t *Table) noSuchName(name string) error {
	for _, lapse := range t.sequences[0].lines[len(t.sequences[0].lines)-1].lapses {
		if lapse.Unread {
			return fmt.Errorf("no series is named %s, and the scrape of %s failed: %s", name, lapse.Process,
				lapse.Error)
		}
	}
	families := map[string]bool{}
	for known := range t.byName {
		families[known] = true
		if family, is := strings.CutSuffix(known, promql.Bucket); is {
			delete(families, known)
			families[family] = true
		}
	}
	names := slices.Sorted(maps.Keys(families))
	if near := text.Nearest(name, names); near != "" {
		return fmt.Errorf("no series is named %s; did you mean %s?", name, near)
	}
	if len(names) == 0 {
		return fmt.Errorf("no series is named %s: the processes publish none", name)
	}
	shared := func(other string) (letters int) {
		for word := range strings.SplitSeq(name, "_") {
			if strings.Contains(other, word) {
				letters += len(word)
			}
		}
		return letters
	}
	slices.SortStableFunc(names, func(a, b string) int { return shared(b) - shared(a) })
	return fmt.Errorf("no series is named %s; the nearest are %s", name, strings.Join(names[:min(len(names), 4)], ", "))
}

// noSuchLabels names the first matcher that leaves no series.
func noSuchLabels(all []*series, selector promql.Selector) error {
	for _, m := range selector.Matchers {
		left := matching(all, promql.Selector{Matchers: []promql.Matcher{m}})
		if len(left) > 0 {
			all = left
			continue
		}
		if slices.ContainsFunc(all, func(s *series) bool { return s.label(m.Label) != "" }) {
			return fmt.Errorf("no series is %s; %s is %s", selector, m.Label,
				text.Choices(m.Value, all, func(s *series) string { return s.label(m.Label) }))
		}
		labels := []string{jobLabel, instanceLabel}
		for _, s := range all {
			for _, l := range s.Labels {
				labels = append(labels, l[0])
			}
		}
		return fmt.Errorf("%s has no label %s; it has %s", selector.Name, m.Label,
			text.Choices(m.Label, labels, func(label string) string { return label }))
	}
	return nil
}
