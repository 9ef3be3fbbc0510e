package capture

import (
	"context"
	"sync"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/profiles"
	"github.com/perfcage/perfcage/internal/profiles/sampler"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/view"
)

// Profiling says which members of a round are profiled.
type Profiling int

// The choices.
const (
	AsPlanned Profiling = iota
	None                // whatever the plan says
	All                 // but those that the plan rules out
)

// sampling takes a CPU profile from outside each member that is to have one and serves none. Where All are
// profiled, it also takes each one's waits and page faults.
type sampling struct {
	round    Round
	host     *sampler.Host // nil without samplers
	samplers map[*scenario.Member]*sampler.Sampler
}

func (s *sampling) Start(round Round, taps *Taps) error {
	s.round, s.samplers = round, map[*scenario.Member]*sampler.Sampler{}
	for i, m := range round.Plan.Members() {
		wanted := round.Profiling == AsPlanned && m.Profile || round.Profiling == All && !m.NoProfile
		if !wanted || m.Pprof != nil && round.Profiling != All || m.Daemon {
			continue
		}
		if s.host == nil {
			s.host = sampler.OpenHost(round.Plan.Load.Duration)
		}
		config := sampler.Config{
			Name:     m.Name,
			Cage:     round.Cage,
			View:     func() *view.View { return round.Places.View },
			Epoch:    round.Epoch(),
			Host:     s.host,
			Repeated: m == round.Plan.Job,
			Explain:  round.Profiling == All,
		}
		if m.Pprof != nil {
			config.Pprof = func() string { return m.Pprof.In(round.Places) }
		}
		s.samplers[m] = sampler.New(config)
		round.Edit(func(run *artifacts.Run) { run.Scenario.Processes[i].Sampled = m.Pprof == nil })
	}
	taps.Start = func(m *scenario.Member, env map[string]string, start func()) {
		if sampler := s.samplers[m]; sampler != nil {
			sampler.Start(env, start)
		} else {
			start()
		}
	}
	taps.Creating = func(m *scenario.Member, env map[string]string) {
		if sampler := s.samplers[m]; sampler != nil {
			sampler.Expect(env)
		}
	}
	taps.Started = func(m *scenario.Member, pid int) {
		if sampler := s.samplers[m]; sampler != nil {
			sampler.Attach(pid)
		}
	}
	return nil
}

func (s *sampling) each(do func(*sampler.Sampler)) {
	var all sync.WaitGroup
	for _, sampler := range s.samplers {
		all.Go(func() { do(sampler) })
	}
	all.Wait()
}

func (s *sampling) Mark(ctx context.Context, moment Moment) {
	switch moment {
	case Begin:
		s.each(func(one *sampler.Sampler) { one.Prepare(ctx) })
		s.each((*sampler.Sampler).Open)
	case End:
		s.each((*sampler.Sampler).Close)
		// A round that another process's death has ended still has its profiles.
		ctx, cancel := graceAfter(ctx)
		defer cancel()
		s.each(func(one *sampler.Sampler) { one.Collect(ctx) })
	}
}

func (s *sampling) Stop() error {
	s.each((*sampler.Sampler).Stop)
	if s.host != nil {
		s.host.Close()
	}
	for _, m := range s.round.Plan.Members() {
		if s.samplers[m] == nil {
			continue
		}
		byKind, warnings := s.samplers[m].Profiles()
		for kind, p := range byKind {
			if err := profiles.Save(s.round.Path(artifacts.ProfilesDir), m.Name, kind, p); err != nil {
				warnings = append(warnings, kind+" profile: "+err.Error())
			}
		}
		for _, warning := range warnings {
			s.round.Warn("%s: %s", m.Name, warning)
		}
	}
	return nil
}
