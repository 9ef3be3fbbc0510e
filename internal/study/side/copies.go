package side

import (
	"bytes"
	"debug/buildinfo"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/perfcage/perfcage/internal/study/cache"
	"github.com/perfcage/perfcage/internal/study/snapshot"
	"github.com/perfcage/perfcage/internal/system/view"
)

// installedCopies refuses sides that both ran one copy of the project, which an earlier step had made outside their checkouts.
func (p pair) installedCopies() error {
	foreign := func(name string) bool {
		return p.sides[0].used.read[name] && p.sides[1].used.read[name] && p.sides[0].isForeign(name) && p.sides[1].isForeign(name)
	}
	refuse := func(copied, what string) error {
		remedy := buildIt
		if filepath.Ext(copied) == ".py" {
			remedy = "install the project with pip install -e, or in a build step"
		}
		return fmt.Errorf("both sides ran %s, which is %s and not their own; %s", p.sides[0].kept(copied), what, remedy)
	}
	for _, s := range slices.Backward(p.sides[:]) {
		copies := s.copiesOf(pathsOf(p.changes), foreign)
		for _, original := range slices.Sorted(maps.Keys(copies)) {
			return refuse(copies[original], fmt.Sprintf("a copy of %s as %s has it,", original, s.Name))
		}
	}
	programs := slices.DeleteFunc(p.both(func(u use) set { return u.read }), func(name string) bool {
		isProgram := p.sides[0].used.ran[name] || compiled.MatchString(name)
		return !isProgram || !foreign(name) || !filepath.IsAbs(name) || distributed.MatchString(name)
	})
	for _, program := range programs {
		if p.builtHere(program) {
			return refuse(program, "built from this repository")
		}
	}
	if program, original := p.amongIgnored(programs); program != "" {
		return refuse(program, "a copy of "+original)
	}
	return nil
}

var (
	compiled    = regexp.MustCompile(`\.(so(\.\d+)*|node|jar|war|whl|dll)$`)
	distributed = regexp.MustCompile(`^/(usr/)?(s?bin|lib(64|exec)?|share)/`) // the folders of the system's own packages
	bytecode    = regexp.MustCompile(`__pycache__/([^/.]+)\.[^/]+\.pyc$`)
)

// isForeign reports whether a file that the side read is neither from its commit nor of its making.
func (s *Side) isForeign(name string) bool {
	if s.used.wrote[name] || s.used.wrote[sourceOf(name)] || s.used.changed[name] || s.isProgram(name) {
		return false
	}
	return filepath.IsAbs(name) && !view.Within(s.group.home, name) || s.group.isDependency(name)
}

// sourceOf is the file for which Python's bytecode stands, or else the file itself.
func sourceOf(name string) string { return bytecode.ReplaceAllString(name, "$1.py") }

// shortestCopy keeps files that many projects have alike, such as an empty one, from passing for copies.
const shortestCopy = 32

// copiesOf finds, for files of the side's checkout, a file with the same content among those that it read.
func (s *Side) copiesOf(originals []string, candidate func(name string) bool) map[string]string {
	bySize, copies := map[int64][]string{}, map[string]string{}
	for _, name := range originals {
		for _, file := range s.filesAt(name) {
			if info, err := os.Lstat(s.kept(file)); err == nil && info.Mode().IsRegular() && info.Size() >= shortestCopy {
				bySize[info.Size()] = append(bySize[info.Size()], file)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.used.read)) {
		if !candidate(name) {
			continue
		}
		info, err := os.Stat(s.kept(sourceOf(name)))
		if err != nil {
			continue
		}
		for _, original := range bySize[info.Size()] {
			if sameContent(s.kept(original), s.kept(sourceOf(name))) {
				copies[original] = sourceOf(name)
			}
		}
	}
	return copies
}

// filesAt is a changed file, or those of a changed submodule.
func (s *Side) filesAt(name string) (files []string) {
	top := s.kept(name)
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" {
			return fs.SkipDir
		}
		files = append(files, name+path[len(top):])
		return nil
	})
	return files
}

func sameContent(a, b string) bool {
	first, err := os.ReadFile(a)
	second, _ := os.ReadFile(b)
	return err == nil && bytes.Equal(first, second)
}

