package study

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/engine"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/study/gobuild"
	"github.com/perfcage/perfcage/internal/study/side"
	"github.com/perfcage/perfcage/internal/study/source"
	"github.com/perfcage/perfcage/internal/system/view"
	"github.com/perfcage/perfcage/internal/text/progress"
)

// A scenarioFile is one of which each revision has its own. Without Read, one scenario describes them all.
type scenarioFile struct {
	File string
	Read func(file string) (schema.Scenario, error)
}

// A version is one of the systems that a study sets against each other.
type version struct {
	plan      *scenario.Plan
	described *schema.Scenario // by its own file, if it has one
	engine    *engine.Engine
	side      *side.Side // nil where no process of this machine is started
	prepared  bool       // it has had a round's preparation, with the build
	warnings  []string
}

// versions makes the sides of one scenario, each from a revision of its repository.
type versions struct {
	*side.Group
	head      *scenario.Plan // the work tree's, whose load, cap and gates hold for all
	described scenarioFile
	options   Options
	programs  []gobuild.Program
	workTree  *source.Revision
	made      []*version
}

func needsOf(plans ...*scenario.Plan) (needs side.Needs) {
	for _, plan := range plans {
		needs.Containers = needs.Containers || len(plan.Containers()) > 0
		needs.OtherUsers = needs.OtherUsers || os.Geteuid() == 0 && plan.ChangesUser()
	}
	return needs
}

// openVersions finds the scenario's repository. Its errors are the user's to mend.
func openVersions(ctx context.Context, head *scenario.Plan, described scenarioFile, o Options) (*versions, error) {
	if !head.HasSystem() {
		return nil, errors.New("the scenario starts no process, so both sides' load would go to one system; " +
			"list the system under processes, with build steps that make it from source")
	}
	if err := head.OneOfAKind(); err != nil {
		return nil, err
	}
	group, err := side.Open(ctx, needsOf(head))
	if err != nil {
		return nil, err
	}
	group.Say = progress.New(o.Progress)
	all := &versions{Group: group, head: head, described: described, options: o, programs: gobuild.Programs(head)}
	err = group.Find(ctx, head.Dir)
	if errors.Is(err, source.ErrNoRepository) && len(all.programs) > 0 {
		err = group.Find(ctx, ".") // a test may run its scenario in a temporary folder
	}
	// A test binary may have been sent to another machine, with both versions of its programs.
	if errors.Is(err, source.ErrNoRepository) && len(all.programs) > 0 && !slices.ContainsFunc(all.programs, func(p gobuild.Program) bool { return !p.Prebuilt }) {
		err = nil
	}
	if err != nil {
		group.Close()
		return nil, err
	}
	return all, nil
}

func (all *versions) close() {
	for _, v := range all.made {
		v.engine.Close()
	}
	all.Close()
}

// theWorkTree is as it was when it was first asked for. It is nil without a source.
func (all *versions) theWorkTree(ctx context.Context) (*source.Revision, error) {
	if all.workTree == nil && all.Source != nil {
		revision, err := all.WorkTree(ctx, all.options.root())
		if err != nil {
			return nil, err
		}
		all.workTree = &revision
	}
	return all.workTree, nil
}

// at checks a revision out, and gives it its plan and the test's programs. isHead says which of each prebuilt one it gets.
func (all *versions) at(ctx context.Context, name string, revision *source.Revision, isHead bool) (v *version, err error) {
	v = &version{engine: all.options.engine()}
	all.made = append(all.made, v)
	if v.side, err = all.Add(ctx, name, revision); err != nil {
		return nil, err
	}
	v.engine.Side = v.side
	if err := all.plan(ctx, v, revision); err != nil {
		return nil, err
	}
	if revision != nil && !revision.WorkTree {
		v.plan.Origin = artifacts.Origin{Commit: revision.Commit, Labels: all.head.Origin.Labels}
	}
	for _, p := range all.programs {
		switch {
		case !p.Prebuilt:
			_, err = p.MakeFor(ctx, all.Group, v.side)
		case isHead:
			err = v.side.Install(p.Path, p.Path)
		case p.Base == "" || sameFile(p.Base, p.Path):
			err = fmt.Errorf("%s was built beforehand, with no base of its own; give perf.Prebuilt one, as perfcage build-base makes it", p.Path)
		default:
			err = v.side.Install(p.Path, p.Base)
		}
		if err != nil {
			return nil, err
		}
	}
	return v, nil
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// plan gives a version the system that its own file describes, if the scenario has one.
func (all *versions) plan(ctx context.Context, v *version, revision *source.Revision) error {
	file, err := all.fileAt(ctx, v, revision)
	if err != nil {
		return err
	}
	dir := all.head.Dir
	if file != "" && filepath.Dir(file) != source.RealPath(dir) {
		dir = filepath.Dir(file)
	}
	if err := v.side.Need(dir); err != nil {
		return err
	}
	return v.side.Inside(func(in *view.View) error {
		if path := in.Path(v.side.Path(file)); file != "" {
			v.side.Described(in.Resolve(v.side.Path(file)))
			spec, err := all.described.Read(path)
			if err != nil {
				return fmt.Errorf("the scenario of %s cannot be read; choose a revision in which it can:\n%s", revision, strings.ReplaceAll(err.Error(), path, file))
			}
			v.described = &spec
		}
		v.plan, err = all.head.ForSide(v.described, v.side.Path(dir), in)
		if err != nil {
			return fmt.Errorf("the system of %s does not fit the current load; change the load and the processes in separate commits%s:\n%w", v.side.Name, v.side.Lacks(), err)
		}
		v.plan.Made = v.side.Made
		return v.plan.OneOfAKind()
	})
}

// fileAt is the path in the workspace at which a revision has the scenario's file. It is empty where the current one must do.
func (all *versions) fileAt(ctx context.Context, v *version, revision *source.Revision) (string, error) {
	if all.described.Read == nil || revision == nil {
		return "", nil
	}
	folder, _ := all.Source.Relative(filepath.Dir(all.described.File))
	name := filepath.Join(folder, filepath.Base(all.described.File))
	if v.side.Has(name) {
		return filepath.Join(all.Source.Root, name), nil
	} else if revision.WorkTree {
		return "", nil // git ignores it
	}
	now, err := all.theWorkTree(ctx)
	if err != nil {
		return "", err
	}
	changes, err := revision.Changes(ctx, *now)
	if err != nil {
		return "", err
	}
	if at := slices.IndexFunc(changes, func(c source.Change) bool { return c.To == name && c.From != "" }); at >= 0 {
		return filepath.Join(all.Source.Root, changes[at].From), nil
	}
	for _, c := range changes {
		if c.To != "" || !slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(c.From)) {
			continue
		}
		if spec, err := all.described.Read(v.side.File(c.From)); err == nil && len(spec.Processes)+len(spec.Compose) > 0 {
			return "", fmt.Errorf("%s has no %s, but has the scenario %s, which is too unlike it for git to call that a rename; rename it in a commit of its own", revision, name, c.From)
		}
	}
	v.warnings = append(v.warnings, name+" is new, so it describes both sides, and what it sets is not compared")
	return "", nil
}
