package promises

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A release is the folder of one release's promises.
type release string

// firstRelease has a file of every kind. The tests that break a promise on purpose start from it.
var firstRelease = release(filepath.Join(repository, "test/promises/testdata/releases/c50b2a8"))

func (r release) path(elem ...string) string {
	return filepath.Join(string(r), filepath.Join(elem...))
}

// eachRelease runs check for every release that has the named file or folder.
func eachRelease(t *testing.T, name string, check func(*testing.T, release)) {
	t.Helper()
	if _, err := os.Stat(firstRelease.path(name)); err != nil {
		t.Fatal(err) // a guard without data would pass
	}
	folders, err := os.ReadDir(firstRelease.path(".."))
	must(t, err)
	for _, folder := range folders {
		r := release(firstRelease.path("..", folder.Name()))
		if _, err := os.Stat(r.path(name)); !errors.Is(err, fs.ErrNotExist) {
			t.Run(folder.Name(), func(t *testing.T) { check(t, r) })
		}
	}
}

// eachList runs check on the named list of every release, and on its twin in the system layer.
func eachList(t *testing.T, name string, check func(t *testing.T, r release, lines []string)) {
	t.Helper()
	eachRelease(t, name, func(t *testing.T, r release) { check(t, r, r.list(t, name)) })
	t.Run("system", func(t *testing.T) {
		needSystem(t)
		eachRelease(t, "system-"+name, func(t *testing.T, r release) { check(t, r, r.list(t, "system-"+name)) })
	})
}

// list returns the entries of one of a release's lists.
func (r release) list(t *testing.T, name string) []string {
	t.Helper()
	lines := entries(r.upgraded(t, name))
	if len(lines) == 0 {
		t.Fatalf("%s is empty", r.path(name))
	}
	return lines
}

// entries returns a text's lines, without blank ones and comments.
func entries(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return line == "" || line[0] == '#' })
}

// columns splits a line of a list at its bars. The last column may hold bars of its own.
func columns(t *testing.T, line string, n int) []string {
	t.Helper()
	parts := strings.SplitN(line, " | ", n)
	if len(parts) != n {
		t.Fatalf("want %d columns in %q", n, line)
	}
	return parts
}

// expectKept fails with each broken promise that a checker found.
func expectKept(t *testing.T, broken []string) {
	t.Helper()
	for _, promise := range broken {
		t.Error("broken:", promise)
	}
}

// expectBroken fails unless a checker found one broken promise for each of want, in any order, and no other.
func expectBroken(t *testing.T, broken []string, want ...string) {
	t.Helper()
	for _, text := range want {
		if !slices.ContainsFunc(broken, func(promise string) bool { return strings.Contains(promise, text) }) {
			t.Errorf("the guard missed %q", text)
		}
	}
	if len(broken) != len(want) || t.Failed() {
		t.Errorf("want %d broken promises, got:\n%s", len(want), strings.Join(broken, "\n"))
	}
}

// replaced is strings.Replace for an edit that must apply.
func replaced(t *testing.T, text, old, with string) string {
	t.Helper()
	if !strings.Contains(text, old) {
		t.Fatalf("there is no %q to replace", old)
	}
	return strings.Replace(text, old, with, 1)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
