package judge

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

// Objective is an SLO of a run.
type Objective struct {
	slo.Objective
	file string
	line int
	// implied holds errors to zero for every request but those in except, which set their own limit.
	implied bool
	except  []string
	// exceptSteps set their own limit too.
	exceptSteps []string
	// exceptIn are the limits on errors that hold for one phase.
	exceptIn []Objective
}

// parseObjectives reads SLOs, and adds the implied one unless an SLO limits all errors.
func parseObjectives(slos []artifacts.SLO) ([]Objective, error) {
	var objectives []Objective
	var errs []error
	implied := Objective{implied: true, Objective: slo.Objective{Text: "errors <= 0%", Scope: slo.Run, Metric: slo.Errors, Inclusive: true}}
	for _, s := range slos {
		o, err := slo.Parse(s.Text)
		errs = append(errs, err)
		objectives = append(objectives, Objective{Objective: o, file: s.File, line: s.Line})
		if o.Metric == slo.Errors && o.Phase != "" {
			implied.exceptIn = append(implied.exceptIn, Objective{Objective: o})
		} else if o.Metric == slo.Errors && o.Scope == slo.Op {
			implied.except = append(implied.except, o.Name)
		} else if o.Metric == slo.Errors && o.Scope == slo.Step {
			implied.exceptSteps = append(implied.exceptSteps, o.Name)
		}
	}
	if !slices.ContainsFunc(objectives, func(o Objective) bool { return o.Metric == slo.Errors && o.Scope == slo.Run && o.Phase == "" }) {
		objectives = append(objectives, implied)
	}
	return objectives, errors.Join(errs...)
}

// covers tells the operations that an objective is about.
func (r *Run) covers(o Objective) func(Operation) bool {
	covered := make([]bool, len(r.Names))
	for i, name := range r.Names {
		covered[i] = o.Scope == slo.Run && !slices.Contains(o.except, name) || o.Scope == slo.Op && o.Name == name
	}
	if o.Phase == "" && len(o.exceptIn) == 0 {
		return func(op Operation) bool { return covered[op.name()] }
	}
	during, excepted := r.during(o.Objective), []func(Operation) bool{}
	for _, other := range o.exceptIn {
		excepted = append(excepted, r.covers(other))
	}
	return func(op Operation) bool {
		return covered[op.name()] && during(op.Due()) && !slices.ContainsFunc(excepted, func(is func(Operation) bool) bool { return is(op) })
	}
}

// Results judges each SLO. The implied one is listed only if it is missed, or stands alone.
func (r *Run) Results() []Result {
	results := []Result{}
	for _, o := range r.Objectives {
		if o.implied && r.onlyFailedIn(o) {
			continue
		}
		result := r.judge(o)
		result.File, result.Line, result.Implied = o.file, o.line, o.implied
		if !o.implied || result.Missed() || len(r.Objectives) == 1 {
			results = append(results, result)
		}
	}
	for _, cut := range r.CutOff() {
		if !slices.ContainsFunc(results, func(x Result) bool { return x.Note == cut }) {
			r.Warnings = append(r.Warnings, cut)
		}
	}
	return results
}

func (r *Run) judge(o Objective) (result Result) {
	switch {
	case r.All.Len() == 0:
		result = noData(o.Objective, r.Multiplier, "no operation was measured")
	case o.Phase != "":
		return r.inPhase(o, (*Run).judge)
	case o.Metric.IsCounted(): // nothing that befell the timed load bears on it
		return r.measure(o)
	case o.OfParts():
		return r.judgeParts(o)
	default:
		result = r.measure(o)
	}
	r.countFreezes(o, &result)
	return r.distrustIfNotTheSystems(o, result)
}

