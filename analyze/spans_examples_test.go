package analyze

import (
	"slices"
	"testing"

	"github.com/perfcage/perfcage/internal/spans"
)

func TestACutExampleKeepsTheFailedSpanAndTheOneThatItsCauseNames(t *testing.T) {
	all := []spans.Span{
		{Trace: 1, ID: 1, Name: "root", Start: 1, Dur: 9000},
		{Trace: 1, ID: 2, Parent: 1, Name: "broken", Start: 8000, Failed: true, Message: "no", Attrs: map[string]string{"k": "v"}, Resource: map[string]string{"a": "b"}},
		{Trace: 1, ID: 3, Name: "other root", Start: 9500, Dur: 5},
		{Trace: 1, ID: 4, Parent: 3, Service: "mail", Name: "send", Start: 9600, Dur: 1},
		{Trace: 2, ID: 1, Name: "root", Start: 2, Dur: 1},
	}
	for n := range int64(300) {
		all = append(all, spans.Span{Trace: 1, ID: uint64(10 + n), Parent: 1, Name: "busy", Start: 1 + 20*n, Dur: 20})
	}
	s, r := spans.Build(all), new(SpanReport)
	addExamples(r, []Cause{{Service: "mail", Name: "send", Examples: []string{s.TraceID(0), s.TraceID(1)}}}, nil, s)
	if len(r.Examples) != 1 || len(r.MoreExamples) != 1 || len(r.Examples[0].Spans) != exampleSize {
		t.Fatalf("%d examples", len(r.Examples))
	}
	last := r.Examples[0].Spans[exampleSize-3:]
	if last[0].Message != "no" || !slices.Equal(last[0].Attributes, []Attribute{{Key: "k", Value: "v"}, {Key: "a", Value: "b"}}) || last[1].Name != "other root" || last[2].Name != "send" {
		t.Errorf("the example ends with %+v", last)
	}
}

func TestEachOperationHasItsExamplesAmongTheSpansThatTheTableCounts(t *testing.T) {
	r := ask(t, shop(from(0, 0.3, fault{tries: 1})), SpanOptions{At: alert, Services: []string{"stock", "web"}})
	labels := map[string][]string{}
	for _, e := range r.OperationExamples {
		labels[e.Name] = append(labels[e.Name], e.Label)
		span := e.Waterfall.Spans[e.Span]
		o := r.Operations[slices.IndexFunc(r.Operations, func(o Operation) bool { return o.Name == e.Name })]
		fits := map[string]bool{"slow": span.DurationNs >= o.P95Ns, "typical": span.DurationNs < o.P50Ns*11/10, "failed": span.Error}
		if span.Name != e.Name || !fits[e.Label] || e.Waterfall.StartUnixNs < alert.UnixNano() {
			t.Errorf("%s %s: %+v", e.Label, e.Name, span)
		}
	}
	for _, o := range r.Operations {
		if !slices.Equal(labels[o.Name], []string{"slow", "typical", "failed"}) {
			t.Errorf("%s has %q", o.Name, labels[o.Name])
		}
	}
}