var (
	compiledSource = regexp.MustCompile(`\.(c|cc|cpp|cxx|h|hh|hpp|rs|zig|swift|hs|ml|java|kt|scala)$`)
	buildFiles     = []string{"Cargo.toml", "Makefile", "GNUmakefile", "makefile", "CMakeLists.txt", "meson.build", "pom.xml", "settings.gradle", "settings.gradle.kts"}
	// A program's file has more in its name than its target does.
	aroundTarget = regexp.MustCompile(`^lib|(-\d.*)?\.(so(\.\d+)*|node|jar|war|whl|dll)$`)
)

// builtHere reports whether a program that the rounds ran was compiled from the workspace. A Go program names its module. Any
// other must be newer than a source that changed and that no build read, and be a target of that source's build or name it.
func (p pair) builtHere(program string) bool {
	if info, err := buildinfo.ReadFile(program); err == nil {
		return info.Main.Path != "" && p.sides[1].hasModule(info.Main.Path)
	}
	made, err := os.Stat(program)
	if err != nil || !p.sides[1].used.readLive[program] {
		return false
	}
	name := regexp.QuoteMeta(aroundTarget.ReplaceAllString(filepath.Base(program), ""))
	target := regexp.MustCompile(`(?m)(^name *= *"|\.name *= *['"]|<artifactId>|(executable|library)\(\s*'?|-o +(\S*/)?(lib)?)` + name + `(["'<\s]|\.so)|^(\S*/)?(lib)?` + name + `(\.so)?:`)
	tried := set{}
	once := func(what string) (first bool) {
		first, tried[what] = !tried[what], true
		return first
	}
	return slices.ContainsFunc(pathsOf(p.changes), func(source string) bool {
		written, err := os.Stat(filepath.Join(p.workspace(), source))
		if err != nil || !compiledSource.MatchString(source) || made.ModTime().Before(written.ModTime()) || p.sides[1].used.read[source] {
			return false
		}
		for folder := filepath.Dir(source); once(folder + "/"); folder = filepath.Dir(folder) {
			for _, file := range buildFiles {
				if content, _ := os.ReadFile(p.sides[1].kept(filepath.Join(folder, file))); target.Match(content) {
					return true
				}
			}
		}
		// Every Rust program names a lib.rs and a main.rs.
		return filepath.Ext(source) != ".rs" && once(filepath.Base(source)) && holds(program, []byte("\x00"+filepath.Base(source)+"\x00"))
	})
}

func (s *Side) hasModule(path string) bool {
	return slices.ContainsFunc(s.filesAt("."), func(name string) bool {
		if filepath.Base(name) != "go.mod" || strings.Contains(name, "/vendor/") {
			return false
		}
		content, _ := os.ReadFile(s.kept(name))
		return modfile.ModulePath(content) == path
	})
}

// mostIgnored bounds the search among the work tree's ignored files.
const mostIgnored = 200_000

// amongIgnored finds a program that an earlier build has left in the work tree too, as make install and cargo install do.
func (p pair) amongIgnored(programs []string) (program, original string) {
	bySize := map[int64][]string{}
	for _, path := range programs {
		if info, err := os.Stat(path); err == nil {
			bySize[info.Size()] = append(bySize[info.Size()], path)
		}
	}
	seen := 0
	for _, top := range p.Source.Ignored {
		_ = filepath.WalkDir(filepath.Join(p.workspace(), top), func(path string, entry fs.DirEntry, err error) error {
			if seen++; err != nil || len(bySize) == 0 || seen > mostIgnored || program != "" {
				return fs.SkipAll
			} else if entry.IsDir() && (p.isAlike(path) || within(p.caches, path) || path == cache.Folder()) {
				return fs.SkipDir
			}
			info, err := entry.Info()
			if err != nil || !info.Mode().IsRegular() {
				return nil
			}
			// A build may have copied a library in, and then the copy here is the newer.
			for _, candidate := range bySize[info.Size()] {
				other, err := os.Stat(candidate)
				if err == nil && snapshot.StampOf(other).Changed >= info.ModTime().UnixNano() && sameContent(path, candidate) {
					program, original = candidate, path
				}
			}
			return nil
		})
	}
	return program, original
}
