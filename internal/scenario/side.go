package scenario

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/load/target"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/system/view"
	"github.com/perfcage/perfcage/slo"
)

// ForSide is the plan of one side of a comparison: the system as described says, or as p does if that is nil, in the folder
// dir of a view. The cap, the load and what is captured stay p's, so that a change to those is not taken for one in the system.
func (p *Plan) ForSide(described *schema.Scenario, dir string, in *view.View) (*Plan, error) {
	s, o := p.spec, p.options
	s.Dir, o.LoadDir, o.view = dir, p.Dir, in
	if described != nil {
		s.Build, s.Compose, s.Processes = described.Build, described.Compose, slices.Clone(described.Processes)
		s.SLOs, s.Compare = nil, schema.Comparing{} // those may name a process that is new
		for i := range s.Processes {
			own := &s.Processes[i]
			if at := slices.IndexFunc(p.spec.Processes, func(other schema.Process) bool { return other.Name == own.Name }); at >= 0 {
				now := p.spec.Processes[at]
				own.Limits, own.Uncapped, own.Delay = now.Limits, now.Uncapped, now.Delay
				own.ExecTrace, own.Profile = now.ExecTrace, now.Profile
				if (own.Pprof == "") != (now.Pprof == "") {
					own.Pprof = now.Pprof
				}
				if (own.Metrics == "") != (now.Metrics == "") {
					own.Metrics = now.Metrics
				}
			}
		}
	}
	plan, err := resolve(s, o)
	if err != nil {
		return nil, err
	}
	plan = plan.WithLoadOf(p)
	plan.SLOs, plan.Compare, plan.Origin = p.SLOs, p.Compare, p.Origin
	return plan, nil
}

// KeepTermsOf gives a base the gates and SLOs of its own file, if it has one, so that a change cannot loosen them.
func (p *Plan) KeepTermsOf(described *schema.Scenario) {
	if described == nil {
		return
	}
	p.Compare, p.SLOs = described.Compare, nil
	for _, text := range described.SLOs {
		if _, err := slo.Parse(text); err == nil { // else the change may be what mends it
			p.SLOs = append(p.SLOs, artifacts.SLO{Text: text})
		}
	}
	own := target.NewWorkload(described.Load).Names()
	p.Dropped = slices.DeleteFunc(own, func(name string) bool { return slices.Contains(p.Load.Names(), name) })
}

// SameSystem reports whether two plans build and start their systems by the same words.
func (p *Plan) SameSystem(other *Plan) bool {
	same := func(a, b schema.Process) bool { return reflect.DeepEqual(a, b) }
	underTest := func(p *Plan) []entry {
		return slices.DeleteFunc(jobEntry(p.spec.Load.Target), func(e entry) bool { return e.Uncapped })
	}
	return reflect.DeepEqual(underTest(p), underTest(other)) && p.Recipe() == other.Recipe() && slices.Equal(p.spec.Compose, other.spec.Compose) &&
		slices.EqualFunc(p.spec.Processes, other.spec.Processes, same)
}

// Recipe is the same for builds that run the same commands, in the same places from the scenario's folder.
func (p *Plan) Recipe() string {
	places := &Places{BuildDir: "${build.dir}"}
	var steps []any
	for _, step := range p.Build {
		var words []string
		env := map[string]string{}
		for _, word := range step.Words {
			words = append(words, word.In(places))
		}
		for name, value := range step.Env {
			env[name] = value.In(places)
		}
		steps = append(steps, words, env, step.Dir.In(places), step.User.In(places))
	}
	return fmt.Sprintf("%q", steps)
}

// ChangesUser reports whether a command of the plan names the user to run as.
func (p *Plan) ChangesUser() bool {
	commands := slices.Clone(p.Build)
	for _, m := range p.Members() {
		commands = slices.Concat(commands, m.Before, m.After, m.AfterLoad, []Command{m.Command})
	}
	return slices.ContainsFunc(commands, func(c Command) bool { return c.User != nil })
}

// Names reports whether a command, variable or volume of the system has the given text in it.
func (p *Plan) Names(text string) bool {
	return strings.Contains(fmt.Sprint(p.spec.Build, p.spec.Processes, jobEntry(p.spec.Load.Target), p.variables), text)
}
