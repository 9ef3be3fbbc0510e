package perf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/search"
	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/internal/text/progress"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// study is the runs that answer one question. It holds the machine's turn throughout.
type study struct {
	artifacts.Study
	say *progress.Printer
}

// conduct makes a study's directory, has work fill it, and records how that ended; what goes wrong
// in work is in there, not in the error. If the study cannot be stored, lost stands for its result.
func conduct(ctx context.Context, o Options, record artifacts.Study, work func(*study) error) (dir string, lost *analyze.Finding, err error) {
	release, err := takeTurn(ctx, o)
	if err != nil {
		return "", nil, err
	}
	defer release()
	s := &study{Study: record, say: progress.New(o.Progress)}
	defer s.say.Clear()
	s.Format, s.State, s.Started, s.Repeat, s.Strict = artifacts.FormatVersion, artifacts.Running, time.Now(), o.Repeat, o.Strict
	s.Runs = []artifacts.StudyRun{}
	if s.Dir, err = store.NewDir(o.Artifacts, s.Name+"-"+string(s.Question), s.Started); err == nil {
		err = s.Save()
	}
	if err != nil {
		return "", s.lost(err), nil
	}
	store.MarkLatest(s.Dir)
	switch err := work(s); {
	case ctx.Err() != nil:
		s.State = artifacts.Interrupted
	case err != nil:
		s.State, s.Problems = artifacts.Aborted, []string{err.Error()}
	default:
		s.State = artifacts.Complete
	}
	if err := s.Save(); err != nil {
		return "", s.lost(err), nil
	}
	return s.Dir, nil, nil
}

func (s *study) lost(err error) *analyze.Finding {
	reason := storageError(err).Error()
	return &analyze.Finding{Scenario: s.Name, Verdict: analyze.Invalid, Summary: reason, Reasons: []string{reason}, Warnings: []string{}}
}

// add enters a finished run.
func (s *study) add(role artifacts.Role, r *analyze.Report) error {
	dir, err := filepath.Rel(s.Dir, r.Dir)
	if err != nil || r.Dir == "" {
		return errors.New(strings.Join(r.Reasons, "; "))
	}
	s.Runs = append(s.Runs, artifacts.StudyRun{Role: role, Dir: dir})
	return s.Save()
}

// try runs one variation of the rig's scenario on fresh processes. A cap is never blamed for a run
// that says nothing about it, such as one that the generator spoilt: that is set aside and made again.
func (s *study) try(ctx context.Context, r *rig, role artifacts.Role, scenario Scenario) (*analyze.Report, error) {
	for again := 2; ; again-- {
		report := r.runRound(ctx, scenario, filepath.Join(s.Dir, "runs"), s.say.OnTerminal())
		fatal := unanswerable(report, role == artifacts.CPUProbe || role == artifacts.MemoryProbe)
		spoilt := s.Question == artifacts.Fit && report.Verdict == analyze.Invalid && report.Run.State == artifacts.Complete
		entered := role
		if spoilt {
			entered = artifacts.Pilot
		}
		switch err := cmp.Or(s.add(entered, report), ctx.Err()); {
		case err != nil:
			return nil, err
		case fatal || spoilt && again == 0:
			return nil, errors.New(strings.Join(report.Reasons, "\n"))
		case !spoilt:
			return report, nil
		}
	}
}

// unanswerable reports whether a run shows that no search can succeed. squeezed says that its cap
// may be too small for the system even to start, which is an answer.
func unanswerable(r *analyze.Report, squeezed bool) bool {
	if r.Run.Measure.Start+r.Run.Warmup.Start == 0 {
		return !squeezed
	}
	return len(r.Run.Problems) > 0 || r.Run.State == artifacts.Complete && slices.ContainsFunc(r.SLOs, func(o analyze.SLOResult) bool {
		return o.Untrusted && (o.Evidence == slo.TooFew && o.Met || o.N == 0 && r.Load.OK == r.Load.Planned)
	})
}

// probe makes one try of a search, and says how it went.
func (s *study) probe(ctx context.Context, r *rig, role artifacts.Role, scenario Scenario) (analyze.Probe, error) {
	report, err := s.try(ctx, r, role, scenario)
	if err != nil {
		return analyze.Probe{}, err
	}
	p := report.Probe(role)
	label, outcome := fmt.Sprintf("%s CPU, %s", units.Percent(p.CPU), units.Size(p.Memory)), "held"
	if s.Question == artifacts.Capacity {
		label = units.Number(p.Rate) + "/s"
	}
	if !p.Held {
		outcome = p.Why
	}
	s.say.Line("%s: %s", label, outcome)
	if len(scenario.Processes) == 0 && !p.Held {
		// A deployed system is not started afresh, so it needs time to work its backlog off.
		s.say.Status("letting the system recover")
		select {
		case <-ctx.Done():
		case <-time.After(time.Second + report.Load.Max):
		}
	}
	return p, ctx.Err()
}

// mostProbes ends a search that noise keeps from settling.
const mostProbes = 40

// seek runs a search, in which vary makes the scenario for a value.
func (s *study) seek(ctx context.Context, r *rig, role artifacts.Role, plan search.Search, vary func(float64) Scenario) (search.Bracket, error) {
	var trials []search.Trial
	for value, more := plan.Next(trials); more; value, more = plan.Next(trials) {
		if len(trials) == mostProbes {
			return search.Bracket{}, fmt.Errorf("the search did not settle in %d runs: the SLOs hold or miss by chance; lengthen the load", mostProbes)
		}
		p, err := s.probe(ctx, r, role, vary(value))
		if err != nil {
			return search.Bracket{}, err
		}
		trials = append(trials, search.Trial{Value: value, Held: p.Held})
	}
	return search.Find(trials, plan.MoreIsEasier), nil
}
