package gate

import (
	"fmt"
	"strings"

	"github.com/perfcage/perfcage/slo"
)

// An Accept is a deliberate cost: a wider tolerance for the gates that it selects, or without one, no such gates.
type Accept struct {
	Text      string
	Tolerance float64 // zero waives them

	selector slo.Objective
	whole    bool // it names a request, step, span or process, and so all its figures
}

// ParseAccepts reads lines such as "op(search).p50 +40%", "memory" and "op(search)".
func ParseAccepts(texts []string) (all []Accept, err error) {
	for _, text := range texts {
		a := Accept{Text: strings.TrimSpace(text)}
		var known bool
		if strings.HasSuffix(a.Text, ")") {
			for _, figure := range []string{"", ".p50", ".memory"} {
				if !known {
					a.selector, known = parseSelector(a.Text + figure)
				}
			}
			a.whole = true
		} else if a.selector, known = parseSelector(a.Text); !known {
			g, err := Parse(a.Text, 0)
			a.selector, a.Tolerance, known = g.Objective, g.Tolerance, err == nil && g.Tolerance > 0
		}
		if !known {
			return nil, fmt.Errorf("%q is no cost to accept; write a gate and its tolerance, such as op(search).p50 +40%%, or a selector alone to waive its gates", a.Text)
		}
		all = append(all, a)
	}
	return all, nil
}

// Selects reports whether it is about a gate or an SLO.
func (a Accept) Selects(o slo.Objective) bool {
	want, o := a.selector, Selector(o)
	if want.Name == Each {
		want.Name = o.Name
	}
	if want.Phase == "" || want.Phase == Each {
		want.Phase = o.Phase
	}
	if a.whole && want.Scope == slo.Run { // a phase, with all that is in it
		return want.Phase == o.Phase && o.Phase != ""
	}
	if want.Service == "" || want.Service == Each {
		want.Service = o.Service
	}
	if a.whole {
		want.Metric, want.PPM, want.Wait = o.Metric, o.PPM, o.Wait
	}
	return want == o
}
