package budget

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// compilePattern turns a package pattern, as go test takes them, into a matcher of import paths.
// A relative pattern starts at dir.
func compilePattern(pattern, dir string) (*regexp.Regexp, error) {
	if pattern == "" || strings.ContainsAny(pattern, "* \t\\") {
		return nil, fmt.Errorf("%q is not a package pattern; write it as for go test, with ... as the wildcard", pattern)
	}
	full := strings.TrimSuffix(pattern, "/")
	if first, _, _ := strings.Cut(full, "/"); first == "." || first == ".." {
		fixed, wild := full, ""
		if at := strings.Index(full, "..."); at >= 0 {
			at = strings.LastIndexByte(full[:at], '/')
			fixed, wild = full[:at], full[at:]
		}
		root, err := importPath(filepath.Join(dir, fixed))
		if err != nil {
			return nil, fmt.Errorf("%s: %w; run perfcage in the module, or give full import paths", pattern, err)
		}
		full = root + wild
	}
	expr := regexp.QuoteMeta(full)
	if rest, ok := strings.CutSuffix(expr, `/\.\.\.`); ok {
		expr = rest + `(/.*)?` // a/... matches a too
	}
	return regexp.Compile("^" + strings.ReplaceAll(expr, `\.\.\.`, `.*`) + "$")
}

var moduleLine = regexp.MustCompile("(?m)^\\s*module\\s+[\"`]?([^\\s\"`]+)")

// importPath is the import path that a package in dir has. The folder need not exist.
func importPath(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	for below := ""; ; dir = filepath.Dir(dir) {
		if mod, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
			if m := moduleLine.FindSubmatch(mod); m != nil {
				return path.Join(string(m[1]), below), nil
			}
		}
		if filepath.Dir(dir) == dir {
			return "", errors.New("no go.mod in that folder or above it")
		}
		below = path.Join(filepath.Base(dir), below)
	}
}

// patternBase is where the relative patterns of a budget file start: beside the file if that is a
// module's root, and otherwise in the working directory, as those of go test do.
func patternBase(file string) string {
	dir := filepath.Dir(file)
	if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
		return dir
	}
	if _, err := importPath("."); err != nil {
		if _, err := importPath(dir); err == nil {
			return dir
		}
	}
	return "."
}
