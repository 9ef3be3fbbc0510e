package system

import (
	"context"
	"fmt"

	"github.com/perfcage/perfcage/internal/capture/journal"
	"github.com/perfcage/perfcage/internal/capture/logfile"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/proc"
)

// RunSteps runs the steps of a member, or of the build if self is nil.
func (s Setting) RunSteps(ctx context.Context, self *scenario.Member, steps []scenario.Command) error {
	for _, step := range steps {
		name := "build step " + step.Label
		if self != nil {
			name = self.Name + "'s step " + step.Label
		}
		s.Say.Status("%s: running %s", s.Plan.Name, name)
		if err := s.runStep(ctx, self, step, logEnd); err != nil {
			return fmt.Errorf("%s %w", name, err)
		}
	}
	return nil
}

// AfterLoad runs the steps that follow the load, unless that was cut short.
func (s *System) AfterLoad() {
	for _, m := range s.Plan.Members() {
		if s.alive.Err() == nil {
			s.Problem(s.RunSteps(s.alive, m, m.AfterLoad))
		}
	}
}

// runStep's error reads on from the step's name, and ends with what quote takes from its log.
func (s Setting) runStep(ctx context.Context, self *scenario.Member, step scenario.Command, quote func(*logfile.File) error) error {
	spec, logName := s.spec(self, step, inherited()), "build"
	spec.Name = "build"
	if self != nil {
		spec.Name, logName = self.Name+".step", self.Name+".steps"
	}
	if step.AfterLoad {
		logName = self.Name + ".after_load"
	}
	log, err := s.Taps.Log(logName)
	if err != nil {
		return fmt.Errorf("could not be started: %w", err)
	}
	spec.Output = log
	if err := proc.Run(ctx, s.Cage, spec, step.Timeout); err != nil {
		return fmt.Errorf("%w%w", err, quote(log))
	}
	return nil
}

func logEnd(log *logfile.File) error { return journal.LogEnd(log.Tail(logTailLines)) }
