package calls

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/slo"
)

// A Figure is a selector's value in one counting round.
type Figure struct {
	PerOp float64
	Noise float64 // by how much background work leaves it in doubt
	// Each has the calls of each operation, by its number.
	Each       map[uint64]float64
	Statements []Counted // the commonest first
}

// Callees is the processes that had a relay before them.
func (c *Counts) Callees() (names []string) {
	for _, l := range c.Run.Links {
		names = append(names, l.Callee)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Of gives the figure of a selector on calls or connections, or says why that is unknown. Of the whole load, it weighs
// each request as the mix does.
func (c *Counts) Of(o slo.Objective) (f Figure, unknown string) {
	if why := c.Unknown(o.Service); why != "" {
		return f, why
	}
	f.Each = map[uint64]float64{}
	for name, share := range c.shares(o) {
		at := slices.IndexFunc(c.Requests, func(r Request) bool { return r.Name == name })
		if at < 0 {
			return f, "no operation " + strings.TrimLeft(name+" ", " ") + "succeeded in the counting round"
		}
		r := c.Requests[at]
		for _, seq := range r.seqs {
			f.Each[seq] = 0
		}
		for _, s := range r.Statements {
			if s.Callee == o.Service && s.Connect == (o.Metric == slo.Connections) {
				f.add(s, share, r.seqs)
			}
		}
	}
	f.PerOp = math.Round(f.PerOp*1e9) / 1e9 // shares that add up to 1 must not take a whole number past a limit
	slices.SortFunc(f.Statements, commonestFirst)
	return f, ""
}

func (f *Figure) add(s Counted, share float64, seqs []uint64) {
	for i, seq := range seqs {
		f.Each[seq] += s.each[i]
	}
	s.PerOp *= share
	f.PerOp += s.PerOp
	f.Noise += s.noise * share
	if at := slices.IndexFunc(f.Statements, func(other Counted) bool { return other.Statement == s.Statement }); at >= 0 {
		f.Statements[at].PerOp += s.PerOp
	} else {
		f.Statements = append(f.Statements, s)
	}
}

// shares is the requests that a selector is about, each with its weight.
func (c *Counts) shares(o slo.Objective) map[string]float64 {
	switch load := c.Run.Scenario.Load; {
	case o.Scope == slo.Op:
		return map[string]float64{o.Name: 1}
	case load.Content != nil && len(load.Content.Shares) > 0:
		return load.Content.Shares
	default:
		return map[string]float64{append(slices.Clone(load.Names), "")[0]: 1}
	}
}

// Unknown says why the calls to a process are, or nothing.
func (c *Counts) Unknown(callee string) string {
	if c.Run.KnowsCallsTo(callee) {
		return ""
	}
	for _, l := range c.Run.Links {
		if l.Callee == callee && l.Bypassed {
			return fmt.Sprintf("%s reaches %s round the relay; have it use ${%[2]s.addr}", l.Caller, callee)
		}
	}
	return fmt.Sprintf("nothing connected to %s through the relay; have its callers use ${%[1]s.addr}", callee)
}

// Requesters is the names of the requests that make a statement, the one that makes it most first.
func (c *Counts) Requesters(s Statement) (names []string) {
	made, shares := map[string]float64{}, c.shares(slo.Objective{})
	for _, r := range c.Requests {
		for _, counted := range r.Statements {
			if counted.Statement == s && r.Name != "" {
				made[r.Name], names = counted.PerOp*shares[r.Name], append(names, r.Name)
			}
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(made[b], made[a]) })
	return names
}

// Nouns is what one and several calls of a protocol are called.
func Nouns(protocol string) (one, several string) {
	switch protocol {
	case "postgresql", "mysql":
		return "query", "queries"
	case "redis":
		return "command", "commands"
	case "tcp", "tls":
		return "round trip", "round trips"
	}
	return "call", "calls"
}

// IsStore reports whether a protocol's callee is a database, whose statements say more than its functions do.
func IsStore(protocol string) bool {
	return protocol == "postgresql" || protocol == "mysql" || protocol == "redis"
}
