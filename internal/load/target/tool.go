package target

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/figures"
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

// failedRequests is how load tools that exit 0 all the same say that requests failed: wrk, ab, hey and oha,
// autocannon, h2load, vegeta and pgbench. A tool's own fails_on takes its place.
const failedRequests = `^\s*(Non-2xx|Socket errors:|\[[45]\d\d\]\s+\d+ responses|\d+ 2xx responses, [1-9]|` +
	`requests: .* [1-9]\d* failed|Success\s+\[ratio\]\s+\d?\d\.|number of failed transactions: [1-9])`

// tool is a command whose run succeeds only if it gives every figure.
func (b *builder) tool(path string, spec schema.Tool) *command {
	file, _ := b.setting(path+".file", spec.File)
	var sources []figureSource
	for _, name := range slices.Sorted(maps.Keys(spec.Figures)) {
		source := b.figureSource(path+".figures."+name, name, spec.Figures[name])
		source.file = cmp.Or(source.file, file)
		sources = append(sources, source)
	}
	c, keep := b.command(path, schema.Command{Expect: spec.Expect}), b.system.Figures
	expected, failure := c.prepare, b.regexp(path+".fails_on", byLine(cmp.Or(spec.FailsOn, failedRequests)))
	c.readOutput = true
	c.prepare = func() func(*output, uint64) error {
		earlier := map[string]written{}
		for _, source := range append(sources, figureSource{file: file}) {
			if _, read := earlier[source.file]; !read && source.file != "" {
				earlier[source.file], _ = readFile(c.job.Path(source.file)) // it need not be there
			}
		}
		return func(o *output, seq uint64) error {
			if found := failure.Find(o.both()); found != nil && spec.FailsOn == "" {
				return fmt.Errorf("the tool's requests failed: %s", bytes.TrimSpace(found))
			} else if found != nil {
				return errors.New("the output matches fails_on")
			}
			if expected != nil {
				if err := expected()(o, seq); err != nil {
					return err
				}
			}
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

// byLine has ^ and $ match at each line, as they do for grep.
func byLine(pattern string) string {
	if pattern == "" {
		return ""
	}
	return "(?m)" + pattern
}

func (b *builder) figureSource(path, name string, f schema.Figure) figureSource {
	b.checkName(path, name)
	kind, err := figures.KindOf(name, f)
	b.problems.Check(path, err)
	if (f.Regexp == "") == (f.JSON == "") {
		b.problems.Add(path, "says where the figure is with one of regexp and json")
	}
	source := figureSource{Kind: kind, regexp: b.regexp(path+".regexp", byLine(f.Regexp))}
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
		printed, err := source.find(o)
		var figure artifacts.Figure
		if err == nil {
			figure, err = source.Read(printed)
		}
		if err != nil {
			return nil, fmt.Errorf("figure %s: %s", source.Name, strings.Replace(err.Error(), "the body", cmp.Or(source.file, "the output"), 1))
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
	var found []string
	for _, printed := range [][]byte{o.stdout.kept, o.stderr.kept} {
		if all := s.regexp.FindAllSubmatch(printed, -1); len(all) > 0 {
			found = append(found, string(all[len(all)-1][min(1, s.regexp.NumSubexp())]))
		}
	}
	switch found = slices.Compact(found); len(found) {
	case 0:
		return "", errNoMatch
	case 1:
		return found[0], nil
	}
	return "", errors.New("the regexp matches in both outputs, and which came last is unknown; narrow it, or add 2>&1 to the command")
}

// written is a file at one time.
type written struct {
	info    os.FileInfo
	content []byte
}

func readFile(path string) (w written, err error) {
	if w.info, err = os.Stat(path); err != nil || !w.info.Mode().IsRegular() {
		return written{}, os.ErrNotExist
	}
	w.content, _, err = textfile.Read(path, mostOutput)
	return w, err
}

// readWritten gives what this run has written, and none of an earlier run's figures.
func readWritten(name, path string, earlier written) (*output, error) {
	now, err := readFile(path)
	if errors.Is(err, os.ErrNotExist) || os.SameFile(now.info, earlier.info) && now.info.ModTime().Equal(earlier.info.ModTime()) {
		return nil, fmt.Errorf("the tool did not write %s", name)
	}
	if added, is := bytes.CutPrefix(now.content, earlier.content); is && len(added) > 0 && bytes.HasSuffix(earlier.content, []byte("\n")) {
		now.content = added
	}
	return &output{stdout: tail{kept: now.content}}, err
}
