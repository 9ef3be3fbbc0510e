package side

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/study/source"
	"github.com/perfcage/perfcage/internal/system/view"
)

// Build is [engine.Side.Build].
func (s *Side) Build(ctx context.Context, plan *scenario.Plan, places *scenario.Places, run func(context.Context) error) error {
	dir, _ := filepath.Rel(s.root(), source.RealPath(plan.Dir))
	if s.group.noView == nil {
		dir = plan.Dir // as it is spelt, which a build may note
	}
	return s.Make(ctx, fmt.Sprint(dir, plan.Recipe()), places, run)
}

// Make calls run in a view of the side, and keeps what it makes for every later round. It does so once for each recipe, and
// not at all if the cache has what run would make. The recipe must tell run from any that would do otherwise.
func (s *Side) Make(ctx context.Context, recipe string, places *scenario.Places, run func(context.Context) error) error {
	places.BuildDir = s.BuildDir()
	if s.built[recipe] {
		return nil
	}
	if found, err := s.fetch(ctx, recipe); found || err != nil {
		s.built[recipe] = err == nil
		return err
	}
	for {
		attempt, abort := context.WithCancelCause(ctx)
		n, err := s.open(building, places, abort)
		if err != nil {
			abort(nil)
			return err
		}
		err = run(attempt)
		abort(nil)
		n.close()
		switch {
		case s.refusal != nil:
			return s.refusal
		case s.Again() && ctx.Err() == nil:
			continue
		case err != nil && s.tree != nil:
			return fmt.Errorf("%s does not build%s: %w", s.tree, s.Lacks(), err)
		case err != nil:
			return err
		}
		made, err := s.files.Take()
		if err != nil {
			return fmt.Errorf("keeping what the build of %s has made: %w", s.Name, err)
		}
		s.built[recipe] = true
		return s.store(ctx, recipe, n, made)
	}
}

// Lacks says, in brackets, what the side looked for and only the user's work tree has. It is empty if there is none.
func (s *Side) Lacks(more ...string) string {
	for _, name := range append(more, slices.Sorted(maps.Keys(s.used.sought))...) {
		if filepath.IsAbs(name) {
			name, _ = s.relative(strings.Replace(name, s.checkout(), s.group.workspace(), 1))
		}
		if s.tree == nil || name == "" {
			continue
		}
		for missing, why := range s.tree.Missing {
			if view.Within(missing, name) {
				return " (" + why.Error() + ")"
			}
		}
		_, own := os.Lstat(filepath.Join(s.checkout(), name))
		_, users := os.Lstat(filepath.Join(s.group.workspace(), name))
		onlyInWorkspace := own != nil && users == nil
		built := s.used.wrote[name] || byProduct.MatchString("/"+name)
		if onlyInWorkspace && !built && !slices.Contains(s.group.changedFiles, name) && !view.Within(".git", name) {
			return fmt.Sprintf(" (it looked for %s, which git ignores, so that no side has it; if it is needed, make it in a build step)", name)
		}
	}
	return ""
}
