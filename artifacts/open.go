package artifacts

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Open reads run.json. dir may also be that file itself, or a scenario's folder, which stands for
// its latest run.
func Open(dir string) (*Run, error) {
	if filepath.Base(dir) == RunFile {
		dir = filepath.Dir(dir)
	}
	if _, err := os.Stat(filepath.Join(dir, latestLink, RunFile)); err == nil {
		dir = filepath.Join(dir, latestLink)
	}
	// A report must name the run itself: the link will move on.
	if target, err := os.Readlink(filepath.Clean(dir)); err == nil && filepath.Base(dir) == latestLink && filepath.IsLocal(target) {
		dir = filepath.Join(filepath.Dir(filepath.Clean(dir)), target)
	}
	path := filepath.Join(dir, RunFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a run directory: it has no %s (runs are kept as _artifacts/<scenario>/<run id>)", dir, RunFile)
	} else if err != nil {
		return nil, err
	}
	run := &Run{Dir: filepath.Clean(dir)}
	err = json.Unmarshal(data, run)
	switch {
	case run.Format > FormatVersion:
		return nil, fmt.Errorf("%s has format version %d, and this perfcage reads up to %d: use a newer one", path, run.Format, FormatVersion)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	case run.Format < 1:
		return nil, fmt.Errorf("%s has no format version, so perfcage did not write it", path)
	}
	return run, nil
}
