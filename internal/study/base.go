package study

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/study/checkout"
	"github.com/perfcage/perfcage/internal/study/footprint"
	"github.com/perfcage/perfcage/internal/study/gobuild"
)

const remedy = "make its programs with perf.Build or with build steps, or name them with perf.Prebuilt"

var errAlike = errors.New("nothing in the scenario comes from the repository, so the base would be the same system; " + remedy)

func unchanged(s string) string { return s }

// moveToBase turns a plan of head's into the base's. The tree, which the caller closes, is nil if none was needed or made.
func moveToBase(ctx context.Context, plan *scenario.Plan, ref, lock string) (*checkout.Tree, error) {
	programs := programsOf(plan)
	// Prebuilt programs need no git, so that a test under sudo runs none in the user's repository.
	fromSource := len(plan.Build) > 0 || plan.Compose != nil || len(programs) == 0 || slices.ContainsFunc(programs, func(p gobuild.Program) bool { return !p.Prebuilt })
	var rev *checkout.Revision
	var err error
	if fromSource {
		rev, err = findRevision(ctx, plan, ref)
		if err != nil {
			return nil, err
		}
	}
	var swaps []string
	for _, p := range programs {
		base := p.Base
		if !p.Prebuilt {
			base, err = p.At(ctx, rev, lock)
		} else if base == "" || sameFile(base, p.Path) {
			err = fmt.Errorf("%s was built beforehand, with no base of its own; give perf.Prebuilt one, as perfcage build-base makes it", p.Path)
		}
		if err != nil {
			return nil, err
		}
		swaps = append(swaps, p.Path, base)
		if !p.Prebuilt { // it is alone in its folder, which may be put on a PATH
			swaps = append(swaps, filepath.Dir(p.Path), filepath.Dir(base))
		}
	}
	swap := swapPaths(swaps)
	plan.Rewrite(swap, swap)
	if !fromSource {
		return nil, nil
	}
	tree, err := rev.Open(ctx, recipe(plan), changesUser(plan))
	if err != nil {
		return nil, err
	}
	if plan.Compose != nil {
		moved, err := plan.WithComposeFrom(tree.Counterpart)
		if err != nil {
			return tree, fmt.Errorf("the base's compose file: %w", err)
		}
		*plan = *moved
		plan.Rewrite(swap, swap)
	}
	enter(plan, tree)
	if shared := sharedPrograms(plan, tree); len(plan.Build)+len(programs) == 0 && len(shared) > 0 {
		return tree, fmt.Errorf("git does not hold %s and the scenario does not build it, so the base would run the same program; "+remedy, shared[0])
	}
	inTree := func(path string) bool { return footprint.Within(tree.Dir(), path) }
	if len(plan.Build)+len(programs) == 0 && plan.Compose == nil && !slices.ContainsFunc(footprint.Files(plan, plan.SystemCommands(), ""), inTree) {
		return tree, errAlike
	}
	return tree, nil
}

