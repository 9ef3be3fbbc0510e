package capture

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/profiles"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/clock"
)

const profileGrace = 15 * time.Second

// pprof takes profiles over the measurement from each member that serves them.
type pprof struct {
	round    Round
	members  []*scenario.Member
	captures []*profiles.Capture
}

func (p *pprof) Start(round Round, _ *Taps) error {
	p.round = round
	p.members = slices.DeleteFunc(round.Plan.Members(), func(m *scenario.Member) bool {
		return m.Pprof == nil || round.Profiling == None
	})
	p.captures = make([]*profiles.Capture, len(p.members))
	return nil
}

func (p *pprof) Mark(ctx context.Context, moment Moment) {
	var all sync.WaitGroup
	results := make([]profiles.Result, len(p.members))
	for i, m := range p.members {
		switch moment {
		case Begin:
			all.Go(func() {
				p.captures[i] = profiles.Start(ctx, profiles.Config{
					URL:       m.Pprof.In(p.round.Places),
					Process:   m.Name,
					Dir:       p.round.Path(artifacts.ProfilesDir),
					Duration:  p.round.Length,
					ExecTrace: m.ExecTrace,
					Redact:    p.round.Secrets.Text,
				})
			})
		case End:
			all.Go(func() { results[i] = stopProfiles(ctx, p.captures[i]) })
		}
	}
	all.Wait()
	for _, result := range results {
		p.round.Edit(func(run *artifacts.Run) { run.Overhang = max(run.Overhang, result.Overhang) })
		for _, warning := range result.Warnings {
			p.round.Warn("%s", warning)
		}
	}
}

func stopProfiles(alive context.Context, c *profiles.Capture) profiles.Result {
	ctx, cancel := graceAfter(alive)
	defer cancel()
	return c.Stop(ctx)
}

// graceAfter gives the profilers time to finish, which is short if the round was cut.
func graceAfter(alive context.Context) (context.Context, context.CancelFunc) {
	grace := profileGrace
	if alive.Err() != nil {
		grace = clock.InterruptGrace
	}
	return context.WithTimeout(context.WithoutCancel(alive), grace)
}

func (*pprof) Stop() error { return nil }
