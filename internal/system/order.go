package system

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/perfcage/perfcage/internal/scenario"
)

// startGroups starts each once those that it waits for are ready, and its replicas side by side.
func (s *System) startGroups(groups [][]*scenario.Member) error {
	ctx, fail := context.WithCancelCause(s.alive)
	defer fail(nil)
	starts := make([]sync.WaitGroup, len(groups))
	for i, group := range groups {
		starts[i].Go(func() {
			for j, earlier := range groups[:i] {
				if waitsFor(group[0], earlier[0]) {
					starts[j].Wait()
				}
			}
			if ctx.Err() != nil {
				return
			}
			if err := s.startGroup(ctx, group, i == len(groups)-1); err != nil {
				fail(err)
			}
		})
	}
	for i := range starts {
		starts[i].Wait()
	}
	return context.Cause(ctx)
}

// waitsFor reports whether m starts after a member that is listed before it. Of two services, it does only if it depends on it.
func waitsFor(m, earlier *scenario.Member) bool {
	if m.Container == nil || m.Container.Service == nil || earlier.Container == nil || earlier.Container.Service == nil {
		return true
	}
	return slices.Contains(m.Container.Service.Needs, earlier.Container.Service.Name)
}

func (s *System) startGroup(ctx context.Context, group []*scenario.Member, last bool) error {
	if group[0] == s.Plan.Job { // the load starts it
		return nil
	}
	s.Say.Status("%s: starting %s", s.Plan.Name, group[0].Group)
	replicas, ctx := errgroup.WithContext(ctx)
	preStart := sync.OnceValue(func() error { return s.preStart(ctx, group[0]) })
	for _, m := range group {
		if s.settingUp && last && len(s.due(m.After)) == 0 {
			replicas.Go(func() error { return s.runBefore(ctx, m) }) // no step needs it up
		} else {
			replicas.Go(func() error { return s.startMember(ctx, m, preStart) })
		}
	}
	return replicas.Wait()
}
