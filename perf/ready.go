package perf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfcage/perfcage/internal/scenario/expand"
	"github.com/perfcage/perfcage/internal/system/probe"
	"github.com/perfcage/perfcage/internal/system/proc"
)

const (
	defaultReadyTimeout = time.Minute
	defaultStable       = time.Second
	probeTimeout        = 5 * time.Second
)

// errStranger means that a port which the scenario fixed belongs to something else.
var errStranger = errors.New("a program that this run did not start")

// awaitReady returns once the process has been ready for its stable time. With again, it was
// ready before, and one good look is enough.
func (r *round) awaitReady(ctx context.Context, in *instance, again bool) error {
	m := in.member
	w, err := r.newReadiness(in)
	if err != nil {
		return fmt.Errorf("%s's probe: %w", m.Name, err)
	}
	stable, timeout := cmp.Or(m.Ready.Stable, defaultStable), cmp.Or(m.Ready.Timeout, defaultReadyTimeout)
	// Later rounds need not wait for a restart that the first round did not see. With no probe,
	// though, that wait is all that the process has.
	if m.Ready.Stable == 0 && len(w.probes) > 0 && r.rig.started && !r.rig.flapped.Load() {
		stable = 0
	}
	var upSince time.Time
	start := time.Now()
	for first := true; ; first = false {
		r.recordOOMKills()
		err := w.check(ctx, min(probeTimeout, timeout))
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, errPortLost), errors.Is(err, errStranger):
			return fmt.Errorf("%s could not start: %w", m.Name, err)
		case err == nil:
			if upSince.IsZero() {
				upSince = time.Now()
			}
			if first && again || time.Since(upSince) >= stable {
				return nil
			}
		case time.Since(start) >= timeout:
			return fmt.Errorf("%s was not ready within %s (%w)%s", m.Name, timeout, err, logEnd(in.log.Tail(logTailLines)))
		case again || !upSince.IsZero():
			r.rig.flapped.Store(true)
			upSince, stable = time.Time{}, cmp.Or(m.Ready.Stable, defaultStable)
		}
		select {
		case <-ctx.Done():
		case <-time.After(min(5*time.Millisecond+time.Since(start)/20, 50*time.Millisecond)):
		}
	}
}

// readiness is the probes of one process, and what they have seen so far.
type readiness struct {
	round   *round
	in      *instance
	probes  []func(context.Context) error
	fixed   []int        // local ports in its probes
	bound   map[int]bool // ports on which it has been seen to listen
	matches int          // of the log probe
}

func (r *round) newReadiness(in *instance) (*readiness, error) {
	m := in.member
	w := &readiness{round: r, in: in, bound: map[int]bool{}, matches: in.log.Matches()}
	ready := m.Ready
	if ready.HTTP+ready.TCP+ready.GRPC+ready.Log == "" && len(ready.Command) == 0 && m.namesOwnAddress() {
		ready.TCP = "${self.addr}"
	}
	for _, p := range []struct {
		target string
		ask    func(context.Context, string) error
	}{{ready.TCP, probe.TCP}, {ready.HTTP, probe.HTTP}, {ready.GRPC, probe.GRPC}} {
		if p.target == "" {
			continue
		}
		target, err := r.sys.expandAs(m, p.target)
		if err != nil {
			return nil, err
		}
		w.probes = append(w.probes, func(ctx context.Context) error { return p.ask(ctx, target) })
		if port := localPort(target); port != 0 {
			w.fixed = append(w.fixed, port)
		}
	}
	if ready.Log != "" {
		w.probes = append(w.probes, w.logged)
	}
	if len(ready.Command) > 0 {
		w.probes = append(w.probes, w.command)
	}
	return w, nil
}

func (m *member) namesOwnAddress() bool {
	texts := append(slices.Collect(maps.Values(m.Env)), m.Command...)
	return slices.ContainsFunc(expand.Parse(strings.Join(texts, "\n")), func(p expand.Part) bool {
		name, what, _ := strings.Cut(p.Ref, ".")
		return (what == "addr" || what == "port") && (name == "self" || name == m.group)
	})
}

// localPort is the port of a URL or an address on this machine, or zero.
func localPort(target string) int {
	if !strings.Contains(target, "://") {
		target = "tcp://" + target
	}
	u, err := url.Parse(target)
	if err != nil {
		return 0
	}
	if ip := net.ParseIP(u.Hostname()); !ip.IsLoopback() && !ip.IsUnspecified() && u.Hostname() != "localhost" && u.Hostname() != "" {
		return 0
	}
	port, _ := strconv.Atoi(cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme]))
	return port
}

// check looks at the ports before the probes, so that none is sent to a stranger, and again
// after them, so that no stranger's answer counts.
func (w *readiness) check(ctx context.Context, timeout time.Duration) error {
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
	// A daemon listens on its client's behalf.
	if daemonClient(w.in.member.Command) != "" {
		return nil
	}
	given := slices.Collect(maps.Values(w.round.sys.portsOf(w.in.member.Name)))
	for _, port := range slices.Concat(given, w.fixed) {
		switch owner := w.in.Listener(port); {
		case owner == proc.Ours:
			w.bound[port] = true
		case owner == proc.Nobody && w.bound[port]:
			return fmt.Errorf("it stopped listening on port %d", port)
		case owner != proc.Stranger || w.round.listens(port):
		case slices.Contains(given, port):
			return errPortLost
		default:
			return fmt.Errorf("port %d is held by %w; stop that, or use ${%s.addr} to get a free port", port, errStranger, w.in.member.group)
		}
	}
	return nil
}

// listens reports whether any process of the system listens on port.
func (r *round) listens(port int) bool {
	return slices.ContainsFunc(r.sys.members, func(m member) bool {
		in := r.instance(m.Name)
		return in != nil && in.Listener(port) == proc.Ours
	})
}

// logged takes a second announcement for a restart.
func (w *readiness) logged(context.Context) error {
	before := w.matches
	switch w.matches = w.in.log.Matches(); {
	case w.matches == 0:
		return fmt.Errorf("no line of its output matches %q", w.in.member.Ready.Log)
	case before > 0 && w.matches > before:
		return fmt.Errorf("it keeps printing lines that match %q, as if it were restarting", w.in.member.Ready.Log)
	}
	return nil
}

func (w *readiness) command(ctx context.Context) error {
	m := w.in.member
	log, err := w.round.log(m.Name + ".steps")
	if err != nil {
		return err
	}
	if err := w.round.runStep(ctx, w.round.cage, m, Step{Command: m.Ready.Command}, log); err != nil {
		return fmt.Errorf("%s %w: %s", m.Ready.Command[0], err, log.Tail(1))
	}
	return nil
}

// logPattern compiles a log probe. What a reference stands for is matched as plain text.
func (s *System) logPattern(self *member, pattern string) (*regexp.Regexp, error) {
	expanded, err := expand.Text(pattern, func(ref string) (string, error) {
		value, err := s.lookupAs(self, ref)
		return regexp.QuoteMeta(value), err
	})
	if err != nil {
		return nil, err
	}
	re, err := regexp.Compile(expanded)
	if err != nil {
		return nil, fmt.Errorf(`%w; a log probe is a regular expression, so put \ before ( [ + * or ? to match it as text`, err)
	}
	return re, nil
}
