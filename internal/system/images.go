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
	byGroup map[string]container.Image // and by hook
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
	engine, project, cage := s.Images.Engine, s.Plan.Compose, s.Images.Cage.ID()
	var uses []imageUse
	for _, m := range slices.CompactFunc(s.Plan.Containers(), func(a, b *scenario.Member) bool { return a.Group == b.Group }) {
		binds := m.Container.Binds(s.Places)
		for i := range binds {
			binds[i].Source, _ = s.Places.View.Outside(binds[i].Source)
		}
		if err := engine.RefuseShared(ctx, binds); err != nil {
			return fmt.Errorf("%s: %w", m.Group, err)
		}
		uses = append(uses, s.imageUses(m)...)
	}
	var builders []*container.Service
	for _, use := range uses {
		if use.builder != nil {
			builders = append(builders, use.builder)
		}
	}
	if len(builders) > 0 {
		s.Say.Status("%s: building images", s.Plan.Name)
		if err := engine.Build(ctx, s.Images.Cage, project, builders, s.Places.Mount, s.Say.Following(log)); err != nil {
			return fmt.Errorf("the compose file's images could not be built (%w)%w", err, logEnd(log))
		}
	}
	fixed := map[string]container.Image{}
	for i, use := range uses {
		name, own := use.Image, fmt.Sprintf("%s-%d:%s", cage, i, strings.ToLower(use.user))
		if use.builder != nil {
			name = project.BuiltAs(cage, use.builder)
			own = name
		} else if use.Pulls(engine.Has(ctx, name)) && ctx.Err() == nil {
			s.Say.Status("%s: pulling %s", s.Plan.Name, name)
			if err := engine.Pull(ctx, name, use.Platform, s.Say.Following(log)); err != nil {
				return fmt.Errorf("%s: %w%w", use.user, err, logEnd(log))
			}
		}
		fixed[use.user], err = engine.Pin(ctx, name, own)
		if err != nil {
			return fmt.Errorf("the image of %s: %w", use.user, err)
		}
	}
	s.Images.byGroup = fixed
	return nil
}

// An imageUse says where the image of a group, or of a hook, comes from.
type imageUse struct {
	*container.Service
	user    string
	builder *container.Service // nil unless it is built
}

// imageUses is a member's own, and those of the hooks that have another.
func (s Setting) imageUses(m *scenario.Member) (uses []imageUse) {
	service := cmp.Or(m.Container.Service, &container.Service{})
	if image := m.Container.Image; image != "" {
		uses = append(uses, imageUse{&container.Service{Image: image, Platform: service.Platform}, m.Group, nil})
	} else {
		uses = append(uses, imageUse{service, m.Group, s.Plan.Compose.Builder(service)})
	}
	for _, hook := range service.PreStart {
		if hook.Image != "" && hook.Image != service.Image {
			uses = append(uses, imageUse{hook, hook.Name, s.Plan.Compose.Builder(hook)})
		}
	}
	return uses
}
