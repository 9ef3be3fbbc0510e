package analyze

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
)

// call is what one request of a traced run did, and what arrived of it. Times are milliseconds.
type call struct {
	work, query     float64 // in the api itself, and in the span that SLOs name
	queries         int
	failed          bool
	async, linked   bool // the query follows the reply; in a trace of its own
	child           bool // the query has a span under it
	name            string
	noTrace, noSpan bool // lost
	loseOne         bool // the first query is slow, and lost
}

// tracedRun is 400 requests in 2 s. Each spends 1 ms in the api and 1 ms in one query, unless change says otherwise.
func tracedRun(change func(i int, c *call)) *draft {
	d := newDraft()
	d.samples, d.Planned, d.Scenario.Trace, d.Scenario.Processes = nil, 400, true, nil
	d.Measure.End, d.Scenario.Load = 3*time.Second, artifacts.Load{Rate: 200, Duration: 2 * time.Second}
	var file strings.Builder
	for i := range d.Planned {
		c := call{work: 1, query: 1, queries: 1, name: "operation"}
		change(i, &c)
		due := time.Second + time.Duration(i)*5*time.Millisecond
		span := func(trace, id, parent int, service, name string, start, length float64) {
			at, status := d.Epoch.Add(due).UnixNano()+int64(start*1e6), map[bool]int{true: 2}[c.failed]
			fmt.Fprintf(&file, `{"resourceSpans":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":%q}}]},"scopeSpans":[{"spans":[`+
				`{"traceId":"%032x","spanId":"%016x","parentSpanId":"%016x","name":%q,"startTimeUnixNano":"%d","endTimeUnixNano":"%d","status":{"code":%d}}]}]}]}`+"\n",
				service, trace, id, parent, name, at, at+int64(length*1e6), status)
		}
		took, first := c.work+c.query*float64(c.queries), c.work
		if c.loseOne {
			took, first = took+100, first+100
		}
		if c.async || c.linked {
			took, first = c.work, c.work+2
		}
		sample := artifacts.Sample{Due: due, Sent: due, Done: due + time.Duration((took+0.2)*1e6), Name: c.name}
		if c.failed {
			sample.Outcome = artifacts.Failed
		}
		d.samples = append(d.samples, sample)
		span(i+1, 1, 0, artifacts.GeneratorService, c.name, 0, took+0.2)
		if c.noTrace {
			continue
		}
		span(i+1, 2, 1, "api", "GET "+c.name, 0, took)
		for q := range c.queries {
			start := first + float64(q)*c.query
			switch {
			case c.noSpan || c.loseOne && q == 0:
			case c.linked:
				span(1000+i, 3, 0, "db", "query", start, c.query)
			default:
				span(i+1, 3+2*q, 2, "db", "query", start, c.query)
			}
			if c.child {
				span(i+1, 4+2*q, 3+2*q, "disk", "read", start, 0.5)
			}
		}
	}
	d.spans = file.String()
	return d
}

// slowWhen makes a query take 100 ms, and returns when.
func (c *call) slowWhen(when bool) bool {
	if when {
		c.query = 100
	}
	return when
}

// some is true for about that share of requests, scattered.
func some(i int, share float64) bool {
	return rand.New(rand.NewPCG(uint64(i), math.Float64bits(share))).Float64() < share
}

