// Package fill puts values into the texts of a request, each escaped for the place where it stands.
//
// The places are worked out once, by [Compile], so that filling a text only appends bytes.
package fill

import (
	"errors"
	"strconv"

	"github.com/perfcage/perfcage/internal/scenario/expand"
)

// Values is what varies from one operation to the next.
type Values struct {
	Seq  uint64
	Row  []string // of the data file
	Vars []string // captured by the operation's earlier steps
}

// Kind is where the value of a reference comes from.
type Kind int

const (
	// Setting is a fixed value that the scenario's author chose. In a URL it may span several parts.
	Setting Kind = iota
	// Fixed is any other value that is known before the load starts.
	Fixed
	// Unknown has no value, because the text is only being checked.
	Unknown
	// Seq is the operation's sequence number.
	Seq
	// Column is a cell of Values.Row.
	Column
	// Var is an element of Values.Vars.
	Var
	// Generated is what Source.Make gives.
	Generated
)

// Source is what a reference stands for.
type Source struct {
	Kind  Kind
	Text  string // of a Setting or a Fixed value
	Index int    // of a Column or a Var
	// Make gives a Generated value to the operation of that number.
	Make func(seq uint64) string
	// Escaped, if set, is told the form in which Text is sent.
	Escaped func(string)
}

// Template is a compiled text. The zero value is the empty text.
type Template struct {
	parts []part
	tail  []byte
}

// part is literal text and then a value.
type part struct {
	before []byte
	source Source
	escape escaper
}

// Literal returns the template that is always content.
func Literal(content []byte) Template { return Template{tail: content} }

// LiteralURL is Literal for a URL that may hold what cannot be sent, such as a space.
func LiteralURL(url string) Template { return Template{tail: wholeURL(nil, url)} }

// Join returns the templates one after another.
func Join(templates ...Template) Template {
	var all Template
	for _, t := range templates {
		for _, p := range t.parts {
			p.before, all.tail = append(all.tail, p.before...), nil
			all.parts = append(all.parts, p)
		}
		all.tail = append(all.tail, t.tail...)
	}
	return all
}

// Compile prepares text for a place. Its error joins those of resolve.
func Compile(text string, place Place, resolve func(ref string) (Source, error)) (Template, error) {
	var t Template
	var errs []error
	pieces := expand.Parse(text)
	// The place of a reference is judged from the text around it, with x for each value.
	var skeleton []byte
	for _, piece := range pieces {
		skeleton = append(skeleton, piece.Text...)
		if piece.Ref != "" {
			skeleton = append(skeleton, 'x')
		}
	}
	at := cursor{place: place, text: string(skeleton)}
	for _, piece := range pieces {
		if piece.Ref == "" {
			t.tail = place.literal()(t.tail, piece.Text)
			at.advance(len(piece.Text))
			continue
		}
		source, err := resolve(piece.Ref)
		if err != nil {
			errs, source = append(errs, err), Source{Kind: Unknown}
		}
		escape := at.escaper(source.Kind == Setting)
		at.advance(1)
		if source.Kind != Setting && source.Kind != Fixed {
			t.parts, t.tail = append(t.parts, part{t.tail, source, escape}), nil
			continue
		}
		escaped := escape(nil, source.Text)
		t.tail = append(t.tail, escaped...)
		if source.Escaped != nil {
			source.Escaped(string(escaped))
		}
	}
	return t, errors.Join(errs...)
}

// Static reports whether the text is the same for every operation.
func (t *Template) Static() bool { return len(t.parts) == 0 }

// Append appends the text for one operation. For a static template v may be nil.
func (t *Template) Append(b []byte, v *Values) []byte {
	for i := range t.parts {
		p := &t.parts[i]
		b = append(b, p.before...)
		switch p.source.Kind {
		case Seq:
			b = strconv.AppendUint(b, v.Seq, 10)
		case Column:
			b = p.escape(b, v.Row[p.source.Index])
		case Var:
			b = p.escape(b, v.Vars[p.source.Index])
		case Generated:
			b = p.escape(b, p.source.Make(v.Seq))
		}
	}
	return append(b, t.tail...)
}

// Fill returns the text for one operation.
func (t *Template) Fill(v *Values) string { return string(t.Append(nil, v)) }

// Example returns the text with 1 for each value that is not fixed, which suits a host, a port, a
// path and a JSON value alike. Open reports whether the text starts with such a value.
func (t *Template) Example() (example string, open bool) {
	var b []byte
	for _, p := range t.parts {
		// After a port's digits the value is a path, and one more digit would spoil the port.
		b = append(b, p.before...)
		if len(b) == 0 || b[len(b)-1] < '0' || b[len(b)-1] > '9' {
			b = append(b, '1')
		}
	}
	return string(append(b, t.tail...)), len(t.parts) > 0 && len(t.parts[0].before) == 0
}
