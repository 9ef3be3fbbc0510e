package system

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/system/clock"
	"github.com/perfcage/perfcage/internal/system/proc"
)

// Load notes that load is about to begin: from now on a death is the system's failure. At end, it
// checks that nothing was killed unseen and that the cap has held.
func (s *System) Load() (end func()) {
	s.underLoad.Store(true)
	for _, in := range s.instances(s.Plan.Members()) {
		in.log.Watch(nil)
	}
	endRelays := s.loadRelays()
	return func() {
		defer s.underLoad.Store(false)
		endRelays()
		if s.Cage == nil {
			return
		}
		s.recordOOMKills()
		if err := s.Cage.Verify(); errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) {
			s.Problem(errors.New("perfcage had no file descriptor left for its last checks; raise ulimit -n, or lower concurrency"))
		} else if err != nil {
			s.Problem(fmt.Errorf("the cap did not hold: %w", err))
		}
	}
}

func (s *System) watch(in *instance) {
	<-in.Done()
	switch exit, c := in.Exit(), in.Container; {
	case in.asked.Load():
	case c != nil && c.Service != nil && exit == proc.Exit{} && !s.underLoad.Load() && (c.Service.Job || len(c.Ports) == 0):
		in.finished.Store(true)
		if !c.Service.Job {
			s.Warn("%s exited with status 0 before the load, and is taken for a job that has finished", in.Name)
		}
	default:
		s.recordExit(in, artifacts.Exit{How: exit.String(), Clean: exit == proc.Exit{}, OOM: exit.OOM})
	}
}

// recordExit notes a death that nobody planned, and ends the round.
func (s *System) recordExit(in *instance, e artifacts.Exit) {
	e.Process = in.Name
	e.At = cmp.Or(e.At, s.Now())
	e.UnderLoad = s.underLoad.Load()
	e.Log = in.log.Tail(logTailLines)
	s.Save(func(run *artifacts.Run) { run.Exits = append(run.Exits, e) })
	s.end(ErrDied)
}

// exited reports whether a member has a recorded death of which is holds.
func (s *System) exited(member string, is func(artifacts.Exit) bool) (found bool) {
	s.Edit(func(run *artifacts.Run) {
		found = slices.ContainsFunc(run.Exits, func(e artifacts.Exit) bool { return e.Process == member && is(e) })
	})
	return found
}

// recordOOMKills catches what watching the processes cannot: the kill of a descendant.
func (s *System) recordOOMKills() {
	usage, err := s.Cage.Usage()
	if err != nil {
		return // the readings report it
	}
	for _, in := range s.instances(s.Plan.Members()) {
		if usage.Processes[in.Name].OOMKills == 0 || s.exited(in.Name, func(e artifacts.Exit) bool { return e.OOM }) {
			continue
		}
		// The counter moves a moment before its victim is gone, and the victim may be the process itself.
		select {
		case <-in.Done():
			if !in.asked.Load() {
				<-s.alive.Done() // its watcher records it
				continue
			}
		case <-time.After(200 * time.Millisecond):
		}
		s.mu.Lock()
		at := s.oomKilled[in.Name]
		s.mu.Unlock()
		s.recordExit(in, artifacts.Exit{At: at, How: "had a child process OOM-killed", OOM: true})
	}
}

// watchOOMKills notes when each member's counter first moves, since the kernel keeps no time.
func (s *System) watchOOMKills() (stop func()) {
	if s.Cage == nil || s.Plan.Uncapped {
		return func() {}
	}
	s.oomKilled = map[string]time.Duration{}
	return sync.OnceFunc(clock.Every(100*time.Millisecond, func() {
		usage, _ := s.Cage.Usage() // the readings report an error
		s.mu.Lock()
		defer s.mu.Unlock()
		for name, counters := range usage.Processes {
			if counters.OOMKills > 0 && s.oomKilled[name] == 0 {
				s.oomKilled[name] = s.Now()
			}
		}
	}))
}

// warnOfCrash speaks of a process that was told to stop and ended badly. One that never got ready
// may not have had its handler in place.
func (s *System) warnOfCrash(in *instance) {
	signal, name := in.stopSignal()
	if exit := in.Exit(); s.History.started && exit.Crashed(signal) {
		s.Warn("%s %s when it was told to stop with %s; the end of its log may say why", in.Name, exit, name)
	}
}
