package study

import (
	"cmp"
	"context"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/compare"
	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/study/side"
	"github.com/perfcage/perfcage/internal/study/source"
)

// acceptTrailer is the key under which a commit's message states a deliberate cost.
const acceptTrailer = "Perf-Accept"

// Sides are the roles in a comparison. Every array of two holds base, then head.
var Sides = [2]artifacts.Role{artifacts.Base, artifacts.Head}

// Comparison is what to compare, and how. perf.CompareOptions documents it. Its zero values leave the
// choice to head's plan.
type Comparison struct {
	Plans       [2]*scenario.Plan
	Rule        analyze.CompareOptions
	Budget      time.Duration
	WholeRounds bool
	// HeadsLoad gives base the load of head, with head's files.
	HeadsLoad bool

	// FalseAlarms is the chance allowed of calling identical versions a regression; the default is 1%.
	FalseAlarms float64
	// Pilot is a whole run of head, if there has been one.
	Pilot *analyze.Report
	// Unprofiled leaves out the round that explains a regression.
	Unprofiled bool
}

// Compare is perf.Compare. Its sides are the user's own folders.
func Compare(ctx context.Context, asked Comparison, o Options) (*analyze.Comparison, error) {
	plans, err := asked.alikePlans()
	if err != nil {
		return nil, err
	}
	asked.Plans = plans
	placeIn(ctx, plans[:]...)
	var group *side.Group
	if o.Runtime == nil && len(plans[0].Groups)+len(plans[1].Groups) > 0 {
		if group, err = side.Open(ctx, needsOf(plans[:]...)); err != nil {
			return nil, err
		}
		defer group.Close()
	}
	var both [2]*version
	for i, plan := range plans {
		v := &version{plan: plan, engine: o.engine()}
		defer v.engine.Close()
		if both[i] = v; group == nil {
			continue
		}
		if v.side, err = group.Add(ctx, string(Sides[i]), nil); err != nil {
			return nil, err
		}
		v.engine.Side, plan.Made = v.side, v.side.Made
	}
	return asked.answer(ctx, o, group, func(*study) ([2]*version, error) { return both, nil })
}

// CompareWithBase is perf.CompareWithBase. Only the second of the plans is given.
func CompareWithBase(ctx context.Context, asked Comparison, ref string, described Description, o Options) (*analyze.Comparison, error) {
	placeIn(ctx, asked.Plans[1])
	all, err := openVersions(ctx, asked.Plans[1], described, o)
	if err != nil {
		return nil, err
	}
	defer all.close()
	var revisions [2]*source.Revision
	if all.Source != nil {
		base, err := all.Source.At(ctx, ref)
		if err != nil {
			return nil, err
		}
		revisions[0] = &base
		accepted, err := base.TrailersSince(ctx, acceptTrailer)
		if err != nil {
			return nil, err
		}
		asked.Rule.Accept += "\n" + accepted
	}
	return asked.answer(ctx, o, all.Group, func(s *study) (both [2]*version, err error) {
		revisions[1], err = all.theWorkTree(ctx)
		for i := 0; i < len(both) && err == nil; i++ {
			s.say.Status("checking out %s", Sides[i])
			both[i], err = all.at(ctx, string(Sides[i]), revisions[i], Sides[i] == artifacts.Head)
		}
		if err == nil {
			both[0].plan.KeepTermsOf(both[0].described)
			s.Warnings = append(s.Warnings, both[0].warnings...)
			_, err = Comparison{Plans: [2]*scenario.Plan{both[0].plan, both[1].plan}}.alikePlans()
		}
		return both, err
	})
}

// longestWait is for the machine, where no budget was stated.
const longestWait = 30 * time.Minute

// answer compares the versions that get gives, once it is the study's turn.
func (c Comparison) answer(ctx context.Context, o Options, group *side.Group, get func(*study) ([2]*version, error)) (*analyze.Comparison, error) {
	head, record := c.Plans[1], c.record()
	if _, err := compare.TermsOf(&record); err != nil {
		return nil, err
	}
	return question[analyze.Comparison]{
		record: record, budget: cmp.Or(c.Budget, head.Compare.Budget, longestWait),
		work: func(s *study) (err error) {
			playing := &comparison{study: s, asked: c, group: group}
			if playing.versions, err = get(s); err != nil {
				return err
			}
			if err := playing.agree(); err != nil {
				return err
			}
			return playing.play(ctx)
		},
		check: checkComparison, save: render.SaveComparison,
		finding: func(c *analyze.Comparison) *analyze.Finding { return &c.Finding },
	}.answer(ctx, head, o)
}

// record says what gates the comparison.
func (c Comparison) record() artifacts.Study {
	record := artifacts.Study{Question: artifacts.Compare, Tolerance: c.Rule.Tolerance, FalseAlarms: cmp.Or(c.FalseAlarms, stats.FalseAlarms)}
	record.Gates, record.Accepted = gate.Lines(c.Rule.Metric, c.Rule.Gates), gate.Lines(c.Rule.Accept)
	if len(record.Gates) == 0 {
		record.Gates = c.Plans[1].Compare.Gates
	}
	if len(record.Gates) == 1 {
		record.Metric, record.Gates = record.Gates[0], nil
	}
	return record
}

func checkComparison(ctx context.Context, dir string) (*analyze.Comparison, error) {
	return analyze.CheckComparison(ctx, dir, analyze.CompareOptions{})
}
