// Package gobuild compiles the Go programs that a test runs.
package gobuild

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/system/turn"
)

// builds lasts as long as the test binary. Its cage is never closed: the reaper removes it.
var builds struct {
	sync.Mutex
	cage    proc.Cage
	results map[string]func() (string, error)
}

// Build compiles a main package once, while it holds lock, and returns the program's path.
func Build(ctx context.Context, pkg, lock string) (string, error) {
	dir, err := buildFolder(pkg)
	if err != nil {
		return "", err
	}
	builds.Lock()
	defer builds.Unlock()
	if builds.cage == nil {
		builds.cage, err = proc.Host().Open(ctx, cgroup.Limits{})
		if err != nil {
			return "", err
		}
		builds.results = map[string]func() (string, error){}
	}
	key := dir + "\x00" + pkg
	if builds.results[key] == nil {
		into := filepath.Join(builds.cage.Scratch(), strconv.Itoa(len(builds.results)), path.Base(path.Join(dir, pkg)))
		builds.results[key] = sync.OnceValues(func() (string, error) { return into, compile(ctx, lock, dir, pkg, into) })
	}
	return builds.results[key]()
}

// buildFolder is the working folder, or the module's root if only that holds the relative path pkg.
func buildFolder(pkg string) (string, error) {
	exists := func(elem ...string) bool {
		_, err := os.Stat(filepath.Join(elem...))
		return err == nil
	}
	here, err := os.Getwd()
	if err != nil || !strings.HasPrefix(pkg, ".") || exists(pkg) {
		return here, err
	}
	root := here
	for !exists(root, "go.mod") && root != filepath.Dir(root) {
		root = filepath.Dir(root)
	}
	if !exists(root, pkg) {
		return "", fmt.Errorf("building %s: there is no such folder in %s or at the module's root", pkg, here)
	}
	return root, nil
}

// compile takes the machine's turn, since a compiler would spoil another package's measurement.
func compile(ctx context.Context, lock, dir, pkg, into string) error {
	release, err := turn.Take(ctx, lock, nil)
	if err != nil {
		return err
	}
	defer release()
	goTool := func(args ...string) (string, error) {
		var out bytes.Buffer
		err := proc.Run(ctx, builds.cage, proc.Spec{
			Name: "go", Command: append([]string{"go"}, args...), Dir: dir, Output: &out,
			Env: proc.Environment(proc.Variables(append(os.Environ(), "PWD="+dir, "GOTMPDIR="+builds.cage.Scratch()))),
		}, scenario.StepTimeout)
		if err != nil {
			return "", fmt.Errorf("building %s: go %s %w\n%s", pkg, args[0], err, &out)
		}
		return out.String(), nil
	}
	if _, err := goTool("build", "-o", into, pkg); err != nil {
		return err
	}
	// go test reuses a result until something that the test itself has read changes. Reading the
	// program's folders keeps it from passing a changed program unmeasured.
	folders, err := goTool("list", "-deps", "-f", "{{if and .Module .Module.Main}}{{.Dir}}{{end}}", pkg)
	for folder := range strings.Lines(folders) {
		_, _ = os.ReadDir(strings.TrimSpace(folder))
	}
	return err
}
