package causes

import (
	"fmt"
	"math"
	"slices"

	"github.com/perfcage/perfcage/internal/judge/report"
)

const (
	// A shared machine's speed wanders by a tenth or so, and for a short while by more.
	minShift, minEpisode = 0.18, 0.5
	// shiftEvidence is the contrast that a shift needs. Every moment is tried, and the best of them
	// reaches this by chance about once in a thousand.
	shiftEvidence = 18
	gridSteps     = 40 // moments are tried before the best is refined

	tailShift    = 0.09 // is added to the least move in a tail, which is noisier
	stretchOneIn = 10   // a shorter stretch of the requests is a matter for the tail
	leastEpisode = 20   // requests: a single stall can delay fewer
)

// A stretch is the part of a series, from to to-1, that differs most from the rest by one score.
type stretch struct {
	series   *series
	score    *score
	from, to int
	contrast float64
}

// FindShift looks for the one clearest move in the latency of requests, which are in time order: a
// step, or an episode of at least a tenth of them. Requests without a Store are not explained.
func FindShift(requests []*Request) *Shift {
	s, _ := findShift(requests)
	return s
}

// findShift also returns the explanation of the shift.
func findShift(requests []*Request) (*Shift, Explanation) {
	const (
		episodeEvidence = 6    // the contrast that a second free end can gain by chance
		episodeLead     = 1.25 // times the contrast of the best step, which is the simpler account
	)
	requests = slices.DeleteFunc(slices.Clone(requests), func(r *Request) bool { return r.Start == 0 })
	requests = sample(requests, MaxRequests/2)
	if len(requests) < 2*leastEpisode || requests[0].Start == requests[len(requests)-1].Start {
		return nil, Explanation{}
	}
	all, tries := allSeries(requests)
	needed := shiftEvidence + 2*math.Log(float64(max(1, tries)))
	var top stretch
	for _, s := range all {
		for i := range s.scores {
			step := s.scan(&s.scores[i], false)
			// An episode has two free ends, so it must do better than a step by more than chance would.
			episode := s.scan(&s.scores[i], true)
			if episode.contrast > max(needed+episodeEvidence, episodeLead*math.Abs(step.contrast)) &&
				episode.holds(needed+episodeEvidence) {
				step = episode
			} else if !step.holds(needed) {
				continue
			}
			if math.Abs(step.contrast) > math.Abs(top.contrast) {
				top = step
			}
		}
	}
	if top.series == nil {
		return nil, Explanation{}
	}
	top.refineEnds()
	return top.shift(requests)
}

// refineEnds moves the stretch's ends to where all the scores together put them, which is steadier
// than the word of one.
func (c *stretch) refineEnds() {
	const mostReach = 500 // bounds the work on a long series
	n := len(c.series.values)
	sign := math.Copysign(1, c.contrast)
	best := math.Inf(-1)
	try := func(from, to int) {
		if from < minSeries || to-from < minSeries || to > n {
			return
		}
		sum := 0.0
		for i := range c.series.scores {
			sum += max(0, sign*c.series.scores[i].contrast(from, to))
		}
		if sum > best {
			best, c.from, c.to = sum, from, to
		}
	}
	reach := min(n/stretchOneIn, mostReach)
	for d, from := -reach, c.from; d <= reach; d++ {
		try(from+d, c.to)
	}
	for d, to := -reach, c.to; to < n && d <= reach; d++ {
		try(c.from, to+d)
	}
}

// scan finds the strongest step, or the strongest slow episode, on a grid and then exactly.
func (s *series) scan(sc *score, episode bool) stretch {
	const leastEdge, edgeOneIn = 15, 25 // requests, and the part of them, too few at either end to compare with
	n := len(s.values)
	edge := max(leastEdge, n/edgeOneIn)
	length := edge
	if episode {
		length = max(leastEpisode, n/stretchOneIn)
	}
	top := stretch{series: s, score: sc, to: n}
	try := func(from, to int) {
		if from < edge || to-from < length || episode && to > n-edge {
			return
		}
		if c := sc.contrast(from, to); math.Abs(c) > math.Abs(top.contrast) && (c > 0 || !episode) {
			top.from, top.to, top.contrast = from, to, c
		}
	}
	for i := range gridSteps {
		if !episode {
			try(i*n/gridSteps, n)
			continue
		}
		for j := i + 1; j < gridSteps; j++ {
			try(i*n/gridSteps, j*n/gridSteps)
		}
	}
	if math.Abs(top.contrast) < shiftEvidence/2 {
		return top
	}
	for d, coarse := -n/gridSteps, top; d <= n/gridSteps; d++ {
		try(coarse.from+d, coarse.to)
	}
	for d, coarse := -n/gridSteps, top; episode && d <= n/gridSteps; d++ {
		try(coarse.from, coarse.to+d)
	}
	return top
}

