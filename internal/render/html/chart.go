package html

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
)

// A chart is lines over shared x values. Its SVG is stretched to the page's width and its labels
// are HTML, so that text keeps its size on a phone.
type chart struct {
	title  string
	class  string // any of: tall, short, falling (limits labelled on the right), and time for charts that share a cursor
	x, y   axis
	xs     []float64
	label  func(i int) string // names xs[i] for the tooltip
	series []series
	limits []limit
	marks  []mark
	dots   []dot
	areas  []area
}

// An area is a shape in the box of 1000 by 1000, with a colour and its strength from 0 to 1.
type area struct {
	Class, Path string
	Strength    float64
}

// A series has one value for each x; NaN is a gap. Its class is a colour, c0 to c7 or a tone.
type series struct {
	Name, Class string
	values      []float64
	filled      bool
}

// A limit is a level that a series should stay under.
type limit struct {
	value        float64
	label, class string
}

// A mark is a moment, or a stretch, on the x axis.
type mark struct {
	from, to     float64
	label, class string
}

type dot struct {
	x, y  float64
	class string
	// A dot may have an interval, and a link that its label names.
	low, high   float64
	href, label string
}

// extent is the least value above zero and the highest value that the y axis must hold.
func (c *chart) extent() (least, high float64) {
	least = math.Inf(1)
	for _, s := range c.series {
		for _, v := range s.values {
			if v > 0 {
				least, high = min(least, v), max(high, v)
			}
		}
	}
	for _, l := range c.limits {
		least, high = min(least, l.value), max(high, l.value)
	}
	for _, d := range c.dots {
		least, high = min(least, d.y), max(high, d.y)
	}
	return min(least, high), high
}

func (c *chart) peak() float64 {
	_, high := c.extent()
	return high
}

type drawnPath struct{ Class, Line, Fill string }

type drawnMark struct {
	At, Width, Y       float64
	Low, Height        float64
	Label, Class, Href string
	Row                int // of a mark's label
}

type drawnChart struct {
	Title, Class, Hover string
	Legend              []series
	X, Y                []tick
	Paths               []drawnPath
	Areas               []area
	Limits, Marks, Dots []drawnMark
}

func (c *chart) block() block {
	if len(c.xs) == 0 {
		return block{}
	}
	d := drawnChart{Title: c.title, Class: c.class, X: c.x.ticks, Y: c.y.ticks, Areas: c.areas, Hover: c.hover()}
	if c.y.log {
		d.Title += " (log scale)"
	}
	if len(c.series) > 1 {
		d.Legend = c.series
	}
	for _, s := range slices.Backward(c.series) { // the first is drawn on top
		d.Paths = append(d.Paths, c.path(s))
	}
	d.Limits = c.drawLimits()
	for _, m := range first(c.marks, tableRows) {
		at := c.x.at(m.from)
		if m.class != phaseMark || at > 0.9 {
			m.class += side(at)
		}
		d.Marks = append(d.Marks, drawnMark{At: at, Width: min(c.x.at(m.to), 1) - at, Label: m.label, Class: m.class})
	}
	stagger(d.Marks)
	for _, p := range c.dots {
		low, high := max(c.y.at(p.low), 0), min(c.y.at(p.high), 1)
		d.Dots = append(d.Dots, drawnMark{At: c.x.at(p.x), Y: c.y.at(p.y), Low: low, Height: max(high-low, 0), Class: p.class, Href: p.href, Label: p.label})
	}
	return block{"chart", d}
}

// side puts the label of something in the right part of a plot on its left.
func side(at float64) string {
	if at > 0.6 {
		return " flip"
	}
	return ""
}

// drawLimits labels the missed limits first. A label that would overprint another is left to its
// tooltip, unless it was missed: then the two share one.
func (c *chart) drawLimits() (drawn []drawnMark) {
	var labelled []int
	for _, missed := range []bool{true, false} {
		for _, l := range c.limits {
			if (l.class == bad) != missed {
				continue
			}
			m := drawnMark{Y: c.y.at(l.value), Label: l.label, Class: l.class}
			near := slices.IndexFunc(labelled, func(i int) bool { return math.Abs(drawn[i].Y-m.Y) < 0.12 })
			if near < 0 {
				labelled = append(labelled, len(drawn))
			} else {
				m.Class += " quiet"
				drawn[labelled[near]].Label += only(missed, "; "+l.label)
			}
			drawn = append(drawn, m)
		}
	}
	return drawn
}

// stagger puts the labels of close marks on different rows, and leaves those that find none to their tooltips.
func stagger(marks []drawnMark) {
	const rows = 3
	for i := range marks {
		m := &marks[i]
		for m.Row < rows && slices.ContainsFunc(marks[:i], func(o drawnMark) bool { return o.Row == m.Row && math.Abs(o.At-m.At) < 0.4 }) {
			m.Row++
		}
		m.Class += only(m.Row == rows, " quiet")
	}
}

// unlabelled is the marks for a chart under the one that names them.
func unlabelled(marks []mark) []mark {
	marks = slices.Clone(marks)
	for i := range marks {
		marks[i].class += " quiet"
	}
	return marks
}

// path draws a series in a box of 1000 by 1000.
func (c *chart) path(s series) drawnPath {
	var line, fill strings.Builder
	gap := func(i int) bool { return i < 0 || i == len(s.values) || math.IsNaN(s.values[i]) }
	for i, v := range s.values {
		if gap(i) {
			continue
		}
		x, y := 1000*c.x.at(c.xs[i]), 1000*(1-min(c.y.at(v), 1))
		if gap(i - 1) {
			fmt.Fprintf(&line, "M%.1f %.0f", x, y) // the L that follows makes a lone point visible
			fmt.Fprintf(&fill, "M%.1f 1000", x)
		}
		fmt.Fprintf(&line, "L%.1f %.0f", x, y)
		fmt.Fprintf(&fill, "L%.1f %.0f", x, y)
		if gap(i + 1) {
			fill.WriteString("V1000Z")
		}
	}
	if !s.filled {
		fill.Reset()
	}
	return drawnPath{s.Class, line.String(), fill.String()}
}

// hover is the tooltip's data: for each x, its position and its text.
func (c *chart) hover() string {
	points := make([][2]any, len(c.xs))
	for i, x := range c.xs {
		lines := []string{c.label(i)}
		for _, s := range c.series {
			if !math.IsNaN(s.values[i]) {
				lines = append(lines, plain(clip(s.Name, 40))+"  "+c.y.format(s.values[i]))
			}
		}
		points[i] = [2]any{math.Round(c.x.at(x)*1e4) / 1e4, strings.Join(lines, "\n")}
	}
	data, _ := json.Marshal(points) // without it the chart only lacks its tooltip
	return string(data)
}
