package checkout

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// layOutSubmodules gives each submodule the commit that the revision pins, from the objects that the user's clone
// has. One that the user has never checked out stays empty, as it is in the work tree.
func (r *Revision) layOutSubmodules(ctx context.Context, tree string, env []string) error {
	if _, absent := os.Stat(filepath.Join(tree, ".gitmodules")); absent != nil {
		return nil
	}
	settings, _ := git(ctx, tree, env, "config", "--null", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`) // it fails if there are none
	for setting := range strings.SplitSeq(settings, "\x00") {
		key, path, _ := strings.Cut(setting, "\n")
		name := strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
		if !filepath.IsLocal(path) || !filepath.IsLocal(name) {
			continue
		}
		entry, err := git(ctx, tree, env, "--literal-pathspecs", "ls-tree", "HEAD", "--", path)
		if err != nil {
			return err
		}
		fields := strings.Fields(entry)
		repository := r.submodule(ctx, env, name, path)
		if len(fields) < 3 || fields[1] != "commit" || repository == "" {
			continue
		}
		sub := &Revision{
			Commit: fields[2], Root: filepath.Join(r.Root, path), format: r.format,
			objects: filepath.Join(repository, "objects"), shallow: filepath.Join(repository, "shallow"), modules: []string{filepath.Join(repository, "modules")},
		}
		if err := sub.layOut(ctx, filepath.Join(tree, path)); err != nil {
			return fmt.Errorf("the submodule %s at %.10s, which git -C %[1]s fetch --tags may bring: %[3]w", path, sub.Commit, err)
		}
	}
	return nil
}

// submodule is the repository of one, or empty if the user has none.
func (r *Revision) submodule(ctx context.Context, env []string, name, path string) string {
	var places []string
	for _, folder := range r.modules {
		places = append(places, filepath.Join(folder, name))
	}
	// One that was cloned in place keeps its repository there.
	if own, err := git(ctx, r.Root, env, "rev-parse", "--resolve-git-dir", filepath.Join(r.Root, path, ".git")); err == nil {
		places = append(places, own)
	}
	at := slices.IndexFunc(places, func(place string) bool {
		_, err := os.Stat(filepath.Join(place, "objects"))
		return err == nil
	})
	if at < 0 {
		return ""
	}
	return places[at]
}
