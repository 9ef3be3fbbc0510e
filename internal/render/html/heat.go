package html

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/text/units"
)

const heatLevels = 6

// heatMap draws requests by time and latency, and under them those that failed.
func heatMap(r *analyze.SpanReport) []block {
	h := r.Heat
	if h == nil || len(h.Counts) == 0 || h.StepNs <= 0 || len(h.BoundsNs) < 2 {
		return nil
	}
	zone, step := r.Location(), float64(h.StepNs)
	clock := func(offset float64) string {
		return time.Unix(0, h.StartUnixNs+int64(offset)).In(zone).Format("15:04:05" + only(h.StepNs < 1e9, ".999"))
	}
	failed := append(slices.Clone(h.Errors), make([]int, len(h.Counts))...)
	c := chart{
		title: "Requests by when they began, in " + zone.String() + ", and how long they took", class: "time tall",
		x: clockAxis(time.Unix(0, h.StartUnixNs).In(zone), time.Duration(h.StepNs*int64(len(h.Counts)))),
		y: logarithmic(float64(max(h.BoundsNs[0], 1)), float64(max(slices.Max(h.BoundsNs), h.BoundsNs[0]+1, 2))),
		label: func(i int) string {
			return clock(float64(i)*step) + "\n" + describeColumn(h, i) + only(failed[i] > 0, "\n"+units.Count(failed[i])+" with a failed span")
		},
	}
	failures := series{Name: "failed", Class: bad, filled: true}
	for i := range h.Counts {
		c.xs, failures.values = append(c.xs, (float64(i)+0.5)*step), append(failures.values, float64(failed[i]))
	}
	c.marks = moments(r, c.x.high)
	errors := c
	most := c.shade(h, failed)
	errors.title, errors.class, errors.series = "Requests with a failed span, in each "+duration(h.StepNs), "time short", []series{failures}
	errors.y, errors.marks = linear(max(errors.peak()*1.15, 3), 3, units.Number), unlabelled(c.marks)
	anyFailed := errors.peak() > 0
	return []block{
		c.block(), note("The strongest colour is " + units.Counted(most, "request") + "." + only(anyFailed, " Red along the floor marks the times with errors.")),
		when(anyFailed, errors.block()),
	}
}

func describeColumn(h *analyze.Heat, column int) string {
	total, low, high := 0, -1, 0
	for row, n := range first(h.Counts[column], len(h.BoundsNs)-1) {
		if n > 0 && low < 0 {
			low = row
		}
		if n > 0 {
			total, high = total+n, row+1
		}
	}
	if total == 0 {
		return "no requests"
	}
	return units.Counted(total, "request") + ", between " + duration(h.BoundsNs[low]) + " and " + duration(h.BoundsNs[high])
}

// shade adds the cells, one path for each strength, and returns the highest count. Strength is
// logarithmic, so that a lone slow request shows beside thousands.
func (c *chart) shade(h *analyze.Heat, failed []int) (most int) {
	for _, column := range h.Counts {
		for _, n := range column {
			most = max(most, n)
		}
	}
	var levels [heatLevels]strings.Builder
	var errors strings.Builder
	width := 1000 / float64(len(h.Counts))
	for i, column := range h.Counts {
		box := func(b *strings.Builder, top, bottom float64) {
			fmt.Fprintf(b, "M%.1f %.0fH%.1fV%.0fH%.1[1]fZ", float64(i)*width, top, float64(i+1)*width, bottom)
		}
		for row, n := range first(column, len(h.BoundsNs)-1) {
			if n > 0 {
				level := int(math.Ceil(heatLevels*math.Log1p(float64(n))/math.Log1p(float64(most)))) - 1
				box(&levels[min(level, heatLevels-1)], 1000*(1-c.y.at(float64(h.BoundsNs[row+1]))), 1000*(1-c.y.at(float64(h.BoundsNs[row]))))
			}
		}
		if failed[i] > 0 {
			box(&errors, 985, 1010)
		}
	}
	for level := range levels {
		c.areas = append(c.areas, area{"c0", levels[level].String(), float64(level+1) / heatLevels})
	}
	c.areas = append(c.areas, area{bad, errors.String(), 1})
	return most
}

// moments marks the time that was asked about, the shift, and when errors began.
func moments(r *analyze.SpanReport, length float64) (marks []mark) {
	add := func(unixNs int64, label, class string) {
		if at := float64(unixNs - r.Heat.StartUnixNs); unixNs != 0 && at >= 0 && at <= length {
			marks = append(marks, mark{at, at, label + " " + r.Time(unixNs).Format("15:04:05"), class})
		}
	}
	shift := cmp.Or(r.Shift, &analyze.Shift{})
	add(r.AtUnixNs, "--at", warn)
	add(shift.AtUnixNs, "shift", "c2")
	for _, c := range slices.Concat(r.Causes, shift.Causes) {
		if c.Kind == "errors" {
			add(c.SinceUnixNs, "errors from", bad)
		}
	}
	return slices.Compact(marks)
}
