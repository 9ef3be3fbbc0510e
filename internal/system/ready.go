package system

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/capture/logfile"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/clock"
	"github.com/perfcage/perfcage/internal/system/container"
	"github.com/perfcage/perfcage/internal/system/probe"
	"github.com/perfcage/perfcage/internal/system/proc"
)

const probeTimeout = 5 * time.Second

// errForeignListener means that a port which the scenario fixed belongs to something else.
var errForeignListener = errors.New("a program that this run did not start")

// awaitReady returns once the process has been ready for its stable time. With again, it was
// ready before, and one good look is enough.
func (s *System) awaitReady(ctx context.Context, in *instance, again bool) error {
	w := s.newReadiness(in)
	stable := in.Ready.Stable
	timeout := in.Ready.Timeout
	// Later rounds need not wait for a restart that the first round did not see. With no probe,
	// though, that wait is all that the process has.
	if !in.Ready.StableAsked && len(w.probes) > 0 && s.History.started && !s.History.flapped.Load() {
		stable = 0
	}
	eachTry := probeTimeout
	if r, is := in.Process.(*container.Running); is {
		eachTry = max(eachTry, r.HealthTimeout)
		timeout += r.StartPeriod
	}
	var upSince time.Time
	start := time.Now()
	for first := true; ; first = false {
		s.recordOOMKills()
		err := w.check(ctx, min(eachTry, timeout))
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case in.finished.Load():
			return nil
		case errors.Is(err, errPortLost), errors.Is(err, errForeignListener):
			return fmt.Errorf("%s could not start: %w", in.Name, err)
		case err == nil:
			if upSince.IsZero() {
				upSince = time.Now()
				s.noteStartup(in, upSince.Sub(start))
			}
			if first && again || time.Since(upSince) >= stable {
				return nil
			}
		case time.Since(start) >= timeout && w.guesses:
			s.History.workers.Store(in.Name, true)
			s.Warn("%s neither listened nor ended within %s, and is taken for a worker; a health check, or ready: {stable: 1s}, saves the wait",
				in.Name, timeout)
			return s.awaitReady(ctx, in, again)
		case time.Since(start) >= timeout:
			return fmt.Errorf("%s was not ready within %s (%w)%w", in.Name, timeout, err, logEnd(in.log))
		case again || !upSince.IsZero():
			s.History.flapped.Store(true)
			upSince, stable = time.Time{}, in.Ready.Stable
		}
		clock.Sleep(ctx, min(5*time.Millisecond+time.Since(start)/20, 50*time.Millisecond))
	}
}

// noteStartup keeps the first of a round's, and not that of the steps that run once or of a restart.
func (s *System) noteStartup(in *instance, took time.Duration) {
	s.Edit(func(run *artifacts.Run) {
		if p := &run.Scenario.Processes[slices.Index(s.Plan.Members(), in.Member)]; p.Startup == 0 && !s.settingUp {
			p.Startup = max(took, 1)
		}
	})
}

// readiness is the probes of one process, and what they have seen so far.
type readiness struct {
	system  *System
	in      *instance
	probes  []func(context.Context) error
	fixed   []int        // local ports in its probes
	bound   map[int]bool // ports on which it has been seen to listen
	matches int          // of the log probe
	guesses bool         // its only probe may never hold
}

func (s *System) newReadiness(in *instance) *readiness {
	w := &readiness{system: s, in: in, bound: map[int]bool{}, matches: in.log.Matches()}
	add := func(text scenario.Text, ask func(context.Context, string) error) {
		if target := text.In(s.Places); text != nil {
			w.probes = append(w.probes, func(ctx context.Context) error { return ask(ctx, target) })
			if port := scenario.LocalPort(target); port != 0 {
				w.fixed = append(w.fixed, port)
			}
		}
	}
	add(in.Ready.TCP, probe.TCP)
	add(in.Ready.HTTP, probe.HTTP)
	add(in.Ready.GRPC, probe.GRPC)
	if in.Ready.Log != nil {
		w.probes = append(w.probes, w.logged)
	}
	if in.Ready.Command.Words != nil {
		w.probes = append(w.probes, w.command)
	}
	if r, is := in.Process.(*container.Running); is {
		w.containerProbes(r)
	}
	return w
}

// check looks at the ports before the probes, so that none is sent to another program, and again
// after them, so that no other program's answer counts.
func (w *readiness) check(ctx context.Context, timeout time.Duration) error {
	if r, is := w.in.Process.(*container.Running); is && r.Ended() {
		return errors.New("its container has ended")
	}
	if err := w.ports(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for _, ask := range w.probes {
		if err := ask(ctx); err != nil {
			return err
		}
	}
	return w.ports()
}

func (w *readiness) ports() error {
	if w.in.Daemon {
		return nil
	}
	given := w.system.portsOf(w.in.Name)
	for _, port := range slices.Concat(given, w.fixed) {
		switch owner := w.in.Listener(port); {
		case owner == proc.Ours:
			w.bound[port] = true
		case owner == proc.Nobody && w.bound[port]:
			return fmt.Errorf("it stopped listening on port %d", port)
		case owner != proc.OtherProgram || w.system.listens(port):
		case slices.Contains(given, port):
			return errPortLost
		default:
			return fmt.Errorf("port %d is held by %w; stop that, or use ${%s.addr} to get a free port",
				port, errForeignListener, w.in.Group)
		}
	}
	return nil
}

// logged takes a second announcement for a restart.
func (w *readiness) logged(context.Context) error {
	before := w.matches
	w.matches = w.in.log.Matches()
	switch {
	case w.matches == 0:
		return fmt.Errorf("no line of its output matches %q", w.in.Ready.LogSource)
	case before > 0 && w.matches > before:
		return fmt.Errorf("it keeps printing lines that match %q, as if it were restarting", w.in.Ready.LogSource)
	}
	return nil
}

func (w *readiness) command(ctx context.Context) error {
	c := w.in.Ready.Command
	if err := w.system.runStep(ctx, w.in.Member, c, func(log *logfile.File) error { return errors.New(": " + log.Tail(1)) }); err != nil {
		return fmt.Errorf("%s %w", c.Label, err)
	}
	return nil
}
