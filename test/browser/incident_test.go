package browser

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
)

// A dump is spans in OTLP JSON, one a line.
type dump struct{ bytes.Buffer }

type object = map[string]any

func (d *dump) add(trace, id, parent int, service, name string, from, took time.Duration) {
	pair := func(key, value string) []object { return []object{{"key": key, "value": object{"stringValue": value}}} }
	at := time.Date(2026, 3, 2, 14, 0, 0, 0, time.UTC).Add(from)
	span := object{
		"traceId": fmt.Sprintf("%032x", trace+1), "spanId": fmt.Sprintf("%016x", id), "name": name, "attributes": pair("db.response.note", markup),
		"startTimeUnixNano": fmt.Sprint(at.UnixNano()), "endTimeUnixNano": fmt.Sprint(at.Add(took).UnixNano()),
	}
	if parent > 0 {
		span["parentSpanId"] = fmt.Sprintf("%016x", parent)
	}
	_ = json.NewEncoder(d).Encode(object{"resourceSpans": []object{{
		"resource": object{"attributes": pair("service.name", service)}, "scopeSpans": []object{{"spans": []object{span}}},
	}}})
}

// analyzed opens the page that the command makes of the dump.
func (d *dump) analyzed(t *testing.T, dir string) string {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, "dump.jsonl"), d.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	perfcage(t, dir, 0, "analyze", "dump.jsonl", "--html", "dump.html")
	path := filepath.Join(dir, "dump.html")
	if info, err := os.Stat(path); err != nil || info.Size() >= 3_000_000 {
		t.Fatalf("want a page under 3 MB: %v, %v", info, err)
	}
	return path
}

func TestAnIncidentIsFollowedToItsSpanInThreeClicks(t *testing.T) {
	const ms = time.Millisecond
	dir := workshop(t, "./cmd/perfcage")
	var d dump
	for i := range 600 {
		at, query := time.Duration(i)*time.Second, 5*ms+time.Duration(i*37%100)*ms/50
		if i >= 300 {
			query += 80 * ms
		}
		d.add(i, 1, 0, "frontend", "GET /cart", at, query+6*ms)
		d.add(i, 2, 1, "cart", "load cart", at+ms, query+3*ms)
		d.add(i, 3, 2, "db", "SELECT items", at+2*ms, query)
		d.add(i, 4, 1, "audit", "archive", at+query+5*ms, 20*time.Second)
	}
	p := open(startBrowser(t), t, d.analyzed(t, dir))
	p.shows("#verdict > :first-child", "SELECT items")
	p.shows("#heat", "shift 14:05")
	p.shows("#services", "frontend → cart", "cart → db")
	p.click(".causes a")
	p.click(".row.blamed")
	p.shows(".span", "SELECT items", "2ms into the trace", "db.response.note", markup)
	p.expect("no element made from an attribute", `!document.querySelector("img")`)
	p.expect("a bar that can be read beside the late child", `(bar => bar.offsetWidth > bar.parentNode.offsetWidth / 3)(document.querySelector(".row.blamed i"))`)
	suitsEveryScreen(p)
}

func TestARecordedNetworkDelayLeadsToTheSlowCall(t *testing.T) {
	incidents, _ := filepath.Abs("../../../shared/incidents")
	if _, err := os.Stat(incidents); err != nil {
		t.Skipf("no recorded incidents: %v", err)
	}
	dir := workshop(t, "./cmd/perfcage")
	perfcage(t, dir, 0, "analyze", filepath.Join(incidents, "1237.csv.zst"), "--base", filepath.Join(incidents, "1700.csv.zst"), "--html", "incident.html")
	p := open(startBrowser(t), t, filepath.Join(dir, "incident.html"))
	p.shows("#verdict > :first-child", "cartservice")
	p.click(".causes a")
	p.click(".row.blamed")
	p.shows(".span", "CartService/GetCart")
	p.expect("the span that holds the delay", `/^\d{3}ms$/.test(document.querySelector(".row.blamed .took").innerText)`)
	suitsEveryScreen(p)
}

func TestEveryOperationCanBeFoundAndSorted(t *testing.T) {
	const operations = 10_000
	dir := workshop(t, "./cmd/perfcage")
	var d dump
	for i := range operations {
		name := fmt.Sprintf("GET /shelves/n%d", i)
		if i == 0 {
			name = markup
		}
		d.add(i, 1, 0, "catalog", name, time.Duration(i)*time.Second, time.Duration(i+1)*200*time.Microsecond)
	}
	p := open(startBrowser(t), t, d.analyzed(t, dir))
	p.shows("#spans output", "10,000 rows")
	p.click("#spans th:nth-child(5) button")
	p.shows("#spans tbody tr", "2s")
	p.press(kb.Enter)
	p.shows("#spans th[aria-sort=ascending]", "p50")
	p.shows("#spans tbody tr", markup, "200µs")
	p.shows("#spans tbody tr:nth-child(5)", "1ms")
	p.click("#spans .scroll ~ .tools button")
	p.expect("more rows", `document.querySelectorAll("#spans tbody tr").length == 600`)
	p.focus("#spans input")
	p.press("CATALOG n4321")
	p.shows("#spans", "1 of 10,000 rows match", "GET /shelves/n4321")
	p.expect("no element made from a name", `!document.querySelector("img")`)
}
