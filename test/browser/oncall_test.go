package browser

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// A sheet is spans in CSV. Trace n begins n seconds after 14:00 UTC, and its times are in milliseconds from then.
type sheet struct{ strings.Builder }

func (s *sheet) add(trace, id, parent int, service, name, kind string, from, took int, failure string) {
	if s.Len() == 0 {
		s.WriteString("trace_id,span_id,parent_span_id,service,name,kind,start,duration_ms,status,status_message\n")
	}
	start := time.Date(2026, 3, 2, 14, 0, trace, from*1e6, time.UTC).Format(time.RFC3339Nano)
	parentID, status := "", "OK"
	if parent > 0 {
		parentID = fmt.Sprintf("%016x", parent)
	}
	if failure != "" {
		status = "ERROR"
	}
	fmt.Fprintf(s, "%032x,%016x,%s,%s,%s,%s,%s,%d,%s,%s\n", trace+1, id, parentID, service, name, kind, start, took, status, failure)
}

// A desk is a folder with the command in it, and a browser.
type desk struct {
	dir     string
	browser context.Context
}

// analyze opens the page that the command makes of a sheet, which must be under 3 MB. The local zone is not UTC.
func (d desk) analyze(t *testing.T, s *sheet, flags ...string) tab {
	t.Helper()
	name := filepath.Join(d.dir, filepath.Base(t.Name()))
	if err := os.WriteFile(name+".csv", []byte(s.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	perfcageIn(t, "Asia/Tokyo", d.dir, 0, append([]string{"analyze", name + ".csv", "--html", name + ".html"}, flags...)...)
	if info, err := os.Stat(name + ".html"); err != nil || info.Size() >= 3_000_000 {
		t.Fatalf("want a page under 3 MB: %v, %v", info, err)
	}
	return open(d.browser, t, name+".html")
}

// portal is ten minutes in which portal calls cart, which calls cart-db, and then tax. Both of its calls are named GET.
// at says for each second how long cart-db takes, and whether tax is dead.
func portal(at func(second int) (query int, dead bool)) *sheet {
	s := new(sheet)
	for n := range 600 {
		query, dead := at(n)
		query += n * 7 % 3
		tax, failure := 40, ""
		if dead {
			tax, failure = 1, "connection refused"
		}
		s.add(n, 1, 0, "portal", "GET /quote", "server", 0, query+tax+12, failure)
		s.add(n, 2, 1, "portal", "GET", "client", 1, query+6, "")
		s.add(n, 3, 2, "cart", "GET /cart", "server", 2, query+4, "")
		s.add(n, 4, 3, "cart-db", fmt.Sprint("read /rows/", 100_000+query), "server", 3, query, "")
		s.add(n, 5, 1, "portal", "GET", "client", query+9, tax, failure)
		if !dead {
			s.add(n, 6, 5, "tax", "GET /rate", "server", query+10, tax-2, "")
		}
	}
	return s
}

func taxDies(second int) (int, bool) { return 5, second >= 300 }

// A marked is the span that a link led to.
type marked struct {
	Service, Name  string
	Ms             float64
	Failed, InView bool
}

// lead clicks the nth link that a selector finds.
func (p tab) lead(selector string, n int) marked {
	p.Helper()
	p.expect("a link", fmt.Sprintf(`(document.querySelector("#next")?.removeAttribute("id"), document.querySelectorAll(%q)[%d].id = "next")`, selector, n))
	p.click("#next")
	p.expect("one marked span, which has the focus", `document.querySelectorAll(".row.blamed").length == 1 && document.activeElement.matches(".row.blamed")`)
	return eval[marked](p, `(row => {
		const box = row.getBoundingClientRect();
		return {
			Service: row.querySelector("small").textContent, Name: row.querySelector("b").textContent, Failed: row.matches(".failed"),
			Ms: magnitude(row.querySelector(".took").textContent) / 1e6,
			InView: box.top >= 0 && box.bottom <= innerHeight && !row.querySelector(".track").dataset.from,
		};
	})(document.querySelector(".row.blamed"))`)
}

func (p tab) texts(selector string) []string {
	p.Helper()
	return eval[[]string](p, fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.textContent)`, selector))
}

func TestThePageAsAnEngineerOnCallUsesIt(t *testing.T) {
	d := desk{workshop(t, "./cmd/perfcage"), startBrowser(t)}
	for name, check := range map[string]func(*testing.T, desk){
		"a row leads to its examples":     rowLeadsToItsExamples,
		"a large system has its examples": largeSystemHasItsExamples,
		"examples show their cause":       examplesShowTheirCause,
		"the rate is that of the window":  rateIsThatOfTheWindow,
		"there is one time zone":          thereIsOneTimeZone,
		"a dead dependency":               deadDependency,
		"a fast failure is no slowdown":   fastFailureIsNoSlowdown,
		"a waterfall keeps loose spans":   waterfallKeepsLooseSpans,
		"a long name can be read":         longNameCanBeRead,
		"the legend has every colour":     legendHasEveryColour,
		"a service is chosen alone":       serviceIsChosenAlone,
	} {
		t.Run(name, func(t *testing.T) { check(t, d) })
	}
}

func rateIsThatOfTheWindow(t *testing.T, d desk) {
	p := d.analyze(t, portal(func(second int) (int, bool) { return 5, second >= 360 && second < 420 }), "--at", "14:05Z")
	p.shows("#verdict > :first-child", "after 14:05:00 UTC", "in 20% of requests")
	p.shows("#services tbody tr", "portal → tax", "20% of calls fail")
}

func thereIsOneTimeZone(t *testing.T, d desk) {
	zones := regexp.MustCompile(`UTC[+-]\d\d:\d\d|\b(UTC|JST)\b|\dZ\b`)
	for flag, want := range map[string][2]string{
		"": {"JST", "23:"}, "--at=2026-03-02T15:05+01:00": {"UTC+01:00", "15:"}, "--at=23:05": {"JST", "23:"},
	} {
		p := d.analyze(t, portal(taxDies), strings.Fields(flag)...)
		p.lead(".causes a", 0)
		p.click(".row.blamed")
		// A zone's name may be followed by its offset.
		page := regexp.MustCompile(` \(UTC[+-]\d\d:\d\d\)`).ReplaceAllString(eval[string](p, `document.body.innerText`), "")
		if got := slices.Compact(zones.FindAllString(page, -1)); !slices.Equal(got, want[:1]) {
			t.Errorf("%s: the zones are %q", flag, got)
		}
		if got := slices.Compact(regexp.MustCompile(`\b\d\d:`).FindAllString(regexp.MustCompile(`UTC\S+|:\d\d:`).ReplaceAllString(page, ":x"), -1)); !slices.Equal(got, want[1:]) {
			t.Errorf("%s: the hours are %q", flag, got)
		}
	}
}

func deadDependency(t *testing.T, d desk) {
	p := d.analyze(t, portal(taxDies), "--at", "14:05Z")
	if row := p.texts("#services tbody tr:first-child td > :first-child"); !slices.Equal(row[:3], []string{"portal → tax", "300", "300"}) {
		t.Errorf("want 300 calls and 300 errors: %q", row)
	}
	if red := p.texts(".edge.bad:not(.gone) title"); len(red) != 1 || !strings.HasPrefix(red[0], "portal → tax: 300 calls, 300 errors") {
		t.Errorf("the red links are %q", red)
	}
	p.shows(".node.blamed", "tax")
	if got := p.lead(".causes a", 0); !got.Failed || got.Service != "portal" || got.Name != "GET" {
		t.Errorf("want the call that got no answer: %+v", got)
	}
	if slices.Contains(p.texts(".causes .kind"), "more-calls") {
		t.Errorf("the calls are as many as before: %q", p.texts(".causes p"))
	}
	suitsEveryScreen(p)
}

func fastFailureIsNoSlowdown(t *testing.T, d desk) {
	for _, flags := range [][]string{{"--at", "14:05Z"}, nil} {
		p := d.analyze(t, portal(taxDies), flags...)
		// Nothing is slower or more frequent than it was.
		if said := eval[string](p, `document.querySelector("#verdict").innerText`); strings.Contains(said, "up from") {
			t.Errorf("%q: %s", flags, said)
		}
	}
}

func legendHasEveryColour(t *testing.T, d desk) {
	s := portal(func(second int) (int, bool) { return 5 + 50*(second/300), second >= 300 })
	for n := range 600 {
		s.add(n, 7, 1, "ads", "GET /ad", "server", 0, 1, map[bool]string{true: "no ad"}[n%50 == 0])
	}
	p := d.analyze(t, s, "--at", "14:05Z")
	for selector, meaning := range map[string]string{
		"portal → tax": "more calls fail", "cart → cart-db": "latency or calls changed", "portal → ads": "no clear change",
	} {
		got := eval[[]string](p, fmt.Sprintf(`(edge => [...document.querySelectorAll(".graph .legend i")]
			.filter(key => getComputedStyle(key).borderTopColor == getComputedStyle(edge).color && getComputedStyle(key).borderTopStyle == "solid")
			.map(key => key.parentNode.textContent))([...document.querySelectorAll(".edge")].find(e => e.textContent.startsWith(%q)))`, selector))
		if len(got) != 1 || !strings.HasPrefix(got[0], meaning) {
			t.Errorf("the legend has %q for %s, want %q", got, selector, meaning)
		}
	}
	p.shows(".graph .legend", "service of the first cause")
	p.expect("the key has the outline's colour", `getComputedStyle(document.querySelector(".legend .blamed")).borderTopColor == getComputedStyle(document.querySelector(".node.blamed")).borderTopColor`)
}

func serviceIsChosenAlone(t *testing.T, d desk) {
	s := portal(taxDies)
	for n := range 600 {
		s.add(n, 7, 1, "cart-db", "ping", "server", 0, 1, "")
	}
	p := d.analyze(t, s)
	p.click(".node[title=cart]")
	if got := p.texts("#services tbody td:first-child > :first-child"); !slices.Equal(slices.Sorted(slices.Values(got)), []string{"cart → cart-db", "portal → cart"}) {
		t.Errorf("cart's links are %q", got)
	}
	p.expect("only its own links stand out", `document.querySelectorAll(".edge:not(.faded)").length == 2`)
}
