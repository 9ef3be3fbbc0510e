package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// One soak round settles growth that is bounded. A leak must show in two, on fresh processes.
const leastSoaks, mostSoaks = 2, 3

// AddSoakRound takes in one of each version. One that was cut short counts for the stages that both sides finished.
func (r *Rounds) AddSoakRound(base, head *artifacts.Run) (err error) {
	var soak Soak
	for i, run := range []*artifacts.Run{base, head} {
		if soak[i], err = run.Stages(); err != nil {
			return err
		}
	}
	if len(soak[0]) == 0 {
		soak[1] = nil
	}
	r.soaks, r.system = append(r.soaks, soak), head
	return nil
}

// growthGates is what the gates on growth stand for. The family's has no meaning where no process stays up.
func (r *Rounds) growthGates() (all []*series) {
	if r.system == nil {
		return nil
	}
	for _, asked := range slices.Concat(r.terms.Gates...) {
		if asked.Metric != slo.MemoryGrowth || asked.Optional && len(r.system.LongLived("")) == 0 {
			continue
		}
		names := []string{asked.Name}
		if asked.Name == gate.Each && len(r.system.LongLived("")) > 0 {
			names = nil
			for _, p := range r.system.Scenario.Processes {
				if len(r.system.LongLived(p.Name)) > 0 {
					names = append(names, cmp.Or(p.Group, p.Name))
				}
			}
		}
		for _, name := range names {
			s := &series{Gate: asked, alpha: 1, each: asked.Name == gate.Each}
			s.Name = name
			all = stricter(all, s)
		}
	}
	for _, s := range all {
		s.accept(r.accepts(s.Objective))
	}
	return slices.DeleteFunc(all, func(s *series) bool { return s.alpha == 0 })
}

// GrowthIsNamed reports whether somebody asked for a gate on growth.
func (r *Rounds) GrowthIsNamed() bool {
	return slices.ContainsFunc(r.growthGates(), func(s *series) bool { return !s.Default })
}

// Gains is what a soak round that is under way shows of each gate that it has yet to settle. It reports
// false until it shows anything. With closely, that is until it is within its tolerance, and not only under its ceiling.
func (r *Rounds) Gains(soak Soak, closely bool) (open []Gain, enough bool) {
	for _, s := range r.growthGates() {
		g, measured := soak.gain(s.Gate, r.system)
		if enough = enough || measured; measured && (g.Suspect || !g.plain || closely && !g.slight) {
			open = append(open, g)
		}
	}
	return open, enough
}

// gains is one gate's, in each soak round that gave it one.
type gains []Gain

func (r *Rounds) gainsOf(s *series) (all gains) {
	for _, soak := range r.soaks {
		if g, enough := soak.gain(s.Gate, r.system); enough {
			all = append(all, g)
		}
	}
	return all
}

func (all gains) votes() (leaks, held int) {
	for _, g := range all {
		if g.Leaks {
			leaks++
		} else if g.held() {
			held++
		}
	}
	return leaks, held
}

// WantsSoak reports whether a soak round, or another, would tell more.
func (r *Rounds) WantsSoak() (wants bool) {
	for _, s := range r.growthGates() {
		leaks, held := r.gainsOf(s).votes()
		if leaks >= leastSoaks {
			return false
		}
		wants = wants || len(r.soaks) == 0 && len(r.system.LongLived(s.Name)) > 0 ||
			leaks > held && len(r.soaks) < mostSoaks
	}
	return wants
}

// judge gives the median of the rounds, and the bounds of those that decide.
func (all gains) judge(s *series) Outcome {
	o := Outcome{
		Gate:     s.Gate,
		Gates:    true,
		Each:     s.each,
		Accepted: s.accepted,
		Ceiling:  gate.CeilingFactor * s.Tolerance,
	}
	o.Needed, o.NeededToBound = func() int { return 0 }, func() int { return 0 }
	if len(all) == 0 {
		o.Gap = Unsoaked
		return o
	}
	scale := func(g Gain, added float64) float64 { return math.Log1p(max(added/g.unit, -0.999)) }
	for _, g := range all {
		o.Rounds = append(o.Rounds, scale(g, g.Estimate))
	}
	deciding := slices.Clone(all)
	switch leaks, held := all.votes(); {
	case leaks >= leastSoaks && leaks > held:
		o.Verdict, deciding = stats.Up, slices.DeleteFunc(deciding, func(g Gain) bool { return !g.Leaks })
	case held > 0 && held >= leaks:
		o.Verdict, deciding = stats.Within, slices.DeleteFunc(deciding, func(g Gain) bool { return !g.held() })
	}
	slices.SortFunc(deciding, func(a, b Gain) int { return cmp.Compare(a.Estimate, b.Estimate) })
	middle := deciding[(len(deciding)-1)/2]
	o.Base, o.Head = middle.base, max(0, middle.base+middle.Estimate)
	o.Estimate = scale(middle, o.Head-o.Base)
	o.Low, o.High, o.Bounded, o.Detectable = o.Estimate, o.Estimate, o.Verdict != stats.Up, math.Log1p(o.Tolerance)
	for _, g := range deciding {
		o.Low, o.High = min(o.Low, scale(g, max(g.Low, -g.base))), max(o.High, scale(g, g.High))
		o.Bounded = o.Bounded && g.Bounded
	}
	if o.Verdict == stats.Unclear {
		o.Detectable = max(o.Detectable, o.High)
	}
	return o
}

// ruleGrowth adds the outcomes of the gates on growth, once the soak rounds are over. The family's gate is left out,
// with the reason, if they could neither bound it nor show a leak.
func (r *Rounds) ruleGrowth(found *Ruling, last bool) {
	if !last && r.WantsSoak() {
		return
	}
	for _, s := range r.growthGates() {
		all := r.gainsOf(s)
		o := all.judge(s)
		switch leaks, _ := all.votes(); {
		case !o.Default || o.Bounded || leaks > 0:
			found.Outcomes = append(found.Outcomes, o)
		case len(all) > 0:
			g := all[len(all)-1]
			found.Ungrown = fmt.Sprintf("%s could hide a leak of up to %s each",
				units.Counted(g.Operations, "operation"), units.Size(int64(g.High)))
			if g.Suspect {
				found.Ungrown += fmt.Sprintf(" (head did gain %s more than the base)", units.Size(int64(g.Rise)))
			}
			if r.terms.Unsoaked != "" {
				found.Ungrown = r.terms.Unsoaked + ", and " + found.Ungrown
			}
		default:
			found.Ungrown = cmp.Or(r.terms.Unsoaked, gapWords[Unsoaked])
		}
	}
}

// Leak is the soak round in which head gained most.
func (r *Rounds) Leak() (most Soak) {
	var gained float64
	for _, soak := range r.soaks {
		if g, _ := soak.gain(gate.Gate{Tolerance: 1}, r.system); most[1] == nil || g.Rise > gained {
			most, gained = soak, g.Rise
		}
	}
	return most
}
