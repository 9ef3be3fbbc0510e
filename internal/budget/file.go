package budget

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/internal/text/yamlfile"
)

// A File is a budget file.
type File struct {
	Path    string
	Layers  []Layer
	Warning string // empty unless the file was not Unicode
}

// A Layer is a set of tests and its limits. A limit of 0 is none.
type Layer struct {
	Name          string
	Wall, PerTest time.Duration

	packages                    []*regexp.Regexp // empty means every package
	run                         *regexp.Regexp   // nil means every test
	line, wallLine, perTestLine int
}

// Open reads a budget file. Its error lists every mistake, each with its line.
func Open(path string) (*File, error) {
	doc, err := yamlfile.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{Path: path, Warning: doc.Warning}
	base := patternBase(path)
	layers := doc.Root().Fields("layers").Need("layers")
	for _, v := range layers.List() {
		fields := v.Fields("name", "packages", "run", "wall", "per_test")
		name := fields.Need("name")
		packages := fields.Get("packages")
		wall := fields.Get("wall")
		perTest := fields.Get("per_test")
		l := Layer{
			Name: name.String(), Wall: yamlfile.As(wall, parseLimit), PerTest: yamlfile.As(perTest, parseLimit),
			run:  yamlfile.As(fields.Get("run"), parseRun),
			line: v.Line(), wallLine: wall.Line(), perTestLine: perTest.Line(),
		}
		for _, pattern := range packages.List() {
			if re := yamlfile.As(pattern, func(s string) (*regexp.Regexp, error) { return compilePattern(s, base) }); re != nil {
				l.packages = append(l.packages, re)
			} else {
				pattern.Errorf("is not a package pattern")
			}
		}
		for _, key := range []string{"packages", "run", "wall", "per_test"} {
			if fields.Get(key).IsBlank() { // it would silently lift a limit
				fields.Get(key).Errorf("has no value")
			}
		}
		if name.IsSet() && l.Name == "" {
			name.Errorf("is empty")
		} else if name.IsSet() && f.layer(l.Name) >= 0 {
			name.Errorf("another layer is called %q", l.Name)
		}
		if v.IsMap() && len(packages.List()) == 0 && !fields.Get("run").IsSet() {
			packages.Errorf(`say which tests belong to the layer, such as packages: ["./..."]`)
		}
		if v.IsMap() && !wall.IsSet() && !perTest.IsSet() {
			v.Errorf("sets no budget; give wall, per_test or both")
		}
		f.Layers = append(f.Layers, l)
	}
	if layers.IsSet() && len(f.Layers) == 0 {
		layers.Errorf("lists no layer")
	}
	return f, doc.Err()
}

func parseLimit(s string) (time.Duration, error) {
	d, err := units.ParseDuration(s)
	if err == nil && d <= 0 {
		err = errors.New("must be above zero; leave it out for no limit")
	}
	return d, err
}

func parseRun(s string) (*regexp.Regexp, error) {
	if strings.Contains(s, "/") {
		return nil, errors.New("matches top-level tests only; a subtest belongs to its parent's layer")
	}
	return regexp.Compile(s)
}

func (f *File) layer(name string) int {
	return slices.IndexFunc(f.Layers, func(l Layer) bool { return l.Name == name })
}

// Keep drops every layer but the named ones, for a command that runs only those.
func (f *File) Keep(names []string) error {
	for _, name := range names {
		if f.layer(name) < 0 {
			var known []string
			for _, l := range f.Layers {
				known = append(known, l.Name)
			}
			return fmt.Errorf("%s has no layer %q; its layers are %s", f.Path, name, strings.Join(known, ", "))
		}
	}
	f.Layers = slices.DeleteFunc(f.Layers, func(l Layer) bool { return !slices.Contains(names, l.Name) })
	return nil
}

// layerOf returns the first layer that takes the test, or nil.
func (f *File) layerOf(pkg, test string) *Layer {
	for i := range f.Layers {
		l := &f.Layers[i]
		inPackages := len(l.packages) == 0 || slices.ContainsFunc(l.packages, func(re *regexp.Regexp) bool { return re.MatchString(pkg) })
		if inPackages && (l.run == nil || l.run.MatchString(test)) {
			return l
		}
	}
	return nil
}
