package system

import (
	"context"
	"fmt"
	"syscall"

	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/container"
	"github.com/perfcage/perfcage/internal/system/proc"
)

// preStartHooks is those of a member's service, if it is one.
func preStartHooks(m *scenario.Member) []*container.Service {
	if m.Container == nil || m.Container.Service == nil {
		return nil
	}
	return m.Container.Service.PreStart
}

// hookSpecs is the containers of a service's pre_start hooks, which its replicas share.
func (s *System) hookSpecs(m *scenario.Member, spec container.Spec) (specs []container.Spec) {
	own := s.Images.byGroup[m.Group]
	for _, hook := range preStartHooks(m) {
		image, other := s.Images.byGroup[hook.Name]
		if !other {
			image = own
		}
		specs = append(specs, spec.Hook(hook, own, image))
	}
	return specs
}

// preStart runs them in order, each to its end.
func (s *System) preStart(ctx context.Context, m *scenario.Member) error {
	ctx, cancel := context.WithTimeout(ctx, scenario.StepTimeout)
	defer cancel()
	for _, hook := range preStartHooks(m) {
		s.Say.Status("%s: running %s", s.Plan.Name, hook.Name)
		log, err := s.Taps.Log(m.Name + ".steps")
		if err != nil {
			return err
		}
		r, err := s.Images.Engine.Start(ctx, container.Name(s.Places.Cage, hook.Name), nil, log, func() int64 { return 0 })
		if err != nil {
			return fmt.Errorf("the hook %s could not be started: %w", hook.Name, err)
		}
		select {
		case <-r.Done():
		case <-ctx.Done():
			r.Stop(ctx, syscall.SIGKILL, 0)
			return fmt.Errorf("the hook %s did not finish: %w%w", hook.Name, context.Cause(ctx), logEnd(log))
		}
		if exit := r.Exit(); exit != (proc.Exit{}) {
			return fmt.Errorf("the hook %s %s%w", hook.Name, exit, logEnd(log))
		}
	}
	return nil
}

// runHooks runs those of a kind in a container that is up.
func (s *System) runHooks(ctx context.Context, m *scenario.Member, p proc.Process, kind string) error {
	r, is := p.(*container.Running)
	if !is || r.Ended() || !m.Container.Service.HasHooks(kind) {
		return nil
	}
	log, err := s.Taps.Log(m.Name + ".steps")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, scenario.StepTimeout)
	defer cancel()
	if err := r.RunHooks(ctx, m.Container.Service, kind, log); err != nil {
		return fmt.Errorf("%w%w", err, logEnd(log))
	}
	return nil
}
