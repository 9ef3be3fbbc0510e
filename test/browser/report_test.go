package browser

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const markup = `</script><img src=x onerror=alert(1)>`

// frame selects the function in which the shop spends its CPU time.
const frame = `.frames button[aria-label="main.price"]`

const scenario = `
name: checkout
trace: true
processes:
  - name: api
    command: [./shop, -addr, "${api.addr}", -query, %q, -rounds, %d]
    ready: {tcp: "${api.addr}", stable: 0}
    pprof: "http://${api.addr}/debug/pprof"
load: {concurrency: 3, duration: %s, http: {url: "http://${api.addr}/checkout"}}
slos: ["p50 < 1s", "p99 < 25ms"]
`

// hopeless misses a span's SLO at every rate.
const hopeless = `
name: slow
trace: true
processes: [{name: api, command: [./shop, -addr, "${api.addr}"], ready: {tcp: "${api.addr}", stable: 0}}]
load: {rate: 20, duration: 500ms, http: {url: "http://${api.addr}/checkout"}}
slos: ['span("db.query stock").p50 < 1us']
`

// makeReports runs perfcage on the shop and returns the folder that it worked in. The runs are
// uncapped, so that the suite needs no cgroup.
func makeReports(t *testing.T) string {
	t.Helper()
	dir := workshop(t, "./cmd/perfcage")
	build(t, "-o", dir, "./testdata/shop")
	for name, content := range map[string]string{
		"slow.yaml": hopeless,
		"run.yaml":  fmt.Sprintf(scenario, markup, 8000, "2s"),
		"base.yaml": fmt.Sprintf(scenario, markup, 8000, "300ms"),
		"head.yaml": fmt.Sprintf(scenario, markup, 60000, "300ms"),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	perfcage(t, dir, 1, "run", "run.yaml")
	perfcage(t, dir, 0, "analyze", "_artifacts/checkout/latest/spans.jsonl", "--html", "spans.html")
	perfcage(t, dir, 1, "compare", "base.yaml", "head.yaml", "--metric", "cpu_per_op")
	perfcage(t, dir, 1, "capacity", "slow.yaml")
	perfcage(t, dir, 1, "summary", "_artifacts")
	return dir
}

func TestReports(t *testing.T) {
	dir, browser := makeReports(t), startBrowser(t)
	for name, c := range map[string]struct {
		file  string
		check func(tab)
	}{
		"run": {"_artifacts/checkout/latest/report.html", func(p tab) {
			namesAreText(p)
			chartsAnswerThePointer(p)
			flameGraphZooms(p)
			flameSearchListsAndClears(p)
		}},
		"search":     {"_artifacts/slow-capacity/latest/report.html", func(p tab) { p.shows("#curve .chart", "What ended the search", "db.query stock") }},
		"comparison": {"_artifacts/checkout-compare/latest/report.html", growthIsRed},
		"spans":      {"spans.html", namesAreText},
		"index":      {"_artifacts/index.html", linksThereAndBack},
	} {
		t.Run(name, func(t *testing.T) {
			page := open(browser, t, filepath.Join(dir, c.file))
			suitsEveryScreen(page)
			c.check(page)
		})
	}
}

// brokenWords lists the words that lie on two lines. Longer runs of letters are ids, which may wrap.
const brokenWords = `(() => {
	const broken = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = new Range();
	while (texts.nextNode()) {
		for (const word of texts.currentNode.data.matchAll(/(?<![\w.\/])[a-z]{2,21}(?![\w.\/])/gi)) {
			range.setStart(texts.currentNode, word.index);
			range.setEnd(texts.currentNode, word.index + word[0].length);
			if (new Set([...range.getClientRects()].map(box => box.top)).size > 1) broken.push(word[0]);
		}
	}
	return broken;
})()`

func suitsEveryScreen(p tab) {
	const red = `parseInt(getComputedStyle(document.body).backgroundColor.slice(4))`
	p.scheme("dark")
	p.expect("a dark page", red+" < 50")
	p.screenshot("dark")
	p.scheme("light")
	p.expect("a light page", red+" > 200")
	p.screenshot("light")
	p.do(chromedp.EmulateViewport(375, 700))
	p.expect("no sideways scrolling on a phone", `document.documentElement.scrollWidth <= 375`)
	p.do(chromedp.EmulateViewport(390, 700))
	if broken := eval[[]string](p, brokenWords); len(broken) > 0 {
		p.Errorf("words broken on a phone: %q", broken)
	}
	p.screenshot("phone")
	p.scheme("dark")
	p.screenshot("phone-dark")
	p.scheme("light")
	p.do(chromedp.EmulateViewport(1100, 800))
}

func namesAreText(p tab) {
	p.expect("no element made from a name", `!document.querySelector("img")`)
	for _, section := range []string{"paths", "traces", "spans"} {
		p.expect("the name is shown", fmt.Sprintf(`document.getElementById(%q).innerText.includes(%s)`, section, strconv.Quote(markup)))
	}
}

func chartsAnswerThePointer(p tab) {
	// Scrolling hides the tooltip, so the window is made tall enough to need none.
	p.do(chromedp.EmulateViewport(1100, 2000))
	at := eval[[]float64](p, `(box => [box.x + 100, box.y + 20])(document.querySelector("#time .plot").getBoundingClientRect())`)
	p.do(chromedp.MouseClickXY(at[0], at[1]))
	p.expect("a tooltip", `/p99 +[\d.]+/.test(document.getElementById("tip").innerText)`)
	p.expect("one cursor across the charts", `document.querySelectorAll(".time .cursor:not([hidden])").length > 1`)
}

func flameGraphZooms(p tab) {
	share := func() float64 {
		return eval[float64](p, `(f => f.offsetWidth / f.parentNode.clientWidth)(document.querySelector('`+frame+`'))`)
	}
	before := share()
	p.do(chromedp.Click(chromedp.CSS(frame)))
	if after := share(); before > 0.99 || after < 0.99 {
		p.Errorf("a click took the frame from %.2f to %.2f of the width", before, after)
	}
	p.do(chromedp.Click(chromedp.CSS(".flame .tools button")))
	if reset := share(); reset != before {
		p.Errorf("the reset left the frame at %.2f of the width, not %.2f", reset, before)
	}
	p.do(chromedp.SendKeys(chromedp.CSS(".flame input"), "PRICE"))
	p.expect("the search marks the frame", `document.querySelector('`+frame+`').classList.contains("found")`)
}

func growthIsRed(p tab) {
	p.expect("a red frame", `(([r, , b]) => r > 1.3 * b)(getComputedStyle(document.querySelector('`+frame+`')).backgroundColor.match(/\d+/g))`)
}

func flameSearchListsAndClears(p tab) {
	p.shows(".flame output", "1 function matches", "% of this profile")
	p.shows(".matches", "main.price")
	p.focus(".flame input")
	p.press(kb.Tab, kb.Enter)
	p.expect("a cleared search", `!document.querySelector(".found, .matches li") && document.activeElement.value === ""`)
	p.press(kb.Tab, kb.ArrowDown, kb.Enter)
	p.expect("a zoom from the keyboard", `!document.querySelector(".flame .tools button").disabled`)
}

func linksThereAndBack(p tab) {
	p.expect("three reports, each once", `(links => links.length == 3 && new Set(links).size == 3)([...document.querySelectorAll("main a")].map(a => a.href))`)
	for link, title := range map[string]string{"#runs a": "fail: checkout", `#studies a[href*="-compare"]`: "regression: ", `#studies a[href*="-capacity"]`: ": slow"} {
		p.follow(link)
		p.expect("the report", fmt.Sprintf(`document.title.includes(%q)`, title))
		p.follow("#up")
		p.shows("h1", "All runs")
	}
}
