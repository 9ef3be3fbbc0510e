// Package system is what is under test: it starts a plan's processes in order, watches them,
// carries out faults, and stops them.
package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/capture"
	"github.com/perfcage/perfcage/internal/capture/journal"
	"github.com/perfcage/perfcage/internal/capture/logfile"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/clock"
	"github.com/perfcage/perfcage/internal/system/container"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/text/progress"
)

const (
	startAttempts = 4
	logTailLines  = 20
	// shortGrace is for a process that is known to outlast its own. It can still write its last words.
	shortGrace = 200 * time.Millisecond
)

// ErrDied ends a round whose process has exited; the run's Exits tell the story.
var ErrDied = errors.New("a process ended")

// Setting is what a system is started in.
type Setting struct {
	*journal.Journal
	Plan    *scenario.Plan
	Places  *scenario.Places
	Cage    proc.Cage // nil without processes
	Taps    *capture.Taps
	Say     *progress.Printer
	History *History
	Copies  *Copies // nil if nothing is to be copied
	Images  *Images // nil without containers
	// LastRound says that no round follows, so that containers may write to the user's own files.
	LastRound bool
	// AfterSetUp, if set, is called once the steps that run once have, while no process is up.
	AfterSetUp func() error
}

// History is what earlier rounds have shown of a system.
type History struct {
	started     bool        // a round got all its processes ready
	flapped     atomic.Bool // a process was ready, then was not
	workers     sync.Map    // by member's name: it neither listened nor ended in all the time that it had
	ignoresStop sync.Map    // by member's name: whether its first stop ended in a kill
}

// System is the processes of one round.
type System struct {
	Setting
	alive     context.Context // ends with the round, or when a process dies
	end       context.CancelCauseFunc
	watchers  sync.WaitGroup
	settingUp bool               // it is up only for the steps that run once
	network   *container.Network // nil without containers
	relays    []*relayed
	binds     []*bindCopy
	receiver  string // of spans, as they reach it

	underLoad    atomic.Bool
	mu           sync.Mutex
	running      map[*scenario.Member]*instance
	given        []int                    // ports
	oomKilled    map[string]time.Duration // when each member's first OOM kill was seen
	stopOOMWatch func()
}

// instance is one start of a member.
type instance struct {
	proc.Process
	*scenario.Member
	log    *logfile.File
	asked  atomic.Bool // to end, by a fault or by the end of the round
	paused atomic.Bool
	// finished is set for a service that has done its work and ended, such as a migration.
	finished atomic.Bool
}

// Start returns once every process is ready. Even with an error, the system must be stopped.
func Start(ctx context.Context, setting Setting) (*System, error) {
	if setting.needsSetUp() {
		if s, err := setUp(ctx, setting); err != nil {
			return s, err
		}
	}
	s, err := startOnFreePorts(ctx, setting, false)
	if err == nil {
		s.History.started = true
	}
	return s, err
}

// startOnFreePorts starts from the beginning with new ports if one is lost, since the old one may
// already be in other processes' settings.
func startOnFreePorts(ctx context.Context, setting Setting, settingUp bool) (*System, error) {
	for attempt := 1; ; attempt++ {
		s := &System{Setting: setting, settingUp: settingUp, running: map[*scenario.Member]*instance{}}
		s.alive, s.end = context.WithCancelCause(ctx)
		s.stopOOMWatch = s.watchOOMKills()
		err := s.startInOrder()
		if err == nil {
			return s, nil
		}
		err = cmp.Or(context.Cause(s.alive), err)
		if attempt == startAttempts || !errors.Is(err, errPortLost) && !s.diedOverPort() {
			return s, err
		}
		s.Warn("a port was taken before its process could bind it, so the system was started again on new ports")
		s.Stop(ctx)
		s.Edit(func(run *artifacts.Run) { run.Exits = nil })
	}
}

// Alive ends when the round cannot go on: an interrupt, a process's death, a full disk.
func (s *System) Alive() context.Context { return s.alive }

func (s *System) startInOrder() error {
	s.Places.Ports.Clear()
	if err := s.choosePorts(s.Plan.Ports); err != nil {
		return err
	}
	if err := s.startRelays(); err != nil {
		return err
	}
	for _, m := range s.Plan.Members() {
		if err := s.freshFolder(m); err != nil {
			return err
		}
		if err := launcherOf(m).prepare(s, m); err != nil {
			return err
		}
	}
	groups := s.Plan.Groups
	if s.settingUp {
		groups = s.Plan.SetUp()
	}
	if err := s.createContainers(); err != nil {
		return err
	}
	if err := s.startGroups(groups); err != nil {
		return err
	}
	// A later process or step may have made an earlier process restart.
	for _, in := range s.instances(s.Plan.Members()) {
		if err := s.awaitReady(s.alive, in, true); err != nil {
			return err
		}
	}
	return nil
}

