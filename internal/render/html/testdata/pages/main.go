// Pages writes, into the current folder, the reports that a short real run cannot give the browser tests.
package main

import (
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/render/html"
	"github.com/perfcage/perfcage/slo"
)

const (
	markup = `</script><img src=x onerror=alert(1)>`
	ms     = 1_000_000
	trace  = "4bf92f3577b34da6a3ce929d0e0e4736"
)

var start = time.Date(2026, 3, 2, 13, 0, 0, 0, time.UTC)

func save[T any](name string, write func(io.Writer, *T) error, report *T) {
	f, err := os.Create(name + ".html")
	if err == nil {
		err = write(f, report)
	}
	if err != nil || f.Close() != nil {
		log.Fatal(name, err)
	}
}

func main() {
	save("outage", html.Spans, outage())
	save("faults", html.Run, faults())
	save("invalid", html.Run, &analyze.Report{Scenario: "checkout", Verdict: analyze.Invalid, Uncapped: true, Reasons: []string{"api was not ready within 30s"}})
	finding := analyze.Finding{Scenario: "checkout", Verdict: analyze.Pass, Summary: "the SLOs hold at 300/s and not at 400/s", Dir: "."}
	rates, errors := probes(artifacts.RateProbe)
	save("capacity", html.Capacity, &analyze.Capacity{Finding: finding, Rate: 300, FailsAt: 400, Probes: rates, Bounds: errors, Causes: found(), Examples: examples()})
	finding.Summary = "use 60% CPU and 96M"
	quotas, bounds := probes(artifacts.CPUProbe)
	save("fit", html.Fit, &analyze.Fit{
		Finding: finding, CPU: 0.6, Memory: 96 << 20, Headroom: 0.2, Boundary: artifacts.Limits{CPU: 0.5, Memory: 80 << 20},
		Probes: quotas, Bounds: bounds, Docker: "--cpus 0.6 --memory 96m",
	})
	finding.Verdict, finding.Summary = analyze.Regression, "head is slower"
	save("report", html.Comparison, &analyze.Comparison{Finding: finding, Causes: found(), Examples: examples()})
	steps := []analyze.Revision{{Commit: "0123456789abcdef", Subject: "Check each card twice", Change: 0.3, Verdict: analyze.Regression, Dir: "."}}
	save("bisect", html.Bisection, &analyze.Bisection{Finding: finding, Commit: steps[0].Commit, Steps: steps, Causes: found()})
	save("trend", html.Trend, &analyze.Trend{Finding: finding, Commits: steps, Causes: found()})
}

func found() []analyze.Cause {
	return []analyze.Cause{{
		Kind: "errors", Service: "payments", Name: "charge", Share: 0.9, Text: "payments charge began to fail, and the errors spread to checkout",
		Examples: []string{trace, "undrawn"}, SinceUnixNs: start.Add(5*time.Minute + 20*time.Second).UnixNano(),
	}}
}

func examples() []analyze.Waterfall {
	pairs := []analyze.Attribute{{Key: "card.kind", Value: "visa"}, {Key: markup, Value: markup}}
	return []analyze.Waterfall{{TraceID: trace, Label: "cause", StartUnixNs: start.UnixNano(), DurationNs: 30_000 * ms, Spans: []analyze.WaterfallSpan{
		{Service: "frontend", Name: "POST /checkout", DurationNs: 100 * ms, Critical: [][2]int64{{0, 10 * ms}}},
		{Service: "checkout", Name: markup, Depth: 1, OffsetNs: 10 * ms, DurationNs: 80 * ms},
		{
			Service: "payments", Name: "charge", Depth: 2, OffsetNs: 20 * ms, DurationNs: 50 * ms, Error: true, Kind: "server", Message: "card declined " + markup,
			Attributes: pairs, Events: []analyze.SpanEvent{{Name: "exception", OffsetNs: 69 * ms, Attributes: pairs}},
			CriticalNs: 50 * ms, Critical: [][2]int64{{20 * ms, 70 * ms}},
		},
		{Service: "mail", Name: "send receipt", Depth: 1, OffsetNs: 95 * ms, DurationNs: 29_905 * ms},
	}}}
}

