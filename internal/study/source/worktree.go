package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/study/snapshot"
	"github.com/perfcage/perfcage/internal/system/view"
)

// WorkTree is the revision that git add -A and git commit would make now, but for the folders in leaveOut.
func (s *Source) WorkTree(ctx context.Context, leaveOut ...string) (Revision, error) {
	left := slices.Concat(s.Settings, s.Dependencies)
	for _, path := range append(leaveOut, filepath.Dir(s.scratch)) {
		if rel, inside := s.Relative(path); inside && rel != "." {
			left = append(left, rel)
		}
	}
	commit, err := s.commitWorkTree(ctx, left)
	if err != nil {
		return Revision{}, fmt.Errorf("reading the work tree: %w", err)
	}
	return Revision{Ref: "HEAD", Commit: commit, WorkTree: true, source: s}, nil
}

func (r *repository) commitWorkTree(ctx context.Context, leaveOut []string) (string, error) {
	own, err := r.withCopyOfIndex()
	if err != nil {
		return "", err
	}
	untracked, err := own.git(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return "", err
	}
	added := slices.DeleteFunc(split(untracked), func(path string) bool {
		return slices.ContainsFunc(leaveOut, func(left string) bool { return view.Within(left, filepath.Clean(path)) })
	})
	for i, path := range added {
		added[i] = filepath.Clean(path) // a repository of its own ends in a slash
	}
	if _, err := own.git(ctx, "add", "--update", "--sparse"); err != nil {
		return "", err
	}
	if _, err := own.feed(ctx, join(added), "update-index", "--add", "--replace", "-z", "--stdin"); err != nil {
		return "", err
	}
	if err := own.commitSubmodules(ctx, leaveOut); err != nil {
		return "", err
	}
	tree, err := own.git(ctx, "write-tree", "--missing-ok")
	if err != nil {
		return "", err
	}
	commit := []string{"commit-tree", "--no-gpg-sign", "-m", "The work tree", tree}
	if head, err := own.git(ctx, "rev-parse", "HEAD", "HEAD^{tree}"); err == nil { // a new repository has none
		head, itsTree, _ := strings.Cut(head, "\n")
		if itsTree == tree {
			return head, nil
		}
		commit = append(commit, "-p", head)
	}
	return own.git(ctx, commit...)
}

// withCopyOfIndex keeps its time, by which git knows the entries that it may not trust.
func (r *repository) withCopyOfIndex() (*repository, error) {
	dir, err := os.MkdirTemp(r.scratch, "index")
	if err != nil {
		return nil, err
	}
	own := r.with(r.workTree, filepath.Join(dir, "index"))
	if err := snapshot.Copy(r.index, own.index); !errors.Is(err, fs.ErrNotExist) {
		return own, err
	}
	return own, nil
}

// commitSubmodules gives each submodule in the index its own work tree.
func (r *repository) commitSubmodules(ctx context.Context, leaveOut []string) error {
	pinned, err := r.submodules(ctx)
	for _, m := range pinned {
		sub := r.checkedOut(ctx, m.path)
		if sub == nil {
			continue
		}
		var within []string
		for _, left := range leaveOut {
			if rest, inside := strings.CutPrefix(left, m.path+"/"); inside {
				within = append(within, rest)
			}
		}
		commit, err := sub.commitWorkTree(ctx, within)
		if err == nil {
			_, err = r.git(ctx, "update-index", "--cacheinfo", gitlink, commit, m.path)
		}
		if err != nil {
			return fmt.Errorf("the submodule %s: %w", m.path, err)
		}
	}
	return err
}
