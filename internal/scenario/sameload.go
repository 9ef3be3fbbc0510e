package scenario

import (
	"maps"
	"os"
	"slices"
)

// WithLoadOf is the plan under another's load, whose files are read where the other has them.
func (p *Plan) WithLoadOf(other *Plan) *Plan {
	plan := *p
	plan.Load, plan.LoadPorts, plan.Warnings, plan.loadOf = other.Load, other.LoadPorts, other.Warnings, other
	plan.columns, plan.dataDigest, plan.users = other.columns, other.dataDigest, other.users
	plan.variables, plan.sentFiles, plan.hidden = maps.Clone(p.variables), other.sentFiles, other.hidden
	maps.Copy(plan.variables, other.variables)
	return &plan
}

// loadPath resolves the path of one of the load's files. One that the load's owner lacks is left
// for this plan's own steps to write.
func (p *Plan) loadPath(name string) string {
	if p.Made != nil {
		if made := p.Made(p.Path(name)); made != "" {
			return made
		}
	}
	if p.loadOf == nil {
		return p.Path(name)
	}
	path := p.loadOf.loadPath(name)
	if _, err := os.Stat(path); err != nil {
		return p.Path(name)
	}
	return path
}

// SendsBodiesOf reports whether two loads send the same bodies, as far as is known before a round.
func (p *Plan) SendsBodiesOf(other *Plan) bool {
	return slices.Equal(p.Load.Bodies(p.loadPath), other.Load.Bodies(other.loadPath))
}
