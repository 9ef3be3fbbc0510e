package compare

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/judge/stats"
)

// Terms are what a comparison is judged by.
type Terms struct {
	// Gates has head's, and then the base's if they differ. Where both gate a figure, the stricter applies.
	Gates    [][]gate.Gate
	Accepts  []gate.Accept
	Dropped  []string // requests
	Unsoaked string   // why no soak round was played, or why one ended early
	// FalseAlarms is the chance allowed of calling identical versions a regression.
	FalseAlarms float64
}

// TermsOf reads those that a study has stored.
func TermsOf(study *artifacts.Study) (t Terms, err error) {
	t = Terms{Dropped: study.Dropped, Unsoaked: study.Unsoaked, FalseAlarms: cmp.Or(study.FalseAlarms, stats.FalseAlarms)}
	lists := [][]string{append(gate.Lines(study.Metric), study.Gates...)}
	if study.FalseAlarms == 0 && len(lists[0]) == 0 { // as the first release stored its one gate
		lists[0] = []string{"p50"}
	}
	if len(study.BaseGates) > 0 {
		lists = append(lists, study.BaseGates)
	}
	for _, texts := range lists {
		gates, err := gate.ParseAll(texts, study.Tolerance)
		if err != nil {
			return t, err
		}
		t.Gates = append(t.Gates, gates)
	}
	t.Accepts, err = gate.ParseAccepts(study.Accepted)
	return t, err
}

// Only is the terms of one gate alone.
func Only(g gate.Gate) Terms { return Terms{Gates: [][]gate.Gate{{g}}, FalseAlarms: stats.FalseAlarms} }

// Replayed is a stored comparison.
type Replayed struct {
	*Rounds
	// Runs has those of the rounds that count, and the profiled ones that went well.
	Runs map[artifacts.Role][]*artifacts.Run
	// Unfit has, for Base and Head, the runs that went wrong in a way that counts: any of a round's, and a death under any load.
	Unfit map[artifacts.Role][]*judge.Run
	Last  *artifacts.Run // of a round, whether or not it counts
}

// Replay reads a study's rounds, as they were added when it ran.
func Replay(ctx context.Context, study *artifacts.Study, terms Terms) (*Replayed, error) {
	r := &Replayed{Rounds: New(terms), Runs: map[artifacts.Role][]*artifacts.Run{}, Unfit: map[artifacts.Role][]*judge.Run{}}
	var base *judge.Run                // of the round that is being read
	var counted, soaked *artifacts.Run // likewise
	for _, entry := range study.Runs {
		dir := filepath.Join(study.Dir, entry.Dir)
		counts := entry.Role == artifacts.Base || entry.Role == artifacts.Head
		if entry.Role == artifacts.SetAside {
			continue
		}
		if !counts {
			stored, err := artifacts.Open(dir)
			if err != nil {
				return nil, err
			}
			// A soak round has more load than the scenario asks for, so a death in it is no regression.
			if entry.Role == artifacts.SoakedBase {
				soaked = stored
				continue
			} else if entry.Role == artifacts.SoakedHead && soaked != nil {
				if err := r.AddSoakRound(soaked, stored); err != nil {
					return nil, err
				}
				continue
			}
			if !judge.DiedUnderLoad(stored) {
				if judge.Clean(stored) {
					r.Runs[entry.Role] = append(r.Runs[entry.Role], stored)
				}
				if entry.Role == artifacts.CountedBase {
					counted = stored
				} else if entry.Role == artifacts.CountedHead && counted != nil {
					err = r.AddCountingRound(counted, stored)
					r.Last, counted = cmp.Or(r.Last, stored), nil
				}
				if err != nil {
					return nil, err
				}
				continue
			}
		}
		in, err := judge.Open(ctx, dir, 0)
		if err != nil {
			return nil, err
		}
		side := entry.Role
		switch {
		case counts:
			r.Last = in.Stored
		case strings.HasPrefix(entry.Dir, string(artifacts.Base)):
			side = artifacts.Base
		default:
			side = artifacts.Head
		}
		switch {
		case !judge.Clean(in.Stored) || in.All.Len() != in.Stored.Planned || len(in.CutOff()) > 0:
			r.Unfit[side], base = append(r.Unfit[side], in), nil
		case side == artifacts.Base:
			base = in
		case base != nil:
			if err := r.Add(ctx, base, in); err != nil {
				return nil, err
			}
			r.Runs[artifacts.Base] = append(r.Runs[artifacts.Base], base.Stored)
			r.Runs[artifacts.Head] = append(r.Runs[artifacts.Head], in.Stored)
			base = nil
		}
	}
	return r, nil
}

// Counts reports whether any gate is on counted calls.
func (t Terms) Counts() bool {
	return slices.ContainsFunc(slices.Concat(t.Gates...), func(g gate.Gate) bool { return g.Metric.IsCounted() })
}
