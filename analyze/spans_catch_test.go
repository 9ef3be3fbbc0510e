package analyze

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestTheSuggestedSLOWatchesTheSpanThatTheCauseNames(t *testing.T) {
	rows := "trace_id,span_id,parent_id,service,name,start,duration_ms\n"
	for n := range 400 {
		start, late := alert.Add(time.Duration(n-200)*time.Second), n/200
		blip, lines := 1, 100+100*late+n%3
		if n%20 == 0 {
			blip += 5 * late
		}
		at := func(ms int) string { return start.Add(time.Duration(ms) * time.Millisecond).Format(time.RFC3339Nano) }
		rows += fmt.Sprintf("%032x,1,,api,GET /,%s,%d\n", n+1, at(0), blip+lines+1)
		rows += fmt.Sprintf("%032x,2,1,api,GET /orders,%s,%d\n", n+1, at(0), blip)
		rows += fmt.Sprintf("%032x,3,1,api,GET /orders/%d/lines,%s,%d\n", n+1, 1000+n, at(blip), lines)
	}
	for _, at := range []time.Time{{}, alert} {
		objective := ask(t, rows, SpanOptions{At: at}).Catch
		if !strings.Contains(objective, "GET /orders/*/lines") {
			t.Fatalf("got %q", objective)
		}
		before := ask(t, rows, SpanOptions{Until: alert, SLOs: []string{objective}})
		after := ask(t, rows, SpanOptions{Since: alert, SLOs: []string{objective}})
		if before.Verdict != Pass || after.Verdict != Fail {
			t.Errorf("%s: %s before and %s after", objective, before.Verdict, after.Verdict)
		}
	}
}