// findRevision falls back on the test's folder, since a scenario may run in a temporary one.
func findRevision(ctx context.Context, plan *scenario.Plan, ref string) (*checkout.Revision, error) {
	rev, err := checkout.Find(ctx, plan.Dir, ref)
	if err != nil && len(plan.Build) == 0 {
		return checkout.Find(ctx, ".", ref)
	}
	return rev, err
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// programsOf is the test's programs that the plan names.
func programsOf(plan *scenario.Plan) []gobuild.Program {
	var texts []string
	note := func(s string) string {
		texts = append(texts, s)
		return s
	}
	plan.Rewrite(note, note)
	all := strings.Join(texts, "\n")
	return slices.DeleteFunc(gobuild.Programs(), func(p gobuild.Program) bool {
		path := p.Path
		if !p.Prebuilt {
			path = filepath.Dir(path)
		}
		return swapPaths([]string{path, ""})(all) == all
	})
}

// restOfName finds what would make a path the start of a longer name.
const restOfName = `[\w.+-]*`

// swapPaths takes pairs of old and new paths, and replaces them wherever they stand whole.
func swapPaths(pairs []string) func(string) string {
	if len(pairs) == 0 {
		return unchanged
	}
	to, patterns := map[string]string{}, []string{}
	for pair := range slices.Chunk(pairs, 2) {
		to[pair[0]], patterns = pair[1], append(patterns, regexp.QuoteMeta(pair[0]))
	}
	old := regexp.MustCompile("(" + strings.Join(patterns, "|") + ")" + restOfName)
	old.Longest()
	return func(s string) string {
		return old.ReplaceAllStringFunc(s, func(path string) string {
			if swapped, ok := to[path]; ok {
				return swapped
			}
			return path
		})
	}
}

// enter moves the plan's folders into the checkout, and with them the absolute paths into the work tree
// that git holds or that a build step may make.
func enter(plan *scenario.Plan, tree *checkout.Tree) {
	plan.Rewrite(absolutePaths(func(path string) string {
		moved := tree.Counterpart(path)
		_, untracked := os.Lstat(moved)
		_, scratchInside := tree.Relative(os.TempDir())
		if untracked != nil && (len(plan.Build) == 0 || scratchInside && footprint.Within(os.TempDir(), path)) {
			return path
		}
		if moved != path && strings.HasSuffix(path, "/") {
			moved += "/"
		}
		return moved
	}), tree.Counterpart)
	_ = os.MkdirAll(tree.Counterpart(plan.Dir), 0o755) // a command that needs it says so
}

// follow moves those absolute paths into the work tree that the checkout has too, from git or from its build.
func follow(plan *scenario.Plan, tree *checkout.Tree) {
	move := func(path string) string {
		moved := tree.Counterpart(path)
		if _, absent := os.Lstat(moved); absent != nil || moved == path {
			return path
		}
		return moved + path[len(strings.TrimRight(path, "/")):]
	}
	plan.Rewrite(absolutePaths(move), move)
}

// sharedPrograms is the compiled programs that a base would take from the work tree or the temporary folder,
// where they were most likely built from head's sources.
func sharedPrograms(plan *scenario.Plan, tree *checkout.Tree) (shared []string) {
	var commands []*scenario.Command
	for _, m := range plan.Members() {
		commands = append(commands, &m.Command)
	}
	for _, path := range footprint.Files(plan, commands, "") {
		_, inWorkTree := tree.Relative(path)
		resolved, _ := filepath.EvalSymlinks(path)
		if (inWorkTree || footprint.Within(os.TempDir(), resolved)) && !footprint.Within(filepath.Dir(tree.Dir()), path) && footprint.Compiled(path) {
			shared = append(shared, path)
		}
	}
	return shared
}

var absolutePath = regexp.MustCompile(`(^|[\s"'=:,<>]|-[A-Za-z])(/[^\s"':;,&|)]*)`)

// absolutePaths makes a function that passes each absolute path in a text through move.
func absolutePaths(move func(string) string) func(string) string {
	return func(s string) string {
		if _, err := os.Stat(filepath.Dir(s)); err == nil && filepath.IsAbs(s) && !strings.ContainsAny(s, ":,") && !strings.Contains(s, " /") {
			return move(s) // one path, which may have spaces in it
		}
		return absolutePath.ReplaceAllStringFunc(s, func(match string) string {
			parts := absolutePath.FindStringSubmatch(match)
			return parts[1] + move(parts[2])
		})
	}
}

// buildsHead reports whether a base's build steps reach for the work tree's sources by an absolute path.
func buildsHead(plan *scenario.Plan, tree *checkout.Tree) (reaches bool) {
	note := absolutePaths(func(path string) string {
		moved := tree.Counterpart(path)
		_, untracked := os.Lstat(moved)
		reaches = reaches || moved != path && untracked == nil
		return path
	})
	places := &scenario.Places{}
	for _, step := range plan.Build {
		for _, text := range slices.AppendSeq(append([]scenario.Text{step.Dir}, step.Words...), maps.Values(step.Env)) {
			note(text.In(places))
		}
	}
	return reaches
}

// changesUser reports whether a command of the plan runs as another user.
func changesUser(plan *scenario.Plan) bool {
	return os.Geteuid() == 0 && slices.ContainsFunc(append(plan.BuildCommands(), plan.SystemCommands()...), func(c *scenario.Command) bool { return c.User != nil })
}
