package perf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/capture/logfile"
	"github.com/perfcage/perfcage/internal/system/proc"
)

const (
	startAttempts    = 4
	defaultStopGrace = 5 * time.Second
	// After an interrupt somebody is waiting, so the whole system gets this long to stop.
	interruptGrace = time.Second
	logTailLines   = 20
)

// instance is one start of a member.
type instance struct {
	proc.Process
	member *member
	log    *logfile.File
	asked  atomic.Bool // to end, by a fault or by the end of the round
	paused atomic.Bool
}

// errPortLost means that something else took a port between our choosing it and its bind.
var errPortLost = errors.New("another program took its port")

// startProcesses starts the system, from the beginning and with new ports if one is lost: the old
// one may already be in other processes' settings.
func (r *round) startProcesses(ctx context.Context) error {
	for attempt := 1; ; attempt++ {
		r.alive, r.abort = context.WithCancelCause(ctx)
		err := r.startInOrder()
		if err == nil {
			return nil
		}
		if r.alive.Err() != nil {
			err = context.Cause(r.alive)
		}
		if attempt == startAttempts || !errors.Is(err, errPortLost) && !r.diedOverPort() {
			return err
		}
		r.warn("a port was taken before its process could bind it, so the system was started again on new ports")
		r.stopProcesses(ctx)
		r.abort(nil)
		r.run.Exits = nil
		clear(r.running)
		clear(r.sys.ports)
	}
}

var addressInUse = regexp.MustCompile(`(?i)address (already )?in use|EADDRINUSE`)

func (r *round) diedOverPort() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.run.Exits, func(e artifacts.Exit) bool {
		for _, port := range r.sys.portsOf(e.Process) {
			if !e.OOM && (addressInUse.MatchString(e.Log) || r.running[e.Process].Listener(port) == proc.Stranger) {
				return true
			}
		}
		return false
	})
}

func (r *round) startInOrder() error {
	for _, m := range r.sys.members {
		folder := r.sys.folder(m.Name)
		if err := errors.Join(os.RemoveAll(folder), os.MkdirAll(folder, 0o755)); err != nil {
			return fmt.Errorf("the scratch folder of %s: %w", m.Name, err)
		}
		if !m.Uncapped {
			if err := r.cage.Reserve(m.Name); err != nil {
				return fmt.Errorf("the cgroup of %s: %w", m.Name, err)
			}
		}
	}
	for _, p := range r.scenario.Processes {
		r.say.Status("%s: starting %s", r.scenario.Name, p.Name)
		replicas, ctx := errgroup.WithContext(r.alive)
		for _, m := range r.sys.named(p.Name) {
			replicas.Go(func() error { return r.startMember(ctx, m) })
		}
		if err := replicas.Wait(); err != nil {
			return err
		}
	}
	// A later process or step may have made an earlier process restart.
	for _, m := range r.sys.members {
		if err := r.awaitReady(r.alive, r.instance(m.Name), true); err != nil {
			return err
		}
	}
	return nil
}

func (r *round) startMember(ctx context.Context, m *member) error {
	if err := r.runSteps(ctx, r.cage, m, m.Before); err != nil {
		return err
	}
	in, err := r.spawn(m)
	if err != nil {
		return fmt.Errorf("%s could not be started: %w", m.Name, err)
	}
	if err := r.awaitReady(ctx, in, false); err != nil {
		return err
	}
	return r.runSteps(ctx, r.cage, m, m.After)
}

func (r *round) instance(name string) *instance {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.running[name]
}

func (r *round) spawn(m *member) (*instance, error) {
	spec, err := r.processSpec(m)
	if err != nil {
		return nil, err
	}
	in := &instance{member: m}
	if in.log, err = r.log(m.Name); err != nil {
		return nil, err
	}
	if m.Ready.Log != "" && !r.underLoad {
		pattern, err := r.sys.logPattern(m, m.Ready.Log)
		if err != nil {
			return nil, err
		}
		in.log.Watch(pattern)
	}
	spec.Output = in.log
	if in.Process, err = r.cage.Start(spec); err != nil {
		return nil, err
	}
	r.mu.Lock()
	r.running[m.Name] = in
	r.mu.Unlock()
	r.watchers.Go(func() {
		if <-in.Done(); !in.asked.Load() {
			r.recordExit(in, in.Exit().String(), in.Exit().OOM)
		}
	})
	return in, nil
}

// recordExit notes a death that nobody planned, and ends the round.
func (r *round) recordExit(in *instance, how string, oom bool) {
	r.update(func(run *artifacts.Run) {
		if oom {
			r.oomKills[in.member.Name]++
		}
		run.Exits = append(run.Exits, artifacts.Exit{
			Process: in.member.Name, At: r.now(), How: how, OOM: oom, UnderLoad: r.underLoad, Log: in.log.Tail(logTailLines),
		})
	})
	r.abort(errDied)
}

// recordOOMKills catches what watching the processes cannot: the kill of a descendant.
func (r *round) recordOOMKills() {
	usage, err := r.cage.Usage()
	if err != nil {
		return // the sampler reports it
	}
	for _, m := range r.sys.members {
		r.mu.Lock()
		in, known := r.running[m.Name], r.oomKills[m.Name]
		r.mu.Unlock()
		if in == nil || known > 0 || usage.Processes[m.Name].OOMKills == 0 {
			continue
		}
		// The counter moves a moment before its victim is gone, and the victim may be the process itself.
		select {
		case <-in.Done():
			if !in.asked.Load() {
				<-r.alive.Done() // its watcher records it
				continue
			}
		case <-time.After(200 * time.Millisecond):
		}
		r.recordExit(in, "had a child process OOM-killed", true)
	}
}

// stopProcesses stops the processes in reverse order, replicas side by side.
func (r *round) stopProcesses(ctx context.Context) {
	patience, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() {
		select {
		case <-time.After(interruptGrace):
			giveUp()
		case <-patience.Done():
		}
	})()
	// A process may well exit because one that it talks to has stopped.
	for _, in := range r.running {
		in.asked.Store(true)
	}
	for _, p := range slices.Backward(r.scenario.Processes) {
		var replicas sync.WaitGroup
		for _, m := range r.sys.named(p.Name) {
			if in := r.running[m.Name]; in != nil {
				replicas.Go(func() { r.stop(patience, in) })
			}
		}
		replicas.Wait()
	}
	r.watchers.Wait()
}

func (r *round) stop(ctx context.Context, in *instance) {
	if in.paused.Load() {
		_ = in.Pause(false) // Stop kills it even so
	}
	grace := cmp.Or(in.member.StopGrace, defaultStopGrace)
	in.Stop(ctx, stopSignal(in.member.StopSignal), grace)
	if in.Exit().Forced && ctx.Err() == nil {
		r.warn("%s did not stop within %s of %s and was killed; set stop_signal or stop_grace if it needs another",
			in.member.Name, grace, cmp.Or(in.member.StopSignal, "SIGTERM"))
	}
}
