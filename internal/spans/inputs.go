package spans

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/perfcage/perfcage/artifacts"
)

// An input is one file, or standard input.
type input struct {
	path     string
	size     int64 // -1 if unknown
	inFolder bool  // nobody named it, so it need not hold spans
}

func (in input) name() string {
	if in.path == "-" {
		return "standard input"
	}
	return in.path
}

// listInputs replaces each folder by the files under it.
func listInputs(paths []string) ([]input, error) {
	var inputs []input
	for _, path := range paths {
		if path == "-" {
			inputs = append(inputs, input{path: path, size: -1})
			continue
		}
		info, err := os.Stat(path)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
		case info.IsDir():
			found, err := listFolder(path)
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
			inputs = append(inputs, input{path: path, size: info.Size()})
		default:
			inputs = append(inputs, input{path: path, size: -1})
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

// listFolder lists files in order of name, at any depth. It leaves out hidden ones, links to
// folders, and everything of a run directory but its spans.
func listFolder(dir string) ([]input, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var inputs []input
	run := isRun(dir)
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		if strings.HasPrefix(e.Name(), ".") || run && !strings.HasPrefix(e.Name(), artifacts.SpansFile) {
			continue
		}
		if e.IsDir() {
			found, err := listFolder(path)
			if err != nil {
				return nil, err
			}
			inputs = append(inputs, found...)
			continue
		}
		info, err := os.Stat(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if err == nil && info.Mode().IsRegular() {
			inputs = append(inputs, input{path, info.Size(), true})
		}
	}
	return inputs, nil
}
