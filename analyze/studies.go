package analyze

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/history"
	"github.com/perfcage/perfcage/internal/judge/search"
)

// CheckBisection judges the comparisons that perf.Bisect stored in dir.
func CheckBisection(ctx context.Context, dir string) (*Bisection, error) {
	return history.Bisection(ctx, dir, checkPair)
}

// CheckTrend judges the comparisons that perf.Trend stored in dir.
func CheckTrend(ctx context.Context, dir string) (*Trend, error) {
	return history.Trend(ctx, dir, checkPair)
}

func checkPair(ctx context.Context, dir string, gates ...string) (*Comparison, error) {
	return CheckComparison(ctx, dir, CompareOptions{Gates: gates})
}

// CheckFit judges the runs that perf.Fit stored in dir.
func CheckFit(ctx context.Context, dir string) (*Fit, error) {
	study, finding, err := judge.OpenStudy(dir, artifacts.Fit)
	if err != nil {
		return nil, err
	}
	f := &Fit{Finding: finding, Headroom: study.Headroom}
	p, err := readProbes(ctx, study, &f.Finding)
	if err != nil {
		return nil, err
	}
	f.Probes = p.List()
	if study.State == artifacts.Complete && len(f.Probes) > 0 {
		p.ConcludeFit(f)
	}
	judge.Settle(&f.Finding, study)
	return f, nil
}

// CheckCapacity judges the runs that perf.Capacity stored in dir.
func CheckCapacity(ctx context.Context, dir string) (*Capacity, error) {
	study, finding, err := judge.OpenStudy(dir, artifacts.Capacity)
	if err != nil {
		return nil, err
	}
	c := &Capacity{Finding: finding, Causes: []Cause{}}
	p, err := readProbes(ctx, study, &c.Finding)
	if err != nil {
		return nil, err
	}
	c.Probes = p.List()
	if study.State == artifacts.Complete {
		explainCapacity(ctx, c, p)
		p.ConcludeCapacity(c)
	}
	judge.Settle(&c.Finding, study)
	return c, nil
}

func readProbes(ctx context.Context, study *artifacts.Study, f *Finding) (*search.Probes, error) {
	p := &search.Probes{}
	for _, entry := range study.Runs {
		report, err := Check(ctx, filepath.Join(study.Dir, entry.Dir), CheckOptions{})
		if err != nil {
			return nil, err
		}
		p.Add(report, entry.Role)
		if f.Run == nil {
			f.Run, f.Uncapped = report.Run, report.Uncapped
		}
	}
	return p, nil
}

// explainCapacity adds the causes of the run just beyond capacity, and their examples.
func explainCapacity(ctx context.Context, c *Capacity, p *search.Probes) {
	missed, easiest := p.PastCapacity()
	if missed == nil {
		return
	}
	c.Causes = missed.Causes
	// Near its limit all of a run is slow, so the easiest run that held is the better yardstick.
	if easiest != nil {
		if grew, _ := explainChange(ctx, []*artifacts.Run{easiest.Run}, []*artifacts.Run{missed.Run}); len(grew) > 0 {
			c.Causes = grew
		}
	}
	c.Examples = tracesNamed(ctx, missed.Run, c.Causes)
}

// tracesNamed lays out an example of each leading cause from a run's spans.
func tracesNamed(ctx context.Context, run *artifacts.Run, found []Cause) []Waterfall {
	if !slices.ContainsFunc(found, func(c Cause) bool { return len(c.Examples) > 0 }) {
		return nil
	}
	d, err := judge.SpansOf(ctx, run)
	if d == nil || err != nil { // judging the run has reported it
		return nil
	}
	var r SpanReport
	addExamples(&r, found, nil, d.Store)
	return append(r.Examples, r.MoreExamples...)
}
