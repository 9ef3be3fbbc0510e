package analyze

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// spanFile collects Zipkin spans. Times are milliseconds from spanEpoch.
type spanFile struct{ strings.Builder }

var spanEpoch = time.Unix(1_700_000_000, 0)

func (f *spanFile) add(trace, id, parent int, service, name string, start, length int, tags string) {
	fmt.Fprintf(f, `{"traceId":"%x","id":"%x","parentId":"%x","localEndpoint":{"serviceName":%q},"name":%q,"timestamp":%d,"duration":%d,"tags":{%s}}`+"\n",
		trace, id, parent, service, name, spanEpoch.UnixMicro()+1000*int64(start), 1000*length, tags)
}

func (f *spanFile) analyze(t *testing.T, opts SpanOptions) (*SpanReport, error) {
	opts.Stdin = strings.NewReader(f.String())
	return Spans(t.Context(), []string{"-"}, opts)
}

func (f *spanFile) report(t *testing.T, opts SpanOptions) *SpanReport {
	t.Helper()
	r, err := f.analyze(t, opts)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// shopSpans is 100 requests, one a second. Request n takes 10+n ms: a query of n ms beside a cache
// read of 1 ms. Each tenth is of tenant b, and makes a second query, of 1 ms, that fails.
func shopSpans() *spanFile {
	f := new(spanFile)
	for n := 1; n <= 100; n++ {
		at, tenant := 1000*n, "a"
		if n%10 == 0 {
			tenant = "b"
			f.add(n, 4, 1, "db", "query", at+1, 1, `"error":"1"`)
		}
		f.add(n, 1, 0, "api", "GET /cart", at, 10+n, `"tenant":"`+tenant+`"`)
		f.add(n, 2, 1, "db", "query", at+5, n, "")
		f.add(n, 3, 1, "cache", "get", at+5, 1, "")
	}
	return f
}

func TestSpanTableAndCriticalPaths(t *testing.T) {
	const ms = int64(time.Millisecond)
	r := shopSpans().report(t, SpanOptions{Slowest: 2})
	query := r.Operations[2]
	if want := (OwnTime{OwnNs: 5060 * ms, CriticalNs: 5059 * ms}); *query.OwnTime != want { // request 1's cache read ties, and sorts first
		t.Errorf("own time is %+v, want %+v", *query.OwnTime, want)
	}
	query.OwnTime = nil
	want := Operation{
		Service: "db", Name: "query", Count: 110, Errors: 10, PerTrace: 1.1, MaxPerTrace: 2,
		P50Ns: 45 * ms, P90Ns: 89 * ms, P95Ns: 95 * ms, P99Ns: 99 * ms, MaxNs: 100 * ms, TotalNs: 5060 * ms,
	}
	if summary := shopSpans().report(t, SpanOptions{Summary: true}); query != want || summary.Operations[2] != want || summary.EntryPoints != nil {
		t.Errorf("the row is %+v, and in a summary %+v; want %+v", query, summary.Operations[2], want)
	}
	var critical int64
	for _, op := range r.Operations {
		critical += op.CriticalNs
	}
	if r.Spans != 310 || r.Traces != 100 || len(r.Warnings) != 0 || critical != r.Operations[0].TotalNs {
		t.Errorf("%d spans, %d traces, warnings %q, %d ns on the paths of roots of %d ns", r.Spans, r.Traces, r.Warnings, critical, r.Operations[0].TotalNs)
	}
	e := r.EntryPoints[0]
	if e.Typical.Requests != 50 || e.Typical.MeanNs != 60_500_000 || e.Tail.MeanNs != 108*ms || e.Tail.Steps[0].Name != "query" || e.Tail.Steps[0].MeanNs != 98_200_000 {
		t.Errorf("the entry point is %+v", e)
	}
	if len(r.Slowest) != 2 || r.Slowest[0].DurationNs != 110*ms || r.Slowest[0].Errors != 1 || r.Slowest[1].TraceID != fmt.Sprintf("%032x", 99) {
		t.Errorf("the slowest are %+v", r.Slowest)
	}
}

func TestSpanPercentilesEqualThoseOfASortedCopy(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for round := range 300 {
		lengths := make([]int64, 1+r.IntN(1000))
		for i := range lengths {
			lengths[i] = []int64{r.Int64(), r.Int64N(3), int64(i), int64(min(i, len(lengths)-i))}[round%4]
		}
		sorted := slices.Sorted(slices.Values(lengths))
		at := func(percent int) int64 { return sorted[(percent*len(sorted)+99)/100-1] }
		var got Operation
		setLengths(&got, lengths)
		if [5]int64{got.P50Ns, got.P90Ns, got.P95Ns, got.P99Ns, got.MaxNs} != [5]int64{at(50), at(90), at(95), at(99), at(100)} || got.TotalNs < got.MaxNs {
			t.Fatalf("round %d: %+v", round, got)
		}
	}
}

func TestSpanFilters(t *testing.T) {
	tenantB := map[string][]string{"tenant": {"b"}}
	for name, c := range map[string]struct {
		opts SpanOptions
		want string
	}{
		"services":                    {SpanOptions{Services: []string{"db", "cache"}}, "210 spans in 100 traces"},
		"a wildcard":                  {SpanOptions{Operations: []string{"GET *"}, Summary: true}, "100 spans in 100 traces"},
		"an ancestor's attribute":     {SpanOptions{Attributes: tenantB, Services: []string{"db"}}, "20 spans in 10 traces"},
		"the service as an attribute": {SpanOptions{Attributes: map[string][]string{"service.name": {"cache"}}}, "100 spans in 100 traces"},
		"a half-open time range":      {SpanOptions{Since: spanEpoch.Add(11 * time.Second), Until: spanEpoch.Add(13 * time.Second)}, "6 spans in 2 traces"},
		"a misspelt service":          {SpanOptions{Services: []string{"cahce"}}, `the services are "cache", "api", "db"`},
		"an absent value":             {SpanOptions{Attributes: map[string][]string{"tenant": {"c"}}}, `the values of "tenant" are "a", "b"`},
		"an absent key":               {SpanOptions{GroupBy: "tennant"}, `the keys are "tenant", "error"`},
		"an empty time range":         {SpanOptions{Until: spanEpoch}, "the spans run from 2023-11-14T22:13:21Z"},
	} {
		r, err := shopSpans().analyze(t, c.opts)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%d spans in %d traces", r.Spans, r.Traces)
		}
		if !strings.Contains(got, c.want) || err == nil && got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestSpanGroupsSplitEachOperation(t *testing.T) {
	for key, want := range map[string]string{"tenant": `"a" false 90, "b" false 20`, "error": `"1" false 10, "" true 100`} {
		var got []string
		for _, g := range shopSpans().report(t, SpanOptions{GroupBy: key, Operations: []string{"query"}}).Groups {
			got = append(got, fmt.Sprintf("%q %v %d", g.Value, g.Missing, g.Count))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("by %s: got %q, want %s", key, got, want)
		}
	}
}

func TestSpanSLOs(t *testing.T) {
	for _, c := range []struct {
		slo    string
		opts   SpanOptions
		exit   int
		reason string
	}{
		{slo: "span(query).p50 <= 45ms"},
		{slo: "span(query).p50 < 45ms", exit: 1, reason: "45ms against 45ms"},
		{slo: "span(query).p50 < 10ms", opts: SpanOptions{Multiplier: 5}},
		{slo: "span(query).p50 < 60ms every 10s", exit: 1, reason: "missed in 4 of 10 windows"},
		{slo: "span(query).per_trace <= 2"},
		{slo: "span(query).per_trace <= 1", opts: SpanOptions{Multiplier: 5}, exit: 1, reason: "2 against 1"},
		{slo: "span(query).per_trace <= 1", opts: SpanOptions{Attributes: map[string][]string{"tenant": {"a"}}}},
		{slo: "span(query).errors < 5%", exit: 1, reason: "9.09%"},
		{slo: "span(query).p99 < 1s", opts: SpanOptions{Strict: true}, exit: 3, reason: "299 samples"},
		{slo: "span(qeury).p99 < 1s", exit: 3, reason: `the names are "query", "GET /cart", "get"`},
		{slo: "span(query, service=api).max < 1s", exit: 3, reason: `the services that do are "db"`},
		{slo: "span(query).max < 1s", opts: SpanOptions{Until: spanEpoch}, exit: 3, reason: "none among those that are judged"},
	} {
		c.opts.SLOs = []string{c.slo}
		if r := shopSpans().report(t, c.opts); r.ExitCode() != c.exit || !strings.Contains(strings.Join(r.Reasons, "\n"), c.reason) {
			t.Errorf("%s: exit %d for %q, want %d for %q", c.slo, r.ExitCode(), r.Reasons, c.exit, c.reason)
		}
	}
}

func TestSpanOptionsAreRefusedBeforeAnyReading(t *testing.T) {
	for _, opts := range []SpanOptions{
		{SLOs: []string{"p99 < 1s"}}, {SLOs: []string{"span(a).p99 <"}}, {Multiplier: -1}, {Slowest: -1},
		{Summary: true, Base: []string{"absent"}}, {Since: spanEpoch, Until: spanEpoch},
	} {
		if _, err := Spans(t.Context(), []string{"absent"}, opts); err == nil || errors.Is(err, os.ErrNotExist) {
			t.Errorf("%+v gives %v", opts, err)
		}
	}
}

func TestWaterfallOfAnyTraceByID(t *testing.T) {
	for _, id := range []string{"a", "0xA", fmt.Sprintf("%032x", 10), "AAAAAAAAAAAAAAAAAAAACg=="} {
		var got []string
		for _, s := range shopSpans().report(t, SpanOptions{Trace: id}).Trace.Spans {
			got = append(got, fmt.Sprint(s.Depth, " ", s.Name, " ", s.OffsetNs/1e6, s.DurationNs/1e6, s.CriticalNs/1e6, s.Error))
		}
		if want := []string{"0 GET /cart 0 20 9 false", "1 query 1 1 1 true", "1 query 5 10 10 false", "1 get 5 1 0 false"}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q", id, got)
		}
	}
	for id, want := range map[string]string{"00": "several traces", "beef": "no trace has"} {
		if _, err := shopSpans().analyze(t, SpanOptions{Trace: id}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", id, err)
		}
	}
}

func TestAChainOfSpansGivesWholePathsAndBoundedExamples(t *testing.T) {
	const depth = 100_000
	f := new(spanFile)
	for n := range depth {
		f.add(1, n+1, n, "s", "step", n, 2*(depth-n), "")
	}
	r := f.report(t, SpanOptions{})
	if got := r.Operations[0].CriticalNs; got != 2*depth*1e6 {
		t.Errorf("the path is %d ns long", got)
	}
	if w := r.Examples[0]; len(w.Spans) != exampleSize || w.Omitted != depth-exampleSize || w.Spans[exampleSize-1].Depth != exampleSize-1 {
		t.Errorf("the example has %d spans and omits %d", len(w.Spans), w.Omitted)
	}
}
