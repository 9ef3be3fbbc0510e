package study

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/compare"
	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/scenario/slolint"
	"github.com/perfcage/perfcage/internal/study/side"
	"github.com/perfcage/perfcage/internal/study/source"
)

// acceptTrailer is the key under which a commit's message states a deliberate cost.
const acceptTrailer = "Perf-Accept"

// Sides are the roles in a comparison. Every array of two holds base, then head.
var Sides = [2]artifacts.Role{artifacts.Base, artifacts.Head}

// A compareRequest is what to compare, and how. Its zero values leave the choice to head's plan.
type compareRequest struct {
	CompareOptions
	Plans [2]*scenario.Plan

	// FalseAlarms is the chance allowed of calling identical versions a regression; the default is 1%.
	FalseAlarms float64
	// Pilot is a whole run of head, if there has been one.
	Pilot *analyze.Report
	// Unprofiled leaves out the round that explains a regression.
	Unprofiled bool
	// ProfileHead profiles head in every round.
	ProfileHead bool
}

func (o CompareOptions) checkGates() error {
	rule := analyze.CompareOptions{Gates: o.Gates, Tolerance: o.Tolerance, Accept: o.Accept}
	return cmp.Or(rule.Validate(), slolint.Gates(o.Gates...))
}

// againstRevisions is a request with head's plan alone, since the other is a revision's.
func (o CompareOptions) againstRevisions(s schema.Scenario) (compareRequest, error) {
	plan, err := scenario.Resolve(s, o.forPlan())
	return compareRequest{CompareOptions: o, Plans: [2]*scenario.Plan{1: plan}}, cmp.Or(o.checkGates(), err)
}

// Compare is perf.Compare. Its sides are the user's own folders.
func Compare(ctx context.Context, base, head schema.Scenario, o CompareOptions) (*analyze.Comparison, error) {
	return compareFolders(ctx, compareRequest{CompareOptions: o}, base, head)
}

// CompareProfiled measures what profiling costs: it compares a scenario with itself, with only head profiled.
func CompareProfiled(ctx context.Context, s schema.Scenario, o CompareOptions) (*analyze.Comparison, error) {
	s.Profile = schema.ProfileAlways
	return compareFolders(ctx, compareRequest{CompareOptions: o, ProfileHead: true}, s, s)
}

func compareFolders(ctx context.Context, asked compareRequest, base, head schema.Scenario) (_ *analyze.Comparison, err error) {
	if err := asked.checkGates(); err != nil {
		return nil, err
	}
	for i, s := range []schema.Scenario{base, head} {
		options := asked.forPlan()
		if asked.HeadsLoad && Sides[i] == artifacts.Base {
			s.Load = head.Load
			options.LoadDir, _ = filepath.Abs(head.Dir) // resolving head says why it cannot be had
		}
		asked.Plans[i], err = scenario.Resolve(s, options)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", Sides[i], err)
		}
	}
	o := asked.Options
	plans, err := asked.alikePlans()
	if err != nil {
		return nil, err
	}
	asked.Plans = plans
	noteCommit(ctx, plans[:]...)
	var group *side.Group
	if o.runtime == nil && len(plans[0].Groups)+len(plans[1].Groups) > 0 {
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

// CompareWithBase is perf.CompareWithBase.
func CompareWithBase(ctx context.Context, s schema.Scenario, ref string, o CompareOptions) (*analyze.Comparison, error) {
	asked, err := o.againstRevisions(s)
	if err != nil {
		return nil, err
	}
	return compareWithRevision(ctx, asked, ref, scenarioFile{s.Source.File, o.Read})
}

func compareWithRevision(ctx context.Context, asked compareRequest, ref string, described scenarioFile) (*analyze.Comparison, error) {
	o := asked.Options
	noteCommit(ctx, asked.Plans[1])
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
		asked.Accept = append(slices.Clone(asked.Accept), accepted)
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
			_, err = compareRequest{Plans: [2]*scenario.Plan{both[0].plan, both[1].plan}}.alikePlans()
		}
		return both, err
	})
}

// longestWait is for the machine, where no budget was stated.
const longestWait = 30 * time.Minute

// answer compares the versions that get gives, once it is the study's turn.
func (c compareRequest) answer(ctx context.Context, o Options, group *side.Group, get func(*study) ([2]*version, error)) (*analyze.Comparison, error) {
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
	}.answer(ctx, head, o)
}

// record says what gates the comparison.
func (c compareRequest) record() artifacts.Study {
	record := artifacts.Study{Question: artifacts.Compare, Tolerance: c.Tolerance, FalseAlarms: cmp.Or(c.FalseAlarms, stats.FalseAlarms)}
	record.Gates, record.Accepted = gate.Lines(c.Gates...), gate.Lines(c.Accept...)
	if len(record.Gates) == 0 {
		record.Gates = c.Plans[1].Compare.Gates
	}
	if len(record.Gates) == 1 {
		record.Metric, record.Gates = record.Gates[0], nil
	}
	return record
}
