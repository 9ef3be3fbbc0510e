package target

import (
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/load/data"
	"github.com/perfcage/perfcage/internal/load/fill"
	"github.com/perfcage/perfcage/internal/scenario/expand"
	"github.com/perfcage/perfcage/internal/scenario/field"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/text"
)

// Limits on what is sent and received, in bytes.
const (
	// maxReadFile bounds a file that must be held in memory: a message, descriptors, or a body from a pipe.
	maxReadFile = 64 << 20
	// MaxKeptReply bounds an HTTP body that is held in memory, to be checked or captured from.
	MaxKeptReply = 64 << 20
	// MaxHeld bounds all such bodies that are in flight at once, past the first block of each.
	MaxHeld = 128 << 20
	// MaxMessage bounds a gRPC reply, at four times the usual limit of clients.
	MaxMessage = 16 << 20
	// MaxReply bounds a body that is read and dropped.
	MaxReply = 1 << 30
)

// SeqVar is the variable that holds the operation's sequence number.
const SeqVar = "seq"

const userAgent = "perfcage"

// System is what a workload needs of the system under test.
type System struct {
	// Lookup gives the value of a reference that is neither data nor a variable.
	Lookup func(ref string) (string, error)
	// Path resolves a relative path.
	Path func(string) string
	// Imported, if set, is told each file that a .proto file needs.
	Imported func(path string)
	// Secret is told each value that must not be stored.
	Secret func(string)
	// Warn is told of a doubt that leaves the verdict alone.
	Warn func(string)
	// Relogin, if set, is told each time that a user is turned away and logs in again.
	Relogin func()
	// RanOut, if set, is told when the rows of data start again.
	RanOut func()
	// Faults says that processes are to be stopped on purpose, which closes their connections.
	Faults bool
	// Job runs a command or a tool, for up to so many Callers at once. Figures is told a tool's.
	Job     Job
	Callers int
	Figures func([]artifacts.Figure)
	// Seed chooses the generated numbers and choices.
	Seed uint64
	// Owns, if set, says which users are this generator's.
	Owns func(user uint64) bool
}

// builder builds the parts of one target. Its methods record mistakes in problems and go on, so
// that all are found at once; what they return may be used only if there are none.
type builder struct {
	system System
	// checking is set before the system has started. Then, with filesMayAppear, a file that is
	// absent is no mistake: a step may yet write it.
	checking, filesMayAppear bool
	// hasData says that the load names a data file, and data is its content once that is read.
	hasData bool
	data    *data.Table

	problems     field.Errors
	columns      []string // the names in the ${data...} references so far
	addresses    []string // of the servers
	files        []string // whose content is sent
	hidden       []string // the columns of data that are secrets
	sentAsSecret []string // the other references that stand under a secret's name

	login       map[string]string  // captured before the load; the values are empty while checking
	captured    []string           // by the earlier steps of the flow being built; index in Values.Vars
	capturing   [][]capturer       // of the flow being built
	links       map[string]linkUse // how the flow being built uses what it captures
	hasUsers    bool
	userVars    []string // captured by each user's login; the first of captured
	requests    int
	multiplexes bool
	paths       *jsonPaths // of the request being built
	tls         map[schema.TLS]*tls.Config
	shared      shared

	generators generators
}

func (b *builder) template(path, source string, place fill.Place) fill.Template {
	if place != fill.PartHeader {
		b.hideSent(path, source)
	}
	t, _ := fill.Compile(source, place, func(ref string) (fill.Source, error) {
		s, err := b.resolve(path, ref)
		if err != nil {
			b.problems.Check(path, err)
		}
		return s, err
	})
	return t
}

func (b *builder) resolve(path, ref string) (fill.Source, error) {
	switch space, name, _ := strings.Cut(ref, "."); space {
	case "data":
		return b.column(name)
	case "var":
		return b.variable(name)
	default:
		value, err := b.system.Lookup(ref)
		if err != nil && space == "gen" { // a process may be named gen too
			return b.generators.source(path, name)
		}
		source := fill.Source{Kind: fill.Setting, Text: value}
		if space == "env" {
			source.Escaped = b.secretIfChanged(value)
		}
		return source, err
	}
}

// secretIfChanged hides the escaped form of a secret, which is what a server's log will hold.
func (b *builder) secretIfChanged(secret string) func(string) {
	return func(escaped string) {
		if escaped != secret {
			b.system.Secret(escaped)
		}
	}
}

func (b *builder) column(name string) (fill.Source, error) {
	if !b.hasData {
		return fill.Source{}, fmt.Errorf("${data.%s} needs a file to come from; set load.data", name)
	}
	if !slices.Contains(b.columns, name) {
		b.columns = append(b.columns, name)
	}
	if b.data == nil {
		return fill.Source{Kind: fill.Unknown}, nil
	}
	if i := b.data.Column(name); i >= 0 {
		return fill.Source{Kind: fill.Column, Index: i}, nil
	}
	return fill.Source{}, fmt.Errorf("the data file has no column %q", name)
}

func (b *builder) variable(name string) (fill.Source, error) {
	if name == SeqVar {
		return fill.Source{Kind: fill.Seq}, nil
	}
	if i := slices.Index(b.captured, name); i >= 0 {
		return fill.Source{Kind: fill.Var, Index: i}, nil
	}
	if value, ok := b.login[name]; ok {
		if b.checking {
			return fill.Source{Kind: fill.Unknown}, nil
		}
		return fill.Source{Kind: fill.Fixed, Text: value, Escaped: b.secretIfChanged(value)}, nil
	}
	known := append(slices.Sorted(maps.Keys(b.login)), b.captured...)
	if near := text.Nearest(name, append(known, SeqVar)); near != "" {
		return fill.Source{}, fmt.Errorf("nothing has captured ${var.%s}; did you mean ${var.%s}?", name, near)
	}
	return fill.Source{}, fmt.Errorf("nothing has captured ${var.%s}; capture it in the login or in an earlier step", name)
}

var errVaries = errors.New("this is read once, so it cannot hold ${data...} or ${var...}")

// setting expands a text that is the same for all operations. It returns false for a mistake.
func (b *builder) setting(path, source string) (string, bool) {
	value, err := expand.Text(source, func(ref string) (string, error) {
		if strings.HasPrefix(ref, "data.") || strings.HasPrefix(ref, "var.") {
			return "", errVaries
		}
		s, err := b.resolve(path, ref)
		if s.Kind == fill.Generated {
			return "", errors.New("this is read once, so it cannot hold ${gen...}")
		}
		return s.Text, err
	})
	if err != nil {
		b.problems.Check(path, err)
	}
	return value, err == nil
}

// file is setting for the path of a file. It also returns false if the file is not to be read yet.
func (b *builder) file(path, source string) (string, bool) {
	name, ok := b.setting(path, source)
	if !ok || source == "" {
		return "", false
	}
	name = b.system.Path(name)
	if !b.checking {
		return name, true
	}
	if slices.ContainsFunc(expand.Parse(source), func(p expand.Part) bool { return p.Ref != "" && !strings.HasPrefix(p.Ref, "env.") }) {
		return "", false // in a scratch folder, which is not there yet
	}
	info, err := os.Stat(name)
	if err != nil {
		return name, !b.filesMayAppear
	}
	return name, info.Mode().IsRegular() || info.IsDir() // a pipe can be read only once
}
