package scrape

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	dto "github.com/prometheus/client_model/go"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/text/promql"
	"github.com/perfcage/perfcage/internal/text/redact"
)

// A sample is one value on a page.
type sample struct {
	name    string
	labels  []*dto.LabelPair
	extra   string // le or quantile, which the parser keeps apart
	bound   float64
	counter bool
	value   float64
}

// samples flattens the page's families. expfmt.ExtractSamples would make a map for each, every second, in the process
// that times the load.
func (p Page) samples(visit func(sample)) {
	for _, name := range slices.Sorted(maps.Keys(p.families)) {
		bucket, sum, count := name+promql.Bucket, name+promql.Sum, name+promql.Count
		for _, m := range p.families[name].GetMetric() {
			slices.SortFunc(m.Label, func(a, b *dto.LabelPair) int { return strings.Compare(a.GetName(), b.GetName()) })
			counter := func(name string, value float64) { visit(sample{name, m.Label, "", 0, true, value}) }
			gauge := func(value float64) { visit(sample{name, m.Label, "", 0, false, value}) }
			switch h, s := m.Histogram, m.Summary; {
			case m.Counter != nil:
				counter(name, m.Counter.GetValue())
			case m.Gauge != nil:
				gauge(m.Gauge.GetValue())
			case m.Untyped != nil:
				counter(name, m.Untyped.GetValue())
				gauge(m.Untyped.GetValue())
			case s != nil:
				for _, q := range s.Quantile {
					value := q.GetValue()
					if math.IsNaN(value) { // it has had no observation of late
						value = 0
					}
					visit(sample{name, m.Label, promql.Quantile, q.GetQuantile(), false, value})
				}
				if s.SampleSum != nil {
					counter(sum, s.GetSampleSum())
				}
				counter(count, float64(s.GetSampleCount()))
			case h != nil:
				for _, b := range h.Bucket {
					value := cmp.Or(b.GetCumulativeCountFloat(), float64(b.GetCumulativeCount()))
					visit(sample{bucket, m.Label, promql.UpperBound, b.GetUpperBound(), true, value})
				}
				if h.SampleSum != nil {
					counter(sum, h.GetSampleSum())
				}
				counter(count, cmp.Or(h.GetSampleCountFloat(), float64(h.GetSampleCount())))
			}
		}
	}
}

// started is when the process says that it did, or zero.
func (p Page) started() float64 {
	var sum float64
	for _, m := range p.families["process_start_time_seconds"].GetMetric() {
		sum += m.GetGauge().GetValue() + m.GetUntyped().GetValue() + m.GetCounter().GetValue()
	}
	return sum
}

// appendKey adds what tells the sample's series from the others of its process.
func (s sample) appendKey(key []byte) []byte {
	const apart = 0xff // it is not in UTF-8
	key = append(strconv.AppendBool(key, s.counter), s.name...)
	for _, l := range s.labels {
		key = append(append(append(append(key, apart), l.GetName()...), apart), l.GetValue()...)
	}
	return strconv.AppendFloat(append(key, apart), s.bound, 'b', -1, 64)
}

// series is without what looks like a secret. The secrets that the run knows are taken out as it is stored.
func (s sample) series(process string) artifacts.Series {
	series := artifacts.Series{Process: process, Name: s.name, Counter: s.counter}
	for _, l := range s.labels {
		value := redact.Blank(promql.Canonical(l.GetName(), l.GetValue()))
		if redact.Credential(l.GetName()) && !redact.Ordinary(value) {
			value = redact.Mark
		}
		series.Labels = append(series.Labels, [2]string{l.GetName(), value})
	}
	if s.extra != "" {
		series.Labels = append(series.Labels, [2]string{s.extra, strconv.FormatFloat(s.bound, 'g', -1, 64)})
		slices.SortFunc(series.Labels, func(a, b [2]string) int { return strings.Compare(a[0], b[0]) })
	}
	return series
}
