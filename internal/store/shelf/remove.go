package shelf

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/store"
)

// The names that perfcage gives its files. A killed run may have left one half written.
var (
	ownFile = regexp.MustCompile(`^((run|study|report)\.json|report\.html|(samples|steps|first_messages|gaps|extra|calls)\.csv|(spans|cgroup)\.jsonl|secrets\.digests)$`)
	// These follow a process's name.
	ownLog       = regexp.MustCompile(`^(\.steps)?\.log$`)
	ownProfile   = regexp.MustCompile(`^\.([a-z]+\.pb\.gz|trace)$`)
	ownCollected = regexp.MustCompile(`^(spans\.csv$|\d{1,3}-)`) // the second as the first format has them
	unfinished   = regexp.MustCompile(`\.([A-Z2-7]{6}\.tmp|partial)$`)
)

// Files is what perfcage wrote in an item's directory, and what others have put there. A folder of its own comes after what is in it.
func (i Item) Files() (own, others []string) {
	var l listing
	l.add(i.Dir, nil)
	return append(l.own, i.Dir), l.others
}

type listing struct{ own, others []string }

// add lists a run's or a study's directory, or with run one of that run's folders.
func (l *listing) add(dir string, run *artifacts.Run) {
	folder := ""
	if run != nil {
		folder = filepath.Base(dir)
	} else if opened, err := artifacts.Open(dir); err == nil && opened.Dir == dir {
		run = opened
	}
	entries, _ := os.ReadDir(dir)
	merged := folder == artifacts.CollectedDir && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "spans.csv" })
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		name := unfinished.ReplaceAllString(entry.Name(), "")
		switch {
		case merged && name != "spans.csv":
			l.others = append(l.others, path)
			continue
		case entry.IsDir() && run != nil && folder == "" &&
			slices.Contains([]string{artifacts.LogsDir, artifacts.ProfilesDir, artifacts.CollectedDir}, name):
			l.add(path, run)
		case entry.IsDir() && folder == artifacts.CollectedDir && ownCollected.MatchString(name):
			l.addAll(path)
		case entry.IsDir() && folder == "" && holdsRuns(path):
			l.add(path, nil)
		case entry.IsDir() || !isOwn(name, folder, run) && (name != store.Latest || entry.Type() != fs.ModeSymlink):
			l.others = append(l.others, path)
			continue
		}
		l.own = append(l.own, path)
	}
}

func (l *listing) addAll(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			l.addAll(filepath.Join(dir, entry.Name()))
		}
		l.own = append(l.own, filepath.Join(dir, entry.Name()))
	}
}

// holdsRuns reports whether a folder is a run or a study that perfcage named, a shard, or leads to one.
func holdsRuns(dir string) bool {
	if item, err := Open(dir); err == nil && item.Dir == dir {
		return store.Named(dir) || filepath.Base(dir) == store.Latest ||
			filepath.Base(filepath.Dir(dir)) == artifacts.ShardsDir || item.Question != ""
	}
	return store.Named(dir) || slices.ContainsFunc(store.Dirs(dir), holdsRuns)
}

func isOwn(name, folder string, run *artifacts.Run) bool {
	ofProcess := func(ending *regexp.Regexp) bool {
		return slices.ContainsFunc(run.Scenario.Processes, func(p artifacts.Process) bool {
			rest, named := strings.CutPrefix(name, p.Name)
			return named && ending.MatchString(rest)
		})
	}
	switch folder {
	case artifacts.LogsDir:
		return name == "build.log" || ofProcess(ownLog)
	case artifacts.ProfilesDir:
		return ofProcess(ownProfile)
	case artifacts.CollectedDir:
		return ownCollected.MatchString(name)
	}
	return ownFile.MatchString(name)
}

// Remove takes away what perfcage wrote in an item's directory, and the folders that this leaves empty.
func (i Item) Remove() (err error) {
	own, _ := i.Files()
	for _, path := range own {
		if entries, _ := os.ReadDir(path); len(entries) == 0 || filepath.Base(path) == store.Latest && isLink(path) {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return store.Failed(err)
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}
