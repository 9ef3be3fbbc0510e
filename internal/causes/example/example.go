// Package example finds the span that shows a cause in one of its example traces. The analysis keeps that span when
// it cuts the trace down, and a page marks it.
package example

import (
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/causes"
	"github.com/perfcage/perfcage/internal/judge/report"
	"github.com/perfcage/perfcage/internal/text/fold"
)

// A candidate is how one span stands to a cause.
type candidate struct {
	report.WaterfallSpan
	own        bool  // it is of the service at fault
	named      int64 // 2 if it has the cause's name, and 1 if that begins with its own, as when a target was added
	hasChild   bool
	crosses    bool // it has a child on the other side of the service's boundary
	failsBelow bool
	failsAbove bool
}

// Span is the place in a waterfall of the span that shows a cause best, or -1.
func Span(spans []report.WaterfallSpan, c report.Cause) int {
	best, most := -1, []int64(nil)
	for i, s := range candidates(spans, c) {
		if merit := s.merit(c); merit != nil && slices.Compare(merit, most) > 0 {
			best, most = i, merit
		}
	}
	return best
}

func candidates(spans []report.WaterfallSpan, c report.Cause) []candidate {
	all, named := make([]candidate, len(spans)), map[string]int64{}
	var ancestors []*candidate
	for i, s := range spans {
		if _, known := named[s.Name]; !known {
			name, wanted := fold.Name(s.Name), fold.Name(c.Name)
			named[s.Name] = count(name == wanted) + count(strings.HasPrefix(wanted+" ", name+" "))
		}
		all[i] = candidate{WaterfallSpan: s, own: s.Service == c.Service, named: named[s.Name]}
		ancestors = ancestors[:min(max(s.Depth, 0), len(ancestors))]
		if len(ancestors) > 0 {
			parent := ancestors[len(ancestors)-1]
			parent.hasChild, all[i].failsAbove = true, parent.Error
			parent.crosses = parent.crosses || parent.own != all[i].own
			parent.failsBelow = parent.failsBelow || s.Error
		}
		ancestors = append(ancestors, &all[i])
	}
	return all
}

// merit ranks a span, the weightiest reason first. It is nil for one that has nothing to do with the cause.
func (s candidate) merit(c report.Cause) []int64 {
	const inService, callsIt, isNamed, showsIt = 1, 2, 3, 4 // from the loosest tie to the cause to the closest
	// A callee that is dead, or is not traced, has only its caller's span to show for it.
	call := !s.own && !s.hasChild && s.Kind != "server" && (s.named > 0 || s.Error)
	switch {
	case c.Kind == causes.Errors && s.Error:
		return []int64{showsIt, s.named, count(s.own), count(!s.failsBelow), count(s.failsAbove), s.DurationNs}
	case c.Kind == causes.Link && (s.crosses || call):
		// The time on a link is the caller's own, and the callee's span may well be short.
		return []int64{showsIt, s.CriticalNs}
	case s.named > 0 && (s.own || c.Service == ""):
		return []int64{isNamed, s.named, count(c.Kind == causes.Retries && s.Error), s.CriticalNs, s.DurationNs}
	case call && s.named > 0:
		return []int64{callsIt, s.named, count(c.Kind == causes.Silent && s.Error), s.CriticalNs, s.DurationNs}
	case s.own, call && c.Kind == causes.Silent:
		return []int64{inService, count(s.own), count(s.failsAbove), s.CriticalNs, s.DurationNs}
	}
	return nil
}

func count(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}
