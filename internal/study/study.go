package study

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/capture/journal"
	"github.com/perfcage/perfcage/internal/judge/report"
	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/internal/study/source"
	"github.com/perfcage/perfcage/internal/system/turn"
	"github.com/perfcage/perfcage/internal/text/progress"
)

// study is the runs that answer one question. It holds the machine's turn throughout.
type study struct {
	artifacts.Study
	say *progress.Printer
}

// question is one kind of question, whose answer is a *T, as render.Studies has it.
type question[T any] struct {
	record artifacts.Study
	budget time.Duration // if it has one, it also ends the wait for the machine
	work   func(*study) error
}

// answer makes a study's directory, has work fill it, and judges it. What goes wrong in work is in
// the answer, not in the error.
func (q question[T]) answer(ctx context.Context, plan *scenario.Plan, o Options) (*T, error) {
	if plan.Load.Shards > 0 {
		return nil, errors.New("only a single run can be sharded")
	}
	secrets := plan.Secrets()
	s := &study{Study: q.record, say: progress.New(o.Progress).Redacting(secrets)}
	noteCommit(ctx, plan)
	loose := plan.LooseSLOs()
	o.warn(slices.Concat(plan.Warnings, loose))
	wait := turn.Wait{Say: s.say, Limit: q.budget}
	if _, limited := ctx.Deadline(); limited { // as a test is, which queues behind those of other packages
		wait.Limit = 0
	}
	release, err := turn.Take(ctx, o.Lock, wait)
	if errors.Is(err, turn.ErrOutOfTime) {
		return q.invalid(plan.Name, err), nil
	} else if err != nil {
		return nil, err
	}
	defer release()
	s.Warnings = slices.Concat(s.Warnings, plan.Warnings, loose)
	if earlier := unfinished(o.root(), plan.Name, s.Question, s.Key); earlier != nil {
		s.Study = *earlier
		s.say.Line("going on from %s", earlier.Dir)
	}
	s.Secrets = secrets
	if err := s.conduct(ctx, plan.Record(), o.root(), q.work); err != nil {
		return q.invalid(plan.Name, journal.StorageError(err)), nil
	}
	kind := render.Studies[s.Question]
	result, err := kind.Check(context.WithoutCancel(ctx), s.Dir)
	if err != nil {
		return nil, err
	}
	if err := kind.Save(result); err != nil {
		found := report.FindingOf(result)
		found.Reasons = append(found.Reasons, unstoredReport(err))
		if found.ExitCode() == 0 {
			found.Verdict, found.Summary = analyze.Invalid, unstoredReport(err)
		}
	}
	return any(result).(*T), nil
}

// invalid is the answer of a study that has no directory.
func (q question[T]) invalid(name string, why error) *T {
	answer := new(T)
	*report.FindingOf(any(answer).(report.Answer)) = analyze.Finding{Scenario: name, Verdict: analyze.Invalid, Summary: why.Error(), Reasons: []string{why.Error()}, Warnings: []string{}}
	return answer
}

// unfinished is the newest study of the key, if it was cut short.
func unfinished(root, name string, question artifacts.Question, key string) *artifacts.Study {
	if key == "" {
		return nil
	}
	for _, dir := range slices.Backward(store.Dirs(store.Folder(root, name+"-"+string(question)))) {
		s, err := artifacts.OpenStudy(dir)
		switch {
		case err != nil || s.Key != key:
		case s.State == artifacts.Running || s.State == artifacts.Interrupted || s.OutOfTime:
			return s
		default:
			return nil
		}
	}
	return nil
}

// noteCommit notes in each plan the commit of the work tree that it lies in.
func noteCommit(ctx context.Context, plans ...*scenario.Plan) {
	for _, plan := range plans {
		if o := &plan.Origin; o.Commit == "" {
			o.Commit, o.Branch, o.Dirty = source.State(ctx, plan.Dir)
		}
	}
}

// conduct fails only if the study cannot be stored.
func (s *study) conduct(ctx context.Context, like *artifacts.Run, root string, work func(*study) error) (err error) {
	defer s.say.Clear()
	s.Format = artifacts.FormatVersion
	s.State = artifacts.Running
	s.Runs = []artifacts.StudyRun{}
	s.OutOfTime = false
	s.Name = like.Scenario.Name
	s.Repeat = like.Repeat
	s.Strict = like.Strict
	s.Origin = like.Origin
	if s.Dir == "" {
		s.Started = time.Now()
		s.Dir, err = store.NewDir(root, s.Name+"-"+string(s.Question), s.Started)
	}
	if err != nil {
		return err
	}
	err = s.Save()
	store.MarkLatest(s.Dir) // even if it is empty: an older study must not pass for this one
	if err != nil {
		return err
	}
	switch err := work(s); {
	case ctx.Err() != nil:
		s.State = artifacts.Interrupted
	case err != nil:
		s.State, s.Problems = artifacts.Aborted, []string{err.Error()}
	default:
		s.State = artifacts.Complete
	}
	return s.Save()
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

func (s *study) warn(warning string) {
	if !slices.Contains(s.Warnings, warning) {
		s.Warnings = append(s.Warnings, warning)
	}
}
