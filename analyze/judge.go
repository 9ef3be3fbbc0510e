package analyze

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// leastCoverage is the share of operations whose traces must arrive for a span SLO to pass.
// Exporters drop spans under load, which is when the slow ones are made.
const leastCoverage = 0.95

// objective is an SLO of a run.
type objective struct {
	slo.Objective
	file string
	line int
	// implied holds errors to zero for every request but those in except, which set their own limit.
	implied bool
	except  []string
}

// parseObjectives reads SLOs, and adds the implied one unless an SLO limits all errors.
func parseObjectives(slos []artifacts.SLO) ([]objective, error) {
	var objectives []objective
	var errs []error
	implied := objective{implied: true, Objective: slo.Objective{Text: "errors <= 0%", Scope: slo.Run, Metric: slo.Errors, Inclusive: true}}
	for _, s := range slos {
		o, err := slo.Parse(s.Text)
		errs = append(errs, err)
		objectives = append(objectives, objective{Objective: o, file: s.File, line: s.Line})
		if o.Metric == slo.Errors && o.Scope == slo.Op {
			implied.except = append(implied.except, o.Name)
		}
	}
	if !slices.ContainsFunc(objectives, func(o objective) bool { return o.Metric == slo.Errors && o.Scope == slo.Run }) {
		objectives = append(objectives, implied)
	}
	return objectives, errors.Join(errs...)
}

// covers tells the operations that an objective is about.
func (in *inquiry) covers(o objective) func(operation) bool {
	covered := make([]bool, len(in.samples.names))
	for i, name := range in.samples.names {
		covered[i] = o.Scope == slo.Run && !slices.Contains(o.except, name) || o.Scope == slo.Op && o.Name == name
	}
	return func(op operation) bool { return covered[op.name()] }
}

// judgeAll judges each SLO. The implied one is listed only if it is missed, or stands alone.
func (in *inquiry) judgeAll(r *Report) []SLOResult {
	results := []SLOResult{}
	for _, o := range in.objectives {
		var result SLOResult
		switch {
		case in.ops.Len() == 0:
			result = noData(o.Objective, in.multiplier, "no operation was measured")
		case o.Metric == slo.Recovery:
			result = in.judgeRecovery(o.Objective, r.Recoveries)
		case o.Scope == slo.Span:
			result = in.judgeSpans(o.Objective, r.Coverage)
		case o.Metric == slo.CPUPerOp, o.Metric == slo.Memory, o.Metric == slo.Throttled:
			result = in.judgeResource(o.Objective)
		default:
			result = in.judgeLoad(o)
		}
		result.File, result.Line, result.Implied = o.file, o.line, o.implied
		if !o.implied || result.Missed() || len(in.objectives) == 1 {
			results = append(results, result)
		}
	}
	return results
}

func (in *inquiry) judgeLoad(o objective) SLOResult {
	var ops *operations
	switch at := slices.Index(in.samples.names, o.Name); {
	case o.Scope == slo.Op && (at < 0 || o.Name == ""):
		return noData(o.Objective, in.multiplier, "no request is named %q; %s", o.Name, existing("requests", in.samples.names))
	case o.Scope == slo.Op && in.judged == in.ops:
		ops = in.samples.named[at]
	default:
		ops = in.judged.where(in.covers(o))
	}
	result, offered := newResult(o.Objective, in.evaluate(o.Objective, ops)), max(in.run.Scenario.Load.Rate, in.run.Scenario.Load.RampTo)
	switch {
	case result.Evidence == slo.NoData && ops.Len() > 0:
		result.Note = "every operation failed, and failures have no latency"
	case result.Evidence == slo.NoData:
		result.Note = "no operation is left to judge"
	case result.Met:
	case in.run.Scenario.Load.Rate > 0 && in.evaluate(o.Objective, withoutLateness{ops}).Met:
		result.Untrusted, result.Note = true, blameGenerator(ops)
	case result.LowerBound && result.Note == "":
		result.Note = "an operation that timed out or was never sent is over any limit"
	case o.Metric == slo.Throughput && offered > 0 && !o.Allows(offered*0.9999, in.multiplier):
		result.Note = "the load offers only " + perSecond(offered)
	case o.Metric == slo.Errors && o.Every == 0:
		result.Note = in.describeErrors(o, ops)
	}
	return result
}

func blameGenerator(ops *operations) string {
	var latest time.Duration
	for i := range ops.Len() {
		latest = max(latest, ops.at(i).late())
	}
	return fmt.Sprintf("the load generator was late, by up to %s, not the system: without that delay the SLO is met; "+
		"leave the generator more CPU, or lower the rate", units.Duration(latest))
}

