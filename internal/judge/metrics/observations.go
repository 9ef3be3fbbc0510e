package metrics

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/perfcage/perfcage/internal/text/promql"
)

var noObservation = Figure{Note: "it had no observation during the load"}

func (q *Query) meanObserved(s span) Figure {
	sum, doubt := q.rose(q.series, s)
	count, countDoubt := q.rose(q.counts, s)
	switch doubt = cmp.Or(countDoubt, doubt); {
	case doubt != "":
		return unknown(doubt)
	case count == 0:
		return noObservation
	}
	f := exactly(sum/count, int(math.Ceil(count)))
	f.Step = 1 / count
	return f
}

// percentile lies in the first bucket that holds its rank. Of histograms with different buckets, it goes by the
// bounds that all have.
func (q *Query) percentile(s span) Figure {
	byBound := map[float64][]*series{}
	for _, bucket := range q.series {
		if bound, err := strconv.ParseFloat(bucket.label(promql.UpperBound), 64); err == nil && !math.IsNaN(bound) {
			byBound[bound] = append(byBound[bound], bucket)
		}
	}
	all := byBound[math.Inf(1)]
	if len(all) == 0 {
		return Figure{Note: `a percentile needs all the buckets, up to le="+Inf"`}
	}
	if _, doubt := q.rose(q.series, s); doubt != "" {
		return unknown(doubt)
	}
	total, _ := q.rose(all, s)
	if total == 0 {
		return noObservation
	}
	// The share is a decimal fraction, so its product may come out just above a whole rank.
	rank := q.share() * total * (1 - 1e-12)
	f := Figure{N: int(math.Ceil(total))}
	var below float64
	for i, bound := range slices.Sorted(maps.Keys(byBound)) {
		if i == 0 {
			f.Low = min(0, bound)
		}
		if len(byBound[bound]) < len(all) {
			continue
		}
		within, _ := q.rose(byBound[bound], s)
		if within < rank {
			f.Low, below = bound, within
			continue
		}
		if f.Value, f.High = f.Low, bound; !math.IsInf(bound, 1) {
			f.Value += (bound - f.Low) * (q.share()*total - below) / (within - below)
		}
		break
	}
	return f
}

// settling is how long a summary is given before its readings count. Until then it has few observations, and the
// last reading still covers those.
const settling = time.Minute

// quantile is the worst that a summary gave. Its client works that out over a window of its own, which may reach back
// before the span.
func (q *Query) quantile(s span) Figure {
	count, doubt := q.rose(q.counts, s)
	if doubt = cmp.Or(doubt, vanished(q.series, s.first, s.last)); doubt != "" {
		return unknown(doubt)
	}
	f := Figure{N: int(math.Ceil(count))}
	for i := s.last; i > s.first && (i == s.last || s.lines[i].at-s.lines[s.first].at >= settling); i-- {
		var least float64
		for _, summary := range q.series {
			if x := summary.at(i).peak; x > 0 {
				least, f.High = min(cmp.Or(least, x), x), max(f.High, x)
			}
		}
		f.Low = max(f.Low, least)
	}
	if f.Value = f.High; f.N == 0 {
		return noObservation
	}
	return f
}
