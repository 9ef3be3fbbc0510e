package artifacts

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/perfcage/perfcage/internal/store"
)

// Open reads run.json. dir may also be that file itself, or a scenario's folder, which stands for
// its latest run.
func Open(dir string) (*Run, error) {
	run := &Run{Dir: locate(dir, RunFile)}
	err := readVersioned(filepath.Join(run.Dir, RunFile), run, &run.Format)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, fmt.Errorf("%s is not a run directory: it has no %s (runs are kept as _artifacts/<scenario>/<run id>)", dir, RunFile)
	} else if err != nil {
		return nil, err
	}
	// The first release stored these facts only as words.
	for i, problem := range run.Problems {
		if brief, _, logged := strings.Cut(problem, "; the end of its log"); logged && run.Briefs == nil {
			run.Briefs = map[int]string{i: brief} // such a problem ends the run, so it has one
		}
	}
	for i, exit := range run.Exits {
		run.Exits[i].Clean = exit.Clean || exit.How == "exited with status 0"
	}
	return run, nil
}

// locate finds the directory that holds file. It looks through the latest link, because a report
// must name the run itself: the link will move on.
func locate(dir, file string) string {
	dir = filepath.Clean(dir)
	if filepath.Base(dir) == file {
		dir = filepath.Dir(dir)
	}
	if _, err := os.Stat(filepath.Join(dir, store.Latest, file)); err == nil {
		dir = filepath.Join(dir, store.Latest)
	}
	if target, err := os.Readlink(dir); err == nil && filepath.Base(dir) == store.Latest && filepath.IsLocal(target) {
		dir = filepath.Join(filepath.Dir(dir), target)
	}
	return dir
}

// readVersioned decodes a JSON file into v, of which format is a field.
func readVersioned(path string, v any, format *int) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	switch err := json.Unmarshal(data, v); {
	case *format > FormatVersion:
		return fmt.Errorf("%s has format version %d, and this perfcage reads up to %d: use a newer one", path, *format, FormatVersion)
	case err != nil:
		return fmt.Errorf("%s: %w", path, err)
	case *format < 1:
		return fmt.Errorf("%s has no format version, so perfcage did not write it", path)
	}
	return nil
}