// holds reports whether the stretch stands out from the series' own wandering, by enough to matter,
// and throughout: a stall that fills only part of it is a matter for the tail.
func (c stretch) holds(needed float64) bool {
	const (
		coarseBlocks = 14 // longer blocks than the grid's show slower drift
		parts        = 3  // each must show its share of the rise
	)
	if math.Abs(c.contrast) < needed {
		return false
	}
	sc, n, up := c.score, len(c.series.values), c.contrast > 0
	least := minShift
	if c.to < n {
		least = minEpisode
	}
	wander := max(sc.dispersion(c.from, c.to, gridSteps), sc.dispersion(c.from, c.to, coarseBlocks))
	if math.Abs(c.contrast)/wander < needed || !c.series.matters(sc, c.from, c.to, up, least) {
		return false
	}
	from, to := c.from, c.to // of the slower part
	if !up {
		from, to = 0, c.from
	}
	mean := func(from, to int) float64 { return (sc.sums[to] - sc.sums[from]) / float64(to-from) }
	faster := (sc.sums[n] - sc.sums[to] + sc.sums[from]) / float64(n-to+from)
	for i := range parts {
		if mean(from+i*(to-from)/parts, from+(i+1)*(to-from)/parts)-faster < (mean(from, to)-faster)/parts {
			return false
		}
	}
	return true
}

func (c stretch) shift(requests []*Request) (*Shift, Explanation) {
	from, to := c.series.index[c.from], len(requests)
	if c.to < len(c.series.index) {
		to = c.series.index[c.to]
	}
	before, after := requests[:from], requests[from:to]
	s := &Shift{AtUnixNs: after[0].Start}
	// The figures are those of all requests, unless the move was seen at one entry point alone.
	shown, subject := [2][]*Request{before, after}, ""
	if c.series.entry != "" {
		shown, subject = [2][]*Request{}, " of "+c.series.entry
		for k, i := range c.series.index[:c.to] {
			shown[count(k >= c.from)] = append(shown[count(k >= c.from)], requests[i])
		}
	}
	s.Metric, s.BeforeNs, s.AfterNs = clearestMetric(byDuration(shown[0]), byDuration(shown[1]), c.contrast > 0, c.score.quantile <= p50)
	if (s.AfterNs > s.BeforeNs) != (c.contrast > 0) {
		return nil, Explanation{} // some spans moved, but latency did not
	}
	verb := "rose"
	words := phrasing{"the time added after the shift", "requests after the shift", "those before"}
	if c.contrast < 0 {
		verb = "fell"
		words = phrasing{"the extra time before the shift", "requests before the shift", "those after"}
		before, after = after, before
	}
	origin := requests[0].Start
	s.Text = fmt.Sprintf("%s%s %s from %s to %s, %s after the start", s.Metric, subject, verb,
		duration(float64(s.BeforeNs)), duration(float64(s.AfterNs)), duration(float64(s.AtUnixNs-origin)))
	if to < len(requests) {
		s.Text += ", and recovered " + duration(float64(requests[to].Start-s.AtUnixNs)) + " later"
	}
	if requests[0].Store == nil {
		return s, Explanation{}
	}
	e := growth(before, after, words, true).ranked(0)
	s.Causes, s.Markers = append([]Cause{}, e.Causes...), append([]Marker{}, e.Markers...)
	var end int64
	if last := after[len(after)-1]; last != requests[len(requests)-1] {
		end = last.Start + 1
	}
	return s, e.during(after[0].Start, end)
}

// clearestMetric picks the most familiar figure that shows a good part of the move. If the move was seen
// in the body of the distribution, the tail may differ by mere chance.
func clearestMetric(before, after ranked, up, body bool) (metric string, from, to int64) {
	names := []string{"p50", "p90", "mean", "p99"}
	figures := func(r ranked) []float64 { return []float64{r.at(p50), r.at(p90), r.mean(math.Inf(1)), r.at(p99)} }
	a, b := figures(before), figures(after)
	moves := make([]float64, len(names))
	for i := range moves {
		moves[i] = math.Log(max(1, b[i]) / max(1, a[i]))
		if !up {
			moves[i] = -moves[i]
		}
	}
	most := slices.Max(moves)
	i := slices.IndexFunc(moves, func(move float64) bool { return move >= min(most, most/2) })
	if body && moves[0] >= math.Log1p(minShift/2) {
		i = 0
	}
	return names[i], int64(a[i]), int64(b[i])
}

// Shift is the report's.
type Shift = report.Shift
