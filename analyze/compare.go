package analyze

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// CompareOptions say what gates a comparison. For a stored one, zero values keep what it was run with.
type CompareOptions struct {
	// Metric is a percentile, mean, max, throughput, cpu_per_op, memory or calls_per_trace; the default is p50.
	Metric    string
	Tolerance float64 // 0.05, the default, is 5%
	Strict    bool    // Inconclusive exits as Invalid does
}

// Validate reports an unknown metric or an impossible tolerance.
func (o CompareOptions) Validate() error {
	_, err := o.rule()
	return err
}

func (o CompareOptions) rule() (rule, error) {
	if !(o.Tolerance >= 0) || math.IsInf(o.Tolerance, 0) {
		return rule{}, fmt.Errorf("the tolerance is %v; it must be above zero", o.Tolerance)
	}
	gate, err := parseMetric(cmp.Or(o.Metric, "p50"))
	return rule{gate: gate, tolerance: cmp.Or(o.Tolerance, 0.05)}, err
}

func newComparison(f Finding, r rule) *Comparison {
	return &Comparison{Finding: f, Metric: r.gate.name, Tolerance: r.tolerance, Changes: []float64{}, Metrics: []Change{}, Causes: []Cause{}}
}

// CheckComparison judges the rounds that perf.Compare stored in dir.
func CheckComparison(ctx context.Context, dir string, opts CompareOptions) (*Comparison, error) {
	study, finding, err := openStudy(dir, artifacts.Compare)
	if err != nil {
		return nil, err
	}
	r, err := CompareOptions{Metric: cmp.Or(opts.Metric, study.Metric), Tolerance: cmp.Or(opts.Tolerance, study.Tolerance)}.rule()
	if err != nil {
		return nil, err
	}
	c := newComparison(finding, r)
	c.Design, c.Strict = study.Design, c.Strict || opts.Strict
	finished := study.State != artifacts.Running

	runs, sides := map[artifacts.Role][]*artifacts.Run{}, map[artifacts.Role][]side{}
	var crashes, doubts []string
	for _, entry := range study.Runs {
		if entry.Role == artifacts.Pilot {
			continue
		}
		in, err := openInquiry(ctx, filepath.Join(study.Dir, entry.Dir))
		if err != nil {
			return nil, err
		}
		c.Run, c.Uncapped = in.run, in.run.Cap.Uncapped
		r.errorsAllowed = r.errorsAllowed || in.allowsErrors()
		if deaths, problems := in.incidents(); len(deaths)+len(problems) > 0 || in.run.State != artifacts.Complete {
			if entry.Role == artifacts.Head {
				crashes, deaths = append(crashes, prefixed("head: ", deaths)...), nil
			}
			doubts = append(doubts, prefixed(string(entry.Role)+": ", append(deaths, problems...))...)
			continue
		}
		// Spans are slow to read, and until the end only the gating metric is needed.
		in.recover()
		s, err := in.observeAll(ctx, r.metrics(), 1, finished || r.gate.kind == slo.PerTrace)
		if err != nil {
			return nil, err
		}
		runs[entry.Role], sides[entry.Role] = append(runs[entry.Role], in.run), append(sides[entry.Role], s...)
	}
	rounds := pairUp(sides[artifacts.Base], sides[artifacts.Head])
	c.conclude(r, rounds, r.apply(rounds, finished))
	switch {
	case len(doubts) > 0:
		c.invalidate(doubts...)
	case len(crashes) > 0:
		c.Verdict, c.Summary, c.Reasons = Regression, "head died under a load that the base bore", crashes
	case c.Verdict == Regression && finished:
		c.explain(ctx, runs[artifacts.Base][:c.Rounds], runs[artifacts.Head][:c.Rounds])
	}
	c.Clear = c.Verdict != Inconclusive
	c.settle(study)
	return c, nil
}

// stretches is how many parts of two stored runs stand in for rounds.
const stretches = 12

