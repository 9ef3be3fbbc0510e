package perf

import (
	"context"
	"reflect"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/target"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/study"
)

// The engine cannot import this package, so it has types of its own. They are filled in here.

func (s Scenario) resolve(o Options) (*scenario.Plan, error) {
	return scenario.Resolve(s.spec(), o.spec())
}

func (o Options) spec() scenario.Options {
	return scenario.Options{
		CPU: o.CPU, Memory: o.Memory, Uncapped: o.Uncapped, Multiplier: o.Multiplier, Strict: o.Strict, Repeat: o.Repeat, Labels: o.Labels,
		Shard: o.Shard, Shards: o.Shards, StartAt: o.StartAt,
	}
}

func (o Options) study() study.Options {
	return study.Options{Artifacts: o.Artifacts, Lock: o.Lock, Progress: o.Progress, Runtime: o.runtime, PlainTimers: o.plainTimers}
}

func (o CompareOptions) comparison() study.Comparison {
	return study.Comparison{
		Rule:   analyze.CompareOptions{Metric: o.Metric, Gates: o.Gates, Tolerance: o.Tolerance, Accept: o.Accept},
		Budget: o.Budget, WholeRounds: o.WholeRounds, HeadsLoad: o.HeadsLoad,
	}
}

func (s Scenario) description(read func(file string) (Scenario, error)) study.Description {
	if read == nil {
		return study.Description{}
	}
	return study.Description{File: s.Source.File, Read: func(file string) (scenario.Spec, error) {
		own, err := read(file)
		return own.spec(), err
	}}
}

func each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

func (s Scenario) spec() scenario.Spec {
	slos := each(s.SLOs, func(text string) artifacts.SLO { return artifacts.SLO{Text: text} })
	for i := range min(len(slos), len(s.Source.SLOLines)) {
		slos[i].File, slos[i].Line = s.Source.File, s.Source.SLOLines[i]
	}
	return scenario.Spec{
		Name: s.Name, Dir: s.Dir, Limits: s.Limits.spec(), Trace: s.Trace, Profile: s.Profile, NoProfile: s.NoProfile, Build: each(s.Build, Step.spec), Compose: s.Compose,
		Processes: each(s.Processes, Process.spec), Load: s.Load.spec(), Faults: each(s.Faults, Fault.spec), SLOs: slos,
		Compare: scenario.Comparing(s.Compare),
	}
}

func (l Limits) spec() scenario.Limits {
	return scenario.Limits{CPU: l.CPU, Period: l.Period, Memory: l.Memory}
}
func (s Step) spec() scenario.Step   { return scenario.Step(s) }
func (f Fault) spec() scenario.Fault { return scenario.Fault(f) }

func (p Process) spec() scenario.Process {
	return scenario.Process{
		Name: p.Name, Run: scenario.Step{Command: p.Command, Env: p.Env, Dir: p.Dir, User: p.User},
		Image: p.Image, Ports: p.Ports, Volumes: p.Volumes, Replicas: p.Replicas, Limits: p.Limits.spec(), Uncapped: p.Uncapped,
		Before: each(p.Before, Step.spec), Ready: scenario.Ready(p.Ready), After: each(p.After, Step.spec),
		Profile: p.Profile, NoProfile: p.NoProfile, Pprof: p.Pprof, ExecTrace: p.ExecTrace, StopSignal: p.StopSignal, StopGrace: p.StopGrace,
	}
}

func (l Load) spec() scenario.Load {
	return scenario.Load{
		Workload: target.Workload{Name: l.Name, Operation: operation(l.Target), Login: each(l.Login, FlowStep.spec), Data: l.Data, Users: l.Users.spec(),
			Connections: l.Connections},
		Plan:    load.Plan{Rate: l.Rate, RampTo: l.RampTo, Seed: l.Seed, Concurrency: l.Concurrency, Count: l.Count, Duration: l.Duration, Timeout: l.Timeout},
		Arrival: string(l.Arrival), Warmup: l.Warmup,
	}
}

