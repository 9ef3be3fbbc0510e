package source

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/perfcage/perfcage/internal/system/view"
)

var (
	settingName = regexp.MustCompile(`^(\.env(\..+)?|.+\.env)$`)
	// dependencyName matches what package managers install, and what they note of it.
	dependencyName = regexp.MustCompile(`(^|/)(node_modules|bower_components|\.pnp\.[^/]+|\.yarn|vendor|\.bundle|__pypackages__|[^/]+\.egg-info)$`)
)

// environmentDepth is how far beneath an untracked folder an environment may lie, as in .pixi/envs/default.
const environmentDepth = 2

// findInstalled adds the settings and dependencies of a repository that lies at path, and of its submodules.
func (s *Source) findInstalled(ctx context.Context, r *repository, path string) error {
	// The first list has each folder that is untracked as a whole, and the second what is ignored within those.
	untracked, err := r.git(ctx, "ls-files", "-z", "--others", "--directory")
	if err != nil {
		return err
	}
	ignored, err := r.git(ctx, "ls-files", "-z", "--others", "--directory", "--ignored", "--exclude-standard")
	if err != nil {
		return err
	}
	for _, name := range split(ignored) {
		s.Ignored = append(s.Ignored, filepath.Join(path, name))
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(split(untracked + "\x00" + ignored)))) {
		name = filepath.Join(path, name)
		info, err := os.Stat(filepath.Join(s.Root, name))
		switch {
		case err != nil:
		case info.Mode().IsRegular() && settingName.MatchString(filepath.Base(name)):
			s.Settings = append(s.Settings, name)
		case dependencyName.MatchString(name), dependencyName.MatchString(filepath.Dir(name)) && slices.Contains(s.Ignored, name): // git may hold a part of the folder
			s.addDependency(name)
		case info.IsDir():
			s.findEnvironments(name, environmentDepth)
		}
	}
	pinned, err := r.submodules(ctx)
	for _, m := range pinned {
		if sub := r.checkedOut(ctx, m.path); sub != nil && err == nil {
			err = s.findInstalled(ctx, sub, filepath.Join(path, m.path))
		}
	}
	return err
}

// findEnvironments adds those of Python and of conda, which may have any name.
func (s *Source) findEnvironments(dir string, depth int) {
	for _, mark := range []string{"pyvenv.cfg", "conda-meta"} {
		if _, err := os.Lstat(filepath.Join(s.Root, dir, mark)); err == nil {
			s.addDependency(dir)
			return
		}
	}
	if depth == 0 {
		return
	}
	entries, _ := os.ReadDir(filepath.Join(s.Root, dir))
	for _, entry := range entries {
		if entry.IsDir() {
			s.findEnvironments(filepath.Join(dir, entry.Name()), depth-1)
		}
	}
}

func (s *Source) addDependency(name string) {
	if !slices.ContainsFunc(s.Dependencies, func(outer string) bool { return view.Within(outer, name) }) {
		s.Dependencies = append(s.Dependencies, name)
	}
}
