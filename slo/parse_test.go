package slo

import (
	"strings"
	"testing"
	"time"
)

func TestEveryFormParses(t *testing.T) {
	for text, want := range map[string]Objective{
		"p50 < 10ms":                                {Metric: Percentile, PPM: 500_000, Limit: 10e6},
		"p99.9 <= 1s":                               {Metric: Percentile, PPM: 999_000, Limit: 1e9, Inclusive: true},
		"p(95)<80ms":                                {Metric: Percentile, PPM: 950_000, Limit: 80e6},
		"P99 ≤ 80 ms":                               {Metric: Percentile, PPM: 990_000, Limit: 80e6, Inclusive: true},
		"p100 < 2s":                                 {Metric: Max, Limit: 2e9},
		"mean < 5ms":                                {Metric: Mean, Limit: 5e6},
		"op(login).p(99.9) < 30ms":                  {Scope: Op, Name: "login", Metric: Percentile, PPM: 999_000, Limit: 30e6},
		"span(db.query).p95 < 5ms":                  {Scope: Span, Name: "db.query", Metric: Percentile, PPM: 950_000, Limit: 5e6},
		`span("GET /a", service=api).max<9ms`:       {Scope: Span, Name: "GET /a", Service: "api", Metric: Max, Limit: 9e6},
		`span("f(a, b).x < 1").errors < 1%`:         {Scope: Span, Name: "f(a, b).x < 1", Metric: Errors, Limit: 0.01},
		"span(GET /a).per_trace <= 3":               {Scope: Span, Name: "GET /a", Metric: PerTrace, Limit: 3, Inclusive: true},
		"errors < 5% every 1s":                      {Metric: Errors, Limit: 0.05, Every: time.Second},
		"errors == 0":                               {Metric: Errors, Inclusive: true},
		"recovery < 3s":                             {Metric: Recovery, Limit: 3e9},
		"throughput > 200/s":                        {Metric: Throughput, Limit: 200},
		"cpu_per_op < 2ms":                          {Metric: CPUPerOp, Limit: 2e6},
		"throttled < 5%":                            {Metric: Throttled, Limit: 0.05},
		"process(worker).memory < 64M":              {Scope: Process, Name: "worker", Metric: Memory, Limit: 64 << 20},
		"process(db).startup < 2s":                  {Scope: Process, Name: "db", Metric: Startup, Limit: 2e9},
		"memory_growth < 60M/min":                   {Metric: MemoryGrowth, Limit: 1 << 20},
		"phase(peak).op(pay).p99 < 80ms":            {Phase: "peak", Scope: Op, Name: "pay", Metric: Percentile, PPM: 990_000, Limit: 80e6},
		"figure(rps) > 1000":                        {Scope: Figure, Name: "rps", Metric: Value, Limit: 1000, In: Count, Higher: true},
		"figure(BenchmarkA/n=1 ns/op) < 5ms":        {Scope: Figure, Name: "BenchmarkA/n=1 ns/op", Metric: Value, Limit: 5e6, In: Nanoseconds},
		`metric(q_bytes{c=~'d|e', a="b"}).max < 5M`: {Scope: Scraped, Name: `q_bytes{a="b",c=~"d|e"}`, Metric: Max, Limit: 5 << 20, In: Bytes},
		"metric(hits_total).rate > 60/min":          {Scope: Scraped, Name: "hits_total", Metric: Rate, Limit: 1, In: PerSecond, Higher: true},
	} {
		want.Text = text
		if want.Scope == "" {
			want.Scope = Run
		}
		if got, err := Parse(text); got != want || err != nil {
			t.Errorf("%s:\n got %+v, %v\nwant %+v", text, got, err, want)
		}
	}
}

