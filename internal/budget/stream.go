package budget

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/textfile"
)

// event is one line of `go test -json`.
type event struct {
	Time                    time.Time
	Action, Package, Test   string
	Elapsed                 float64
	Output                  string
	ImportPath, FailedBuild string
}

func (e event) elapsed() time.Duration {
	return time.Duration(e.Elapsed * float64(time.Second)).Round(time.Microsecond)
}

// A Stream is what one or more `go test -json` commands reported. The zero value is empty.
type Stream struct {
	packages []*pkg
	open     map[string]*pkg  // packages that have begun and not ended
	builds   map[string]*tail // compiler output, by the name that FailedBuild gives
	events   int
	damaged  []int // lines that begin as an event and are not one
	lines    int
	other    tail // lines that are not events

	stopped []stop
	exit    error // how the command ended, if Run started it
	ended   func(*pkg)
}

// A pkg is one run of one package's test binary.
type pkg struct {
	path       string
	start, end time.Time
	outcome    string // pass, fail or skip; empty until it ends
	cached     bool
	unbuilt    bool
	tests      []*test // top-level only, once for each run
	open       map[string]*test
	output     tail
}

// Read reads the output of `go test -json` to its end. Lines that are not events are passed over,
// since CI often merges standard error into the stream.
func Read(r io.Reader) (*Stream, error) {
	s := new(Stream)
	return s, eachLine(textfile.Unicode(r), s.line)
}

// Interrupt records that reading was broken off, so that what was read cannot pass.
func (s *Stream) Interrupt() { s.exit = errors.New("interrupted") }

func eachLine(r io.Reader, use func([]byte)) error {
	in := bufio.NewReaderSize(r, 64<<10)
	for {
		line, err := in.ReadBytes('\n')
		if len(line) > 0 {
			use(line)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading the test stream: %w", err)
		}
	}
}

// Before Go 1.24 a build failure was plain text even under -json.
var plainBuildFailure = regexp.MustCompile(`^FAIL\s+(\S+) \[(?:build|setup) failed\]`)

func (s *Stream) line(line []byte) {
	s.lines++
	line = bytes.TrimFunc(line, text.Invisible)
	if len(line) == 0 {
		return
	}
	var e event
	switch err := json.Unmarshal(line, &e); {
	case err == nil && e.Action != "":
		s.events++
		s.add(e)
	case err != nil && line[0] == '{':
		s.damaged = append(s.damaged, s.lines)
	default:
		if m := plainBuildFailure.FindSubmatch(line); m != nil {
			s.packages = append(s.packages, &pkg{path: string(m[1]), outcome: "fail", unbuilt: true, output: s.other})
			s.other = tail{}
			return
		}
		s.other.add(string(line) + "\n")
	}
}

func (s *Stream) add(e event) {
	if s.open == nil {
		s.open, s.builds = map[string]*pkg{}, map[string]*tail{}
	}
	if strings.HasPrefix(e.Action, "build-") {
		if s.builds[e.ImportPath] == nil {
			s.builds[e.ImportPath] = new(tail)
		}
		s.builds[e.ImportPath].add(e.Output)
		return
	}
	p := s.open[e.Package]
	if p == nil || e.Action == "start" {
		p = &pkg{path: e.Package, start: e.Time, open: map[string]*test{}}
		s.open[e.Package] = p
		s.packages = append(s.packages, p)
	}
	if !e.Time.IsZero() {
		p.end = e.Time
	}
	if e.Test != "" {
		p.addToTest(e)
		return
	}
	switch e.Action {
	case "output":
		p.cached = p.cached || strings.HasPrefix(e.Output, "ok  \t") && strings.Contains(e.Output, "\t(cached)")
		p.unbuilt = p.unbuilt || plainBuildFailure.MatchString(e.Output)
		p.output.add(e.Output)
	case "pass", "fail", "skip":
		p.outcome = e.Action
		if out := s.builds[e.FailedBuild]; e.FailedBuild != "" && out != nil {
			p.unbuilt, p.output = true, *out
		}
		p.closeTests()
		delete(s.open, e.Package)
		if s.ended != nil {
			s.ended(p)
		}
	}
}

// A tail keeps the first and the last lines of some output: a panic says most at its start, a
// test at its end.
type tail struct {
	first, last []string
	dropped     int
}

const (
	tailLines     = 40
	tailLineBytes = 1024
)

func (t *tail) add(line string) {
	if len(line) > tailLineBytes {
		line = strings.ToValidUTF8(line[:tailLineBytes], "") + "...\n"
	}
	if len(t.first) < tailLines {
		t.first = append(t.first, line)
		return
	}
	t.last = append(t.last, line)
	if len(t.last) > tailLines {
		t.last = t.last[1:]
		t.dropped++
	}
}

func (t *tail) String() string {
	text := strings.Join(t.first, "")
	if t.dropped > 0 {
		text += fmt.Sprintf("... %d lines left out ...\n", t.dropped)
	}
	return strings.TrimRight(text+strings.Join(t.last, ""), "\n")
}
