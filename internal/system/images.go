package system

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/container"
	"github.com/perfcage/perfcage/internal/system/proc"
)

// Images are what a plan's containers run. They are fixed by the first round, and outlast it.
type Images struct {
	Engine *container.Engine
	// Cage owns the names that they are given.
	Cage    proc.SharedCage
	byGroup map[string]container.Image
}

// FixImages builds or pulls those that the engine lacks, and records which they are.
func (s Setting) FixImages(ctx context.Context) error {
	if s.Images == nil {
		return nil
	}
	if s.Images.byGroup == nil {
		if err := s.fixImages(ctx); err != nil {
			return err
		}
	}
	s.Edit(func(run *artifacts.Run) {
		run.Host.Engine = s.Images.Engine.String()
		for i, m := range s.Plan.Members() {
			run.Scenario.Processes[i].Digest = s.Images.byGroup[m.Group].Digest
		}
	})
	return nil
}

func (s Setting) fixImages(ctx context.Context) error {
	log, err := s.Taps.Log("build")
	if err != nil {
		return err
	}
	engine, fixed := s.Images.Engine, map[string]container.Image{}
	members := slices.CompactFunc(s.Plan.Containers(), func(a, b *scenario.Member) bool { return a.Group == b.Group })
	own := func(m *scenario.Member) string {
		return fmt.Sprintf("%s-%d:%s", s.Images.Cage.ID(), slices.Index(members, m), strings.ToLower(m.Group))
	}
	for _, m := range members {
		binds := m.Container.Binds(s.Places)
		for i := range binds {
			binds[i].Source, _ = s.Places.View.Outside(binds[i].Source)
		}
		if err := engine.RefuseShared(ctx, binds); err != nil {
			return fmt.Errorf("%s: %w", m.Group, err)
		}
	}
	built := map[*container.Service]string{}
	builtAs := map[string]string{}
	for _, m := range members {
		if service := m.Container.Service; service != nil && service.Builds && m.Container.Image == "" {
			built[service], builtAs[service.Image] = own(m), own(m) // another service may run what this one builds
		}
	}
	if len(built) > 0 {
		s.Say.Status("%s: building images", s.Plan.Name)
		if err := engine.Build(ctx, s.Images.Cage, s.Plan.Compose, built, s.Places.Mount, s.Say.Following(log)); err != nil {
			return fmt.Errorf("the compose file's images could not be built (%w)%w", err, logEnd(log))
		}
	}
	for _, m := range members {
		service := cmp.Or(m.Container.Service, &container.Service{})
		name := cmp.Or(m.Container.Image, built[service], builtAs[service.Image], service.Image)
		if !engine.Has(ctx, name) && ctx.Err() == nil {
			s.Say.Status("%s: pulling %s", s.Plan.Name, name)
			if err := engine.Pull(ctx, name, service.Platform, s.Say.Following(log)); err != nil {
				return fmt.Errorf("%s: %w%w", m.Group, err, logEnd(log))
			}
		}
		fixed[m.Group], err = engine.Pin(ctx, name, own(m))
		if err != nil {
			return fmt.Errorf("the image of %s: %w", m.Group, err)
		}
	}
	s.Images.byGroup = fixed
	return nil
}