// startMember calls preStart, which does its work once for the whole group.
func (s *System) startMember(ctx context.Context, m *scenario.Member, preStart func() error) error {
	if err := s.runBefore(ctx, m); err != nil {
		return err
	}
	if err := s.fillBindCopies(ctx, m); err != nil {
		return err
	}
	if err := preStart(); err != nil {
		return err
	}
	in, err := s.spawn(m)
	if err != nil {
		return fmt.Errorf("%s could not be started: %w", m.Name, err)
	}
	if err := s.awaitReady(ctx, in, false); err != nil {
		return err
	}
	return s.RunSteps(ctx, m, s.due(m.After))
}

// instances is the latest start of each of the members that has had one.
func (s *System) instances(members []*scenario.Member) (found []*instance) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range members {
		if in := s.running[m]; in != nil {
			found = append(found, in)
		}
	}
	return found
}

func (s *System) spawn(m *scenario.Member) (*instance, error) {
	log, err := s.Taps.Log(m.Name)
	if err != nil {
		return nil, err
	}
	if m.Ready.Log != nil && !s.underLoad.Load() {
		pattern, err := m.Ready.Log.Pattern(s.Places)
		if err != nil {
			return nil, err
		}
		log.Watch(pattern)
	}
	p, err := launcherOf(m).start(s, m, log)
	if err != nil {
		return nil, err
	}
	in := &instance{Process: p, Member: m, log: log}
	s.mu.Lock()
	s.running[m] = in
	s.mu.Unlock()
	s.watchers.Go(func() { s.watch(in) })
	return in, nil
}

// Stop stops the processes in reverse order, replicas side by side. Once ctx has ended it hurries.
func (s *System) Stop(ctx context.Context) {
	s.stopOOMWatch()
	patience, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() {
		clock.Sleep(patience, clock.InterruptGrace)
		giveUp()
	})()
	// A process may well exit because one that it talks to has stopped.
	for _, in := range s.instances(s.Plan.Members()) {
		in.asked.Store(true)
	}
	for _, group := range slices.Backward(s.Plan.Groups) {
		var replicas sync.WaitGroup
		for _, in := range s.instances(group) {
			replicas.Go(func() { s.stop(patience, in) })
		}
		replicas.Wait()
	}
	s.watchers.Wait()
	for _, r := range s.relays {
		r.Close()
	}
	s.relays = nil
	if s.network != nil {
		s.network.Close()
	}
	s.end(nil)
}

// stopSignal is the scenario's, or else the one that its image asks for.
func (in *instance) stopSignal() (syscall.Signal, string) {
	if r, is := in.Process.(*container.Running); is && !in.StopAsked {
		if signal := scenario.Signal(r.StopSignal); signal != 0 {
			return signal, unix.SignalName(signal)
		}
	}
	return in.StopSignal, in.StopName
}

func (s *System) stop(ctx context.Context, in *instance) {
	if in.paused.Load() {
		_ = in.Pause(false) // Stop kills it even so
	}
	select {
	case <-in.Done():
	default:
		defer s.warnOfCrash(in)
	}
	if err := s.runHooks(ctx, in.Member, in.Process, "pre_stop"); err != nil && ctx.Err() == nil {
		s.Warn("%s: %v", in.Name, err)
	}
	signal, name := in.stopSignal()
	// A daemon's client must have its time, or the daemon's work is left running.
	if ignoresStop, _ := s.History.ignoresStop.Load(in.Name); ignoresStop == true && !in.Daemon {
		in.Stop(ctx, signal, min(in.StopGrace, shortGrace))
		return
	}
	in.Stop(ctx, signal, in.StopGrace)
	if s.History.started && ctx.Err() == nil {
		s.History.ignoresStop.LoadOrStore(in.Name, in.Exit().Forced)
	}
	if in.Exit().Forced && ctx.Err() == nil && in.StopGrace > time.Millisecond {
		s.Warn("%s did not stop within %s of %s and was killed; set stop_signal or stop_grace if it needs another",
			in.Name, in.StopGrace, name)
	}
}
