package html

import (
	"cmp"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/render/document"
)

// newPage begins the page of a document, whose report lies in dir.
func newPage(d *document.Document, subtitle, dir string) *page {
	return &page{Title: d.Title, Subtitle: subtitle, Verdict: string(d.Verdict), Flags: d.Flags, document: d, dir: dir}
}

// open adds the first section: the lead, the reasons, the causes and the doubts. first goes before the causes, and last after it all.
func (p *page) open(links linker, reasonsClass string, first []block, last ...block) {
	var blocks []block
	for _, sentence := range p.document.Lead {
		blocks = append(blocks, lead(sentence))
	}
	remarks := p.document.Remarks()
	blocks = slices.Concat(blocks, []block{list(reasonsClass, remarks.Reasons)}, first)
	doubts := slices.Clone(remarks.Warnings)
	for _, why := range document.All[document.Explanation](p.document, document.HTML) {
		blocks = append(blocks, when(len(why.Causes) > 0 || why.Due, heading(why.Heading)), when(len(why.Causes) == 0 && why.Due, note(document.NoCause)),
			causes(why.Causes, links), markers(why.Markers))
		if shift := why.Shift; shift != nil {
			blocks = append(blocks, heading(shift.Text), causes(shift.Causes, links), markers(shift.Markers))
		}
		doubts = append(doubts, why.Hints...)
	}
	p.add("verdict", "", slices.Concat(blocks, []block{list("warnings", doubts)}, last)...)
}

// ofSection draws the document's blocks of a section.
func (p *page) ofSection(id string) (blocks []block) {
	for _, b := range cmp.Or(p.document, &document.Document{}).Blocks {
		if b.Section != id || !b.For.Has(document.HTML) {
			continue
		}
		switch content := b.Content.(type) {
		case *document.Table:
			blocks = append(blocks, p.table(content.In(document.HTML)), note(content.Footer))
		case document.Facts:
			blocks = append(blocks, facts(content...))
		case document.Code:
			blocks = append(blocks, code(content.Title, content.Body))
		}
	}
	return blocks
}

// addUnplaced gives a section to each block for which the page has named none.
func (p *page) addUnplaced() {
	for _, b := range cmp.Or(p.document, &document.Document{}).Blocks {
		if b.Section != "" && !slices.ContainsFunc(p.Sections, func(s section) bool { return s.ID == b.Section }) {
			p.add(b.Section, strings.ToUpper(b.Section[:1])+b.Section[1:])
		}
	}
}

var kindClasses = map[document.Kind]string{document.Number: "num", document.Name: "name", document.State: "pill"}

func (p *page) table(from *document.Table) block {
	t := table{Title: from.Title, Fold: from.Fold}
	for _, column := range from.Columns {
		t.Head = append(t.Head, column.Head)
	}
	for _, row := range from.Rows {
		cells := make([]cell, len(row))
		for k, c := range row {
			column := from.Columns[k]
			class := joined(" ", cmp.Or(only(c.Interval != nil, "whisker"), kindClasses[column.Kind]), string(c.Tone), only(column.Wide, "wide"))
			cells[k] = cell{Text: c.Text, Detail: c.Detail, Phone: c.Phone, Class: class, Href: reportLink(p.dir, c.Dir), Bar: c.Bar, Whisker: c.Interval}
			if len(c.Examples) > 0 {
				cells[k].Links = p.traces.exampleLinks(c.Examples)
			}
			if c.Trace != "" {
				cells[k].Href = p.traces.href(c.Trace)
			}
		}
		t.row(cells...)
	}
	return t.block()
}
