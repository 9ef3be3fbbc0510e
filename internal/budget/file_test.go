package budget

import (
	"strings"
	"testing"
)

func TestMistakesNameTheirLine(t *testing.T) {
	const head = "layers:\n  - name: unit\n"
	for content, want := range map[string]string{
		head + "    packages: [./...]\n    wall: 90\n":                        "b.yaml:4: layers[0].wall",
		head + "    packages: [./...]\n    wall: 0\n":                         "b.yaml:4: layers[0].wall: must be above zero",
		head + "    packages: [./...]\n    pertest: 1s\n":                     "per_test",
		head + "    packages: [./...]\n":                                      "b.yaml:2: layers[0]: sets no budget",
		head + "    wall: 1s\n":                                               "say which tests belong",
		head + "    wall: 1s\n    packages: [./a/*]\n":                        "b.yaml:4: layers[0].packages[0]",
		head + "    wall: 1s\n    packages: [null]\n":                         "b.yaml:4: layers[0].packages[0]",
		head + "    wall: 1s\n    run: '('\n":                                 "b.yaml:4: layers[0].run",
		head + "    wall: 1s\n    run: A/b\n":                                 "top-level tests only",
		head + "    wall: 1s\n    run: A\n  - {name: unit, wall: 1s, run: B}": "b.yaml:5: layers[1].name: another layer",
		head + "    wall: 1s\n    run: A\n    per_test:\n":                    "b.yaml:5: layers[0].per_test: has no value",
		"layers: []\n": "lists no layer",
	} {
		if _, err := openText(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}

func TestPatternsMatchAsInGoTest(t *testing.T) {
	for _, c := range []struct {
		pattern, path string
		want          bool
	}{
		{".", "", true}, {".", "/a", false},
		{"./...", "", true}, {"./...", "/a/b", true}, {"./...", "ping", false},
		{"./a/", "/a", true}, {"./a", "/a/b", false},
		{"./a/...", "/a", true}, {"./a/...", "/ab", false}, {"./a...", "/ab", true},
		{"./.../db", "/a/db", true}, {"example.com/shop/a/...", "/a/b", true}, {"example.com/sho.", "", false},
	} {
		f := layers(t, "name: l, wall: 1s, packages: '"+c.pattern+"'")
		if got := f.layerOf("example.com/shop"+c.path, "T") != nil; got != c.want {
			t.Errorf("%s on shop%s: got %v", c.pattern, c.path, got)
		}
	}
}

func TestKeepLetsALaterLayerTakeTheTests(t *testing.T) {
	f := layers(t, roomy, "name: contract, packages: ./..., wall: 1s")
	if err := f.Keep([]string{"contarct"}); err == nil || !strings.Contains(err.Error(), "all, contract") {
		t.Errorf("got %v", err)
	}
	if err := f.Keep([]string{"contract"}); err != nil || f.layerOf("example.com/shop", "T").Name != "contract" {
		t.Errorf("got %v, %+v", err, f.Layers)
	}
}
