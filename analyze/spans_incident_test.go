package analyze

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

var alert = time.Date(2026, 3, 1, 14, 5, 0, 0, time.UTC)

// A fault says what goes wrong in a request of the shop, in which web calls cart, which calls stock.
type fault struct {
	tries         int // of cart's call, each of which fails
	down, recover bool
	slower        time.Duration
}

// shop is ten minutes of Zipkin spans, with the alert in the middle. A third of the cache's reads always fail.
func shop(at func(since time.Duration, random *rand.Rand) fault) string {
	var all []string
	random := rand.New(rand.NewPCG(1, 2))
	for n := range 600 {
		start, id := alert.Add(time.Duration(n-300)*time.Second), 0
		f := at(start.Sub(alert), random)
		span := func(parent int, service, name, kind string, from, length time.Duration, message string) int {
			id++
			parentID, tags := "", ""
			if parent > 0 {
				parentID = fmt.Sprintf(`"parentId":"%016x",`, parent)
			}
			if message != "" {
				tags = fmt.Sprintf(`,"tags":{"error":%q}`, message)
			}
			all = append(all, fmt.Sprintf(`{"traceId":"%032x","id":"%016x",%s"name":%q,"kind":%q,"timestamp":%d,"duration":%d,"localEndpoint":{"serviceName":%q}%s}`,
				n+1, id, parentID, name, kind, start.Add(from).UnixMicro(), length.Microseconds(), service, tags))
			return id
		}
		const ms = time.Millisecond
		work, calls, outcome := 5*ms+time.Duration(random.IntN(500))*time.Microsecond+f.slower, max(f.tries, 1), ""
		if f.recover {
			calls++
		} else if f.tries > 0 {
			outcome = "502"
		}
		whole := 6*ms + time.Duration(calls)*(work+2*ms)
		call := span(span(0, "web", "GET /", "SERVER", 0, whole+4*ms, outcome), "web", "HTTP GET", "CLIENT", ms, whole+2*ms, outcome)
		cart := span(call, "cart", "GET /cart", "SERVER", 2*ms, whole, outcome)
		span(cart, "cart", "cache.get", "CLIENT", 3*ms, ms, []string{"miss", "", ""}[random.IntN(3)])
		for try := range calls {
			from, inner, outer := 5*ms+time.Duration(try)*(work+2*ms), "", ""
			if try < f.tries {
				inner, outer = fmt.Sprintf("deadlock on row %d", 10_000+n), "no stock"
			}
			if call := span(cart, "cart", "HTTP POST", "CLIENT", from, work+ms, outer); !f.down {
				span(call, "stock", "reserve", "SERVER", from+ms/2, work, inner)
			}
		}
	}
	return "[" + strings.Join(all, ",\n") + "]"
}

func from(since time.Duration, share float64, f fault) func(time.Duration, *rand.Rand) fault {
	return func(at time.Duration, random *rand.Rand) fault {
		if at >= since && random.Float64() < share {
			return f
		}
		return fault{}
	}
}

