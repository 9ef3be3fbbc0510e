package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/scenario/yaml"
	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/system/container"
	"github.com/perfcage/perfcage/internal/system/proc"
)

// engineCheck is what doctor found of a container engine.
type engineCheck struct {
	CanCap bool   `json:"can_cap"`
	Engine string `json:"engine,omitempty"` // the command
	Driver string `json:"driver,omitempty"`
	Detail string `json:"detail"`
	fix    string
}

// hasContainers reads the scenario, if one is given.
func hasContainers(files []string) (bool, error) {
	if len(files) == 0 {
		return false, nil
	}
	s, err := yaml.Load(files[0])
	return len(s.Compose) > 0 || slices.ContainsFunc(s.Processes, func(p schema.Process) bool { return p.Image != "" }), err
}

// diagnoseEngine makes a cage for containers, and starts none, since it knows of no image.
func diagnoseEngine(ctx context.Context) engineCheck {
	engine, err := container.Find(ctx)
	if err != nil {
		return engineCheck{Detail: err.Error()}
	}
	check := engineCheck{Engine: engine.Program, Driver: string(engine.Driver)}
	if err := cageContainers(ctx, engine); err != nil {
		if unavailable, ok := errors.AsType[*cgroup.UnavailableError](err); ok {
			err, check.fix = fmt.Errorf("%w; %s", unavailable.Cause, unavailable.Fix), unavailable.Fix
		}
		check.Detail = engine.String() + ": " + err.Error()
		return check
	}
	check.CanCap, check.Detail = true, engine.String()+": a cap can be made for its containers, and each run checks that they are under it"
	return check
}

func cageContainers(ctx context.Context, engine *container.Engine) error {
	if err := engine.Uncappable(); err != nil {
		return err
	}
	cage, err := proc.Host().(proc.Sharer).OpenShared(ctx, cgroup.Limits{CPU: 1, Memory: 64 << 20}, engine.Engine)
	if err != nil {
		return err
	}
	_, err = cage.Parent("probe", cgroup.Limits{})
	return cmp.Or(err, cage.Verify(), cage.Close())
}
