package study

import (
	"cmp"
	"context"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/capture"
	"github.com/perfcage/perfcage/internal/engine"
	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/clock"
)

// prepare begins a round of the given sides, and builds them. The caller undoes each round.
func (c *comparison) prepare(ctx context.Context, d design, plans [2]*scenario.Plan, profiled bool, sides []artifacts.Role) (rounds [2]*engine.Round, prepared [2]*engine.Prepared, errs [2]error) {
	for _, side := range sides {
		i := slices.Index(Sides[:], side)
		v := c.versions[i]
		v.engine.Profiling = capture.None
		if profiled {
			v.engine.Profiling = capture.All
		} else if side == artifacts.Head && c.asked.ProfileHead {
			v.engine.Profiling = capture.AsPlanned
		}
		rounds[i] = v.engine.Begin(ctx, plans[i], filepath.Join(c.Dir, string(side)), nil)
		if failed(errs) {
			continue
		}
		if !v.prepared {
			c.say.Status("preparing %s", side)
		}
		began := time.Now()
		prepared[i], errs[i] = rounds[i].Prepare(d.kind != whole)
		// The budget is not for builds.
		if c.started.IsZero() {
			c.started = time.Now()
		} else if !v.prepared {
			c.started = c.started.Add(time.Since(began))
		}
		v.prepared = true
	}
	return rounds, prepared, errs
}

// playPilot runs head alone.
func (c *comparison) playPilot(ctx context.Context, plans [2]*scenario.Plan) *analyze.Report {
	rounds, prepared, errs := c.prepare(ctx, c.design, plans, false, Sides[1:])
	defer rounds[1].Undo()
	if errs[1] == nil {
		errs[1] = prepared[1].Play()
	}
	run, err := rounds[1].Finish(errs[1])
	return roundReport(ctx, run, err)
}

// playRound runs both sides once, in random order.
func (c *comparison) playRound(ctx context.Context, d design, plans [2]*scenario.Plan, profiled bool) (reports [2]*analyze.Report) {
	rounds, prepared, errs := c.prepare(ctx, d, plans, profiled, Sides[:])
	defer rounds[0].Undo()
	defer rounds[1].Undo()
	finish := func(i int, cut error) {
		run, err := rounds[i].Finish(cut)
		reports[i] = roundReport(ctx, run, err)
	}
	switch {
	case failed(errs):
	case d.kind == apart:
		both(func(i int) { finish(i, prepared[i].Play()) })
		return reports
	case d.kind == whole:
		for _, i := range rand.Perm(2) {
			finish(i, prepared[i].Play())
		}
		return reports
	default:
		errs = d.sideBySide(ctx, prepared, plans[1].Load.Plan)
	}
	if failed(errs) {
		errs = [2]error{cmp.Or(errs[0], engine.ErrCalledOff), cmp.Or(errs[1], engine.ErrCalledOff)}
	}
	both(func(i int) { finish(i, errs[i]) })
	return reports
}

// sideBySide runs two prepared rounds at once, and says what cut each short.
func (d design) sideBySide(ctx context.Context, prepared [2]*engine.Prepared, plan load.Plan) (errs [2]error) {
	var live [2]*engine.Live
	// At once, one side follows the other by half the gap between two operations, so that they do not collide.
	each := func(do func(l *engine.Live) error) {
		order := rand.Perm(2)
		if d.kind == together && !failed(errs) {
			both(func(i int) {
				clock.Sleep(ctx, time.Duration(float64(order[i])/2/plan.Rate*float64(time.Second)))
				errs[i] = do(live[i])
			})
			return
		}
		for _, i := range order {
			if !failed(errs) {
				errs[i] = do(live[i])
			}
		}
	}
	both(func(i int) { live[i], errs[i] = prepared[i].Launch() })
	each((*engine.Live).WarmUp)
	if failed(errs) {
		return errs
	}
	var end [2]func()
	both(func(i int) { end[i] = live[i].Open() })
	n := d.slices(plan)
	for slice := range n {
		each(func(l *engine.Live) error { return l.Slice(slice, n) })
	}
	both(func(i int) { end[i]() })
	each((*engine.Live).SendRare)
	return errs
}

func failed(errs [2]error) bool { return errs[0] != nil || errs[1] != nil }

// both does something for the two sides at once.
func both(do func(side int)) {
	var sides sync.WaitGroup
	for _, i := range rand.Perm(2) {
		sides.Go(func() { do(i) })
	}
	sides.Wait()
}
