package study

import (
	"context"
	"fmt"
	"math"
	"math/bits"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/compare"
	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/judge/history"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// Bisect is perf.Bisect.
func Bisect(ctx context.Context, s schema.Scenario, good, bad string, o HistoryOptions) (*analyze.Bisection, error) {
	l, commits, err := newCommitStudy(ctx, s, good, bad, o)
	if err != nil {
		return nil, err
	}
	defer l.all.close()
	return question[analyze.Bisection]{
		record: l.record(artifacts.Bisect, commits), work: l.conduct(ctx, l.bisect),
		budget: l.budget,
	}.answer(ctx, l.asked.Plans[1], o.Options)
}

func (l *commitStudy) bisect(ctx context.Context) error {
	expected := 2*bits.Len(uint(len(l.Commits))) + 5
	if l.Sought == "" {
		ends, err := l.compareEnds(ctx, 1, expected)
		if err != nil || ends.found.Verdict != stats.Up {
			return err
		}
		o := clearest(ends.found)
		if !o.Gates { // only an SLO was missed, which gives no size to search by
			return nil
		}
		l.Sought = o.With(o.Tolerance)
		l.say.Line("%s is %s at %s; searching %s", o, units.Change(o.Change(o.Estimate)), l.name(ends.To), units.Counted(ends.To, "commit"))
	}
	sought, err := gate.Parse(l.Sought, 0)
	if err != nil {
		return err
	}
	evidence, err := history.Read(ctx, &l.Study, sought)
	if err != nil {
		return err
	}
	// A part of the change is smaller than the whole, so a pair inside is held to less.
	metric, leaks := sought.With(sought.Tolerance/4), sought.Metric == slo.MemoryGrowth
	if leaks { // which for growth would take four times the operations
		metric = l.Sought
	}
	for searched := 0; ; searched++ {
		found := evidence.Search()
		which, doing := found.Next, "trying"
		if found.Done {
			which, doing, searched = evidence.First(found.Steps, sought), "confirming", expected-3
		}
		p, err := l.pair(ctx, which, metric)
		if err != nil {
			return err
		}
		switch p.onlyCounts, p.onlyGrowth = sought.Metric.IsCounted(), leaks; {
		case found.Done && p.found.Verdict == stats.Up:
			return l.explain(ctx, p)
		case found.Done && (p.settled() || p.found.Rounds >= mostPairRounds):
			return nil
		case !l.hasTime(1) && l.played > 0:
			l.OutOfTime = true
			return nil
		}
		l.tell(fmt.Sprintf("%s %s against %s", doing, l.name(p.To), l.name(p.From)), max(3, expected-searched))
		if err := l.weigh(ctx, p, sought, evidence); err != nil {
			return err
		}
	}
}

// weigh plays a round, and adds what it shows to the evidence.
func (l *commitStudy) weigh(ctx context.Context, p *pair, sought gate.Gate, evidence *history.Evidence) error {
	played, err := l.round(ctx, p)
	if played {
		// After a change of design the earlier rounds no longer count.
		rounds := evidence.Rounds[p.Pair]
		var measured bool
		if sought.Metric.IsCounted() {
			measured = evidence.SetUntimed(p.Pair, sought, p.rounds) && p.canCount()
		} else if p.onlyGrowth {
			measured = evidence.SetUntimed(p.Pair, sought, p.rounds) && len(evidence.Rounds[p.Pair]) > len(rounds)
		} else {
			evidence.Rounds[p.Pair] = rounds[max(0, len(rounds)+1-p.found.Rounds):]
			measured, err = evidence.Add(ctx, p.Pair, sought, p.last[0].Dir, p.last[1].Dir)
		}
		if err == nil && !measured {
			commit := p.To
			if p.last[0] != nil && p.last[0].Load.OK < p.last[1].Load.OK && p.From > 0 || p.To == len(l.Commits)-1 {
				commit = p.From
			}
			err = l.giveUp(ctx, commit, "it gives no figure for "+sought.String())
		}
	}
	for i, c := range l.Commits {
		evidence.Broken[i] = c.Broken != ""
	}
	return err
}

// clearest is the gate that has regressed furthest beyond its noise. Among those that are plain
// enough to search by, it is the first.
func clearest(found compare.Ruling) (best compare.Outcome) {
	const plain = 8
	most := -1.0
	for _, o := range found.Outcomes {
		clarity := min(plain, o.Estimate/math.Sqrt(o.Between+o.Within+1e-12))
		if o.Gates && o.Verdict == stats.Up && clarity > most {
			best, most = o, clarity
		}
	}
	return best
}