func (u *Users) spec() *target.Users {
	if u == nil {
		return nil
	}
	return &target.Users{Count: u.Count, Data: u.Data, Login: each(u.Login, FlowStep.spec), Every: u.Every}
}

// operation is nil for any kind of nil. &HTTP{...}, which the compiler accepts, means HTTP{...}.
func operation(t Target) target.Operation {
	if v := reflect.Indirect(reflect.ValueOf(t)); !v.IsValid() || v.Kind() == reflect.Func && v.IsNil() {
		return nil
	}
	return t.operation()
}

func (h HTTP) operation() target.Operation {
	return target.HTTP{URL: h.URL, Method: h.Method, Headers: h.Headers, Body: h.Body, BodyFile: h.BodyFile,
		Form:      each(h.Form, func(f Field) target.Field { return target.Field(f) }),
		Multipart: each(h.Multipart, func(p Part) target.Part { return target.Part(p) }),
		Redirects: h.Redirects, HTTP2: h.HTTP2, Socket: h.Socket, TLS: (*target.TLS)(h.TLS), Expect: target.Match(h.Expect), Stream: h.Stream.spec()}
}

func (g GRPC) operation() target.Operation {
	return target.GRPC{Addr: g.Addr, Method: g.Method, Body: g.Body, Send: g.Send, Metadata: g.Metadata, Socket: g.Socket,
		Descriptors: g.Descriptors, ImportPaths: g.ImportPaths, TLS: (*target.TLS)(g.TLS), Expect: target.Match(g.Expect), Stream: g.Stream.spec()}
}

func (w WebSocket) operation() target.Operation {
	return target.WebSocket{URL: w.URL, Headers: w.Headers, Send: w.Send, Flow: each(w.Flow, Turn.spec), Socket: w.Socket,
		TLS: (*target.TLS)(w.TLS), Expect: target.Match(w.Expect), Stream: *w.Stream.spec()}
}

func (s *Stream) spec() *target.Stream {
	if s == nil {
		return nil
	}
	return &target.Stream{Messages: s.Messages, Until: target.Match(s.Until), First: target.Match(s.First), UntilClosed: s.UntilClosed}
}

func (t Turn) spec() target.Turn {
	return target.Turn{Send: t.Send, SendBase64: t.SendBase64, SendFile: t.SendFile, Until: target.Match(t.Until), Capture: captures(t.Capture)}
}

func captures(all map[string]Capture) map[string]target.Capture {
	converted := map[string]target.Capture{}
	for name, c := range all {
		converted[name] = target.Capture(c)
	}
	return converted
}

func (f Flow) operation() target.Operation { return target.Flow(each(f, FlowStep.spec)) }

func (s FlowStep) spec() target.Step {
	step := target.Step{Name: s.Name, Think: s.Think, ThinkUpTo: s.ThinkUpTo, Capture: captures(s.Capture), Until: target.Match(s.Until), Every: s.Every}
	step.Request, _ = operation(s.Request).(target.Protocol)
	return step
}

func (m Mix) operation() target.Operation {
	return target.Mix(each(m, func(c Choice) target.Choice {
		return target.Choice{Name: c.Name, Weight: c.Weight, Operation: operation(c.Target)}
	}))
}

func (f Func) operation() target.Operation {
	return Connect(func(context.Context, *System) (Func, func(), error) { return f, nil, nil }).operation()
}

func (c Connect) operation() target.Operation {
	return target.Connect(func(ctx context.Context, sys target.System) (func(context.Context, target.Op) error, func(), error) {
		call, cleanup, err := c(ctx, &System{sys.Lookup})
		if call == nil {
			return nil, cleanup, err
		}
		return func(ctx context.Context, op target.Op) error { return call(ctx, Op(op)) }, cleanup, err
	})
}
