// Package html renders reports as single files that work offline.
//
// A report becomes a page of sections, and a section is a list of blocks, each drawn by the
// template of its name in page.html. Users' text reaches the page only through html/template, and
// the script only ever assigns it to textContent. Everything but flame graphs, a span's details, the later
// waterfalls and the later rows of a long table is drawn here, so a viewer that blocks scripts still shows it.
package html

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/document"
	"github.com/perfcage/perfcage/internal/text"
)

// A page stays under 3 MB: past bulkBytes it takes only small blocks, and past pageBytes none.
const (
	bulkBytes  = 2_500_000
	pageBytes  = 2_880_000
	smallBlock = 50_000
	textRunes  = 400
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed explore.css
	exploreStyle string
	//go:embed script/*.js
	scripts embed.FS
)

// joinScripts makes one script of the files, in the order of their names. Functions are hoisted, so
// a file may call any other's; but as it loads, it may read only the constants of those before it.
func joinScripts() string {
	var b strings.Builder
	b.WriteString("\"use strict\";\n")
	names, _ := fs.Glob(scripts, "script/*.js") // embedded files can always be read
	for _, name := range names {
		source, _ := scripts.ReadFile(name)
		b.Write(source)
	}
	return b.String()
}

var templates = sync.OnceValue(func() *template.Template {
	script := joinScripts()
	hash := sha256.Sum256([]byte(script))
	return template.Must(template.New("").Funcs(template.FuncMap{
		"t":      plain,
		"pct":    percent,
		"pieces": pieces,
		"lines":  func(s string) string { return text.SafeLines(clip(s, textRunes), "") },
		"style":  func() template.CSS { return template.CSS(style + exploreStyle) },
		"script": func() template.JS { return template.JS(script) },
		"policy": func() string {
			return "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'"
		},
	}).Parse(markup))
})

// plain makes one line of bounded length of a user's text.
func plain(s string) string { return text.Safe(clip(s, textRunes)) }

var joint = regexp.MustCompile(`[/._:]\pL`)

// pieces cuts a name after its punctuation, where it may wrap without breaking a word.
func pieces(s string) (parts []string) {
	s, from := plain(s), 0
	for _, at := range joint.FindAllStringIndex(s, -1) {
		parts, from = append(parts, s[from:at[0]+1]), at[0]+1
	}
	return append(parts, s[from:])
}

// clip counts runes and not columns, since a run of zero-width characters has bytes too.
func clip(s string, runes int) string {
	for at := range s {
		runes--
		if runes < 0 {
			return s[:at] + "…"
		}
	}
	return s
}

// percent prints a fraction as a CSS length, held within the box.
func percent(fraction float64) template.CSS {
	if !(fraction > 0) {
		return "0%"
	}
	return template.CSS(strconv.FormatFloat(min(fraction, 1)*100, 'f', 2, 64) + "%")
}

// The tones, as the CSS classes of charts and tiles.
const good, bad, warn = string(document.Good), string(document.Bad), string(document.Warn)

func toneOf(verdict string) string { return string(document.ToneOf(analyze.Verdict(verdict))) }

type page struct {
	Title, Subtitle string
	Verdict         string
	Flags           []string // such as UNCAPPED
	Sections        []section

	document *document.Document // nil for the index
	dir      string
	traces   *gallery // the waterfalls to which its tables lead
}

// Tone colours the verdict.
func (p page) Tone() string { return toneOf(p.Verdict) }

type section struct {
	ID, Title string
	blocks    []block
	Body      template.HTML
}

// A block is a template's name and its data. The zero block draws nothing.
type block struct {
	template string
	data     any
}

// drawNow draws a block ahead of its page, which then keeps room for it, and returns its size. One
// that cannot be drawn is left for the page to report.
func (b block) drawNow() (block, int) {
	var out strings.Builder
	if err := templates().ExecuteTemplate(&out, b.template, b.data); err != nil {
		return b, 0
	}
	return block{"drawn", template.HTML(out.String())}, out.Len()
}

// reserved is the size of the blocks that are already drawn.
func (p *page) reserved() (size int) {
	for _, s := range p.Sections {
		for _, b := range s.blocks {
			drawn, _ := b.data.(template.HTML)
			size += len(drawn)
		}
	}
	return size
}

// add appends a section of these blocks and then the document's, unless all its blocks are empty. Notes alone do not make a section.
func (p *page) add(id, title string, blocks ...block) {
	blocks = append(blocks, p.ofSection(id)...)
	p.addWhole(id, title, blocks...)
}

// addWhole is add for a section whose blocks from the document are among those given.
func (p *page) addWhole(id, title string, blocks ...block) {
	for _, b := range blocks {
		if b.template != "" && b.template != "note" {
			p.Sections = append(p.Sections, section{ID: id, Title: title, blocks: blocks})
			return
		}
	}
}

func (p *page) write(w io.Writer) error {
	p.addUnplaced()
	size := p.reserved()
	var one bytes.Buffer
	for i := range p.Sections {
		var body bytes.Buffer
		trimmed := false
		for _, b := range p.Sections[i].blocks {
			if drawn, ok := b.data.(template.HTML); ok || b.template == "" {
				body.WriteString(string(drawn))
				continue
			}
			one.Reset()
			if err := templates().ExecuteTemplate(&one, b.template, b.data); err != nil {
				return err
			}
			if after := size + one.Len(); after > pageBytes || after > bulkBytes && one.Len() > smallBlock {
				trimmed = true
				continue
			}
			size += one.Len()
			body.Write(one.Bytes())
		}
		if trimmed {
			body.WriteString(`<p class="note">Part of this section is left out, to keep the page small.</p>`)
		}
		p.Sections[i].Body = template.HTML(body.String())
	}
	one.Reset()
	if err := templates().ExecuteTemplate(&one, "page", p); err != nil {
		return err
	}
	_, err := w.Write(one.Bytes())
	return err
}

// File knows a page that perfcage wrote.
var File = regexp.MustCompile(`(?s)^<!DOCTYPE html>.* · perfcage</title>`)
