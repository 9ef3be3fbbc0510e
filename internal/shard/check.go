package shard

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

const (
	// A shard may begin a twentieth of the run behind the first, within these bounds.
	leastSlack, mostSlack = 250 * time.Millisecond, 2 * time.Second
	// A shard is starved if one operation in a hundred was sent this late. In a closed loop nothing is ever late,
	// so there it is if it stood still for longer, and for a tenth of the run.
	tooLate = 250 * time.Millisecond
	// leastLate keeps one hiccup in a short run from counting as that. Its delay is in the latency all the same.
	leastLate = 3
)

// A merger checks the shards, and copies them into the merged run.
type merger struct {
	run     *artifacts.Run
	members []*artifacts.Run // those whose operations count, by index
	spans   io.WriteCloser   // nil until a shard has some
}

// unlike is how a run differs from a shard, beyond being another part of the same load.
func unlike(a, b *artifacts.Run) []string {
	switch {
	case b.Shard == nil:
		return []string{"being a whole run"}
	case a.Shard.Of != b.Shard.Of || b.Shard.Index < 1 || b.Shard.Index > b.Shard.Of:
		return []string{fmt.Sprintf("being one of %d", b.Shard.Of)}
	}
	differences := a.Unlike(b)
	texts := func(run *artifacts.Run) (slos []string) {
		for _, s := range run.Scenario.SLOs {
			slos = append(slos, s.Text)
		}
		return slos
	}
	for what, differs := range map[string]bool{
		fmt.Sprintf("its name (%s against %s)", b.Scenario.Name, a.Scenario.Name): a.Scenario.Name != b.Scenario.Name,
		"its SLOs": !slices.Equal(texts(a), texts(b)), "what it sends": a.Shard.Bodies != b.Shard.Bodies,
		"its load": len(differences) == 0 && !reflect.DeepEqual(a.Scenario.Load, b.Scenario.Load),
	} {
		if differs {
			differences = append(differences, what)
		}
	}
	for _, v := range slices.Concat(a.Shard.Variables, b.Shard.Variables) {
		if !slices.Contains(a.Shard.Variables, v) || !slices.Contains(b.Shard.Variables, v) {
			differences = append(differences, "the value of "+v.Name)
		}
	}
	slices.Sort(differences)
	return slices.Compact(differences)
}

// typical is a shard of the scenario that most of them ran.
func typical(runs []*artifacts.Run) *artifacts.Run {
	var kinds [][]*artifacts.Run
	for _, run := range runs {
		if at := slices.IndexFunc(kinds, func(kind []*artifacts.Run) bool { return len(unlike(kind[0], run)) == 0 }); at >= 0 {
			kinds[at] = append(kinds[at], run)
		} else if run.Shard != nil {
			kinds = append(kinds, []*artifacts.Run{run})
		}
	}
	return slices.MaxFunc(kinds, func(a, b []*artifacts.Run) int { return len(a) - len(b) })[0]
}

func (r *merger) trouble(row artifacts.ShardRow, trouble artifacts.ShardTrouble, format string, args ...any) {
	row.Trouble = trouble
	r.run.Shards = append(r.run.Shards, row)
	r.run.Problems = append(r.run.Problems, fmt.Sprintf("shard %d/%d %s", row.Index, row.Of, fmt.Sprintf(format, args...)))
}

// checkShards gives every shard a row, present or not.
func (r *merger) checkShards(ctx context.Context, like *artifacts.Run, runs []*artifacts.Run) error {
	byIndex := map[int]*artifacts.Run{}
	for _, run := range runs {
		switch differences := unlike(like, run); {
		case run.Shard == nil:
			r.run.Problems = append(r.run.Problems, run.Dir+" is a whole run, and no shard")
		case len(differences) > 0:
			r.trouble(artifacts.ShardRow{Shard: *run.Shard}, artifacts.Foreign,
				"in %s is from another scenario, and differs in %s", run.Dir, strings.Join(differences, "; "))
		case byIndex[run.Shard.Index] != nil:
			r.trouble(artifacts.ShardRow{Shard: *run.Shard}, artifacts.Repeated,
				"is repeated, in %s and in %s", byIndex[run.Shard.Index].Dir, run.Dir)
		default:
			byIndex[run.Shard.Index] = run
		}
	}
	var missing []string
	for index := 1; index <= like.Shard.Of; index++ {
		if run := byIndex[index]; run != nil {
			r.members = append(r.members, run)
			continue
		}
		missing = append(missing, fmt.Sprintf("%d/%d", index, like.Shard.Of))
		r.run.Shards = append(r.run.Shards, artifacts.ShardRow{
			Shard:   artifacts.Shard{Index: index, Of: like.Shard.Of},
			Trouble: artifacts.Missing,
		})
	}
	if len(missing) == 1 {
		r.run.Problems = append(r.run.Problems, "shard "+missing[0]+" is missing")
	} else if len(missing) > 1 {
		r.run.Problems = append(r.run.Problems, "the shards "+text.List(missing, 10)+" are missing")
	}
	r.setClock()
	for _, run := range r.members {
		if err := r.checkShard(ctx, run); err != nil {
			return err
		}
	}
	slices.SortStableFunc(r.run.Shards, func(a, b artifacts.ShardRow) int { return a.Index - b.Index })
	return nil
}

