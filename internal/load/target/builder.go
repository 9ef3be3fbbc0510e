// Package target turns descriptions of requests, flows and mixes into a [load.Target].
//
// A [Builder] can also just check descriptions, reaching no server. So the code that finds mistakes
// before a run is the code that builds the run's target.
package target

import (
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/load/data"
	"github.com/perfcage/perfcage/internal/load/fill"
	"github.com/perfcage/perfcage/internal/scenario/expand"
	"github.com/perfcage/perfcage/internal/scenario/field"
	"github.com/perfcage/perfcage/internal/text"
)

// Limits on what is sent and received, in bytes.
const (
	// MaxRequestBody bounds a body that is read from a file.
	MaxRequestBody = 64 << 20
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

const (
	userAgent     = "perfcage"
	maxHiddenRows = 50_000
)

// System is what a Builder needs of the system under test.
type System struct {
	// Lookup gives the value of a reference that is neither data nor a variable.
	Lookup func(ref string) (string, error)
	// Path resolves a relative path.
	Path func(string) string
	// Secret is told each value that must not be stored.
	Secret func(string)
}

// Builder builds the parts of one target. Its methods record mistakes in Problems and go on, so
// that all are found at once; what they return may be used only if there are none.
type Builder struct {
	System System
	// Checking is set before the system has started. Then, with FilesMayAppear, a file that is
	// absent is no mistake: a step may yet write it.
	Checking, FilesMayAppear bool
	// HasData says that the load names a data file, and Data is its content once that is read.
	HasData bool
	Data    *data.Table

	Problems field.Errors
	// Columns are the names in the ${data...} references so far.
	Columns []string

	login    map[string]string // captured before the load; the values are empty while checking
	captured []string          // by the earlier steps of the flow being built; index in Values.Vars
	requests int
	tls      map[TLS]*tls.Config
	shared   shared
}

// Close releases the connections of a Builder whose Target was never called.
func (b *Builder) Close() { b.shared.close() }

// HideData marks as secret the cells of the data columns whose names say that they are.
func (b *Builder) HideData() {
	if b.Data == nil {
		return
	}
	for i, name := range b.Data.Columns {
		if IsCredential(name) {
			// Not all of a long file, which would leave no room for the tokens that are captured.
			for _, row := range b.Data.Rows[:min(len(b.Data.Rows), maxHiddenRows)] {
				b.System.Secret(row[i])
			}
		}
	}
}

// Vars returns the values that the login captured.
func (b *Builder) Vars() map[string]string { return b.login }

func (b *Builder) template(path, source string, place fill.Place) fill.Template {
	t, _ := fill.Compile(source, place, func(ref string) (fill.Source, error) {
		s, err := b.resolve(ref)
		if err != nil {
			b.Problems.Add(path, "%v", err)
		}
		return s, err
	})
	return t
}

func (b *Builder) resolve(ref string) (fill.Source, error) {
	switch space, name, _ := strings.Cut(ref, "."); space {
	case "data":
		return b.column(name)
	case "var":
		return b.variable(name)
	default:
		value, err := b.System.Lookup(ref)
		source := fill.Source{Kind: fill.Setting, Text: value}
		if space == "env" {
			source.Escaped = b.secretIfChanged(value)
		}
		return source, err
	}
}

// secretIfChanged hides the escaped form of a secret, which is what a server's log will hold.
func (b *Builder) secretIfChanged(secret string) func(string) {
	return func(escaped string) {
		if escaped != secret {
			b.System.Secret(escaped)
		}
	}
}

func (b *Builder) column(name string) (fill.Source, error) {
	if !b.HasData {
		return fill.Source{}, fmt.Errorf("${data.%s} needs a file to come from; set load.data", name)
	}
	if !slices.Contains(b.Columns, name) {
		b.Columns = append(b.Columns, name)
	}
	if b.Data == nil {
		return fill.Source{Kind: fill.Unknown}, nil
	}
	if i := b.Data.Column(name); i >= 0 {
		return fill.Source{Kind: fill.Column, Index: i}, nil
	}
	return fill.Source{}, fmt.Errorf("the data file has no column %q", name)
}

func (b *Builder) variable(name string) (fill.Source, error) {
	if name == SeqVar {
		return fill.Source{Kind: fill.Seq}, nil
	}
	if i := slices.Index(b.captured, name); i >= 0 {
		return fill.Source{Kind: fill.Var, Index: i}, nil
	}
	if value, ok := b.login[name]; ok {
		if b.Checking {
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

// Setting expands a text that is the same for all operations. It returns false for a mistake.
func (b *Builder) Setting(path, source string) (string, bool) {
	value, err := expand.Text(source, func(ref string) (string, error) {
		if strings.HasPrefix(ref, "data.") || strings.HasPrefix(ref, "var.") {
			return "", errVaries
		}
		s, err := b.resolve(ref)
		return s.Text, err
	})
	if err != nil {
		b.Problems.Add(path, "%v", err)
	}
	return value, err == nil
}

// File is Setting for the path of a file. It also returns false if the file is not to be read yet.
func (b *Builder) File(path, source string) (string, bool) {
	name, ok := b.Setting(path, source)
	if !ok || source == "" {
		return "", false
	}
	name = b.System.Path(name)
	if !b.Checking {
		return name, true
	}
	if slices.ContainsFunc(expand.Parse(source), func(p expand.Part) bool { return p.Ref != "" && !strings.HasPrefix(p.Ref, "env.") }) {
		return "", false // in a scratch folder, which is not there yet
	}
	info, err := os.Stat(name)
	if err != nil {
		return name, !b.FilesMayAppear
	}
	return name, info.Mode().IsRegular() || info.IsDir() // a pipe can be read only once
}
