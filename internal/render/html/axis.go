package html

import (
	"math"
	"time"

	"github.com/perfcage/perfcage/internal/text/units"
)

// An axis maps values to fractions of a plot's width or height.
type axis struct {
	low, high float64
	log       bool
	format    func(float64) string
	ticks     []tick
}

// A tick is a label at a fraction of an axis.
type tick struct {
	At    float64
	Label string
	Class string
}

func (a axis) at(v float64) float64 {
	if a.log {
		return math.Log(max(v, a.low)/a.low) / math.Log(a.high/a.low)
	}
	return (v - a.low) / (a.high - a.low)
}

func (a *axis) tick(v float64) {
	label := "0"
	if v != 0 {
		label = a.format(v)
	}
	a.ticks = append(a.ticks, tick{At: a.at(v), Label: label})
}

// roundUp returns the least of 1, 2 or 5 times a power of ten that is at least x.
func roundUp(x float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(x)))
	for _, m := range []float64{1, 2, 5} {
		if m*power >= x*(1-1e-9) {
			return m * power
		}
	}
	return 10 * power
}

// linear runs from zero to high, with at most steps round steps.
func linear(high float64, steps int, format func(float64) string) axis {
	if !(high > 0) || math.IsInf(high, 0) {
		high = 1
	}
	return stepped(high, roundUp(high/float64(steps)), format)
}

func stepped(high, step float64, format func(float64) string) axis {
	a := axis{high: high, format: format}
	for i := 0.0; i*step <= high*(1+1e-9); i++ {
		a.tick(i * step)
	}
	return a
}

// aroundZero holds zero and values on either side of it.
func aroundZero(low, high float64, format func(float64) string) axis {
	low, high = min(low, 0), max(high, 0.01)
	margin := (high - low) / 10
	a := axis{low: low - margin, high: high + margin, format: format}
	step := roundUp((a.high - a.low) / 6)
	for i := math.Ceil(a.low / step); i*step <= a.high; i++ {
		a.tick(i * step)
	}
	return a
}

// sizes is linear with steps that are round in powers of 1024.
func sizes(high float64) axis {
	high = max(high, 1<<20)
	return stepped(high, math.Exp2(math.Ceil(math.Log2(high/4))), func(v float64) string { return units.Size(int64(v)) })
}

// latencies is linear, or logarithmic when that would flatten the least value against the floor.
func latencies(least, high float64) axis {
	high = max(high, 1000)
	if !(least > 0) || high/least < 40 {
		return linear(high*1.12, 6, duration[float64])
	}
	return logarithmic(least/1.5, high*1.8)
}

func logarithmic(low, high float64) axis {
	a := axis{low: low, high: high, log: true, format: duration[float64]}
	multiples := []float64{1, 3}
	switch {
	case high/low > 2700:
		multiples = multiples[:1]
	case high/low < 10:
		multiples = []float64{1, 1.5, 2, 3, 5, 7}
	}
	for power := 1.0; power <= a.high; power *= 10 {
		for _, m := range multiples {
			if v := m * power; v >= a.low && v <= a.high {
				a.tick(v)
			}
		}
	}
	return a
}

// clockAxis runs for length from start, with ticks at round times of day. A phone labels every other one.
func clockAxis(start time.Time, length time.Duration) axis {
	a := axis{high: float64(length)}
	step := time.Duration(max(roundUp(a.high/6), 1))
	if step > 10*time.Second {
		step = (length/6/(24*time.Hour) + 1) * 24 * time.Hour
		for _, seconds := range []time.Duration{43200, 21600, 10800, 3600, 1800, 900, 600, 300, 120, 60, 30, 15} {
			if seconds*time.Second >= length/6 {
				step = seconds * time.Second
			}
		}
	}
	layout := "15:04" + only(step < time.Minute, ":05.999")
	if length > 24*time.Hour {
		layout = "Jan 2 15:04"
	}
	_, offset := start.Zone()
	local := time.Duration(start.UnixNano()) + time.Duration(offset)*time.Second
	for at := (step - local%step) % step; at <= length*19/20; at += step {
		a.ticks = append(a.ticks, tick{At: a.at(float64(at)), Label: start.Add(at).Format(layout), Class: only(len(a.ticks)%2 == 1, "minor")})
	}
	return a
}

// nines places a percentile so that p90, p99 and p99.9 are evenly spaced.
func nines(percentile float64) float64 { return -math.Log10(1 - percentile/100) }

func percentileAxis(highest float64) axis {
	a := axis{high: max(highest, 1)}
	for _, p := range []struct {
		percentile float64
		label      string
	}{{50, "p50"}, {90, "p90"}, {99, "p99"}, {99.9, "p99.9"}, {99.99, "p99.99"}, {99.999, "p99.999"}} {
		if at := a.at(nines(p.percentile)); at < 0.86 {
			a.ticks = append(a.ticks, tick{At: at, Label: p.label})
		}
	}
	a.ticks = append(a.ticks, tick{At: 1, Label: "max"})
	return a
}
