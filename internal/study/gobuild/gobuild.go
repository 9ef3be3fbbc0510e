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
	"github.com/perfcage/perfcage/internal/system/view"
	"github.com/perfcage/perfcage/internal/text/progress"
)

// programs has a lock of its own, since a study asks for them while it has the turn for which a build may be waiting.
var programs struct {
	sync.Mutex
	all []Program
}

// builds lasts as long as the test binary. Its cage is never closed: the reaper removes it.
var builds struct {
	sync.Mutex
	cage    proc.Cage
	results map[string]func() (string, error)
}

// Build compiles a main package once, while it holds lock, and returns the program's path.
func Build(ctx context.Context, pkg, lock string, say *progress.Printer) (string, error) {
	dir, err := buildFolder(pkg)
	if err != nil {
		return "", err
	}
	builds.Lock()
	defer builds.Unlock()
	if err := openCage(ctx); err != nil {
		return "", err
	}
	return once(dir+"\x00"+pkg, func() (string, error) {
		into := filepath.Join(builds.cage.Scratch(), strconv.Itoa(len(builds.results))+".go", programName(dir, pkg))
		if err := compile(ctx, lock, dir, pkg, into, say); err != nil {
			return "", err
		}
		enter(Program{Path: into, dir: dir, pkg: pkg})
		return into, readSources(ctx, dir, pkg)
	})
}

func programName(dir, pkg string) string { return path.Base(path.Join(dir, pkg)) }

func openCage(ctx context.Context) (err error) {
	if builds.cage == nil {
		builds.cage, err = proc.Host().Open(ctx, cgroup.Limits{})
		builds.results = map[string]func() (string, error){}
	}
	return err
}

func once(key string, build func() (string, error)) (string, error) {
	if builds.results[key] == nil {
		builds.results[key] = sync.OnceValues(build)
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
func compile(ctx context.Context, lock, dir, pkg, into string, say *progress.Printer) error {
	release, err := turn.Take(ctx, lock, turn.Wait{Say: say})
	if err != nil {
		return err
	}
	defer release()
	_, err = goTool(ctx, builds.cage, nil, dir, pkg, "build", "-o", into, pkg)
	return err
}

// readSources keeps go test from passing a changed program unmeasured: it reuses a result until
// something that the test itself has read changes.
func readSources(ctx context.Context, dir, pkg string) error {
	folders, err := goTool(ctx, builds.cage, nil, dir, pkg, "list", "-deps", "-f", "{{if and .Module .Module.Main}}{{.Dir}}{{end}}", pkg)
	for folder := range strings.Lines(folders) {
		_, _ = os.ReadDir(strings.TrimSpace(folder))
	}
	return err
}

func goTool(ctx context.Context, cage proc.Cage, in *view.View, dir, pkg string, args ...string) (string, error) {
	var out bytes.Buffer
	err := proc.Run(ctx, cage, proc.Spec{
		Name: "go", Command: append([]string{"go"}, args...), Dir: dir, Output: &out, View: in,
		Env: proc.Environment(proc.Variables(append(os.Environ(), "PWD="+dir, "GOTMPDIR="+cage.Scratch()))),
	}, scenario.StepTimeout)
	if err != nil {
		return "", fmt.Errorf("building %s: go %s %w\n%s", pkg, args[0], err, &out)
	}
	return out.String(), nil
}
