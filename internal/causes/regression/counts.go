package regression

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfcage/perfcage/internal/causes"
	"github.com/perfcage/perfcage/internal/judge/calls"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/slo"
)

// counts explains the gates on calls and connections that failed. Each new connection may bring calls of its own.
func (c *comparison) counts() (found []*causes.Finding) {
	for n, o := range c.Failed {
		if !o.Metric.IsCounted() || c.Base.Counts == nil || c.Head.Counts == nil {
			continue
		}
		base, _ := c.Base.Counts.Of(o)
		head, _ := c.Head.Counts.Of(o)
		cause := CountCause(o, &base, head)
		if head.PerOp > base.PerOp && !slices.ContainsFunc(found, func(other *causes.Finding) bool { return other.Text == cause.Text }) {
			found = append(found, causes.Measured(cause, 1/float64(1+n))) // the worst gate's leads
		}
	}
	for _, f := range found {
		if f.Kind == causes.MoreCalls {
			f.From = slices.DeleteFunc(slices.Clone(found), func(other *causes.Finding) bool { return other.Kind != causes.Connections })
		}
	}
	return found
}

// CountCause reads: list makes 21 queries, up from 2; 20 are SELECT … Without a base it says what there is.
func CountCause(o slo.Objective, base *calls.Figure, head calls.Figure) causes.Cause {
	upFrom := ""
	if base != nil {
		upFrom = ", up from " + number(base.PerOp)
	}
	base = cmp.Or(base, &calls.Figure{})
	who := cmp.Or(o.Name, "an operation")
	if o.Metric == slo.Connections || len(head.Statements) == 0 {
		return causes.Cause{
			Kind: causes.Connections, Service: o.Service, Name: "connect", Share: 1,
			Text: fmt.Sprintf("%s opens %s to %s%s", who, counted(head.PerOp, "connection", "connections"), o.Service, upFrom),
		}
	}
	before := map[calls.Statement]float64{}
	for _, s := range base.Statements {
		before[s.Statement] = s.PerOp
	}
	added := func(s calls.Counted) float64 { return s.PerOp - before[s.Statement] }
	grown := slices.SortedStableFunc(slices.Values(head.Statements), func(a, b calls.Counted) int { return cmp.Compare(added(b), added(a)) })
	first := grown[0]
	one, several := calls.Nouns(first.Protocol)
	words := who + " makes " + counted(head.PerOp, one, several)
	if one != "query" {
		words += " to " + o.Service
	}
	words += upFrom
	for _, s := range grown[:min(len(grown), mostCauses)] {
		if 2*added(s) < added(first) || s.Name == one {
			break
		}
		words += "; " + counted(s.PerOp, "is", "are") + " " + text.Clip(s.Name, longestName)
		if before[s.Statement] > 0 {
			words += ", up from " + number(before[s.Statement])
		}
	}
	return causes.Cause{Kind: causes.MoreCalls, Service: o.Service, Name: first.Name, Share: min(1, added(first)/(head.PerOp-base.PerOp)), Text: words}
}

// longestName leaves room for a statement's tables and conditions. The cause's Name has all of it.
const longestName = 400
