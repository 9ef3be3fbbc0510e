package spans

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/internal/text/input"
	"github.com/perfcage/perfcage/internal/text/units"
)

// A source is one input: a file, or standard input.
type source struct {
	path      string
	size      int64 // -1 if unknown
	inFolder  bool  // nobody named it, so it need not hold spans
	collected bool  // it was added to a run, whose traces alone count
}

func (in source) name() string {
	if in.path == "-" {
		return "standard input"
	}
	return in.path
}

// listInputs replaces each folder by the files under it.
func listInputs(paths []string, q *Quality) ([]source, error) {
	var inputs []source
	for _, path := range paths {
		if path == "-" {
			inputs = append(inputs, source{path: path, size: -1})
			continue
		}
		info, err := os.Stat(path)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
		case info.IsDir():
			found, err := listFolder(path, q)
			if err != nil {
				return nil, err
			}
			if len(found) == 0 && isRun(path) {
				return nil, fmt.Errorf("%s: %w: this run has no %s; turn on trace in its scenario", path, ErrNoSpans, artifacts.SpansFile)
			}
			if len(found) == 0 {
				return nil, fmt.Errorf("%s: %w in this folder; %s", path, ErrNoSpans, knownFormats)
			}
			inputs = append(inputs, found...)
		case info.Mode().IsRegular():
			inputs = append(inputs, source{path: path, size: info.Size()})
		default:
			inputs = append(inputs, source{path: path, size: -1})
		}
	}
	return inputs, nil
}

func isRun(dir string) bool {
	for _, name := range []string{artifacts.RunFile, artifacts.SamplesFile} {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			return false
		}
	}
	return true
}

// listFolder lists files in order of name, at any depth. Of a run directory it takes only the spans, and it
// names whatever else it leaves out.
func listFolder(dir string, q *Quality) ([]source, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var inputs []source
	run := isRun(dir)
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		added := run && e.Name() == artifacts.CollectedDir
		if run && !added && !strings.HasPrefix(e.Name(), artifacts.SpansFile) {
			continue
		}
		switch info, err := os.Stat(path); {
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return nil, err
		case strings.HasPrefix(e.Name(), "."):
			q.note("%s is hidden, and was not read; name it to have it read", path)
		case e.IsDir():
			found, err := listFolder(path, q)
			if err != nil {
				return nil, err
			}
			for _, in := range found {
				in.collected = in.collected || added
				inputs = append(inputs, in)
			}
		case err != nil:
			q.damage(unbounded, "%s is a link to a file that is not there", path)
		case !info.Mode().IsRegular():
			if e.Name() != store.Latest {
				q.note("%s is a link to a folder, or no file, and was not read; name it to have it read", path)
			}
		case input.Check(path) != nil && !isExport(path): // last time's report
		default:
			inputs = append(inputs, source{path: path, size: info.Size(), inFolder: true})
		}
	}
	return inputs, nil
}

func isExport(path string) bool { return store.Begins(path, ExportFile) }

// keepOwnTraces leaves out those that only a collector's files have: the warm-up, and other people's traffic.
func (s *Store) keepOwnTraces() *Store {
	kept := s.Select(func(t int) bool {
		lo, hi := s.Trace(t)
		return slices.ContainsFunc(s.Flags[lo:hi], func(f Flags) bool { return f&collected == 0 })
	})
	if left := s.Traces() - kept.Traces(); left > 0 {
		kept.Quality.note("the added files have %s of no measured operation, left out", units.Counted(left, "trace"))
	}
	return kept
}
