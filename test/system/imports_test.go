package system

import (
	"bytes"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// dependencies maps each package of the product to all that it depends on, however indirectly.
// The module's own packages go by their folders.
func dependencies(t *testing.T) map[string][]string {
	t.Helper()
	const module = "github.com/perfcage/perfcage/"
	list := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./perf", "./analyze", "./artifacts", "./slo", "./cmd/...", "./internal/...")
	list.Dir = repository
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	all := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(out), module, "")) {
		words := strings.Fields(line)
		all[words[0]] = words[1:]
	}
	return all
}

// among reports whether pkg matches one of the patterns, which are as for the go command.
func among(pkg string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		tree, isTree := strings.CutSuffix(pattern, "/...")
		return pkg == tree || isTree && strings.HasPrefix(pkg, tree+"/")
	})
}

func TestEachLayerDependsOnlyOnThoseBelow(t *testing.T) {
	all := dependencies(t)
	layers := []string{
		"internal/scenario/schema", "slo", "artifacts", "internal/judge/report", "internal/load", "internal/scenario", "internal/scenario/yaml",
		"internal/capture", "internal/system", "internal/engine", "analyze", "internal/render", "internal/study", "internal/cli", "perf",
	}
	for i, layer := range layers {
		if all[layer] == nil {
			t.Errorf("there is no package %s", layer)
		}
		for _, dep := range all[layer] {
			if slices.Index(layers, dep) > i {
				t.Errorf("%s depends on %s", layer, dep)
			}
		}
	}
}

func TestImportsKeepToTheDesign(t *testing.T) {
	all := dependencies(t)
	for name, rule := range map[string]struct{ from, but, never []string }{
		"what measures knows nothing of verdicts, pages or studies": {
			from: []string{"internal/scenario/...", "internal/engine/...", "internal/system/...", "internal/load/...", "internal/capture/..."},
			// Of judge, only the verdicts: the live meter and the SLOs use its statistics.
			never: []string{"analyze", "internal/judge", "internal/judge/compare", "internal/spans/...", "internal/causes/...", "internal/render/...", "internal/study/..."},
		},
		"what judges is below the reports, and starts nothing": {
			from:  []string{"internal/judge/...", "internal/causes/...", "internal/spans/...", "internal/profiles/..."},
			never: []string{"analyze", "internal/render/...", "internal/study/...", "internal/engine/...", "internal/scenario", "internal/system", "internal/capture", "internal/load"},
		},
		"reports and pages are made from stored files alone": {
			from:  []string{"analyze", "internal/render/..."},
			never: []string{"internal/study/...", "internal/engine/...", "internal/scenario", "internal/system", "internal/capture", "internal/load"},
		},
		"only the reference cluster uses perf": {
			from:  []string{"internal/..."},
			but:   []string{"internal/cluster/..."},
			never: []string{"perf"},
		},
		"only the command converts curl, HAR and OpenAPI": {
			from:  []string{"perf", "analyze", "artifacts", "slo", "internal/..."},
			but:   []string{"internal/cli/..."},
			never: []string{"internal/scenario/from"},
		},
		"the public API knows nothing of the command":   {from: []string{"perf"}, never: []string{"internal/cli/..."}},
		"the stored format knows nothing of objectives": {from: []string{"artifacts"}, never: []string{"slo"}},
	} {
		t.Run(name, func(t *testing.T) {
			for _, pattern := range slices.Concat(rule.from, rule.but, rule.never) {
				if !slices.ContainsFunc(slices.Collect(maps.Keys(all)), func(pkg string) bool { return among(pkg, pattern) }) {
					t.Errorf("no package matches %s", pattern)
				}
			}
			for pkg, deps := range all {
				for _, dep := range deps {
					if among(pkg, rule.from...) && !among(pkg, rule.but...) && among(dep, rule.never...) {
						t.Errorf("%s depends on %s", pkg, dep)
					}
				}
			}
		})
	}
}

func TestOnlyTheClusterLinksEtcd(t *testing.T) {
	for pkg, deps := range dependencies(t) {
		for _, dep := range deps {
			if strings.HasPrefix(dep, "go.etcd.io/") && !strings.Contains(pkg, "cluster") ||
				strings.HasPrefix(dep, "go.etcd.io/etcd/server") && pkg != "cmd/cluster" && !strings.Contains(pkg, "etcd") {
				t.Errorf("%s depends on %s", pkg, dep)
			}
		}
	}
}

func TestInternalHasFewFoldersAtItsTop(t *testing.T) {
	folders := map[string]bool{}
	for pkg := range dependencies(t) {
		if among(pkg, "internal/...") {
			folders[strings.Split(pkg, "/")[1]] = true
		}
	}
	if len(folders) > 18 {
		t.Errorf("%d folders, and 18 is the most; put the new one under one of %v", len(folders), slices.Sorted(maps.Keys(folders)))
	}
}

func TestPerfIsAThinDoor(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(repository, "perf", "*.go"))
	lines := 0
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.HasSuffix(file, "_test.go") {
			lines += bytes.Count(source, []byte("\n"))
		}
	}
	if lines == 0 || lines >= 1500 {
		t.Errorf("perf has %d lines; it holds types, docs and thin calls, in under 1,500", lines)
	}
}
