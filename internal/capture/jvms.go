package capture

import (
	"context"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/system/proc"
)

// jvms notes, once the measurement has ended, which processes have a JVM. Its heap is sized by the cap and
// not by its use.
type jvms struct{ round Round }

func (j *jvms) Start(round Round, _ *Taps) error {
	j.round = round
	return nil
}

func (j *jvms) Mark(_ context.Context, moment Moment) {
	cage, tells := j.round.Cage.(proc.JVMFinder)
	if !tells || moment != End {
		return
	}
	for i, m := range j.round.Plan.Members() {
		if cage.HasJVM(m.Name) {
			j.round.Edit(func(run *artifacts.Run) { run.Scenario.Processes[i].JVM = true })
		}
	}
}

func (*jvms) Stop() error { return nil }
