package source

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/artifacts"
)

const mostCommits = 50_000

// At is another commit of the same source.
func (r Revision) At(commit string) Revision {
	return Revision{Ref: commit[:min(len(commit), 10)], Commit: commit, source: r.source}
}

// LineTo is the commits from r to a later one, both included, oldest first, each a parent of the next. At a merge
// it takes the first parent that descends from r, or with merged the last.
func (r Revision) LineTo(ctx context.Context, end Revision, merged bool) ([]artifacts.Commit, error) {
	if r.Commit == end.Commit {
		return nil, fmt.Errorf("%s and %s are the same commit", r.Ref, end.Ref)
	}
	log := func(args ...string) (string, error) {
		return r.source.git(ctx, append([]string{"-c", "log.showSignature=false", "log", "-z", "--encoding=UTF-8", "--decorate=short",
			"--decorate-refs=refs/tags", "--format=%H%n%P%n%D%n%s"}, append(args, "--")...)...)
	}
	first, err := log("-1", r.Commit)
	if err != nil {
		return nil, err
	}
	rest, err := log("--ancestry-path", r.Commit+".."+end.Commit)
	if err != nil {
		return nil, err
	}
	commits, parents := map[string]artifacts.Commit{}, map[string][]string{}
	for entry := range strings.SplitSeq(first+rest, "\x00") {
		if f := strings.SplitN(entry, "\n", 4); len(f) == 4 {
			parents[f[0]] = strings.Fields(f[1])
			tag, _, _ := strings.Cut(strings.TrimPrefix(f[2], "tag: "), ", ")
			commit := artifacts.Commit{Hash: f[0], Subject: f[3], Tag: tag}
			if len(parents[f[0]]) > 1 {
				commit.Parents = slices.Clone(parents[f[0]])
			}
			commits[f[0]] = commit
		}
	}
	if _, descends := commits[end.Commit]; !descends {
		return nil, r.unrelated(ctx, end)
	}
	line := []artifacts.Commit{commits[end.Commit]}
	for at := end.Commit; at != r.Commit; line = append(line, commits[at]) {
		ways := slices.DeleteFunc(parents[at], func(parent string) bool { return commits[parent].Hash == "" })
		at = ways[0]
		if merged {
			at = ways[len(ways)-1]
		}
	}
	if len(line) > mostCommits {
		return nil, fmt.Errorf("%s..%s has %d commits, and the limit is %d; choose a later start", r.Ref, end.Ref, len(line)-1, mostCommits)
	}
	slices.Reverse(line)
	return line, nil
}

// unrelated says why end does not descend from r.
func (r Revision) unrelated(ctx context.Context, end Revision) error {
	shared, _ := r.source.git(ctx, "merge-base", r.Commit, end.Commit)
	switch {
	case shared == end.Commit:
		return fmt.Errorf("%s is no ancestor of %s, but comes after it; swap them", r, end)
	case shared != "":
		return fmt.Errorf("%s is no ancestor of %s; start from %.10s, where they part", r, end, shared)
	case r.source.isShallow():
		return fmt.Errorf("this shallow clone has no history from %s to %s; run git fetch --unshallow, or give actions/checkout fetch-depth: 0", r, end)
	}
	return fmt.Errorf("%s is no ancestor of %s, and they share no history", r, end)
}

// TrailersSince is the values of a trailer in the commits that HEAD has and r lacks, one on each line.
func (r Revision) TrailersSince(ctx context.Context, key string) (string, error) {
	commits := r.Commit + "..HEAD"
	if shared, _ := r.source.git(ctx, "merge-base", r.Commit, "HEAD"); shared == "" {
		commits = "HEAD^!" // a shallow clone cannot tell which of the others came before r
	}
	return r.source.git(ctx, "-c", "log.showSignature=false", "log", "--ignore-missing", "--encoding=UTF-8",
		"--format=%(trailers:key="+key+",valueonly,unfold)", commits, "--")
}
