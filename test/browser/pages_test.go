package browser

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

// TestPages opens reports that were filled in by hand, for what a short real run cannot give.
func TestPages(t *testing.T) {
	dir := workshop(t, "./internal/render/html/testdata/pages")
	cmd := exec.CommandContext(t.Context(), filepath.Join(dir, "pages"))
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	browser := startBrowser(t)
	for name, checks := range map[string][]func(tab){
		"outage":   {tellsTheOutage, heatMapIsMarked, graphPicksLinks, causeLeadsToItsSpan, waterfallZooms},
		"faults":   {missedLimitIsLabelled, faultsAreShown},
		"invalid":  {func(p tab) { p.shows("header", "INVALID", "UNCAPPED"); p.shows("#verdict", "not ready") }},
		"capacity": {boundIsDrawn, causeLeadsToItsSpan},
		"fit":      {boundIsDrawn},
		"report":   {causeLeadsToItsSpan},
		"bisect":   {causeLeadsToTheComparison},
		"trend":    {causeLeadsToTheComparison},
	} {
		t.Run(name, func(t *testing.T) {
			page := open(browser, t, filepath.Join(dir, name+".html"))
			suitsEveryScreen(page)
			for _, check := range checks {
				check(page)
			}
			page.expect("no element made from a name", `!document.querySelector("img")`)
		})
	}
}

func tellsTheOutage(p tab) {
	p.shows("#verdict > :first-child", "Since 14:05, payments charge fails")
	p.shows("#verdict", "14:05:00 UTC+01:00", "of failing requests", "would fail on this", "span(charge).errors < 1%")
	p.shows("#spans", "Base p50", "+900%", "of base p50")
}

func heatMapIsMarked(p tab) {
	p.shows("#heat", "--at 14:05:00", "shift 14:05:10", "errors from 14:05:20", "with a failed span")
	p.expect("cells, and errors in the later half", `document.querySelector("#heat .area.bad").getBBox().x > 500 && [...document.querySelectorAll("#heat .area.c0")].some(a => a.getBBox().width > 999)`)
	p.focus("#heat .plot")
	p.press(kb.End)
	p.shows("#tip", "14:09:50", "202 requests", "23 with a failed span")
}

func graphPicksLinks(p tab) {
	p.expect("the callee right of its caller", `(x => x("frontend") < x("checkout") && x("checkout") < x("payments"))(s => document.querySelector(".node[title=" + s + "]").offsetLeft)`)
	p.expect("one link with errors and one changed", `document.querySelectorAll(".edge.bad, .edge.warn").length == 2`)
	p.shows("#services", markup, "ten times slower", "Base p50")
	p.focus(".node[title=payments]")
	p.press(kb.Enter)
	p.shows("#services output", "2 of 8 rows")
	p.expect("the other links fade", `document.querySelectorAll(".edge.faded").length == 6`)
	p.press(kb.Enter)
	p.expect("all links again", `document.querySelectorAll("#services tbody tr").length == 8`)
}

func causeLeadsToItsSpan(p tab) {
	p.expect("no id without a waterfall", `!document.body.innerText.includes("undrawn")`)
	p.focus(".causes a")
	p.press(kb.Enter, kb.Enter)
	p.shows(".span", "charge", "server", "error", "card declined "+markup, "20ms into the trace", "50ms", "card.kind", "visa", "Event at 69ms: exception")
	suitsEveryScreen(p)
	p.press(kb.Escape, kb.ArrowUp)
	p.expect("the details close", `!document.querySelector(".span")`)
	p.shows(":focus", markup)
	p.expect("the focus shows", `getComputedStyle(document.activeElement).outlineStyle == "solid"`)
}

func waterfallZooms(p tab) {
	share := func(when string, low, high float64) {
		p.Helper()
		got := eval[float64](p, `(bar => bar.offsetWidth / bar.parentNode.offsetWidth)(document.querySelector(".failed .track i"))`)
		if got < low || got > high {
			p.Errorf("%s, the span takes %.3f of the width, want %.2f to %.2f", when, got, low, high)
		}
	}
	share("at first", 0.49, 0.51)
	p.shows(".row.later", "send receipt")
	p.press("0")
	share("in the whole trace", 0, 0.01)
	p.shows(".ruler", "30s")
	p.press("1", "-")
	share("zoomed out once", 0.24, 0.26)
	p.click(".row.failed")
	p.click(".span button")
	share("zoomed to it", 0.89, 0.92)
}

func causeLeadsToTheComparison(p tab) {
	p.follow(".causes a")
	p.expect("an open waterfall", `document.querySelector(".waterfall:target").open`)
}

func missedLimitIsLabelled(p tab) {
	for _, section := range []string{"#latency", "#time"} {
		p.expect("the label is on top", fmt.Sprintf(`(label => {
			label.scrollIntoView({block: "center"});
			const box = label.getBoundingClientRect();
			return label.innerText.includes("missed p99 < 25ms") && document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2) == label;
		})(document.querySelector("%s .limit.bad span"))`, section))
	}
}

func faultsAreShown(p tab) {
	p.shows("#time", "pause db", "api was killed", "as a share of one core")
	p.shows("#latency", "feed: first message", "feed: gap")
	p.shows("#slos", "of operations")
	p.shows("#settings", "out of memory\n"+markup)
	p.expect("a link to the comparison", `document.querySelector("#verdict a").getAttribute("href") == "./../report.html"`)
}

func boundIsDrawn(p tab) {
	p.shows("#curve .chart", "errors < 1%", "of operations", "limit 1%")
	p.expect("failed probes above the limit, and the rest under it", `(chart => [...chart.querySelectorAll(".dot")].filter(dot =>
		dot.matches(".bad") == dot.offsetTop < chart.querySelector(".limit").offsetTop).length == 5)(document.querySelector("#curve .chart"))`)
}
