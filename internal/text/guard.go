package text

import (
	"bytes"
	"io"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A CI runner takes commands from the output of a job. GitHub's obeys a line that begins with ::
// after any white space, and ##[ anywhere; Azure's and TeamCity's obey their marks anywhere.
var marks = []string{"##", "##vso", "##teamcity"} // each before a [

// A guard breaks each command at the last character of its mark, so it holds nothing back and a
// mark may arrive in pieces.
type guard struct {
	out     io.Writer
	bracket string // stands for the [ of a mark

	mu      sync.Mutex
	partial []byte // the start of a character, already written
	recent  []byte // the last visible characters
	visible int    // how many the line has, past its indent
	midLine bool
}

// Guard returns a writer through which nothing can act as a CI command: ##[ becomes ##\[, and a
// line's leading :: becomes :\:. It is safe for concurrent use.
func Guard(w io.Writer) io.Writer {
	if _, ok := w.(*guard); ok {
		return w
	}
	return &guard{out: w, bracket: `\[`}
}

// GuardJSON is [Guard] for JSON, whose values it keeps.
func GuardJSON(w io.Writer) io.Writer { return &guard{out: w, bracket: `\u005b`} }

// Guarded is s as [Guard] would write it.
func Guarded(s string) string {
	var b strings.Builder
	_, _ = io.WriteString(Guard(&b), s)
	return b.String()
}

// WriteCommands writes CI commands of our own past any guard, from the start of a line.
func WriteCommands(w io.Writer, lines string) error {
	if g, ok := w.(*guard); ok && lines != "" {
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.midLine {
			lines = "\n" + lines
		}
		w = g.out
		g.ends('\n')
	}
	_, err := io.WriteString(w, lines)
	return err
}

// unguarded is the writer behind w.
func unguarded(w io.Writer) io.Writer {
	if g, ok := w.(*guard); ok {
		return g.out
	}
	return w
}

func (g *guard) Write(p []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	var changed []byte
	copied := 0
	for i, c := range p {
		if !g.ends(g.decode(c)) {
			continue
		}
		broken := g.bracket
		if c == ':' {
			broken = `\:`
		}
		changed = append(append(changed, p[copied:i]...), broken...)
		copied = i + 1
	}
	all := p
	if changed != nil {
		all = append(changed, p[copied:]...)
	}
	if _, err := g.out.Write(all); err != nil {
		return 0, err
	}
	return len(p), nil
}

// decode is the character that c completes, or else [utf8.RuneError].
func (g *guard) decode(c byte) rune {
	if utf8.RuneStart(c) || utf8.FullRune(g.partial) {
		g.partial = g.partial[:0]
	}
	g.partial = append(g.partial, c)
	r, _ := utf8.DecodeRune(g.partial)
	return r
}

// ends takes the next character, and reports whether it completes a mark.
func (g *guard) ends(r rune) (found bool) {
	g.midLine = r != '\n'
	switch {
	case r == '\n' || r == '\r':
		g.recent, g.visible = g.recent[:0], 0
		return false
	case ignorable(r), r == ' ' && g.visible == 0:
		return false
	case r == ':':
		found = g.visible == 1 && g.recent[0] == ':'
	case r == '[':
		for _, mark := range marks {
			found = found || bytes.HasSuffix(g.recent, []byte(mark))
		}
	}
	const enough = 16 // for the longest mark
	if len(g.recent) > 4*enough {
		g.recent = append(g.recent[:0], g.recent[len(g.recent)-enough:]...)
	}
	g.recent = utf8.AppendRune(g.recent, r)
	g.visible++
	return found
}

// ignorable reports whether a runner might look past r. Those in .NET compare by culture, which
// gives no weight to controls, joiners and the like.
func ignorable(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r)
	}
	return !unicode.In(r, unicode.Lu, unicode.Ll, unicode.Lo) || unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r)
}
