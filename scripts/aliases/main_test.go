package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheAliasesAreCurrent(t *testing.T) {
	for name := range sources {
		dir := filepath.Join("../..", name)
		want, err := generate(dir)
		if err != nil {
			t.Fatal(err)
		}
		got, err := os.ReadFile(filepath.Join(dir, output))
		if err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s/%s is stale (%v); run go generate ./%[1]s", name, output, err)
		}
	}
}

func TestGoDocShowsFieldsAndMethods(t *testing.T) {
	for name, want := range map[string]string{
		"HTTP":    "// URL starts with http:// or https://.",
		"Options": "Labels ",
		"System":  "func (s *System) Expand(",
	} {
		out, err := exec.CommandContext(t.Context(), "go", "doc", "../../perf", name).CombinedOutput()
		if err != nil || !strings.Contains(string(out), want) || strings.Contains(string(out), "plainTimers") {
			t.Errorf("go doc %s: %v; want %q, and nothing unexported, in\n%s", name, err, want, out)
		}
	}
}
