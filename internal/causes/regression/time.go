package regression

import (
	"slices"
	"time"

	"github.com/perfcage/perfcage/internal/causes"
	"github.com/perfcage/perfcage/internal/judge/calls"
	"github.com/perfcage/perfcage/slo"
)

// A finding is a place where operations spend more time.
type finding struct {
	causes.Cause
	base, head float64 // nanoseconds, for each operation

	caller, protocol string // of a call
	waitsIn          string // the function
	computes         bool   // it is CPU time
	minor            bool   // a function whose process has another, or has not plainly grown
	unsure           bool   // it is CPU time in no one function, and chance may have added it
	queue            bool   // it is a wait for others, which anything slow makes longer
	bulky            bool   // a statement that returns much more
	writes           bool   // it is a process that writes much more
}

func (f *finding) added() float64 { return f.head - f.base }

const (
	// busy is the share of the time for which something must be in use before operations queue for it.
	busy = 0.5
	// A finding with this share of the added time, or of another finding's, is taken to account for it.
	accounts = 0.15
	// slight is the share of the first finding under which another is not worth a line.
	slight = 0.1
)

// time explains the gates on latency, throughput and CPU.
func (c *comparison) time() (found []*causes.Finding) {
	if len(c.Head.Timed) == 0 {
		return nil
	}
	all := slices.Concat(c.calls(), c.pools(), c.cpu(), c.waits(), c.disk())
	added := c.sides[1].latency - c.sides[0].latency
	left := added
	for _, f := range all {
		if !f.minor {
			left -= f.added()
		}
	}
	unexplained := c.unexplained(left)
	slower := slices.ContainsFunc(c.Failed, func(o slo.Objective) bool { return o.Metric.IsLatency() || o.Metric == slo.Throughput })
	if slower && left > max(0, added/2) && added > accounts*c.sides[0].latency && c.sides[1].processes[unexplained.Service].cpu > 0 {
		all = append(all, unexplained)
	}
	weighed, of := make([]*causes.Finding, len(all)), map[*causes.Finding]*finding{}
	whole := max(1, added)
	for _, f := range all {
		whole = max(whole, f.added())
	}
	for i, f := range all {
		if f.Kind != causes.Function {
			f.AddedNs, f.Share = int64(max(0, f.added())), min(1, max(0, f.added())/max(added, f.added(), 1))
		}
		weighed[i] = causes.Measured(f.Cause, max(0, f.added())/whole)
		of[weighed[i]] = f
	}
	for i, effect := range all {
		for j, cause := range all {
			if i != j && c.follows(effect, cause, unexplained) {
				weighed[i].From = append(weighed[i].From, weighed[j])
			}
		}
	}
	weighed = causes.Rank(weighed, 0)
	for i, f := range weighed {
		all[i] = of[f]
	}
	for i, f := range all {
		// After the first finding, a queue or what may be chance says nothing more, and nor does a bare wait where there are spans.
		if i > 0 && (f.queue || f.unsure || f.added() < slight*all[0].added()) || f == unexplained && len(c.BySpans) > 0 {
			continue
		}
		weighed[i].Text += c.sequel(f, all[i+1:])
		found = append(found, weighed[i])
	}
	return found
}

// follows reports whether one finding is what another would lead to.
func (c *comparison) follows(effect, cause, unexplained *finding) bool {
	inCallee := cause.Service == effect.Service && cause.caller == "" || cause.caller == effect.Service && cause.caller != ""
	large := cause.added() >= accounts*effect.added()
	switch {
	case effect == unexplained:
		return large || c.queuesFor(cause) || cause.writes
	case effect.minor && cause.computes && !cause.minor: // it is a part of that
		return effect.Service == cause.Service
	case effect.queue && cause.queue: // the wait for a connection is a lock to its program
		return cause.Kind == causes.Connections && effect.Service == cause.caller
	case effect.queue:
		// A lock that the base waited for too is held for longer by whatever has become much slower.
		longer := effect.waitsIn != "" && effect.base > 0 && !cause.minor && cause.head > 2*cause.base
		return longer || c.queuesFor(cause) || cause.added() >= effect.added()/2 || cause.writes
	case effect.Kind == causes.Waiting: // as for an interpreter's lock, which each write gives up
		return cause.writes && cause.Service == effect.Service
	case cause.queue || cause.minor:
		return false
	case cause.Kind == causes.Connections: // a new connection is slow at first, and costs both ends CPU
		return large && (effect.Service == cause.Service || effect.computes && effect.Service == cause.caller)
	case cause.Kind == causes.MoreCalls && effect.caller == "":
		return effect.Service == cause.Service && (large || !effect.computes) || effect.computes && effect.Service == cause.caller && large
	case cause.Kind == causes.Slower && effect.computes:
		return effect.Service == cause.Service && calls.IsStore(cause.protocol) && large || effect.Service == cause.caller && cause.bulky
	case effect.Kind == causes.Slower && calls.IsStore(effect.protocol):
		return inCallee && cause.Kind == causes.Disk && (large || cause.writes)
	case effect.Kind == causes.Slower:
		const slightOneIn = 3 // a cause that adds less of the delay does not explain it alone
		return inCallee && (cause.added() >= effect.added()/slightOneIn || c.queuesFor(cause) || cause.writes)
	}
	return cause.Kind == causes.Disk && effect.computes && effect.Service == cause.Service && cause.writes && large
}

// queuesFor reports whether a finding has grown, and is in use for so much of the time that operations queue for it.
func (c *comparison) queuesFor(f *finding) bool {
	const moreThrottled = 0.1 // a smaller rise in throttling can come between two starts
	head := c.sides[1]
	throttled := f.computes && head.throttled > c.sides[0].throttled+moreThrottled
	grown := !f.queue && !f.minor && (f.computes || f.head > grew*f.base) // CPU is known closely enough for less
	return grown && (throttled || f.head*head.throughput >= busy*float64(time.Second))
}

// sequel is what a later finding adds to one: the call that it slows, or the function in which a connection is awaited.
func (c *comparison) sequel(f *finding, later []*finding) string {
	for _, other := range later {
		switch {
		case f.caller == "" && other.Kind == causes.Slower && other.Service == f.Service:
			return "; so " + other.Text
		case f.queue && f.Kind == causes.Connections && other.waitsIn != "" && other.Service == f.caller:
			return "; they wait in " + other.waitsIn
		}
	}
	return ""
}
