package target

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/figures"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/text/textfile"
)

// A figureSource says where in a tool's output, or in its file, a figure is.
type figureSource struct {
	figures.Kind
	file   string
	regexp *regexp.Regexp
	path   *jsonPath
	paths  *jsonPaths
}

// tool is a command whose run succeeds only if it gives every figure.
func (b *builder) tool(path string, spec schema.Tool) *command {
	file, _ := b.setting(path+".file", spec.File)
	var sources []figureSource
	for _, name := range slices.Sorted(maps.Keys(spec.Figures)) {
		source := b.figureSource(path+".figures."+name, name, spec.Figures[name])
		source.file = cmp.Or(source.file, file)
		sources = append(sources, source)
	}
	c, keep := &command{readOutput: true}, b.system.Figures
	c.prepare = func() func(*output, uint64) error {
		earlier := map[string]os.FileInfo{}
		for _, source := range append(sources, figureSource{file: file}) {
			if source.file != "" {
				earlier[source.file], _ = os.Stat(c.job.Path(source.file))
			}
		}
		return func(o *output, _ uint64) error {
			found, err := readFigures(sources, file, func(name string) (*output, error) {
				if name == "" {
					return o, nil
				}
				return readWritten(name, c.job.Path(name), earlier[name])
			})
			if err == nil {
				keep(found)
			}
			return err
		}
	}
	return c
}

func (b *builder) figureSource(path, name string, f schema.Figure) figureSource {
	b.checkName(path, name)
	kind, err := figures.KindOf(name, f)
	b.problems.Check(path, err)
	if (f.Regexp == "") == (f.JSON == "") {
		b.problems.Add(path, "says where the figure is with one of regexp and json")
	}
	source := figureSource{Kind: kind, regexp: b.regexp(path+".regexp", f.Regexp)}
	source.file, _ = b.setting(path+".file", f.File)
	if f.JSON != "" {
		b.paths = &jsonPaths{}
		source.path = b.jsonPath(path+".json", f.JSON)
		source.paths = b.paths
	}
	return source
}

func readFigures(sources []figureSource, file string, read func(file string) (*output, error)) (found []artifacts.Figure, err error) {
	if len(sources) == 0 {
		o, err := read(file)
		if err != nil {
			return nil, err
		}
		return figures.OfBenchmarks(bytes.NewReader(o.stdout.kept))
	}
	for _, source := range sources {
		o, err := read(source.file)
		if err != nil {
			return nil, err
		}
		written, err := source.find(o)
		var figure artifacts.Figure
		if err == nil {
			figure, err = source.Read(written)
		}
		if err != nil {
			return nil, fmt.Errorf("figure %s: %w", source.Name, ofOutput(err))
		}
		found = append(found, figure)
	}
	return found, nil
}

// find takes the last match, since a tool's summary follows its lines of progress.
func (s *figureSource) find(o *output) (string, error) {
	if s.path != nil {
		var r reply
		s.paths.find(bytes.TrimSpace(o.stdout.kept), false, &r.document)
		return s.path.capture(&r)
	}
	for _, printed := range [][]byte{o.stdout.kept, o.stderr.kept} {
		if all := s.regexp.FindAllSubmatch(printed, -1); len(all) > 0 {
			return string(all[len(all)-1][min(1, s.regexp.NumSubexp())]), nil
		}
	}
	return "", errNoMatch
}

// readWritten refuses a file that is as it was before the run, since its figures are an earlier run's.
func readWritten(name, path string, earlier os.FileInfo) (*output, error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || os.SameFile(info, earlier) && info.ModTime().Equal(earlier.ModTime()) {
		return nil, fmt.Errorf("the tool did not write %s", name)
	}
	content, _, err := textfile.Read(path, mostOutput)
	return &output{stdout: tail{kept: content}}, err
}