func TestLostSpansNeverHelpAndAbsentOnesDoNoHarm(t *testing.T) {
	const p50, p99, most = "span(query).p50 < 5ms", "span(query).p99 < 5ms", "span(query).max < 5ms"
	const failures, calls = "span(query).errors < 1%", "span(query).per_trace <= 3"
	for name, c := range map[string]struct {
		change     func(i int, c *call)
		pass, lost []string
		says       string
	}{
		"nothing is missing": {func(int, *call) {}, []string{p50, p99, most, failures, calls, p99 + " every 1s"}, nil, ""},
		"the slow traces, 4%": {func(i int, c *call) { c.noTrace = c.slowWhen(i%25 == 0) },
			[]string{p50}, []string{p99, most, "span(query).mean < 2ms", p99 + " every 1s"}, "384 of 400"},
		"the slow spans, a third": {func(i int, c *call) { c.noSpan = c.slowWhen(i%3 == 0) }, []string{p50}, []string{p99, most}, "slower"},
		"one slow span":           {func(i int, c *call) { c.noSpan = c.slowWhen(i == 77) }, []string{p99}, []string{most}, "its parents came"},
		"the slow one of three": {func(i int, c *call) { c.queries, c.loseOne = 3, i%10 == 0 },
			nil, []string{p99}, ""},
		"a parent of children that came":  {func(i int, c *call) { c.child, c.noSpan = true, c.slowWhen(i%5 == 0) }, nil, []string{p99}, "its children came"},
		"a service falls silent":          {func(i int, c *call) { c.noSpan = i >= 5 }, nil, []string{p50, most, failures, calls}, "db fell silent from 25ms to 2s"},
		"a service is silent for a while": {func(i int, c *call) { c.noSpan = i >= 100 && i < 116 }, []string{p50}, []string{p99}, "db fell silent from 500ms to 575ms"},
		"batches of traces":               {func(i int, c *call) { c.noTrace = i%100 >= 70 }, nil, []string{p50}, "fell silent"},
		"the failed traces":               {func(i int, c *call) { c.failed = i%30 == 0; c.noTrace = c.failed }, []string{p99}, []string{failures}, "failed"},
		"the traces with many calls": {func(i int, c *call) {
			if i%50 == 0 {
				c.queries, c.noTrace = 20, true
			}
		}, nil, []string{calls}, "slow"},
		"a consumer dies":               {func(i int, c *call) { c.async, c.noSpan = true, i >= 300 }, nil, []string{p50}, "db fell silent"},
		"a consumer's slow spans":       {func(i int, c *call) { c.async, c.noSpan = true, c.slowWhen(i%25 == 0) }, []string{p50}, []string{p99}, "its parents came"},
		"a consumer with own traces":    {func(_ int, c *call) { c.linked = true }, []string{p50, p99, most}, nil, ""},
		"such a consumer dies":          {func(i int, c *call) { c.linked, c.noSpan = true, i >= 100 }, nil, []string{p50}, "db fell silent"},
		"a consumer of some requests":   {func(i int, c *call) { c.async, c.noSpan = true, !some(i, 0.2) }, []string{p50, p99, most}, nil, ""},
		"a span of every tenth request": {func(i int, c *call) { c.work, c.noSpan = 20, i%10 != 0 }, []string{p50, p99, most, failures, calls}, nil, ""},
		"a span of nearly all requests": {func(i int, c *call) {
			c.work = 20
			if some(i, 0.04) {
				c.queries = 0
			}
		}, []string{p50, p99, most, failures}, nil, ""},
		"a span of some, beside noise": {func(i int, c *call) {
			if !some(i, 0.3) {
				c.queries = 0
			}
			if some(i, 0.05) {
				c.work = 30
			}
		}, []string{p50, p99}, nil, ""},
		"a cache that expires": {func(i int, c *call) {
			if i%100 >= 20 {
				c.queries = 0
			}
		}, []string{p50, p99}, nil, ""},
		"another request that is slow": {func(i int, c *call) {
			if i%4 == 0 {
				c.name, c.work, c.queries = "report", 200, 0
			}
		}, []string{p50, p99, most}, nil, ""},
		"any number of calls":    {func(i int, c *call) { c.queries = 1 + i%3 }, []string{p99, most, calls}, nil, ""},
		"sampled traces":         {func(i int, c *call) { c.work, c.noTrace = 20, !some(i, 0.25) }, []string{p50, p99, failures, calls}, nil, ""},
		"sampled, less the slow": {func(i int, c *call) { c.noTrace = c.slowWhen(i%25 == 0) || !some(i, 0.5) }, []string{p50}, []string{p99, most}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r, err := Check(t.Context(), tracedRun(c.change).store(t), CheckOptions{SLOs: slices.Concat(c.pass, c.lost, []string{"errors < 50%"})})
			if err != nil {
				t.Fatal(err)
			}
			for i, result := range r.SLOs[:len(c.pass)+len(c.lost)] {
				if passes := i < len(c.pass); result.Met != passes || result.Untrusted == passes || !passes && !strings.Contains(result.Note, c.says) {
					t.Error(result.Summary())
				}
			}
		})
	}
}

func TestSpansThatAPlannedKillTookAreExcused(t *testing.T) {
	d := tracedRun(func(i int, c *call) { c.noTrace = i >= 160 && i < 200 })
	d.Faults = []artifacts.Fault{{At: 2 * time.Second, Action: "kill", Process: "api"}}
	if r, err := Check(t.Context(), d.store(t), CheckOptions{SLOs: []string{"span(query).p99 < 5ms"}}); err != nil || r.Verdict != Pass {
		t.Errorf("%+v, %v", r.Reasons, err)
	}
}

func TestOfflineALossThatCouldMissAnSLOIsNoPass(t *testing.T) {
	whole, lossy := tracedRun(func(int, *call) {}).spans, tracedRun(func(i int, c *call) { c.noSpan = c.slowWhen(i%25 == 0) }).spans
	for input, want := range map[string][2]Verdict{whole: {Pass, Pass}, lossy: {Invalid, Invalid}, whole[:len(whole)-40]: {Pass, Invalid}} {
		for n, strict := range []bool{false, true} {
			r, err := Spans(t.Context(), []string{"-"}, SpanOptions{Stdin: strings.NewReader(input), SLOs: []string{"span(query).p99 < 5ms"}, Strict: strict})
			if err != nil || r.Verdict != want[n] {
				t.Errorf("strict %v: %s, want %s: %q, %v", strict, r.Verdict, want[n], r.Reasons, err)
			}
		}
	}
}
