package gobuild

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/internal/study/cache"
	"github.com/perfcage/perfcage/internal/study/checkout"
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
func Declare(path, base string) {
	builds.Lock()
	defer builds.Unlock()
	builds.programs = slices.DeleteFunc(builds.programs, func(p Program) bool { return p.Path == path })
	builds.programs = append(builds.programs, Program{Path: path, Prebuilt: true, Base: base})
}

// Programs lists those of this process.
func Programs() []Program {
	builds.Lock()
	defer builds.Unlock()
	return slices.Clone(builds.programs)
}

// At returns the path of the program as a revision has it, which lasts as long as this process.
func (p Program) At(ctx context.Context, rev *checkout.Revision, lock string) (string, error) {
	builds.Lock()
	defer builds.Unlock()
	if err := openCage(ctx); err != nil {
		return "", err
	}
	return once(rev.Commit+"\x00"+p.dir+"\x00"+p.pkg, func() (string, error) {
		into := filepath.Join(builds.cage.Scratch(), strconv.Itoa(len(builds.results)), filepath.Base(p.Path))
		return into, p.fetch(ctx, rev, lock, into)
	})
}

// BuildAt writes a main package's program, as a revision has it, to the file into.
func BuildAt(ctx context.Context, rev *checkout.Revision, pkg, lock, into string) error {
	dir, err := buildFolder(pkg)
	if err != nil {
		return err
	}
	builds.Lock()
	defer builds.Unlock()
	if err := openCage(ctx); err != nil {
		return err
	}
	return Program{dir: dir, pkg: pkg}.fetch(ctx, rev, lock, into)
}

// settings are those of go env that bear on a program.
var settings = strings.Fields(`GOVERSION GOROOT GOTOOLCHAIN GOFLAGS GOEXPERIMENT GOFIPS140 GOOS GOARCH GOAMD64 GOARM64 GOARM GO386 GOWORK
	CGO_ENABLED CC CXX CGO_CFLAGS CGO_CPPFLAGS CGO_CXXFLAGS CGO_LDFLAGS`)

// fetch copies the program from the cache, so that it can be pruned there while the copy runs.
func (p Program) fetch(ctx context.Context, rev *checkout.Revision, lock, into string) error {
	folder, inside := rev.Relative(p.dir)
	if !inside {
		return fmt.Errorf("%s was built in %s, outside the repository, so it has no base; keep the scenario and the program in one repository", p.pkg, p.dir)
	}
	toolchain, err := goTool(ctx, p.dir, p.pkg, append([]string{"env"}, settings...)...)
	if err != nil {
		return err
	}
	kept := filepath.Join(builds.cage.Scratch(), "base")
	switch entry, err := cache.Hold(ctx, cache.Key("program", rev.Commit, folder, p.pkg, toolchain)); {
	case err == nil:
		defer entry.Release()
		kept = filepath.Join(entry.Dir, "program")
	case errors.Is(err, cache.ErrNone):
		defer os.Remove(kept) //nolint:errcheck // the cage goes in the end
	default:
		return err
	}
	if _, absent := os.Stat(kept); absent != nil {
		if err := p.compileAt(ctx, rev, lock, kept); err != nil {
			return err
		}
	}
	return copyProgram(kept, into)
}

func (p Program) compileAt(ctx context.Context, rev *checkout.Revision, lock, into string) error {
	tree, err := rev.Open(ctx, "go", false)
	if err != nil {
		return err
	}
	defer tree.Close()
	source, err := goTool(ctx, p.dir, p.pkg, "list", "-f", "{{.Dir}}", p.pkg)
	if err != nil {
		return err
	}
	source = strings.TrimSpace(source)
	source = source[strings.LastIndex(source, "\n")+1:] // after any notes of downloads
	dir, pkg := tree.Counterpart(p.dir), p.pkg
	if filepath.IsAbs(pkg) {
		pkg = tree.Counterpart(pkg)
	}
	if files, _ := os.ReadDir(tree.Counterpart(source)); !slices.ContainsFunc(files, func(f os.DirEntry) bool { return filepath.Ext(f.Name()) == ".go" }) {
		return fmt.Errorf("the base %s has no package %s; choose a base that has it", rev, p.pkg)
	}
	// The test's own folder may be new.
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	// A workspace that is named outright would lead back to head's sources.
	var env []string
	if workspace := os.Getenv("GOWORK"); filepath.IsAbs(workspace) {
		env = []string{"GOWORK=" + tree.Counterpart(workspace)}
	}
	staged := filepath.Join(tree.BuildDir(), "program")
	if err := compile(ctx, lock, dir, pkg, staged, env...); err != nil {
		return fmt.Errorf("the base %s does not build; choose one that does. Its checkout has no untracked files.\n%w", rev, err)
	}
	defer os.Remove(staged) //nolint:errcheck // the next holder removes it otherwise
	return copyProgram(staged, into)
}

// copyProgram leaves a whole file or none.
func copyProgram(from, to string) error {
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