func outage() *analyze.SpanReport {
	r := &analyze.SpanReport{
		Spans: 48_000, Traces: 12_000, StartUnixNs: start.UnixNano(), EndUnixNs: start.Add(10 * time.Minute).UnixNano(), Compared: true,
		Headline: "Since 14:05, payments charge fails", Catch: "span(charge).errors < 1%", Causes: found(), Examples: examples(),
		AtUnixNs: start.Add(5 * time.Minute).UnixNano(), Clock: analyze.Clock{Zone: "UTC+01:00", UTCOffsetS: 3600},
		Shift: &analyze.Shift{AtUnixNs: start.Add(310 * time.Second).UnixNano(), Text: "p50 rose from 8ms to 64ms"},
		Heat:  &analyze.Heat{StartUnixNs: start.UnixNano(), StepNs: 10_000 * ms},
	}
	for row := range 11 {
		r.Heat.BoundsNs = append(r.Heat.BoundsNs, ms<<row)
	}
	for column := range 60 {
		counts, late := make([]int, 10), column/31
		copy(counts[1+3*late:], []int{10, 150, 40, column % 3})
		r.Heat.Counts, r.Heat.Errors = append(r.Heat.Counts, counts), append(r.Heat.Errors, late*(column%7+20))
	}
	for i, l := range [][2]string{
		{"checkout", "payments"}, {"frontend", "checkout"}, {"frontend", "recommendationservice"}, {"frontend", "catalog"},
		{"checkout", "catalog"}, {"recommendationservice", "catalog"}, {"checkout", markup}, {"payments", "checkout"},
	} {
		base := analyze.Link{From: l[0], To: l[1], Count: 6000 / (i + 1), P50Ns: 5 * ms, P99Ns: 9 * ms, PerTrace: 1}
		link := base
		link.Base, link.Change = &base, new(0.0)
		if i < 2 {
			link.Errors, link.P50Ns, link.Change, link.Changed = 600*(1-i), 50*ms, new(9.0), "ten times slower"
		}
		r.Links = append(r.Links, link)
		r.Operations = append(r.Operations, analyze.Operation{Service: l[1], Name: "handle", Count: link.Count, P50Ns: link.P50Ns, Change: link.Change, Base: &analyze.Operation{P50Ns: base.P50Ns}})
	}
	return r
}

func probes(role artifacts.Role) (all []analyze.Probe, bounds []analyze.Bound) {
	b := analyze.Bound{Role: role, Name: "errors < 1%", Unit: slo.Share, Limit: 0.01, Observed: map[string]float64{}}
	for i, errors := range []float64{0, 0, 0.002, 0.04, 0.11} {
		p := analyze.Probe{
			Role: role, Rate: float64(100 + 100*i), CPU: 1 - float64(i)/5, Memory: 1 << 30, Held: errors < b.Limit, Errors: errors,
			P50: 4 * ms, P99: time.Duration(9+i) * ms, Dir: fmt.Sprint("probe-", i),
		}
		all, b.Observed[p.Dir] = append(all, p), errors
	}
	return all, []analyze.Bound{b}
}

func faults() *analyze.Report {
	load := analyze.Load{Name: "feed", Planned: 1000, OK: 900, Failed: 100, P50: 10 * ms, P90: 20 * ms, P99: 40 * ms, Max: 50 * ms, Elapsed: 10 * time.Second, Throughput: 90}
	r := &analyze.Report{
		Scenario: "checkout", Verdict: analyze.Fail, Reasons: []string{"api was killed under load"}, Load: load,
		Steps:      []analyze.Step{{Load: load, FirstMessage: &load, Gap: &load}},
		Recoveries: []analyze.Recovery{{Fault: "pause db", At: 2 * time.Second, Took: time.Second, Recovered: true, Load: load}},
		Resources:  analyze.Resources{Measured: true, CPUCores: 0.4, CPUPerOp: 4 * ms, Throttled: 0.1, PeakMemory: 60 << 20},
		Curve:      []analyze.CurvePoint{{Latency: 5 * ms}, {Percentile: 50, Latency: 10 * ms}, {Percentile: 99, Latency: 40 * ms}, {Percentile: 100, Latency: 50 * ms}},
		SLOs: []analyze.SLOResult{
			{SLO: "p50 < 24ms", Base: 24 * ms, Unit: slo.Nanoseconds, Result: slo.Result{Met: true, Observed: 10 * ms, Limit: 24 * ms}},
			{SLO: "p99 < 25ms", Base: 25 * ms, Unit: slo.Nanoseconds, Result: slo.Result{Observed: 40 * ms, Limit: 25 * ms}},
			{SLO: "errors < 1%", Base: 0.01, Unit: slo.Share, Result: slo.Result{Observed: 0.1, Limit: 0.01}},
		},
		Dir: "run",
		Run: &artifacts.Run{
			Epoch: start, Comparison: "..", Faults: []artifacts.Fault{{At: 2 * time.Second, For: time.Second, Action: "pause", Process: "db"}},
			Exits: []artifacts.Exit{{Process: "api", How: "was killed", At: 9 * time.Second, Log: "out of memory\n" + markup}},
		},
	}
	r.Run.Cap.Applied = artifacts.Limits{CPU: 0.5, Memory: 64 << 20}
	for i := range time.Duration(10) {
		r.Timeline = append(r.Timeline, analyze.Tick{At: i * time.Second, Length: time.Second, P50: 10 * ms, P99: (30 + i) * ms, Throughput: 90, CPUCores: 0.4, Memory: int64(i+1) * 6 << 20})
	}
	return r
}
