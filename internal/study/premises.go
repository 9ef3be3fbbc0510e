package study

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/study/gobuild"
)

// observe has the next round show what its sides use, until one has.
func (c *comparison) observe() {
	for _, v := range c.versions {
		if v.side != nil {
			v.side.Observe = !c.versions[0].side.Observed || !c.versions[1].side.Observed
		}
	}
}

// again reports whether a side ended the last round, to have a folder made private. The error is its refusal.
func (c *comparison) again() (again bool, refusal error) {
	for _, v := range c.versions {
		if v.side != nil {
			again, refusal = v.side.Again() || again, cmp.Or(refusal, v.side.Refusal())
		}
	}
	return again, refusal
}

// checkPremises refuses sides that do not run their own code. It does so once, when both have borne an observed load.
func (c *comparison) checkPremises(ctx context.Context, last [2]*analyze.Report) error {
	base, head := c.versions[0], c.versions[1]
	if c.checked || c.group == nil {
		return nil
	}
	if slices.ContainsFunc(last[:], func(r *analyze.Report) bool { return r.Run.Measure.Start == 0 }) {
		for i, v := range c.versions {
			if lacks := v.side.Lacks(v.programs()...); lacks != "" && atFault(last[i]) && !strings.Contains(strings.Join(last[i].Reasons, ""), lacks) {
				c.warn(v.side.Name + " did not start" + lacks)
			}
		}
		return nil
	}
	base.side.Observed, head.side.Observed, c.checked = true, true, true
	found, err := c.group.Check(ctx, base.side, head.side, base.plan.SameSystem(head.plan))
	c.Changed, c.oneAtATime, c.outside = found.Changed, found.OneAtATime, found.Outside
	if slices.ContainsFunc(gobuild.Programs(head.plan), func(p gobuild.Program) bool { return p.Prebuilt }) {
		c.Changed = nil // what those were made from is unknown
	}
	for _, warning := range found.Warnings {
		c.warn(warning)
	}
	return err
}

// programs is the paths of those that its processes are to run.
func (v *version) programs() (paths []string) {
	for _, m := range v.plan.Members() {
		if places := (&scenario.Places{}); len(m.Command.Words) > 0 {
			program := m.Command.Words[0].In(places)
			if !filepath.IsAbs(program) {
				program = filepath.Join(v.plan.Path(m.Command.Dir.In(places)), program)
			}
			paths = append(paths, program)
		}
	}
	return paths
}

// An observed call takes about callCost, and a round counts if those of its load come to under mostObserved of its operations' time.
const (
	callCost     = 50 * time.Microsecond
	mostObserved = 0.01
)

func slowedByObserving(r *analyze.Report) bool {
	return float64(r.Run.ObservedCalls)*float64(callCost) > mostObserved*float64(r.Load.OK)*float64(r.Load.Mean)
}

// setAside enters a round that does not count.
func (c *comparison) setAside(reports [2]*analyze.Report) error {
	return errors.Join(c.add(artifacts.SetAside, reports[0]), c.add(artifacts.SetAside, reports[1]))
}
