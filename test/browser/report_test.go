package browser

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/chromedp/chromedp"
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

// makeReports runs perfcage on the shop and returns the folder that it worked in. The runs are
// uncapped, so that the suite needs no cgroup.
func makeReports(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for _, build := range [][]string{{"-C", "../..", "-o", dir, "./cmd/perfcage"}, {"-o", dir, "./testdata/shop"}} {
		if out, err := exec.CommandContext(t.Context(), "go", append([]string{"build"}, build...)...).CombinedOutput(); err != nil {
			t.Fatalf("go build: %v\n%s", err, out)
		}
	}
	for name, content := range map[string]string{
		"run.yaml":  fmt.Sprintf(scenario, markup, 8000, "2s"),
		"base.yaml": fmt.Sprintf(scenario, markup, 8000, "300ms"),
		"head.yaml": fmt.Sprintf(scenario, markup, 60000, "300ms"),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	perfcage := func(code int, args ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), filepath.Join(dir, "perfcage"), args...)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "PERF_UNCAPPED=1", "PERF_LOCK=" + dir}
		if out, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != code {
			t.Fatalf("perfcage %q: %v, want exit %d\n%s", args, err, code, out)
		}
	}
	perfcage(1, "run", "run.yaml")
	perfcage(0, "analyze", "_artifacts/checkout/latest/spans.jsonl", "--html", "spans.html")
	perfcage(1, "summary", "_artifacts/checkout/latest")
	perfcage(1, "compare", "base.yaml", "head.yaml", "--metric", "cpu_per_op")
	return dir
}

func TestReports(t *testing.T) {
	if os.Getenv("PERFCAGE_TEST_BROWSER") != "1" {
		t.Skip("opt-in suite: set PERFCAGE_TEST_BROWSER=1")
	}
	dir, browser := makeReports(t), startBrowser(t)
	for name, c := range map[string]struct {
		file  string
		check func(tab)
	}{
		"run":        {"_artifacts/checkout/latest/report.html", func(p tab) { namesAreText(p); chartsAnswerThePointer(p); flameGraphZooms(p) }},
		"comparison": {"_artifacts/checkout-compare/latest/report.html", growthIsRed},
		"spans":      {"spans.html", namesAreText},
		"index":      {"_artifacts/index.html", linksToTheRun},
	} {
		t.Run(name, func(t *testing.T) {
			page := open(browser, t, filepath.Join(dir, c.file))
			suitsEveryScreen(page)
			c.check(page)
		})
	}
}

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
	p.screenshot("phone")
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
	at := eval[[]float64](p, `(box => [box.x + 100, box.y + 20])(document.querySelector(".time .plot").getBoundingClientRect())`)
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
	p.do(chromedp.Click(chromedp.CSS(".tools button")))
	if reset := share(); reset != before {
		p.Errorf("the reset left the frame at %.2f of the width, not %.2f", reset, before)
	}
	p.do(chromedp.SendKeys(chromedp.CSS(".tools input"), "PRICE"))
	p.expect("the search marks the frame", `document.querySelector('`+frame+`').classList.contains("found")`)
}

func growthIsRed(p tab) {
	p.expect("a red frame", `(([r, , b]) => r > 1.3 * b)(getComputedStyle(document.querySelector('`+frame+`')).backgroundColor.match(/\d+/g))`)
}

func linksToTheRun(p tab) {
	p.do(chromedp.Navigate(eval[string](p, `document.querySelector("#runs a").href`)))
	p.expect("the run's report", `document.title.startsWith("fail: checkout")`)
}
