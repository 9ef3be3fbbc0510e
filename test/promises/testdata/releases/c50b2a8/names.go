// Package names uses each Go name that the release's user docs show, as far as they show it.
package names

import (
	"context"
	"testing"
	"time"

	"github.com/perfcage/perfcage/analyze"
	_ "github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/perf"
)

// These are named, without their parameters or fields.
var (
	_ = perf.Compare
	_ = perf.Capacity
	_ = perf.Fit
	_ = analyze.Check
	_ = analyze.CheckComparison
	_ = analyze.CheckCapacity
	_ = analyze.CheckFit
	_ = analyze.Spans
	_ analyze.SpanReport
)

func _(ctx context.Context, t *testing.T, s perf.Scenario) {
	perf.Test(t, s)
	var _ string = perf.Build(t, "./cmd/api")
	options, _ := perf.OptionsFromEnv()
	report, _ := perf.Run(ctx, s, options)
	perf.Print(t.Output(), report)

	s.Load.Target = perf.Connect(func(_ context.Context, sys *perf.System) (perf.Func, func(), error) {
		text, err = sys.Expand(text)
		return func(_ context.Context, op perf.Op) error {
			_, text = op.Seq, op.Traceparent
			return nil
		}, func() {}, err
	})
	s.Load.Target = perf.Func(nil)
}

var (
	err     error
	text    string
	texts   []string
	mapping map[string]string
	span    time.Duration
)

// Each field stands for a key of a scenario file.
var (
	limits = perf.Limits{CPU: 1.5, Memory: 512 << 20, Period: span}
	steps  = []perf.Step{{Name: text, Command: texts, Env: mapping, Dir: text, User: text, Timeout: span}}
	tls    = &perf.TLS{CA: text, Cert: text, Key: text, ServerName: text, Insecure: true}
	match  = perf.Match{Status: []int{200}, Contains: text, Regexp: text, JSON: mapping}
	http   = perf.HTTP{URL: text, Method: text, Headers: mapping, Body: text, BodyFile: text, HTTP2: true, TLS: tls, Expect: match}
	grpc   = perf.GRPC{Addr: text, Method: text, Body: text, Metadata: mapping, Descriptors: text, TLS: tls, Expect: match}
	flow   = perf.Flow{
		{Request: http, Capture: map[string]perf.Capture{text: {JSON: text, Header: text, Cookie: text, Regexp: text}}},
		perf.FlowStep{Request: grpc, Until: match, Every: span},
	}

	scenario = perf.Scenario{
		Name: text, Limits: limits, Trace: true, Build: steps, SLOs: texts,
		Processes: []perf.Process{
			{Name: text, Command: texts, Env: mapping, Dir: text, User: text, Replicas: 2, Limits: limits, Uncapped: true},
			{Before: steps, After: steps, Pprof: text, ExecTrace: true, StopSignal: text, StopGrace: span},
			{Ready: perf.HTTPReady(text)},
			{Ready: perf.Ready{HTTP: text, TCP: text, GRPC: text, Log: text, Command: texts, Timeout: span, Stable: span}},
		},
		Load: perf.Load{
			Target: perf.Mix{{Name: text, Weight: 1.5, Target: http}, {Target: grpc}, {Target: flow}},
			Name:   text, Rate: 1.5, RampTo: 1.5, Arrival: "poisson", Seed: 7, Concurrency: 2,
			Warmup: span, Duration: span, Count: 2, Timeout: span, Login: flow, Data: text,
		},
		Faults: []perf.Fault{{At: span, Kill: text, Restart: text, Pause: text, CPU: 1.5, For: span}},
	}
)
