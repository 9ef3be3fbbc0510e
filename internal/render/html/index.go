package html

import (
	"html/template"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/render/stages"
	"github.com/perfcage/perfcage/internal/text/units"
)

// IndexTitle heads the index.
const IndexTitle = "All runs"

// Index writes the page over a suite's runs, and over the others that are kept, for a file in dir.
func Index(w io.Writer, dir string, all []stages.Stage, kept []Kept) error {
	p := page{Title: IndexTitle, Verdict: only(len(all) > 0, string(stages.Verdict(all)))}
	runs := table{Head: []string{"", "Run", "p50", "p99", "CPU per op", "Peak memory"}}
	var failures []string
	for _, s := range all {
		if s.Run != nil && p.Subtitle == "" {
			p.Subtitle = joined(" · ", host(s.Run.Host), only(!s.Uncapped, limits(s.Run.Cap.Applied)), date(s.Run.Epoch))
		}
		if s.Uncapped {
			p.Flags = []string{"UNCAPPED"}
		}
		if s.Outcome() != analyze.Pass {
			failures = append(failures, s.Name()+": "+strings.Join(s.Why(), "\n"))
		}
		if s.Run == nil && s.Comparison != nil { // a comparison that followed no run is among the studies
			continue
		}
		p50, p99, cpu := s.Figures()
		var origin string
		if s.Run != nil {
			origin = figure.Origin(s.Run.Origin)
		}
		runs.row(
			pill(s.Outcome()), cell{Text: s.Name(), Detail: origin, Class: "name", Href: pageLink(dir, s.Dir)},
			num(p50), wide(num(p99)), wide(num(cpu)), wide(num(only(s.Resources.Measured, units.Size(s.Resources.PeakMemory)))),
		)
	}
	p.add("verdict", "", lead(only(len(all) > 0, stages.Tally(all)+".")), list("warnings", failures))
	p.add("base", "Against the base", comparisons(dir, all))
	p.add("stages", "Medians", stageBars(all))
	p.add("runs", "Runs", runs.block())
	p.add("studies", "Studies", studyTable(dir, kept))
	p.add("history", "Over time", overTime(dir, kept)...)
	return p.write(w)
}

// comparisons has a row for each run that was set against a base.
func comparisons(dir string, all []stages.Stage) block {
	t := table{Head: []string{"", "Run", "Finding"}}
	for _, s := range all {
		if c := s.Comparison; c != nil && s.Run != nil {
			t.row(pill(c.Verdict), cell{Text: s.Name(), Class: "name", Href: pageLink(dir, c.Dir)}, cell{Detail: c.Summary})
		}
	}
	return t.block()
}

// reportLink is the address of a run's report from a page in dir.
func reportLink(dir, run string) string {
	if run == "" { // as for most cells of a table, and a link takes system calls
		return ""
	}
	return link(dir, filepath.Join(run, "report.html"))
}

// pageLink is reportLink for a run that may have been killed before it had a page.
func pageLink(dir, run string) string {
	_, err := os.Stat(filepath.Join(run, "report.html"))
	return only(err == nil, reportLink(dir, run))
}

func link(dir, file string) string {
	from, fromErr := filepath.Abs(dir)
	to, toErr := filepath.Abs(file)
	rel, err := filepath.Rel(from, to)
	if fromErr != nil || toErr != nil || err != nil {
		return ""
	}
	return (&url.URL{Path: "./" + filepath.ToSlash(rel)}).String()
}

var upLink = regexp.MustCompile(`(?m)^<a id="up" .*</a>$`)

// LinkUp is a page in dir with its link to the file above it, which may be written later than the page.
func LinkUp(page []byte, dir, above, label string) []byte {
	at := upLink.FindIndex(page)
	if at == nil {
		return page
	}
	anchor := `<a id="up" href="` + template.HTMLEscapeString(link(dir, above)) + `">← ` + template.HTMLEscapeString(label) + `</a>`
	return slices.Concat(page[:at[0]], []byte(anchor), page[at[1]:])
}

// mostBars is how many runs a chart can still tell apart.
const mostBars = 40

// stageBars draws the median of each run of a suite.
func stageBars(all []stages.Stage) block {
	var drawn []stages.Stage
	longest := 1.0
	for _, s := range first(all, mostBars) {
		if s.Verdict != analyze.Invalid && s.Load.OK > 0 {
			drawn, longest = append(drawn, s), max(longest, float64(s.Load.P50))
		}
	}
	c := barChart{Title: "Median latency, from one run each"}
	for _, s := range drawn {
		b := bar{Width: float64(s.Load.P50) / longest, Label: duration(s.Load.P50), Class: "c1"}
		c.Rows = append(c.Rows, barRow{Name: s.Name(), Bars: []bar{b}})
	}
	return when(len(drawn) > 2, block{"bars", c})
}
