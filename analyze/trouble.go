package analyze

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/signedrank"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

func describeShortage(s artifacts.Shortage) string {
	lack := "file descriptors; raise ulimit -n, or lower concurrency"
	if s.Resource == artifacts.Ports {
		lack = "local ports, or had no address to connect from; keep connections alive, lower the rate, or widen net.ipv4.ip_local_port_range"
	}
	return fmt.Sprintf("%s failed because the load generator ran out of %s", units.Counted(s.Operations, "operation"), lack)
}

func describeStalls(run *artifacts.Run) string {
	return fmt.Sprintf("the load generator was stopped or starved of CPU for %s of the %s measured; keep perfcage running, and leave it more CPU",
		units.Duration(judge.Stalled(run)), units.Duration(run.Measure.End-run.Measure.Start))
}

func describeStray(s *artifacts.Stray) string {
	return fmt.Sprintf("the load never reached the cage: a program that this run did not start listens on port %s, and did not pass it on; "+
		"stop that program, or send the load to ${NAME.addr}", strings.Join(convert(s.Ports, strconv.Itoa), " and "))
}

// unstalled is the rounds of a comparison as they might have been, had the harness never stalled.
type unstalled struct {
	sides   map[artifacts.Role][]signedrank.Side
	stalled []*artifacts.Run
}

// add takes a run, and what was observed of it.
func (u *unstalled) add(ctx context.Context, role artifacts.Role, in *judge.Run, r signedrank.Rule, seen []signedrank.Side) error {
	if u.sides == nil {
		u.sides = map[artifacts.Role][]signedrank.Side{}
	}
	if len(in.Stored.Stalls) > 0 {
		sides, err := signedrank.Observe(ctx, in.WithoutStalls(), r.Metrics(), len(seen), r.Gate.Kind == slo.PerTrace)
		if err != nil {
			return err
		}
		seen, u.stalled = sides, append(u.stalled, in.Stored)
	}
	u.sides[role] = append(u.sides[role], seen...)
	return nil
}

// check withdraws a regression or an improvement that does not stand without the stalls. Until the
// last round, more rounds may yet settle it.
func (u *unstalled) check(c *Comparison, rule func([]signedrank.Pair) signedrank.Ruling, finished bool) {
	claimed, changed := map[Verdict]stats.Direction{Regression: stats.Up, Improvement: stats.Down}[c.Verdict]
	if !changed || len(u.stalled) == 0 {
		return
	}
	switch found := rule(signedrank.PairUp(u.sides[artifacts.Base], u.sides[artifacts.Head])).Verdict; {
	case found == claimed:
	case found == stats.Unclear && !finished:
		c.Verdict = Inconclusive
	default:
		worst := slices.MaxFunc(u.stalled, func(a, b *artifacts.Run) int { return cmp.Compare(judge.Stalled(a), judge.Stalled(b)) })
		c.invalidate("the difference does not stand without the harness's stalls: in one round, " + describeStalls(worst))
	}
}
