package analyze

import (
	"context"
	"fmt"
	"strings"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/causes/regression"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/compare"
	"github.com/perfcage/perfcage/internal/judge/stats"
)

// stretches is how many parts of two stored runs stand in for rounds.
const stretches = 12

// CompareRuns sets two stored runs against each other. The result is advisory: its intervals
// come from stretches of each run, and know nothing of how the machine changed between them.
// It refuses runs whose cap, load or capture settings differ.
func CompareRuns(ctx context.Context, baseDir, headDir string, opts CompareOptions) (*Comparison, error) {
	terms, err := opts.terms(&artifacts.Study{FalseAlarms: stats.FalseAlarms})
	if err != nil {
		return nil, err
	}
	var both [2]*judge.Run
	for i, dir := range []string{baseDir, headDir} {
		both[i], err = judge.Open(ctx, dir, 0)
		if err != nil {
			return nil, err
		}
		if !judge.Clean(both[i].Stored) || both[i].All.Len() != both[i].Stored.Planned || len(both[i].CutOff()) > 0 {
			return nil, fmt.Errorf("%s did not complete cleanly, so it cannot be compared; perfcage check says why", dir)
		}
	}
	base, head := both[0], both[1]
	if unlike := base.Stored.Unlike(head.Stored); len(unlike) > 0 {
		return nil, fmt.Errorf("the runs cannot be compared, because they differ in %s", strings.Join(unlike, "; "))
	}
	finding := Finding{
		Scenario: head.Stored.Scenario.Name, Reasons: []string{}, Uncapped: head.Stored.Cap.Uncapped, Strict: opts.Strict, Run: head.Stored,
		Warnings: []string{"advisory: the runs were not made side by side, and a machine can drift by 30% within minutes; compare the scenario files to be sure"},
	}
	if base.Stored.Host != head.Stored.Host {
		finding.Warnings = append(finding.Warnings, "the runs were made on different kinds of host, or by different versions of perfcage")
	}
	parts := max(2, min(stretches, base.All.Len()/3, head.All.Len()/3))
	rounds, c := compare.New(terms), newComparison(finding)
	before, _ := base.Counts()
	if after, _ := head.Counts(); before != nil && after != nil {
		if err := rounds.AddCountingRound(before.Run, after.Run); err != nil {
			return nil, err
		}
	}
	if err := rounds.AddParts(ctx, base, head, parts); err != nil {
		return nil, err
	}
	ruling := rounds.RuleOnce()
	compare.Summarise(c, ruling, terms, 0)
	c.Advisory, c.Design = true, "stretches of two stored runs"
	if c.Verdict == Regression {
		var sides [2]regression.Side
		for i, run := range both {
			sides[i] = regression.Side{Timed: []*artifacts.Run{run.Stored}, Explained: run.Stored}
			sides[i].Counts, _ = run.Counts()
		}
		explainRegression(ctx, c, sides, compare.Soak{}, compare.Failed(ruling))
	}
	return c, nil
}
