package system

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestImportsRunOneWayAndOnlyTheClusterLinksEtcd(t *testing.T) {
	const module = "github.com/perfcage/perfcage/"
	list := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./perf", "./analyze", "./artifacts", "./slo", "./cmd/...", "./internal/...")
	list.Dir = repository
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	// A package may depend only on those of a lower layer; the unnamed ones are leaves.
	layers := []string{"slo", "artifacts", "analyze", "internal/render", "perf", "internal/scenario/yaml", "internal/cli"}
	seen := 0
	for line := range strings.Lines(strings.ReplaceAll(string(out), module, "")) {
		deps := strings.Fields(line)
		pkg, layer := deps[0], slices.Index(layers, deps[0])
		ofCluster := strings.Contains(pkg, "cluster")
		if layer >= 0 {
			seen++
		}
		for _, dep := range deps[1:] {
			switch {
			case strings.HasPrefix(dep, "go.etcd.io/") && !ofCluster,
				strings.HasPrefix(dep, "go.etcd.io/etcd/server") && pkg != "cmd/cluster" && !strings.Contains(pkg, "etcd"),
				layer >= 0 && slices.Index(layers, dep) > layer,
				pkg == "artifacts" && dep == "slo":
				t.Errorf("%s depends on %s", pkg, dep)
			}
		}
	}
	if seen != len(layers) {
		t.Errorf("go list showed %d of the %d layers", seen, len(layers))
	}
}
