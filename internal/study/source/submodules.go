package source

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// gitlink is the mode of a submodule's entry.
const gitlink = "160000"

// A submodule is one in an index.
type submodule struct{ path, commit string }

func (r *repository) submodules(ctx context.Context) (all []submodule, err error) {
	entries, err := r.git(ctx, "ls-files", "-z", "--stage")
	for _, entry := range split(entries) {
		if rest, is := strings.CutPrefix(entry, gitlink+" "); is {
			about, path, _ := strings.Cut(rest, "\t")
			all = append(all, submodule{path, strings.Fields(about)[0]})
		}
	}
	return all, err
}

// checkedOut is the repository of a submodule that the work tree has, or nil.
func (r *repository) checkedOut(ctx context.Context, path string) *repository {
	return r.nested(ctx, filepath.Join(r.workTree, path, ".git"), path)
}

// stored is the repository of a submodule that the work tree may have moved or dropped, or nil. The checkout in dir names it.
func (r *repository) stored(ctx context.Context, dir, path string) *repository {
	settings, _ := r.with(dir, r.index).git(ctx, "config", "--null", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`) // there may be none
	for _, setting := range split(settings) {
		key, value, _ := strings.Cut(setting, "\n")
		name := strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
		if value != path || !filepath.IsLocal(name) {
			continue
		}
		for _, dir := range []string{r.gitDir, r.commonDir} {
			if sub := r.nested(ctx, filepath.Join(dir, "modules", name), path); sub != nil {
				return sub
			}
		}
	}
	return r.checkedOut(ctx, path)
}

func (r *repository) nested(ctx context.Context, gitDir, path string) *repository {
	if _, absent := os.Stat(gitDir); absent != nil {
		return nil
	}
	sub, err := describe(ctx, r.scratch, append(cleanEnvironment(), "GIT_DIR="+gitDir, "GIT_WORK_TREE="+r.scratch))
	if err != nil {
		return nil
	}
	sub.workTree, sub.scratch, sub.mark = filepath.Join(r.workTree, path), r.scratch, r.mark
	return sub
}