func ask(t *testing.T, spans string, o SpanOptions) *SpanReport {
	t.Helper()
	o.Stdin = strings.NewReader(spans)
	r, err := Spans(t.Context(), []string{"-"}, o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func kinds(r *SpanReport) string {
	return strings.Join(convert(r.Causes, func(c Cause) string { return c.Kind + " " + c.Service }), ", ")
}

func TestErrorsAreTracedToWhereAndWhenTheyBegin(t *testing.T) {
	spans := shop(from(0, 0.3, fault{tries: 1}))
	for _, at := range []time.Time{{}, alert, alert.Add(-time.Minute)} {
		r := ask(t, spans, SpanOptions{At: at})
		if kinds(r) != "errors stock" {
			t.Fatal(r.Causes)
		}
		c := r.Causes[0]
		if late := time.Unix(0, c.SinceUnixNs).Sub(alert); c.Name != "reserve" || !strings.HasPrefix(c.Message, "deadlock on row") ||
			!slices.Equal(c.Spread, []string{"cart", "web"}) || late < 0 || late > 20*time.Second || !strings.Contains(r.Headline, c.Text) {
			t.Errorf("%+v", c)
		}
	}
}

func TestAFailingQueryIsNamedByItsText(t *testing.T) {
	rows := "trace_id,span_id,parent_id,service,name,start,duration_ms,status,db.statement\n"
	for n := 1; n <= 200; n++ {
		start, status := alert.Add(time.Duration(n)*time.Second).Format(time.RFC3339), []string{"ok", "error"}[n/101]
		rows += fmt.Sprintf("%032x,1,,api,GET /,%s,9,%s,\n", n, start, status)
		rows += fmt.Sprintf("%032x,2,1,api,pg.query,%s,2,ok,SELECT id FROM orders WHERE customer = %d\n", n, start, n)
		rows += fmt.Sprintf("%032x,3,1,api,pg.query,%s,3,%s,SELECT sku FROM items WHERE id = %d\n", n, start, status, n)
	}
	r := ask(t, rows, SpanOptions{})
	if kinds(r) != "errors api" || r.Causes[0].Name != "pg.query" || !strings.Contains(r.Causes[0].Text, "in api pg.query SELECT sku FROM items WHERE id = ?,") {
		t.Error(r.Causes)
	}
}

func TestRetriesAndSilenceAreNamed(t *testing.T) {
	for want, c := range map[string]struct {
		fault func(time.Duration, *rand.Rand) fault
		says  string
	}{
		"errors stock, retries cart": {from(0, 0.5, fault{tries: 2, recover: true}), "multiply its calls by 3, to as many as 3"},
		"errors stock, silent stock": {from(0, 1, fault{tries: 1, down: true}), "gets no answer from stock"},
		"silent stock":               {from(0, 1, fault{down: true}), "stock fell silent at"},
	} {
		for _, at := range []time.Time{{}, alert} {
			if r := ask(t, shop(c.fault), SpanOptions{At: at}); !strings.HasPrefix(kinds(r), want) || !strings.Contains(fmt.Sprint(r.Causes), c.says) {
				t.Errorf("want %s: %+v", want, r.Causes)
			}
		}
	}
}

func TestErrorsThatAreAlwaysThereAreNoNews(t *testing.T) {
	if r := ask(t, shop(from(0, 0, fault{})), SpanOptions{}); len(r.Causes) > 0 || r.Headline != "" {
		t.Error(r.Causes)
	}
	steady := shop(from(-time.Hour, 0.1, fault{tries: 1}))
	if r := ask(t, steady, SpanOptions{At: alert}); len(r.Causes) > 0 {
		t.Error(r.Causes)
	}
	if r := ask(t, steady, SpanOptions{}); kinds(r) != "errors stock" || r.Causes[0].SinceUnixNs != 0 {
		t.Error(r.Causes)
	}
}

func TestTheSuggestedSLOFailsOnlyAfterTheTrouble(t *testing.T) {
	for want, f := range map[string]fault{"span(reserve, service=stock).p50 < 10": {slower: 30 * time.Millisecond}, "span(reserve, service=stock).errors < 1%": {tries: 1}} {
		spans := shop(from(0, 1, f))
		for _, at := range []time.Time{{}, alert} {
			objective := ask(t, spans, SpanOptions{At: at}).Catch
			if !strings.HasPrefix(objective, want[:len(want)-1]) {
				t.Fatalf("got %q, want %q", objective, want)
			}
			before, after := ask(t, spans, SpanOptions{Until: alert, SLOs: []string{objective}}), ask(t, spans, SpanOptions{Since: alert, SLOs: []string{objective}})
			if before.Verdict != Pass || after.Verdict != Fail {
				t.Errorf("%s: %s before and %s after", objective, before.Verdict, after.Verdict)
			}
		}
	}
}

func TestLinksAndTheHeatMapCountEveryCall(t *testing.T) {
	r := ask(t, shop(from(0, 1, fault{tries: 2, recover: true})), SpanOptions{At: alert})
	stock := r.Links[0]
	if len(r.Links) != 2 || stock.From != "cart" || stock.To != "stock" || stock.Count != 900 || stock.Errors != 600 || stock.Base.Count != 300 ||
		stock.P50Ns < 6e6 || !strings.Contains(stock.Changed, "of calls fail") || !strings.Contains(stock.Changed, "calls per trace +200%") {
		t.Errorf("%+v", r.Links)
	}
	requests := 0
	for _, n := range slices.Concat(r.Heat.Counts...) {
		requests += n
	}
	if requests != 600 || r.Heat.Errors[59] != 10 {
		t.Errorf("%+v", r.Heat)
	}
}

func TestAClockTimeIsReadInItsZoneOnTheFilesDay(t *testing.T) {
	spans, east := shop(from(0, 0, fault{})), time.FixedZone("NZDT", 13*3600)
	r := ask(t, spans, SpanOptions{At: time.Date(0, 1, 1, 3, 5, 0, 0, east), AtClock: true})
	if r.AtUnixNs != alert.UnixNano() || r.Zone != "NZDT (UTC+13:00)" || r.Traces != 300 {
		t.Errorf("%v in %s: %d traces", time.Unix(0, r.AtUnixNs), r.Zone, r.Traces)
	}
	_, err := Spans(t.Context(), []string{"-"}, SpanOptions{Stdin: strings.NewReader(spans), At: time.Date(0, 1, 1, 14, 5, 0, 0, east), AtClock: true})
	if err == nil || !strings.Contains(err.Error(), "2026-03-02 03:00:00 to 2026-03-02 03:09:59 NZDT (UTC+13:00), or in UTC from 14:00:00") {
		t.Error(err)
	}
}

func TestARunThatFailsOnErrorsSaysWhereTheyBegin(t *testing.T) {
	r, err := Check(t.Context(), tracedRun(func(i int, c *call) { c.failed = i >= 200 && i%4 == 0 }).store(t), CheckOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if len(r.Causes) == 0 || r.Causes[0].Kind != "errors" || r.Causes[0].Name != "query" || !strings.Contains(r.Causes[0].Text, "since 1s into the run") {
		t.Errorf("%+v", r.Causes)
	}
}
