package stats

import (
	"slices"
	"sort"
)

// A Point is a level Y, such as the memory in use, at a place X: a time, or a number of operations.
type Point struct{ X, Y float64 }

// A series is cut into so many blocks, of which the first are left to start-up. The floors of the others mark three
// stretches, each a quarter of the whole.
const (
	trendBlocks, openingBlocks = 16, 3
	stretchBlocks              = 4
	// FewestPoints give each stretch two steps of its own, so that one jump cannot pass for a trend.
	FewestPoints = 9
)

// Floors are the lowest levels of a series in each of its blocks. What a collector has yet to free lies above them.
type Floors struct {
	levels [trendBlocks - openingBlocks]float64
	block  float64 // the length of one, in X
}

// FloorsOf reads points that are in the order of X, and joins them by lines. It reports false if they are too few.
func FloorsOf(points []Point) (f Floors, enough bool) {
	if len(points) < FewestPoints || points[len(points)-1].X <= points[0].X {
		return f, false
	}
	f.block = (points[len(points)-1].X - points[0].X) / trendBlocks
	// cross is the first point past x, or else the last, and the level at x.
	cross := func(x float64) (int, float64) {
		i := sort.Search(len(points)-1, func(i int) bool { return points[i].X > x })
		a, b := points[i-1], points[i]
		if x >= b.X {
			return i, b.Y
		}
		return i, a.Y + (b.Y-a.Y)*(x-a.X)/(b.X-a.X)
	}
	for i := range f.levels {
		start := points[0].X + float64(openingBlocks+i)*f.block
		from, first := cross(start)
		to, last := cross(start + f.block)
		f.levels[i] = min(first, last)
		for _, p := range points[from:to] {
			f.levels[i] = min(f.levels[i], p.Y)
		}
	}
	return f, true
}

// First is the level once start-up is over.
func (f Floors) First() float64 { return f.levels[0] }

// Last is the level at the end.
func (f Floors) Last() float64 { return f.levels[len(f.levels)-1] }

// Over is how far the floors lie above those of another series with the same X.
func (f Floors) Over(other Floors) Floors {
	for i, level := range other.levels {
		f.levels[i] -= level
	}
	return f
}

// A Trend is the slope at which a series goes on rising.
//
// Readings of memory are far from independent, and move in steps, so no standard error would mean anything. The
// interval is the slopes that the series leaves possible. Low is above zero only if it rose in every stretch, and is
// not slowing to a halt. High is the steeper of the last two stretches. The estimate is the middle one of the three,
// or their mean if that is less.
type Trend struct {
	Interval
	Span float64 // of the three stretches, in X
	Rise float64 // over them
	// Blur is the part of High that comes of noise and of what may be hidden. It falls in proportion as a
	// series lengthens.
	Blur float64
}

// Trend takes hidden for the rise that may not show in the levels.
func (f Floors) Trend(hidden float64) Trend {
	stretch := stretchBlocks * f.block
	var slopes [3]float64
	for i := range slopes {
		slopes[i] = (f.levels[(i+1)*stretchBlocks] - f.levels[i*stretchBlocks]) / stretch
	}
	// The floors may be off by as much as they ever fell, since a collector's teeth can be longer than a block.
	t := Trend{Span: 3 * stretch, Rise: f.Last() - f.First()}
	t.Blur = (deepestFall(f.levels[stretchBlocks:]) + hidden) / (2 * stretch)
	slowing := max(0, slopes[0]-slopes[2])
	t.Estimate = min(Median(slopes[:]), t.Rise/t.Span)
	t.Low = slices.Min(slopes[:]) - slowing - deepestFall(f.levels[:])/stretch
	t.High = max(slopes[1], slopes[2]) + t.Blur
	return t
}

func deepestFall(levels []float64) (fall float64) {
	top := levels[0]
	for _, level := range levels {
		top, fall = max(top, level), max(fall, top-level)
	}
	return fall
}
