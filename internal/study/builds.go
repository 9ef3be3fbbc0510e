package study

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/perfcage/perfcage/internal/engine"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/study/cache"
	"github.com/perfcage/perfcage/internal/study/checkout"
	"github.com/perfcage/perfcage/internal/study/footprint"
	"github.com/perfcage/perfcage/internal/system/proc"
)

type checkoutKey struct{}

// A base is a checkout, and what its report should say of it.
type base struct {
	tree     *checkout.Tree
	warnings []string
}

// InCheckout tells [Compare] that the base lies in tree, which keeps its build. The command line
// reaches Compare through package perf, whose options have no place for one.
func InCheckout(ctx context.Context, tree *checkout.Tree, warnings ...string) context.Context {
	return context.WithValue(ctx, checkoutKey{}, base{tree, warnings})
}

// builds watches over the two sides' build steps, which run one side at a time.
type builds struct {
	plans [2]*scenario.Plan
	tree  *checkout.Tree // of the base, or nil
	dirs  [2]string      // ${build.dir}, once a side is built
	// overwritten outlasts the round: a second try would find the file already replaced, and see no change.
	overwritten error
}

// watchBuilds returns the doubts about a base from another revision.
func watchBuilds(ctx context.Context, plans [2]*scenario.Plan, engines [2]*engine.Engine) (warnings []string) {
	from, _ := ctx.Value(checkoutKey{}).(base)
	b := &builds{plans: plans, tree: from.tree}
	for side, e := range engines {
		e.AroundBuild = func(dir string, run func() error) error { return b.build(ctx, side, dir, run) }
	}
	if b.tree == nil {
		return nil
	}
	engines[0].BuildDir = b.tree.BuildDir()
	if buildsHead(plans[0], b.tree) {
		enter(plans[0], b.tree)
	}
	follow(plans[0], b.tree)
	if len(plans[0].Build) > 0 || len(programsOf(plans[1])) > 0 {
		return from.warnings
	}
	if shared := sharedPrograms(plans[0], b.tree); len(shared) > 0 {
		return append(from.warnings, "both sides run the same "+shared[0]+"; if it is made from this repository, add a build step that makes it in ${build.dir}")
	}
	return from.warnings
}

// build fails if it replaces a file that the other side runs, since both would then be the same system.
func (b *builds) build(ctx context.Context, side int, dir string, run func() error) (err error) {
	if b.overwritten != nil {
		return b.overwritten
	}
	var others footprint.Print
	other := 1 - side
	ready := b.dirs[other] != "" || len(b.plans[other].Build) == 0
	// A scenario that is set against itself may well build twice into one place.
	if ready && recipe(b.plans[0]) != recipe(b.plans[1]) {
		others = footprint.Take(b.products(other, b.dirs[other]))
	}
	if side == 0 && b.tree != nil {
		err = b.buildBase(ctx, run)
	} else {
		err = run()
	}
	if err != nil {
		return err
	}
	if changed := others.Changed(); len(changed) > 0 {
		b.overwritten = fmt.Errorf("the build of %s overwrote %s, which %s uses, so both sides would run the same thing; "+
			"build into ${build.dir} and start it from there (for go install, set GOBIN to ${build.dir})", Sides[side], changed[0], Sides[other])
		return b.overwritten
	}
	b.dirs[side] = dir
	return nil
}

func (b *builds) buildBase(ctx context.Context, run func() error) error {
	base := b.plans[0]
	products := func() []string { return b.products(0, b.tree.BuildDir()) }
	key := cache.Key(recipe(base), toolchain(base, b.tree))
	if len(base.Containers()) > 0 {
		key = rand.Text() // a step may make an image, whose name has since been given to head's
	}
	return b.tree.Build(ctx, key, products, func() error {
		// The folder may be one that the base lacks.
		if err := os.MkdirAll(b.tree.Counterpart(b.plans[1].Dir), 0o755); err != nil {
			return err
		}
		if err := run(); err != nil {
			return fmt.Errorf("the base %s does not build; choose one that does. Its checkout has no submodules and no untracked files: %w", b.tree, err)
		}
		follow(base, b.tree)
		return nil
	})
}

func (b *builds) products(side int, buildDir string) []string {
	return footprint.Files(b.plans[side], b.plans[side].SystemCommands(), buildDir)
}

// recipe is the same for builds that run the same commands in the same folders.
func recipe(plan *scenario.Plan) string {
	var parts []string
	places := &scenario.Places{BuildDir: "/${build.dir}"}
	for _, step := range plan.Build {
		env := map[string]string{}
		for name, value := range step.Env {
			env[name] = value.In(places)
		}
		parts = append(parts, plan.Path(step.Dir.In(places)), step.User.In(places), cache.Key(proc.Environment(env)...))
		for _, word := range step.Words {
			parts = append(parts, word.In(places))
		}
	}
	return cache.Key(parts...)
}

// passing matches the variables that differ from one shell or CI job to the next, and bear on no build.
var passing = regexp.MustCompile(`^(_|PWD|OLDPWD|SHLVL|TMPDIR|GOTMPDIR|TERM\w*|(PERF|PERFCAGE|GITHUB|RUNNER|ACTIONS|SSH|XDG_SESSION)_\w+)=`)

// toolchain changes with the environment, with the files outside the checkout that the steps name, and with the folders on
// the PATH, whose times move when a tool is installed.
func toolchain(plan *scenario.Plan, tree *checkout.Tree) string {
	parts := slices.DeleteFunc(slices.Sorted(slices.Values(os.Environ())), passing.MatchString)
	for _, path := range append(footprint.Files(plan, plan.BuildCommands(), tree.BuildDir()), filepath.SplitList(os.Getenv("PATH"))...) {
		if info, err := os.Stat(path); err == nil && !footprint.Within(filepath.Dir(tree.Dir()), path) {
			parts = append(parts, fmt.Sprint(path, info.Size(), info.ModTime().UnixNano()))
		}
	}
	return cache.Key(parts...)
}
