package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/scenario/expand"
	"github.com/perfcage/perfcage/perf"
)

// inputsOf is the files that a scenario reads: those of its load, and the programs, scripts and
// settings that its commands name.
func inputsOf(s perf.Scenario) []string {
	plan := &scenario.Plan{Dir: s.Dir}
	pathOf := func(name string) string {
		if expanded, err := expand.Text(name, plan.Lookup); err == nil {
			return expanded
		}
		return name // it lies in a folder that the run has yet to make
	}
	var paths []string
	users := cmp.Or(s.Load.Users, &perf.Users{})
	for _, name := range slices.Concat([]string{s.Load.Data, users.Data}, filesOf(s.Load.Login), filesOf(users.Login), filesOf(s.Load.Target)) {
		if name != "" {
			paths = append(paths, plan.Path(pathOf(name)))
		}
	}
	steps := slices.Clone(s.Build)
	for _, p := range s.Processes {
		steps = slices.Concat(steps, p.Before, p.After, []perf.Step{{Command: p.Command, Dir: p.Dir}, {Command: p.Ready.Command, Dir: p.Dir}})
	}
	for _, step := range steps {
		for _, word := range step.Command {
			paths = append(paths, fileInCommand(plan.Path(pathOf(step.Dir)), pathOf(word))...)
		}
	}
	return paths
}

// fileInCommand is the file that a command's word names, if any. A bare word, as in make bench, is taken for none.
func fileInCommand(dir, word string) []string {
	path := word
	if !filepath.IsAbs(word) {
		path = filepath.Join(dir, word)
	}
	if _, err := os.Stat(path); err != nil || !strings.ContainsAny(word, "./") {
		return nil
	}
	return []string{path}
}

func filesOf(target perf.Target) (names []string) {
	var tls *perf.TLS
	switch t := target.(type) {
	case perf.HTTP:
		names, tls = []string{t.BodyFile}, t.TLS
		for _, part := range t.Multipart {
			names = append(names, part.File)
		}
	case perf.GRPC:
		names, tls = []string{t.Descriptors}, t.TLS
	case perf.Flow:
		for _, step := range t {
			names = append(names, filesOf(step.Request)...)
		}
	case perf.Mix:
		for _, choice := range t {
			names = append(names, filesOf(choice.Target)...)
		}
	}
	if tls != nil {
		names = append(names, tls.CA, tls.Cert, tls.Key)
	}
	return names
}
