package system

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/perfcage/perfcage/internal/capture/logfile"
	"github.com/perfcage/perfcage/internal/load/target"
	"github.com/perfcage/perfcage/internal/system/proc"
)

// Job is how the load runs its command or its tool. It is nil for any other load.
func (s *System) Job() target.Job {
	if s.Plan.Job == nil {
		return nil
	}
	return job{s}
}

type job struct{ *System }

// place moves a tool that is not under test out of its side's view. It is the load, and so the same for both sides.
func (j job) place(spec *proc.Spec, env map[string]string) {
	if m := j.Plan.Job; m.Uncapped {
		spec.View, spec.Dir = nil, j.Plan.LoadDir(m.Command.Dir.In(j.Places))
		env["PWD"] = spec.Dir
		if program := spec.Command[0]; j.Plan.Made != nil && filepath.Base(program) != program {
			if made := j.Plan.Made(j.Plan.Path(filepath.Join(m.Command.Dir.In(j.Places), program))); made != "" {
				spec.Command[0] = made
			}
		}
	}
}

func (j job) Path(name string) string {
	env := map[string]string{}
	spec := j.spec(j.Plan.Job, j.Plan.Job.Command, env)
	if j.place(&spec, env); !filepath.IsAbs(name) {
		name = filepath.Join(spec.Dir, name)
	}
	return spec.View.Path(name)
}

func (j job) NewRunner(readOutput bool) (target.Runner, error) {
	m := j.Plan.Job
	cage, repeats := j.Cage.(proc.Repeating)
	if !repeats {
		return nil, errors.ErrUnsupported
	}
	log, err := j.Taps.Log(m.Name)
	if err != nil {
		return nil, err
	}
	r := runner{log: log}
	spec, env := j.programSpec(m)
	j.place(&spec, env)
	j.Taps.Start(m, env, func() {
		spec.Env = proc.Environment(env)
		r.Repeater, err = cage.Repeat(spec, readOutput)
	})
	if err != nil {
		return nil, fmt.Errorf("%s could not be started: %w", m.Command.Label, err)
	}
	return r, nil
}

type runner struct {
	*proc.Repeater
	log *logfile.File
}

func (r runner) Run(ctx context.Context, traceparent string, stdout, stderr io.Writer) (int, time.Duration, error) {
	return r.Repeater.Run(ctx, traceparent, io.MultiWriter(stdout, r.log), io.MultiWriter(stderr, r.log))
}