func TestMistakesAreRefusedWithTheirCause(t *testing.T) {
	for text, cause := range map[string]string{
		"":                              "such as p99 < 80ms",
		"memory_growth < 1M":            "1M/min",
		"phase(a).startup < 1s":         "belongs to no phase",
		"figure(rps).p99 < 1s":          "one number",
		"figure(rps) >= 0":              "never be missed",
		"metric(a) < 5":                 ".per_op or .rate for a counter",
		"metric(a).sum < 5":             ".per_op or .rate for a counter",
		"metric(a).max < 5ms":           "does not end in a unit of time",
		"metric(a).max < 5M":            "does not end in _bytes",
		"metric(a).per_op < 5/s":        "only rate",
		"metric(a).max < 5 every 100ms": "at least 1s",
		"metric(a).errors < 1%":         "has no errors",
		"p99 < 80":                      "missing a unit",
		"p99 <":                         "limit is missing",
		"p99 > 80ms":                    "write < or <=",
		"p99 = 80ms":                    "never exactly equal",
		"p999 < 1s":                     "did you mean p99.9",
		"p0 < 1s":                       "above 0",
		"p100.5 < 1s":                   "at most at 100",
		"p99.99999 < 1s":                "four decimals",
		"thruput > 5/s":                 "did you mean throughput",
		"throughput < 5/s":              "floor",
		"throughput >= 0/s":             "never be missed",
		"errors <= 100%":                "never be missed",
		"errors < 0%":                   "never be met",
		"errors < 1":                    "missing a unit",
		"per_trace < 3":                 "span(NAME).per_trace",
		"op(a).memory < 1G":             "has no memory",
		"spam(a).p99 < 1s":              "unknown",
		"span().p99 < 1s":               "span(NAME)",
		"span(a, b).p99 < 1s":           "double quotes",
		"op(a, service=b).p99 < 1s":     "only span",
		"p99 < 1s every":                "every:",
		"p99 < 1s every 5":              "missing a unit",
		"memory < 1G every 1s":          "no window",
		"p99 < 80ms and p50 < 10 ms":    "one metric",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want an error with %q", text, err, cause)
		}
	}
}

func TestMultiplierStretchesTimeAndNothingElse(t *testing.T) {
	for text, want := range map[string]float64{
		"p99 < 2ns": 10, "recovery < 2ns": 10, "cpu_per_op < 2ns": 10, "span(a).mean < 2ns": 10, "throughput > 10/s": 2,
		"errors < 50%": 0.5, "throttled < 50%": 0.5, "memory < 2B": 2, "span(a).per_trace < 2": 2,
	} {
		if got := parse(t, text).Scaled(5); got != want {
			t.Errorf("%s: %v, want %v", text, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`span("GET /a", service=api).p(99.9) <= 9 ms every 5s`)
	f.Add("p999 < 1s")
	f.Fuzz(func(t *testing.T, text string) {
		if o, err := Parse(text); err == nil && (o.Limit < 0 || o.Metric == "" || o.PPM >= 1e6) {
			t.Errorf("%q gave %+v", text, o)
		}
	})
}

func parse(t *testing.T, text string) Objective {
	t.Helper()
	o, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func TestASelectorOnCallsNamesItsCallee(t *testing.T) {
	for text, want := range map[string]Objective{
		"op(list).calls(db).per_op <= 3":           {Scope: Op, Name: "list", Service: "db", Metric: Calls},
		`op("a (b)") . Connections("db").per_op<3`: {Scope: Op, Name: "a (b)", Service: "db", Metric: Connections},
		"calls(my-db).per_op <= 3":                 {Scope: Run, Service: "my-db", Metric: Calls},
		"span(calls(db)).p50 < 3ns":                {Scope: Span, Name: "calls(db)", Metric: Percentile, PPM: 500_000},
	} {
		got, err := Parse(text)
		want.Text, want.Limit, want.Inclusive = text, 3, got.Inclusive
		if got != want || err != nil {
			t.Errorf("%s: %+v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"op(list).calls(db) <= 3": "calls(PROCESS).per_op", "calls().per_op <= 3": "calls(PROCESS).per_op", "calls <= 3": "calls(PROCESS).per_op",
		"step(pay).calls(db).per_op <= 3": "has no calls", "calls(db).per_op <= 3 every 1s": "no window",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
