package judge

import (
	"fmt"
	"slices"
	"time"

	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// damage says how what the input lost, or does not tell, could overturn an SLO that its spans meet. It is empty if
// the SLO would hold however bad that was. unsure is the indexes of the samples that may have failed.
func (d *Spans) damage(o slo.Objective, multiplier float64, samples slo.Samples, unsure []int, mostCalls int) string {
	if len(unsure) > 0 {
		worst := slices.Clone(samples)
		for _, i := range unsure {
			worst[i].Failed = true
		}
		if o.Metric != slo.PerTrace && !evaluateSpans(o, worst, multiplier).Met {
			return fmt.Sprintf("the input does not say whether %s of %s failed; name the column that does, with --columns status=COLUMN or error=COLUMN",
				units.Count(len(unsure)), units.Counted(len(samples), "span"))
		}
		samples = worst
	}
	loss := d.Store.Quality.Loss
	if loss.Unbounded {
		return "the input is only a part of what was asked for, and the rest could miss the SLO; save all of it"
	}
	matches := d.Store.Matcher(o.Service, o.Name)
	loss.Known = slices.DeleteFunc(slices.Clone(loss.Known), func(l spans.LostSpan) bool {
		if l.Service == "" {
			l.Service = o.Service
		}
		return l.Name != "" && !matches(l.Operation)
	})
	lost := len(loss.Known) + loss.Unknown
	switch {
	case lost+loss.CutEnds == 0:
	case o.Metric == slo.PerTrace && o.Allows(float64(max(mostCalls, d.mostCallsWith(loss.Known, o))+loss.Unknown), multiplier):
	case o.Metric != slo.PerTrace && evaluateSpans(o, withLost(samples, loss), multiplier).Met:
	default:
		return fmt.Sprintf("the input is damaged, and the SLO could be missed with the %s that it may have lost",
			units.Counted(lost+loss.CutEnds, "span"))
	}
	return ""
}

// withLost adds a placeholder for each lost span. One of which nothing is known breaks any limit. One at the
// end of an input is as bad as the worst that is known.
func withLost(samples slo.Samples, loss spans.Loss) slo.Samples {
	all, worst := slices.Clone(samples), slo.Sample{}
	for _, s := range samples {
		worst = slo.Sample{At: max(worst.At, s.At), Latency: max(worst.Latency, s.Latency), Failed: worst.Failed || s.Failed}
	}
	unknown := slo.Sample{At: worst.At, Unfinished: true}
	for _, l := range loss.Known {
		if l.Timed {
			all = append(all, slo.Sample{At: time.Duration(l.Start), Latency: time.Duration(l.Dur), Failed: l.Failed})
		} else {
			all = append(all, unknown)
		}
	}
	// Past twice the spans that are left, more could overturn nothing further.
	return slices.Concat(all, slices.Repeat(slo.Samples{unknown}, min(loss.Unknown, 2*len(samples)+1000)),
		slices.Repeat(slo.Samples{worst}, loss.CutEnds))
}

// mostCallsWith is the most calls in a trace that has lost some.
func (d *Spans) mostCallsWith(lost []spans.LostSpan, o slo.Objective) (most int) {
	s, calls := d.Store, map[string]int{}
	for _, l := range lost {
		calls[l.TraceID]++
		most = max(most, calls[l.TraceID])
	}
	named := s.Named(o.Service, o.Name)
	for t := 0; t < s.Traces() && len(calls) > 0; t++ {
		n := calls[s.TraceID(t)]
		for i, hi := s.Trace(t); i < hi && n > 0; i++ {
			if named[s.Op[i]] {
				n++
			}
		}
		most = max(most, n)
	}
	return most
}
