package figure

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
)

// Against names the commit that a revision was set against.
func Against(r analyze.Revision) string {
	if r.Apart == 1 {
		return "its parent"
	}
	return fmt.Sprintf("%.10s, %d back", r.Against, r.Apart)
}

// Points is one gate at each of a trend's commits, and nil where it has no figure.
func Points(t *analyze.Trend, metric string) []*analyze.Gate {
	points := make([]*analyze.Gate, len(t.Commits))
	for i, r := range t.Commits {
		if at := slices.IndexFunc(r.Gates, func(g analyze.Gate) bool { return g.Metric == metric }); at >= 0 {
			points[i] = &r.Gates[at]
		}
	}
	return points
}

// Reach is the range of a plot of points. An interval widens it only so far, since one of few rounds can be vast.
func Reach(points []*analyze.Gate, tolerance float64) (low, high float64) {
	high = max(tolerance, 0.01)
	for _, p := range points {
		if p != nil {
			low, high = min(low, p.Change), max(high, p.Change)
		}
	}
	return low - (high-low)/4, high + (high-low)/4
}

// Origin prints a commit, its branch, whether the tree was dirty, and the labels.
func Origin(o artifacts.Origin) string {
	words := []string{fmt.Sprintf("%.10s", o.Commit), o.Branch}
	if o.Dirty {
		words = append(words, "dirty")
	}
	for _, key := range slices.Sorted(maps.Keys(o.Labels)) {
		words = append(words, key+"="+o.Labels[key])
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), ", ")
}
