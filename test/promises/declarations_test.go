package promises

import (
	"fmt"
	"go/format"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/perfcage/perfcage"

// publicPackages lists each package after those that it imports.
var publicPackages = []string{"slo", "artifacts", "analyze", "perf"}

// compiledPackages imports what the compiler makes of the public packages and their dependencies.
func compiledPackages(t *testing.T) types.Importer {
	t.Helper()
	args := []string{"list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}"}
	for _, name := range publicPackages {
		args = append(args, "./"+name)
	}
	files := map[string]string{}
	for line := range strings.Lines(string(goTool(t, args...))) {
		pkg, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		files[pkg] = file
	}
	return importer.ForCompiler(token.NewFileSet(), "gc", func(pkg string) (io.ReadCloser, error) { return os.Open(files[pkg]) })
}

// declarations returns what each public package exports, as Go source without bodies. Every later
// toolchain reads source, whereas the compiler's own export format is supported for two releases.
func declarations(t *testing.T, compiled types.Importer) map[string]string {
	t.Helper()
	sources, publicNames := map[string]string{}, map[string]string{}
	for _, name := range publicPackages {
		pkg, err := compiled.Import(module + "/" + name)
		must(t, err)
		var b strings.Builder
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				declare(&b, object, publicNames)
			}
		}
		source, err := format.Source([]byte(withImports(pkg.Path(), b.String(), publicNames)))
		must(t, err)
		sources[name] = string(source)
	}
	return sources
}

// inFull marks a type's package by its whole path, for withImports to shorten.
func inFull(pkg *types.Package) string { return "«" + pkg.Path() + "»" }

var fullName = regexp.MustCompile(`«(.*?)»\.(\w+)`)

func declare(b *strings.Builder, object types.Object, publicNames map[string]string) {
	switch object := object.(type) {
	case *types.Const:
		kind := types.TypeString(object.Type(), inFull)
		if strings.HasPrefix(kind, "untyped") {
			kind = ""
		}
		fmt.Fprintf(b, "const %s %s = %s\n", object.Name(), kind, object.Val().ExactString())
	case *types.Var:
		fmt.Fprintf(b, "var %s %s\n", object.Name(), types.TypeString(object.Type(), inFull))
	case *types.Func:
		fmt.Fprintf(b, "func %s%s\n", object.Name(), signature(object))
	case *types.TypeName:
		declareType(b, object, publicNames)
	}
}

// declareType declares an internal type in place of its first public alias. A user cannot tell the
// two apart, but apidiff would call the move a change and look no further into the type.
func declareType(b *strings.Builder, object *types.TypeName, publicNames map[string]string) {
	target := types.Unalias(object.Type())
	name := types.TypeString(target, inFull)
	named, isNamed := target.(*types.Named)
	if object.IsAlias() {
		if !isNamed || !strings.HasPrefix(name, "«"+module+"/internal/") || publicNames[name] != "" {
			fmt.Fprintf(b, "type %s = %s\n", object.Name(), name)
			return
		}
		publicNames[name] = inFull(object.Pkg()) + "." + object.Name()
	}
	fmt.Fprintf(b, "type %s %s\n", object.Name(), definition(named.Underlying()))
	for method := range named.Methods() {
		receiver := object.Name()
		if _, ok := method.Signature().Recv().Type().(*types.Pointer); ok {
			receiver = "*" + receiver
		}
		if method.Exported() || sealsInterface(method) {
			fmt.Fprintf(b, "func (%s) %s%s\n", receiver, method.Name(), signature(method))
		}
	}
}

// sealsInterface reports whether an exported interface of the method's package asks for it.
func sealsInterface(method *types.Func) bool {
	scope := method.Pkg().Scope()
	return slices.ContainsFunc(scope.Names(), func(name string) bool {
		of := scope.Lookup(name).Type()
		found, _, _ := types.LookupFieldOrMethod(of, false, method.Pkg(), method.Name())
		return token.IsExported(name) && types.IsInterface(of) && found != nil
	})
}

// definition keeps of the unexported fields only what a user can notice: whether == compiles.
func definition(of types.Type) string {
	var members []string
	switch of := of.(type) {
	case *types.Struct:
		for field := range of.Fields() {
			switch kind := types.TypeString(field.Type(), inFull); {
			case field.Exported() && field.Embedded():
				members = append(members, kind)
			case field.Exported():
				members = append(members, field.Name()+" "+kind)
			case !types.Comparable(field.Type()):
				members = append(members, "_ func()")
			}
		}
		return "struct {\n" + strings.Join(slices.Compact(members), "\n") + "\n}"
	case *types.Interface:
		for method := range of.Methods() {
			members = append(members, method.Name()+signature(method))
		}
		return "interface {\n" + strings.Join(members, "\n") + "\n}"
	}
	return types.TypeString(of, inFull)
}

func signature(f *types.Func) string {
	if !f.Exported() {
		return "()"
	}
	return strings.TrimPrefix(types.TypeString(f.Signature(), inFull), "func")
}

func withImports(self, body string, publicNames map[string]string) string {
	imports := map[string]bool{}
	body = fullName.ReplaceAllStringFunc(body, func(name string) string {
		if public, ok := publicNames[name]; ok {
			name = public
		}
		parts := fullName.FindStringSubmatch(name)
		if parts[1] == self {
			return parts[2]
		}
		imports[fmt.Sprintf("import %q\n", parts[1])] = true
		return path.Base(parts[1]) + "." + parts[2]
	})
	return "package " + path.Base(self) + "\n" + strings.Join(slices.Sorted(maps.Keys(imports)), "") + body
}
