package sampler

import (
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

func TestPackagesAreReadFromTheSidesOwnFiles(t *testing.T) {
	root := t.TempDir()
	for name, content := range map[string]string{
		"app/node_modules/a/node_modules/@b/c/package.json":     `{"version": "2.0.1"}`,
		"app/node_modules/a/node_modules/@b/c/esm/package.json": `{"type": "module"}`,
		"app/node_modules/broken/package.json":                  `{`,
		"app/deps/PyYAML-6.0.dist-info/RECORD":                  "yaml/scanner.py,sha256=x,1\n",
		"app/deps/six-1.16.0.egg-info/top_level.txt":            "six\n",
		"app/shop.egg-info/top_level.txt":                       "shop\n",
		"jdk/release":                                           `JAVA_VERSION="17.0.9"`,
	} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	in := newInventory(func(name string) string { return root + name })
	in.addSources([]string{
		"/app/node_modules/a/node_modules/@b/c/esm/index.js", "/app/node_modules/broken/index.js",
		"/app/deps/yaml/scanner.py", "/app/deps/six.py", "/app/shop/views.py",
	})
	in.addBinary("/jdk/lib/server/libjvm.so")
	in.addModules(&debug.BuildInfo{GoVersion: "go1.24.2 X:nodwarf5", Main: debug.Module{Path: "shop"}, Deps: []*debug.Module{
		{Path: "a.io/forked", Version: "v1.0.0", Replace: &debug.Module{Path: "b.io/fork", Version: "v1.0.1"}},
		{Path: "a.io/local", Version: "v1.0.0", Replace: &debug.Module{Path: "../local"}},
	}})
	var got []string
	for _, comment := range slices.Sorted(maps.Keys(in.comments)) {
		got = append(got, strings.Join(strings.Fields(comment)[1:], " "))
	}
	want := []string{
		"@b/c 2.0.1 /app/node_modules/a/node_modules/@b/c", "Go 1.24.2", "JVM 17.0.9", "a.io/forked v1.0.1", "a.io/local (devel)",
		"pyyaml 6.0", "pyyaml 6.0 /app/deps/yaml/scanner.py", "shop (devel)", "six 1.16.0", "six 1.16.0 /app/deps/six.py",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