// evaluate allows throughput for the time in which the system had no load to judge.
func (in *inquiry) evaluate(o slo.Objective, ops slo.Series) slo.Result {
	switch {
	case o.Every == 0:
		return o.Evaluate(ops, 0, in.elapsed-in.timeApart(in.start, in.end), in.multiplier)
	case o.Metric == slo.Throughput && len(in.apart) > 0:
		return o.JudgeWindows(in.start, in.loadEnd, in.multiplier, func(from, to time.Duration) slo.Result {
			if in.timeApart(from, to) > 0 {
				return o.Judge(0, 0, in.multiplier)
			}
			return o.Evaluate(ops, from, to, in.multiplier)
		})
	}
	return o.Evaluate(ops, in.start, in.loadEnd, in.multiplier)
}

func (in *inquiry) describeErrors(o objective, ops *operations) string {
	note := fmt.Sprintf("%s of %s operations failed", units.Count(ops.Len()-ops.count(artifacts.OK)), units.Count(ops.Len()))
	var reasons []map[string]int
	for i, name := range in.samples.names {
		if o.Scope == slo.Run && !slices.Contains(o.except, name) || o.Name == name {
			reasons = append(reasons, in.samples.errors[i])
		}
	}
	if top := commonest(reasons); len(top) > 0 {
		note += ", most often with: " + top[0].Error
	}
	if o.implied {
		note += " (errors are held to zero unless an SLO allows some)"
	}
	return note
}

func existing(what string, names []string) string {
	names = slices.Sorted(slices.Values(names))
	if names = slices.DeleteFunc(names, func(name string) bool { return name == "" }); len(names) == 0 {
		return "the run has no named " + what
	}
	return fmt.Sprintf("the %s are %s", what, text.List(names, 20))
}

func (in *inquiry) judgeSpans(o slo.Objective, coverage *Coverage) SLOResult {
	if in.spans == nil || coverage == nil {
		return noData(o, in.multiplier, "the run has no spans; turn trace on")
	}
	result := in.spans.judge(o, in.multiplier)
	if coverage.Share < leastCoverage && !result.Missed() {
		thin := coverage.describe()
		if result.Evidence == slo.NoData {
			thin = result.Note + "; " + thin
		}
		result.Met, result.Evidence, result.Untrusted, result.Note = false, slo.NoData, true, thin
	}
	return result
}

func (c *Coverage) describe() string {
	return fmt.Sprintf("span coverage is thin: traces arrived for %s of %s operations, and a span SLO needs %s; "+
		"check that the system reads traceparent, samples every trace and exports to OTEL_EXPORTER_OTLP_ENDPOINT",
		units.Count(c.Traced), units.Count(c.Operations), units.Percent(leastCoverage))
}

// judgeResource holds the cage, or each replica of a process, to a limit. CPU per operation is
// the replicas' sum, since they share the operations.
func (in *inquiry) judgeResource(o slo.Objective) SLOResult {
	targets, quota := []string{""}, in.run.Cap.Applied.CPU
	if o.Scope == slo.Process {
		var names []string
		targets = nil
		for _, p := range in.run.Scenario.Processes {
			if p.Uncapped {
				continue
			}
			if names = append(names, p.Name); p.Name == o.Name || p.Group == o.Name {
				targets, quota = append(targets, p.Name), min(quota, p.Limits.CPU)
			}
		}
		if targets == nil {
			return noData(o, in.multiplier, "no process under the cap is named %q; %s", o.Name, existing("processes", names))
		}
	}
	if o.Metric == slo.Throttled && quota == 0 {
		return noData(o, in.multiplier, "it has no CPU quota of its own, so nothing could throttle it")
	}
	judge := func(readings []artifacts.Reading, ops *operations) slo.Result {
		var observed float64
		n, succeeded := 0, ops.count(artifacts.OK)
		for _, target := range targets {
			switch used := measure(readings, target, succeeded); {
			case !used.Measured:
			case o.Metric == slo.CPUPerOp:
				observed, n = observed+float64(used.CPUPerOp), succeeded
			case o.Metric == slo.Throttled:
				observed, n = max(observed, used.Throttled), max(int(used.Periods), 1)
			case used.PeakMemory > 0:
				observed, n = max(observed, float64(used.PeakMemory)), len(readings)
			}
		}
		return o.Judge(observed, n, in.multiplier)
	}
	result := judge(in.readingsApart(), in.judged)
	if o.Every > 0 {
		result = o.JudgeWindows(in.start, in.loadEnd, in.multiplier, func(from, to time.Duration) slo.Result {
			if in.timeApart(from, to) > 0 {
				return o.Judge(0, 0, in.multiplier)
			}
			return judge(readingsBetween(in.readings, from, to), in.ops.between(from, to))
		})
	}
	if result.Evidence == slo.NoData {
		return noData(o, in.multiplier, "it needs processes that perfcage started and could measure, and operations that succeeded")
	}
	return newResult(o, result)
}