// CompareRuns sets two stored runs against each other. The result is advisory: its intervals
// come from stretches of each run, and know nothing of how the machine changed between them.
// It refuses runs whose cap, load or capture settings differ.
func CompareRuns(ctx context.Context, baseDir, headDir string, opts CompareOptions) (*Comparison, error) {
	r, err := opts.rule()
	if err != nil {
		return nil, err
	}
	var both [2]*inquiry
	for i, dir := range []string{baseDir, headDir} {
		if both[i], err = openInquiry(ctx, dir); err != nil {
			return nil, err
		}
		if run := both[i].run; run.State != artifacts.Complete || len(run.Problems)+len(run.Exits) > 0 {
			return nil, fmt.Errorf("%s did not complete cleanly, so it cannot be compared; perfcage check says why", dir)
		}
	}
	base, head := both[0], both[1]
	if unlike := base.run.Unlike(head.run); len(unlike) > 0 {
		return nil, fmt.Errorf("the runs cannot be compared, because they differ in %s", strings.Join(unlike, "; "))
	}
	c := newComparison(Finding{
		Scenario: head.run.Scenario.Name, Reasons: []string{}, Uncapped: head.run.Cap.Uncapped, Strict: opts.Strict, Run: head.run,
		Warnings: []string{"advisory: the runs were not made side by side, and a machine can drift by 30% within minutes; compare the scenario files to be sure"},
	}, r)
	c.Advisory, c.Design = true, "stretches of two stored runs"
	if base.run.Host != head.run.Host {
		c.Warnings = append(c.Warnings, "the runs were made on different kinds of host, or by different versions of perfcage")
	}
	parts := max(1, min(stretches, base.ops.Len()/3, head.ops.Len()/3))
	var sides [2][]side
	for i, in := range both {
		r.errorsAllowed = r.errorsAllowed || in.allowsErrors()
		if sides[i], err = in.observeAll(ctx, r.metrics(), parts, true); err != nil {
			return nil, err
		}
	}
	rounds := pairUp(sides[0], sides[1])
	if c.conclude(r, rounds, r.look(rounds, stats.FalseAlarms, true)); c.Verdict == Regression {
		c.explain(ctx, []*artifacts.Run{base.run}, []*artifacts.Run{head.run})
	}
	return c, nil
}

func openInquiry(ctx context.Context, dir string) (*inquiry, error) {
	run, err := artifacts.Open(dir)
	if err != nil {
		return nil, err
	}
	return inquire(ctx, run, CheckOptions{})
}

func (in *inquiry) allowsErrors() bool {
	return slices.ContainsFunc(in.objectives, func(o objective) bool {
		return o.Metric == slo.Errors && o.Scope != slo.Span && o.Limit > 0 || o.Metric == slo.Recovery
	})
}

// observeAll cuts the run into parts of equal length and measures each.
func (in *inquiry) observeAll(ctx context.Context, metrics []metric, parts int, withSpans bool) ([]side, error) {
	var calls float64
	if withSpans && in.run.Scenario.Trace {
		spans, err := readRunSpans(ctx, filepath.Join(in.run.Dir, artifacts.SpansFile), nil)
		if err != nil {
			return nil, err
		}
		if spans != nil && spans.coverage() > 0 {
			for _, op := range spans.report().Operations {
				if op.Service != generatorService {
					calls += float64(op.Count)
				}
			}
			calls /= float64(spans.coverage())
		}
	}
	sides, step := make([]side, parts), (in.end-in.start)/time.Duration(parts)
	for i := range sides {
		from := in.start + time.Duration(i)*step
		sides[i] = in.observe(metrics, from, from+step+time.Microsecond*time.Duration((i+1)/parts), calls)
	}
	return sides, nil
}

func pairUp(base, head []side) []pair {
	rounds := make([]pair, min(len(base), len(head)))
	for i := range rounds {
		rounds[i] = pair{base[i], head[i]}
	}
	return rounds
}

func (c *Comparison) explain(ctx context.Context, base, head []*artifacts.Run) {
	causes, profiles := explainChange(ctx, base, head)
	c.Causes, c.Profiles = append(c.Causes, causes...), profiles
	if before, after := throttling(base), throttling(head); after-before >= 0.1 {
		c.Hints = append(c.Hints, fmt.Sprintf("head was throttled in %s of the quota's periods, and the base in %s", units.Percent(after), units.Percent(before)))
	}
	scenario := head[0].Scenario
	if len(scenario.Processes) > 0 && !scenario.Trace {
		c.Hints = append(c.Hints, "set trace: true to learn which span grew")
	}
	if len(scenario.Processes) > 0 && !slices.ContainsFunc(scenario.Processes, func(p artifacts.Process) bool { return p.Profiled }) {
		c.Hints = append(c.Hints, "set pprof on a process to learn which function grew")
	}
}

// throttling is the median share of throttled periods. Unreadable readings were reported when the round was judged.
func throttling(runs []*artifacts.Run) float64 {
	var shares []float64
	for _, run := range runs {
		readings, _ := run.Readings()
		shares = append(shares, measure(readings, "", 0).Throttled)
	}
	return stats.Median(shares)
}

func prefixed(prefix string, lines []string) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = prefix + line
	}
	return out
}
