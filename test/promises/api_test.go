package promises

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"testing"

	"golang.org/x/exp/apidiff"
)

func TestExportedNamesAreKept(t *testing.T) {
	compiled := compiledPackages(t)
	today := declarations(t, compiled)
	eachRelease(t, "api", func(t *testing.T, r release) {
		expectKept(t, incompatibleChanges(t, storedDeclarations(t, r), today, compiled))
	})
}

func TestExportedNamesGuardCanFail(t *testing.T) {
	compiled, released := compiledPackages(t), storedDeclarations(t, firstRelease)
	for name, c := range map[string]struct {
		pkg, old, with string
		want           []string
	}{
		"a renamed field":             {"perf", "RampTo ", "RampUpTo ", []string{"Load.RampTo: removed"}},
		"a removed method":            {"perf", "func (*System) Expand", "func (*System) expand", []string{"Expand: removed"}},
		"another parameter":           {"slo", "Parse(line string)", "Parse(line []byte)", []string{"Parse: changed"}},
		"another constant":            {"artifacts", `"run.json"`, `"run.yaml"`, []string{"RunFile: value changed"}},
		"a method more to implement":  {"slo", "type Series interface {", "type Series interface {\nSort()", []string{"Series.Sort: added", "Samples: no longer implements"}},
		"a struct that loses its ==":  {"perf", "type Options struct {", "type Options struct {\n_ func()", []string{"Options: old is comparable", "CompareOptions: old", "FitOptions: old"}},
		"a type that is no target":    {"perf", "func (Mix) ", "func (*Mix) ", []string{"Mix: no longer implements"}},
		"an added field is no change": {"perf", "type Load struct {", "type Load struct {\nUsers int", nil},
	} {
		t.Run(name, func(t *testing.T) {
			changed := maps.Clone(released)
			changed[c.pkg] = replaced(t, released[c.pkg], c.old, c.with)
			expectBroken(t, incompatibleChanges(t, released, changed, compiled), c.want...)
		})
	}
}

func storedDeclarations(t *testing.T, r release) map[string]string {
	sources := map[string]string{}
	for _, name := range publicPackages {
		sources[name] = readFile(t, r.path("api", name+".txt"))
	}
	return sources
}

func incompatibleChanges(t *testing.T, released, today map[string]string, compiled types.Importer) (broken []string) {
	for _, change := range apidiff.ModuleChanges(typeCheck(t, released, compiled), typeCheck(t, today, compiled)).Changes {
		if !change.Compatible {
			broken = append(broken, change.Message)
		}
	}
	return broken
}

func typeCheck(t *testing.T, sources map[string]string, compiled types.Importer) *apidiff.Module {
	t.Helper()
	files, m := token.NewFileSet(), &apidiff.Module{Path: module}
	config := types.Config{IgnoreFuncBodies: true, Importer: ownPackagesFirst{m, compiled}}
	for _, name := range publicPackages {
		file, err := parser.ParseFile(files, name+".txt", sources[name], 0)
		must(t, err)
		pkg, err := config.Check(module+"/"+name, files, []*ast.File{file}, nil)
		must(t, err)
		m.Packages = append(m.Packages, pkg)
	}
	return m
}

// ownPackagesFirst makes a release's packages import each other, and not today's.
type ownPackagesFirst struct {
	own  *apidiff.Module
	rest types.Importer
}

func (i ownPackagesFirst) Import(path string) (*types.Package, error) {
	for _, pkg := range i.own.Packages {
		if pkg.Path() == path {
			return pkg, nil
		}
	}
	return i.rest.Import(path)
}
