package analyze

import (
	"fmt"
	"strings"
	"testing"
)

// batch is one line with a trace for each of these lengths, in milliseconds.
func batch(first int, lengths ...int) string {
	var list []string
	for n, ms := range lengths {
		start := int64(1_700_000_000+first+n) * 1e9
		list = append(list, fmt.Sprintf(`{"traceId":"%x","spanId":"1","name":"query","startTimeUnixNano":"%d","endTimeUnixNano":"%d"}`, first+n+1, start, start+int64(ms)*1e6))
	}
	return `{"resourceSpans":[{"scopeSpans":[{"spans":[` + strings.Join(list, ",") + "]}]}]}\n"
}

func TestOnlyDamageThatCouldOverturnAnSLOTakesItsPass(t *testing.T) {
	var sound string
	for n := range 100 {
		sound += batch(2*n, 5, 5)
	}
	cut := func(s string) string { return s[:len(s)-30] }
	untimed := func(name string) string {
		return strings.Repeat(`{"traceId":"fff","name":"`+name+`","startTimeUnixNano":"5"}`+"\n", 30)
	}
	for name, c := range map[string]struct{ input, passes, invalid string }{
		"a last line of like spans":   {sound + cut(batch(900, 5, 5, 5)), "max<1s p99<1s errors<0.1% per_trace<=1", ""},
		"a last line of slow spans":   {sound + cut(batch(900, 2000, 2000, 2000, 2000, 5)), "p90<1s", "p99<1s max<1s"},
		"one line among the others":   {batch(800, 5) + batch(900, 5, 5)[:60] + "\n" + sound, "p90<1s errors<5%", "max<1s errors<0.1% per_trace<=1"},
		"half of one document":        {cut(batch(0, 5, 5, 5, 5)), "", "p50<1s"},
		"untimed spans of that name":  {sound + untimed("query"), "p50<1s", "p90<1s"},
		"untimed spans of other name": {sound + untimed("other"), "max<1s", ""},
		"no column for errors":        {"trace_id,span_id,parent_id,name,start,duration_ms\n1,2,,query,1700000000,3\n", "p50<1s", "errors<1%"},
	} {
		for want, slos := range map[Verdict]string{Pass: c.passes, Invalid: c.invalid} {
			for slo := range strings.FieldsSeq(slos) {
				r, err := Spans(t.Context(), []string{"-"}, SpanOptions{Stdin: strings.NewReader(c.input), SLOs: []string{"span(query)." + slo}})
				if err != nil {
					t.Fatal(name, err)
				}
				if r.Verdict != want {
					t.Errorf("%s, %s: %s, want %s: %q", name, slo, r.Verdict, want, r.Reasons)
				}
			}
		}
	}
}

func TestLinksPeersAndErrorTypesAreRead(t *testing.T) {
	span := func(service, trace, id, name, more string) string {
		return fmt.Sprintf(`{"resource":{"attributes":{"service.name":%q}},"traceId":%q,"spanId":%q,"name":%q,"startTimeUnixNano":1000,"endTimeUnixNano":9000%s}`+"\n", service, trace, id, name, more)
	}
	input := span("web", "1", "a", "order", "") +
		span("mail", "1", "b", "send", `,"parentSpanId":"a","links":[{"traceId":"1","spanId":"a","attributes":{"opentracing.ref_type":"follows_from"}}]`) +
		span("audit", "2", "c", "consume", `,"links":[{"traceId":"1","spanId":"a"}]`) +
		span("web", "3", "d", "call", `,"kind":3,"status":{"code":2},"attributes":{"service.peer.name":"mail","error.type":"Refused"}`)
	r, err := Spans(t.Context(), []string{"-"}, SpanOptions{Stdin: strings.NewReader(input), Trace: "3"})
	if err != nil {
		t.Fatal(err)
	}
	got := r.Trace.Spans[0].Message
	for _, l := range r.Links {
		got += fmt.Sprintf(" %s>%s:%d/%d", l.From, l.To, l.Errors, l.Count)
	}
	for _, o := range r.Operations {
		got += fmt.Sprintf(" %s=%d", o.Name, o.CriticalNs)
	}
	if want := "Refused web>mail:1/2 web>audit:0/1 consume=8000 send=0 call=8000 order=8000"; got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestNamesThatDifferOnlyInCaseAreNamed(t *testing.T) {
	r, err := Spans(t.Context(), []string{"-"}, SpanOptions{Stdin: strings.NewReader(batch(0, 5) + strings.Replace(batch(1, 5), "query", "Query", 1))})
	if err != nil || len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], "spelt nearly alike") {
		t.Errorf("%+v, %v", r, err)
	}
}
