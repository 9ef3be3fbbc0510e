package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/engine"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/search"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/clock"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// mostProbes ends a search that noise keeps from settling.
const mostProbes = 40

// prober runs variations of one plan, each on fresh processes.
type prober struct {
	*study
	engine *engine.Engine
}

// probing is the work of a study that searches.
func probing(o Options, work func(prober) error) func(*study) error {
	return func(s *study) error {
		e := o.engine()
		defer e.Close()
		return work(prober{s, e})
	}
}

// try runs one variation. A cap is never blamed for a run that says nothing about it, such as one
// in which the generator was late: that is set aside and made again.
func (p prober) try(ctx context.Context, role artifacts.Role, plan scenario.Plan) (*analyze.Report, error) {
	for again := 2; ; again-- {
		run, err := p.engine.Run(ctx, &plan, filepath.Join(p.Dir, "runs"), p.say.OnTerminal())
		r := runReport(ctx, run, err)
		fatal := unanswerable(r, role == artifacts.CPUProbe || role == artifacts.MemoryProbe)
		invalid := p.Question == artifacts.Fit && r.Verdict == analyze.Invalid && r.Run.State == artifacts.Complete
		entered := role
		if invalid {
			entered = artifacts.Pilot
		}
		switch err := cmp.Or(p.add(entered, r), ctx.Err()); {
		case err != nil:
			return nil, err
		case fatal || invalid && again == 0:
			return nil, errors.New(strings.Join(r.Reasons, "\n"))
		case !invalid:
			return r, nil
		}
	}
}

// unanswerable reports whether a run shows that no search can succeed. squeezed says that its cap
// may be too small for the system even to start, which is an answer.
func unanswerable(r *analyze.Report, squeezed bool) bool {
	if r.Run.Measure.Start+r.Run.Warmup.Start == 0 {
		return !squeezed
	}
	return len(r.Run.Problems) > 0 || r.Run.Stray != nil || r.Run.State == artifacts.Complete && slices.ContainsFunc(r.SLOs, func(o analyze.SLOResult) bool {
		return o.Untrusted && (o.Evidence == slo.TooFew && o.Met || o.N == 0 && r.Load.OK == r.Load.Planned)
	})
}

// probe makes one try of a search, and says how it went.
func (p prober) probe(ctx context.Context, role artifacts.Role, plan scenario.Plan) (analyze.Probe, error) {
	r, err := p.try(ctx, role, plan)
	if err != nil {
		return analyze.Probe{}, err
	}
	probe := judge.AsProbe(r, role)
	label := fmt.Sprintf("%s CPU, %s", units.Percent(probe.CPU), units.Size(probe.Memory))
	if p.Question == artifacts.Capacity {
		label = slo.PerSecond.Format(probe.Rate)
	}
	p.say.Line("%s: %s", label, cmp.Or(probe.Why, "held"))
	if len(plan.Groups) == 0 && !probe.Held {
		// A deployed system is not started afresh, so it needs time to work its backlog off.
		p.say.Status("letting the system recover")
		clock.Sleep(ctx, time.Second+r.Load.Max)
	}
	return probe, ctx.Err()
}

// seek runs a search, in which vary makes the plan for a value.
func (p prober) seek(ctx context.Context, role artifacts.Role, s search.Search, vary func(float64) scenario.Plan) (search.Bracket, error) {
	var trials []search.Trial
	for value, more := s.Next(trials); more; value, more = s.Next(trials) {
		if len(trials) == mostProbes {
			return search.Bracket{}, fmt.Errorf("the search did not settle in %d runs: the SLOs hold or miss by chance; lengthen the load", mostProbes)
		}
		probe, err := p.probe(ctx, role, vary(value))
		if err != nil {
			return search.Bracket{}, err
		}
		trials = append(trials, search.Trial{Value: value, Held: probe.Held})
	}
	return search.Find(trials, s.MoreIsEasier), nil
}

// twoOfThree runs a plan until two runs agree, and returns the second of them.
func (p prober) twoOfThree(ctx context.Context, role artifacts.Role, plan scenario.Plan) (analyze.Probe, error) {
	seen := map[bool]bool{}
	for {
		probe, err := p.probe(ctx, role, plan)
		if err != nil || seen[probe.Held] {
			return probe, err
		}
		seen[probe.Held] = true
	}
}
