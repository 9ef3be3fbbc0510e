package browser

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func (p tab) search(words string) {
	p.Helper()
	p.focus("#spans input")
	p.expect("the old words are selected", `(document.activeElement.select(), true)`)
	p.press(words)
}

// back goes back, and waits until the page has been drawn there.
func (p tab) back() {
	p.Helper()
	const goBack = `new Promise(done => {
		addEventListener("hashchange", () => requestAnimationFrame(() => requestAnimationFrame(() => done(true))), {once: true});
		history.back();
	})`
	params := runtime.EvaluateParams{Expression: goBack, AwaitPromise: new(true)}
	if _, err := chromedp.Call(p.ctx, runtime.Evaluate, params); err != nil {
		p.Fatal(err)
	}
}

func rowLeadsToItsExamples(t *testing.T, d desk) {
	p := d.analyze(t, portal(func(second int) (int, bool) {
		if second%40 == 0 {
			return 200, false
		}
		return 5, second%40 == 1
	}))
	p.search("portal /quote")
	if got := p.texts("#spans .examples a"); !slices.Equal(got, []string{"slow", "typical", "failed"}) {
		t.Fatalf("the examples are %q", got)
	}
	slow, typical, failed := p.lead("#spans .examples a", 0), p.lead("#spans .examples a", 1), p.lead("#spans .examples a", 2)
	if slow.Ms < 250 || typical.Ms < 55 || typical.Ms > 60 || typical.Failed || !failed.Failed {
		t.Errorf("slow is %+v, typical %+v and failed %+v", slow, typical, failed)
	}
	for _, got := range []marked{slow, typical, failed} {
		if got.Name != "GET /quote" || !got.InView {
			t.Errorf("%+v", got)
		}
	}
	p.press(kb.Enter)
	p.shows(".span", "connection refused")
	suitsEveryScreen(p)
}

func largeSystemHasItsExamples(t *testing.T, d desk) {
	const routes, services = 6, 50
	s := new(sheet)
	for n := range 600 {
		s.add(n, 1, 0, "edge", fmt.Sprintf("GET /%c", 'a'+n%routes), "server", 0, 900, "")
		for k := range services {
			took := 2 + (n*n*31+k*k*17+n*k)%1009*((n*13+k*7)%101)/400
			s.add(n, 2+k, 1, fmt.Sprint("service-", k), fmt.Sprintf("handle-%c", 'a'+n%routes), "server", 10*k, took, map[bool]string{true: "no"}[n/routes == k])
		}
	}
	p := d.analyze(t, s)
	p.click("#spans .scroll ~ .tools button")
	if got, want := len(p.texts("#spans .examples a")), routes*(2+3*services); got != want {
		t.Errorf("%d examples, want %d", got, want)
	}
	name, service := p.texts("#spans tr:last-child td > span")[0], p.texts("#spans tr:last-child td > small")[0]
	for n := range 3 {
		if got := p.lead("#spans tr:last-child .examples a", n); got.Name != name || got.Service != service || !got.InView {
			t.Errorf("the last row, of %s %s, leads to %+v", service, name, got)
		}
		p.back()
		p.expect("back at the row", `(box => box.top > 0 && box.bottom < innerHeight)(document.querySelector("#next").getBoundingClientRect())`)
	}
}

func examplesShowTheirCause(t *testing.T, d desk) {
	// Half of the queries are slow, their names have ids, and a quick one stands beside each.
	s := portal(func(second int) (int, bool) { return 5 + 150*(second/300)*(second%2), false })
	for n := range 600 {
		s.add(n, 7, 3, "cart-db", "ping", "server", 2, 1, "")
	}
	for _, flags := range [][]string{{"--at", "14:05Z"}, nil} {
		p := d.analyze(t, s, flags...)
		p.shows("#verdict > :first-child", "cart-db")
		const examples = ".causes li:first-child a"
		if len(p.texts(examples)) == 0 {
			t.Fatalf("%q: no examples", flags)
		}
		for n := range p.texts(examples) {
			if got := p.lead(examples, n); got.Service != "cart-db" || !strings.HasPrefix(got.Name, "read /rows/") || got.Ms < 150 || !got.InView {
				t.Errorf("%q: example %d leads to %+v", flags, n, got)
			}
		}
	}
}

func waterfallKeepsLooseSpans(t *testing.T, d desk) {
	s := new(sheet)
	for n := range 3 {
		s.add(n, 1, 0, "web", "POST /order", "server", 1, 600, "")
		for k := range 300 {
			s.add(n, 10+k, 1, "web", "step", "internal", 1+2*k, 2, "")
		}
		s.add(n, 2, 1, "web", "publish", "producer", 601, 0, "")
		s.add(n, 3, 2, "mail", "send receipt", "consumer", 9000, 1, "")
		s.add(n, 4, 999, "audit", "archive", "server", 0, 1, "")
	}
	p := d.analyze(t, s)
	p.expect("every waterfall has both", `[...document.querySelectorAll(".waterfall")].every(w => w.querySelector(".async") && w.querySelector(".orphan"))`)
	p.shows(".waterfall summary", "POST /order, 600ms")
	p.click(".waterfall[open] .async")
	p.shows(".span", "send receipt", "did not wait for it")
	p.click(".waterfall[open] .orphan")
	p.shows(".span", "archive", "is not among the spans")
	p.expect("a span past the view says where it is", `getComputedStyle(document.querySelector(".async .track"), "::after").content.includes("starts at 9s")`)
	mail := slices.Index(p.texts("#spans tbody td:first-child small"), "mail")
	if got := p.lead(fmt.Sprintf("#spans tr:nth-child(%d) .examples a", mail+1), 0); got.Name != "send receipt" || !got.InView {
		t.Errorf("%+v", got)
	}
	p.expect("a short span at the very end has a bar", `(bar => bar.offsetLeft + 2 <= bar.parentNode.offsetWidth)(document.querySelector(".row.blamed i"))`)
	p.screenshot("light")
}

func longNameCanBeRead(t *testing.T, d desk) {
	name := "report of " + strings.Repeat("orders and ", 20) + "the end"
	s := new(sheet)
	s.add(0, 1, 0, "web", "GET /", "server", 0, 9, "")
	s.add(0, 2, 1, "web", name, "internal", 1, 7, "")
	p := d.analyze(t, s)
	p.expect("it is whole under the pointer", fmt.Sprintf(`document.querySelector(".waterfall[open] button.row + button.row").title == %q`, name))
	p.click(".waterfall[open] button.row + button.row")
	p.shows(".span", name)
	p.expect("nothing of it is hidden there", `(dd => dd.scrollWidth <= dd.clientWidth && dd.scrollHeight <= dd.clientHeight)(document.querySelector(".span dd"))`)
}
