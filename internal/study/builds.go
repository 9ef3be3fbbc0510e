package study

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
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

// A version is one of the systems that a study sets against each other.
type version struct {
	name   string
	plan   *scenario.Plan
	tree   *checkout.Tree // nil for the work tree
	engine *engine.Engine
	dir    string // ${build.dir}, once it is built
}

func (v *version) products(buildDir string) []string {
	return footprint.Files(v.plan, v.plan.SystemCommands(), buildDir)
}

// builds watches over the versions' build steps, which run one version at a time.
type builds struct {
	versions []*version
	// overwritten outlasts the round: a second try would find the file already replaced, and see no change.
	overwritten error
}

// watchBuilds returns the doubts about a base from another revision.
func watchBuilds(ctx context.Context, plans [2]*scenario.Plan, engines [2]*engine.Engine) (warnings []string) {
	from, _ := ctx.Value(checkoutKey{}).(base)
	b := &builds{}
	doubts := b.watch(ctx, &version{name: string(Sides[0]), plan: plans[0], tree: from.tree, engine: engines[0]}, plans[1])
	b.watch(ctx, &version{name: string(Sides[1]), plan: plans[1], engine: engines[1]}, plans[1])
	return append(from.warnings, doubts...)
}

// watch adds a version, and moves it into its checkout if it has one. head is the plan of the work tree.
func (b *builds) watch(ctx context.Context, v *version, head *scenario.Plan) (doubts []string) {
	b.versions = append(b.versions, v)
	v.engine.AroundBuild = func(dir string, run func() error) error { return b.build(ctx, v, dir, run) }
	if v.tree == nil {
		return nil
	}
	v.engine.BuildDir, v.plan.Origin = v.tree.BuildDir(), artifacts.Origin{Commit: v.tree.Commit, Labels: v.plan.Origin.Labels}
	if buildsHead(v.plan, v.tree) {
		enter(v.plan, v.tree)
	}
	follow(v.plan, v.tree)
	if len(v.plan.Build) > 0 || len(programsOf(head)) > 0 {
		return nil
	}
	if shared := sharedPrograms(v.plan, v.tree); len(shared) > 0 {
		return []string{"both sides run the same " + shared[0] + "; if it is made from this repository, add a build step that makes it in ${build.dir}"}
	}
	return nil
}

// build fails if it replaces a file that another version runs, since both would then be the same system.
func (b *builds) build(ctx context.Context, v *version, dir string, run func() error) (err error) {
	if b.overwritten != nil {
		return b.overwritten
	}
	others := map[*version]footprint.Print{}
	for _, other := range b.versions {
		// A scenario that is set against itself may well build twice into one place.
		if ready := other.dir != "" || len(other.plan.Build) == 0; ready && recipe(other.plan) != recipe(v.plan) {
			others[other] = footprint.Take(other.products(other.dir))
		}
	}
	if v.tree != nil {
		err = v.buildInTree(ctx, run)
	} else {
		err = run()
	}
	if err != nil {
		return err
	}
	for other, before := range others {
		if changed := before.Changed(); len(changed) > 0 {
			b.overwritten = fmt.Errorf("the build of %s overwrote %s, which %s uses, so both sides would run the same thing; "+
				"build into ${build.dir} and start it from there (for go install, set GOBIN to ${build.dir})", v.name, changed[0], other.name)
			return b.overwritten
		}
	}
	v.dir = dir
	return nil
}

func (v *version) buildInTree(ctx context.Context, run func() error) error {
	key := cache.Key(recipe(v.plan), toolchain(v.plan, v.tree))
	if len(v.plan.Containers()) > 0 {
		key = rand.Text() // a step may make an image, whose name has since been given to another's
	}
	return v.tree.Build(ctx, key, func() []string { return v.products(v.tree.BuildDir()) }, func() error {
		// The folder may be one that the revision lacks.
		if err := os.MkdirAll(v.tree.Counterpart(v.plan.Dir), 0o755); err != nil {
			return err
		}
		if err := run(); err != nil && v.name == string(artifacts.Base) {
			return fmt.Errorf("the base %s does not build; choose one that does. Its checkout has no untracked files: %w", v.tree, err)
		} else if err != nil {
			return fmt.Errorf("it does not build: %w", err)
		}
		follow(v.plan, v.tree)
		return nil
	})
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