func (r *Run) judgeLoad(o Objective) Result {
	var ops *Operations
	switch at := slices.Index(r.Names, o.Name); {
	case o.Scope == slo.Op && (at < 0 || o.Name == ""):
		return noData(o.Objective, r.Multiplier, "no request is named %q; %s", o.Name, existing("requests", r.Names))
	case o.Scope == slo.Op && r.judged == r.All:
		ops = r.Named[at]
	default:
		ops = r.judged.Where(r.covers(o))
	}
	if o.Metric == slo.Throughput {
		ops = r.served(o, ops)
	}
	result := newResult(o.Objective, r.evaluate(o.Objective, ops))
	offered := max(r.Stored.Scenario.Load.Rate, r.Stored.Scenario.Load.RampTo)
	switch {
	case result.Evidence == slo.NoData && ops.Len() > 0:
		result.Note = "every operation failed, and failures have no latency"
	case result.Evidence == slo.NoData:
		result.Note = "no operation is left to judge"
	case result.Met:
	case result.LowerBound && result.Note == "":
		result.Note = "an operation that timed out or was never sent is over any limit"
	case o.Metric == slo.Throughput && offered > 0 && !o.Allows(offered*0.9999, r.Multiplier):
		result.Note = "the load offers only " + units.Number(offered) + "/s"
	case o.Metric == slo.Errors && o.Every == 0:
		result.Note = r.describeErrors(o, ops)
	}
	return result
}

// evaluate allows throughput for the time in which the system had no load to judge.
func (r *Run) evaluate(o slo.Objective, ops slo.Series) slo.Result {
	switch {
	case o.Every == 0:
		return o.Evaluate(ops, 0, r.Elapsed-r.timeApart(r.Start, r.End), r.Multiplier)
	case o.Metric == slo.Throughput && len(r.apart) > 0:
		return o.JudgeWindows(r.Start, r.loadEnd, r.Multiplier, func(from, to time.Duration) slo.Result {
			if r.timeApart(from, to) > 0 {
				return o.Judge(0, 0, r.Multiplier)
			}
			return o.Evaluate(ops, from, to, r.Multiplier)
		})
	}
	return o.Evaluate(ops, r.Start, r.loadEnd, r.Multiplier)
}

func (r *Run) describeErrors(o Objective, ops *Operations) string {
	note := fmt.Sprintf("%s of %s operations failed", units.Count(ops.Len()-ops.Count(artifacts.OK)), units.Count(ops.Len()))
	var reasons []map[string]int
	for i, name := range r.Names {
		if o.Scope == slo.Run && !slices.Contains(o.except, name) || o.Name == name {
			reasons = append(reasons, r.Errors[i])
		}
	}
	if top := Commonest(reasons...); len(top) > 0 {
		note += ", most often with: " + top[0].Error
	}
	if o.implied {
		note += " (errors are held to zero unless an SLO allows some)"
	}
	return note
}

func existing(what string, names []string) string {
	names = slices.Sorted(slices.Values(names))
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	if len(names) == 0 {
		return "the run has no named " + what
	}
	return fmt.Sprintf("the %s are %s", what, text.List(names, 20))
}

// OverErrorLimit reports whether the run missed one of the given limits on errors, an implied zero included.
func (r *Run) OverErrorLimit(objectives []Objective) bool {
	return slices.ContainsFunc(objectives, func(o Objective) bool {
		if o.Metric != slo.Errors || o.Scope == slo.Span || o.implied && r.onlyFailedIn(o) {
			return false
		}
		var about *Run
		about, o.Objective = r.About(o.Objective)
		return about.evaluate(o.Objective, about.judged.Where(about.covers(o))).Missed()
	})
}

// AllowsErrors reports whether an SLO expects some operations to fail.
func (r *Run) AllowsErrors() bool {
	return slices.ContainsFunc(r.Objectives, func(o Objective) bool {
		return o.Metric == slo.Errors && o.Scope != slo.Span && o.Limit > 0 || o.Metric == slo.Recovery
	})
}

// Objective is the first that was written so.
func (r *Run) Objective(text string) slo.Objective {
	return r.Objectives[slices.IndexFunc(r.Objectives, func(o Objective) bool { return o.Text == text })].Objective
}
