package gobuild

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/internal/study/cache"
	"github.com/perfcage/perfcage/internal/study/side"
	"github.com/perfcage/perfcage/internal/system/turn"
	"github.com/perfcage/perfcage/internal/text/progress"
)

// A Program is one that a test has built or declared.
type Program struct {
	Path string
	// Prebuilt says that something else made it, and Base, if there is one.
	Prebuilt bool
	Base     string

	dir, pkg string
}

// Declare enters a program that something else made, with its base version.
func Declare(path, base string) { enter(Program{Path: path, Prebuilt: true, Base: base}) }

func enter(program Program) {
	programs.Lock()
	defer programs.Unlock()
	programs.all = append(slices.DeleteFunc(programs.all, func(p Program) bool { return p.Path == program.Path }), program)
}

// Programs lists those of this process that a plan names.
func Programs(plan *scenario.Plan) []Program {
	programs.Lock()
	defer programs.Unlock()
	return slices.DeleteFunc(slices.Clone(programs.all), func(p Program) bool {
		if p.Prebuilt {
			return !plan.Names(p.Path)
		}
		return !plan.Names(filepath.Dir(p.Path)) // it is alone in its folder, which may be put on a PATH
	})
}

// MakeFor compiles the side's own version of the program, and returns its path.
func (p Program) MakeFor(ctx context.Context, g *side.Group, s *side.Side) (string, error) {
	folder, inside := g.Source.Relative(p.dir)
	if !inside {
		return "", fmt.Errorf("%s was built in %s, outside the repository, so it has no base; keep the scenario and the program in one repository", p.pkg, p.dir)
	}
	if err := s.Need(p.dir); err != nil { // the test's own folder may be new
		return "", err
	}
	recipe, places, pkg := cache.Key("go build", folder, p.pkg), &scenario.Places{}, p.pkg
	if filepath.IsAbs(pkg) {
		pkg = s.Path(pkg)
	}
	if local := filepath.Join(folder, p.pkg); strings.HasPrefix(p.pkg, ".") && !s.Has(local) {
		return "", fmt.Errorf("%s has no package %s; choose a base that has it", s.Name, p.pkg)
	}
	own := s.ProgramAt(p.Path, recipe)
	return own, s.Make(ctx, recipe, places, func(ctx context.Context) error {
		_, err := goTool(ctx, g.Cage, places.View, s.Path(p.dir), p.pkg, "build", "-o", own, pkg)
		return err
	})
}

// BuildAt writes a main package's program, as a git revision has it, to the file into.
func BuildAt(ctx context.Context, ref, pkg, lock, into string, say *progress.Printer) error {
	dir, err := buildFolder(pkg)
	if err != nil {
		return err
	}
	g, err := side.Open(ctx, side.Needs{})
	if err != nil {
		return err
	}
	defer g.Close()
	g.Say = say
	if err := g.Find(ctx, dir); err != nil {
		return err
	}
	revision, err := g.Source.At(ctx, ref)
	if err != nil {
		return err
	}
	release, err := turn.Take(ctx, lock, turn.Wait{Say: say})
	if err != nil {
		return err
	}
	defer release()
	base, err := g.Add(ctx, "base", &revision)
	if err != nil {
		return err
	}
	built, err := Program{Path: filepath.Join(g.Cage.Scratch(), programName(dir, pkg)), dir: dir, pkg: pkg}.MakeFor(ctx, g, base)
	if err != nil {
		return err
	}
	return copyProgram(built, into)
}

// copyProgram leaves a whole file or none, and replaces only another build of the same package.
func copyProgram(from, to string) error {
	if info, err := os.Stat(to); err == nil && (info.Size() > 0 || !info.Mode().IsRegular()) {
		old, oldErr := buildinfo.ReadFile(to)
		built, err := buildinfo.ReadFile(from)
		if oldErr != nil || err != nil || old.Path != built.Path {
			return errors.New(to + " exists and is not a program of that package; name another file")
		}
	}
	f, err := os.Open(from)
	if err != nil {
		return err
	}
	defer f.Close() //nolint:errcheck // only read
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	err = store.Write(to, func(w io.Writer) error {
		_, err := io.Copy(w, f)
		return err
	})
	if err != nil {
		return err
	}
	return os.Chmod(to, 0o755)
}
