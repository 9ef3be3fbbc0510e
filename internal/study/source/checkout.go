package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/perfcage/perfcage/internal/text"
)

// A Tree is a revision's files in a folder, as a repository of their own.
type Tree struct {
	Revision
	Dir string
	// Missing has the files and submodules that the user's clone lacks too, and that may well not be needed. Each goes by
	// its path from Dir, with the error of needing it.
	Missing map[string]error
	// Tags are those that its repository is given.
	Tags string

	lend func(objects string) string
}

// CheckOut lays the revision out in dir, which must not exist. Its repository borrows the user's objects, and lend
// gives the name by which it will find each folder of them.
func (r Revision) CheckOut(ctx context.Context, dir string, lend func(objects string) string) (*Tree, error) {
	t := &Tree{Revision: r, Dir: dir, Missing: map[string]error{}, lend: lend}
	if err := t.layOut(ctx, r.source.repository, r.Commit, "."); err != nil {
		return nil, fmt.Errorf("checking out %s: %w", r, err)
	}
	return t, nil
}

// layOut checks a commit of one repository out at a path of the tree.
func (t *Tree) layOut(ctx context.Context, users *repository, commit, path string) error {
	dir := filepath.Join(t.Dir, path)
	r := users.with(dir, filepath.Join(dir, ".git", "index"))
	if err := t.makeRepository(ctx, r, commit); err != nil {
		return err
	}
	_, err := r.git(ctx, append(withoutLFS, "-c", "core.sparseCheckout=false", "-c", "index.sparse=false", "-c", "checkout.workers=0", "read-tree", "-u", "--reset", commit)...)
	if err != nil {
		return r.lacks(ctx, commit, err)
	}
	if err := t.fillPointers(ctx, r, users, commit, path); err != nil {
		return err
	}
	pinned, err := r.submodules(ctx)
	for _, m := range pinned {
		if err := t.layOutSubmodule(ctx, users, m, path); err != nil {
			return err
		}
	}
	// Git would read each file that is as new as its index, and so seem to need it.
	later := time.Now().Add(2 * time.Second)
	return errors.Join(err, os.Chtimes(r.index, later, later))
}

// makeRepository makes the one that a side's own git finds: at the commit, with the history and the tags.
func (t *Tree) makeRepository(ctx context.Context, r *repository, commit string) error {
	if _, err := run(ctx, r.scratch, append(cleanEnvironment(), r.mark), "", "init", "--quiet", "--template=", "--object-format="+r.format, r.workTree); err != nil {
		return err
	}
	tags, err := r.git(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
	t.Tags += tags
	shallow, _ := os.ReadFile(r.shallowFile())
	for name, content := range map[string]string{
		"HEAD": commit, "packed-refs": tags, "shallow": strings.TrimSpace(string(shallow)),
		"objects/info/alternates": t.lend(r.ownObjects()) + "\n" + t.lend(r.objects),
	} {
		if content != "" {
			err = errors.Join(err, os.WriteFile(filepath.Join(r.workTree, ".git", name), []byte(content+"\n"), 0o644))
		}
	}
	return err
}

// lacks names the files that a failed checkout could not get.
func (r *repository) lacks(ctx context.Context, commit string, why error) error {
	objects, _ := r.git(ctx, "rev-list", "--objects", "--no-walk", "--missing=print", commit)
	entries, _ := r.git(ctx, "ls-tree", "-r", "-z", commit)
	absent := map[string]bool{}
	for line := range strings.Lines(objects) {
		if id, is := strings.CutPrefix(strings.TrimSpace(line), "?"); is {
			absent[id] = true
		}
	}
	var names []string
	for _, entry := range split(entries) {
		if about, name, _ := strings.Cut(entry, "\t"); absent[strings.Fields(about)[2]] {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return fmt.Errorf("%w\nsee that git checkout %.10s works in a clone of your own", why, commit)
	}
	return fmt.Errorf("this clone lacks its %s, and could not fetch that; let it reach its remote, or clone without --filter\n%w", text.List(names, 5), why)
}

func (t *Tree) layOutSubmodule(ctx context.Context, parent *repository, m submodule, parentPath string) error {
	path, dir := filepath.Join(parentPath, m.path), filepath.Join(t.Dir, parentPath)
	sub := parent.stored(ctx, dir, m.path)
	if sub == nil {
		t.Missing[path] = fmt.Errorf("this clone has never checked out the submodule %s; run git submodule update --init --recursive at %s, "+
			"or give actions/checkout submodules: recursive", path, t.Ref)
		return nil
	}
	// A shallow submodule has only the commit that the work tree pins.
	fetcher := sub.with(dir, sub.index)
	if _, absent := fetcher.git(ctx, "cat-file", "-e", m.commit); absent != nil {
		if _, err := fetcher.git(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=", "origin", m.commit); err != nil {
			return fmt.Errorf("the submodule %s lacks the commit %.10s; bring it with git -C %[1]s fetch origin %[2]s\n%[3]w", path, m.commit, err)
		}
	}
	if err := t.layOut(ctx, sub, m.commit, path); err != nil {
		return fmt.Errorf("the submodule %s: %w", path, err)
	}
	return nil
}
