package compare

import (
	"cmp"
	"fmt"
	"math"

	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/slo"
)

// scraped is a figure of the system's own metrics. Within a bucket it is the estimate.
func (s stretch) scraped(g gate.Gate) (figure, bool) {
	found := s.Scraped(g.Objective)
	f := figure{value: found.Value, samples: found.N, step: found.Step, bound: math.IsInf(found.High, 1)}
	switch format := g.Unit().Format; {
	case found.N == 0 || math.IsInf(found.Low, -1):
		return figure{lack: cmp.Or(found.Doubt, found.Note)}, false
	case found.Value < 0:
		return figure{lack: "it is below zero, where a change is no share of it; write an SLO"}, false
	case f.bound:
		f.lack = cmp.Or(found.Doubt, "it is above the last bucket, which ends at "+format(found.Low))
	case found.High > found.Low*(1+gate.CeilingFactor*g.Tolerance):
		f.caveat = fmt.Sprintf("the series place it only between %s and %s, and it may move unseen within that; "+
			"gate the mean too", format(found.Low), format(found.High))
	}
	return f, true
}

// inexact reports whether a bound keeps two figures from being compared. Head's can only show it far worse.
func inexact(g gate.Gate, base, head figure) bool {
	far := !g.Falls() && differ(g, base, head).value > scaled(g, gate.CeilingFactor*g.Tolerance)
	return g.Scope == slo.Scraped && (base.bound || head.bound && !far)
}