func measured(run *artifacts.Run) time.Time { return run.Epoch.Add(run.Measure.Start) }

// setClock gives the run the times of the shard that began to measure first.
func (r *merger) setClock() {
	begun := slices.DeleteFunc(slices.Clone(r.members), func(run *artifacts.Run) bool { return run.Measure.Start == 0 })
	if len(begun) == 0 {
		return
	}
	first := slices.MinFunc(begun, func(a, b *artifacts.Run) int { return measured(a).Compare(measured(b)) })
	r.run.Epoch, r.run.Warmup, r.run.Measure = first.Epoch, first.Warmup, first.Measure
	for _, run := range begun {
		r.run.Measure.End = max(r.run.Measure.End, run.Measure.End+r.shift(run))
	}
}

// shift moves a shard's times onto the run's. It goes by the start of each measurement, and by no wall clock.
func (r *merger) shift(run *artifacts.Run) time.Duration {
	return r.run.Measure.Start - run.Measure.Start
}

// checkShard gives a shard its row.
func (r *merger) checkShard(ctx context.Context, run *artifacts.Run) error {
	row := artifacts.ShardRow{Shard: *run.Shard, Behind: max(0, measured(run).Sub(measured(r.run)))}
	in, err := judge.Open(ctx, run.Dir, 0)
	if err != nil {
		r.trouble(row, artifacts.CutOff, "is cut off or damaged: %v", err)
		return ctx.Err()
	}
	figures, late := in.All.Percentiles(500_000, 990_000), 0
	row.Planned = in.All.Len()
	row.OK = in.All.Count(artifacts.OK)
	row.P50 = time.Duration(figures[0].Value)
	row.P99 = time.Duration(figures[1].Value)
	for i := range in.All.Len() {
		if in.All.At(i).Late() > tooLate {
			late++
		}
	}
	length := r.run.Measure.End - r.run.Measure.Start
	stalled := judge.Stalled(run)
	switch {
	case len(run.Problems) > 0:
		r.trouble(row, artifacts.CutOff, "was cut off: %s", run.Problems[0])
	case run.State != artifacts.Complete:
		r.trouble(row, artifacts.CutOff, "was cut off after %s: it was interrupted or killed, or is still going",
			units.Counted(row.Planned, "operation"))
	case row.Planned != run.Planned || len(in.CutOff()) > 0:
		r.trouble(row, artifacts.CutOff,
			"is cut off: its files hold less than it wrote, with %d of %d operations; copy the whole directory", row.Planned, run.Planned)
	case row.Behind > min(max(length/20, leastSlack), mostSlack):
		remedy := "give all one --start-at, further ahead"
		if drain := run.Warmup.End - run.Warmup.Start - run.Scenario.Load.Warmup; drain >= row.Behind {
			remedy = "the system took " + units.Duration(drain) + " to answer the last of its warm-up, so lower the load or leave the warm-up out"
		}
		r.trouble(row, artifacts.Late, "was late: it began %s after the first, so the system never bore the whole load then; %s",
			units.Duration(row.Behind), remedy)
	case len(run.Shortages) > 0:
		r.trouble(row, artifacts.Starved, "was starved of descriptors or ports: %s", run.Shortages[0].Error)
	case 100*late > row.Planned && late >= leastLate:
		r.trouble(row, artifacts.Starved, "was starved of CPU: it sent %d of %d operations over %s late; give it more, or use more shards",
			late, row.Planned, tooLate)
	case run.Scenario.Load.Rate == 0 && stalled > tooLate && 10*stalled > length,
		slices.Contains(judge.Reasons(run, row.Planned, nil), judge.Reason{Kind: judge.Stalls}):
		r.trouble(row, artifacts.Starved, "was starved of CPU: it stood still for %s; give it more, or use more shards",
			units.Duration(stalled))
	default:
		r.run.Shards = append(r.run.Shards, row)
	}
	return nil
}
