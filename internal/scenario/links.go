package scenario

import (
	"cmp"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/slo"
)

// maxDelay is well past any network's.
const maxDelay = time.Minute

// A Link is a member, by its name, that is given a port of another. A relay can stand between the two.
type Link struct {
	Caller string
	Port
}

// Ends is the members that a link joins.
func (p *Plan) Ends(l Link) (caller, callee *Member) {
	return p.named(l.Caller)[0], p.named(l.Member)[0]
}

// containerLinks enters a container's. Its relay is on another host, so it must be told both the host and the port.
func (r *resolver) containerLinks(m *Member, texts []Text) {
	parts := slices.Concat(texts...)
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Compare(a.Member+a.Label, b.Member+b.Label) })
	for _, p := range parts {
		told := func(kind partKind) bool { return slices.Contains(parts, part{kind: kind, Link: p.Link}) }
		whole := m.Container.OnHostNetwork() || told(hostName) == told(portNumber)
		if (p.kind == address || p.kind == portNumber) && whole && p.Caller != "" && !slices.Contains(r.Links, p.Link) {
			r.Links = append(r.Links, p.Link)
		}
	}
}

// Records reports whether a round that records calls has those of a link. Peers, as of a cluster, know each other
// by their addresses, and would not agree on who is a member if each were given other ones.
func (p *Plan) Records(l Link) bool {
	caller, callee := p.Ends(l)
	mutual := slices.Contains(p.Links, Link{l.Member, Port{l.Caller, l.Label}})
	peers := mutual && (l.Label != "" || caller.Group == callee.Group)
	return !p.NoCalls && !peers && !p.HasTool() // calls are counted for each operation, and a tool shows none
}

// CanRecord reports whether any calls could be.
func (p *Plan) CanRecord() bool { return slices.ContainsFunc(p.Links, p.Records) }

// Delays reports whether a member is ever delayed.
func (p *Plan) Delays(m *Member) bool {
	return m.Delay > 0 || slices.ContainsFunc(p.Faults, func(f PlannedFault) bool { return f.Action == Delay && slices.Contains(f.Members, m) })
}

// NeedsCount reports whether a run is not whole without a counting round.
func (p *Plan) NeedsCount() bool {
	return !p.Counting && p.CanRecord() && (p.Calls || len(p.countedSLOs()) > 0)
}

func (p *Plan) countedSLOs() []artifacts.SLO {
	return slices.DeleteFunc(slices.Clone(p.SLOs), func(written artifacts.SLO) bool {
		o, _ := slo.Parse(written.Text) // a plan has no mistakes
		return !o.Metric.IsCounted()
	})
}

// ForCounting is the plan of a counting round. The engine chooses how much of each request it sends.
func (p *Plan) ForCounting() *Plan {
	plan := *p
	plan.Counting, plan.Calls = true, true
	plan.Faults, plan.SLOs, plan.Rare = nil, p.countedSLOs(), nil
	plan.Load.Plan = load.Plan{Concurrency: 1, Timeout: p.Load.Timeout, Seed: p.Load.Seed}
	plan.Load.Warmup = 0
	return &plan
}

// uncalled says why no relay can stand before a process, or nothing.
func (r *resolver) uncalled(name string) string {
	members := r.named(name)
	if !slices.ContainsFunc(r.Links, func(l Link) bool { return slices.Contains(members, r.named(l.Member)[0]) }) {
		return "no other process is given the address of " + name + "; hand ${" + members[0].Name + ".addr} to its caller, in command or env"
	}
	return ""
}

// delay checks one that is to be added to the calls to a process.
func (r *resolver) delay(path, process string, by time.Duration) {
	switch {
	case by < minLoadTime || by > maxDelay:
		r.errs.Add(path, "%s is outside %s to %s; write a time such as 2ms", by, minLoadTime, maxDelay)
	case len(r.named(process)) > 0 && r.uncalled(process) != "":
		r.errs.Add(path, "it would delay nothing: %s", r.uncalled(process))
	}
}

// lacksCalls says why the calls that o is about cannot be counted, or nothing. each stands for any callee.
func (r *resolver) lacksCalls(o slo.Objective, each string) string {
	var callees []string
	for _, l := range r.Links {
		if _, callee := r.Ends(l); r.Records(l) && !slices.Contains(callees, callee.Group) {
			callees = append(callees, callee.Group)
		}
	}
	switch named := r.named(o.Service); {
	case !o.Metric.IsCounted(), slices.Contains(callees, o.Service), o.Service == each && len(callees) > 0:
		return ""
	case r.HasTool():
		return "calls are counted for each operation, and a tool's are not known"
	case r.NoCalls:
		return "calls are turned off"
	case o.Service == each:
		return "no process is given the address of another"
	case len(named) == 0:
		return r.noSuchProcess(o.Service).Error()
	}
	return cmp.Or(r.uncalled(o.Service), "calls are counted to "+cmp.Or(text.List(callees, 12), "no process")+", and not to one replica or between peers")
}
