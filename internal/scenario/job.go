package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/figures"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/slo"
)

// jobEntry is the process that a load's command or tool is, if it has one. It comes after all others, and is
// started by the load and not with them.
func jobEntry(t schema.Target) []entry {
	e := entry{Process: schema.Process{Name: artifacts.LoadProcess}, path: "load"}
	switch t := schema.Plain(t).(type) {
	case schema.Command:
		e.Command, e.Env, e.Dir, e.User = t.Command, t.Env, t.Dir, t.User
	case schema.Tool:
		e.Command, e.Env, e.Dir, e.User, e.Uncapped, e.path = t.Command, t.Env, t.Dir, t.User, !t.Capped, "load.tool"
		if e.Uncapped {
			e.Profile = schema.ProfileNever
		}
	default:
		return nil
	}
	e.Command = strictly(e.Command)
	return []entry{e}
}

var pipe = regexp.MustCompile(`(^|[^|])\|($|[^|])`)

// strictly has a line that is given to the shell fail if any part of it does. Left alone, a shell gives the status of the
// last part, and a program that has broken before it passes for a fast one.
func strictly(command []string) []string {
	if len(command) != 3 || command[0] != "/bin/sh" || command[1] != "-c" {
		return command
	}
	if pipe.MatchString(command[2]) { // Debian's sh has no pipefail
		return []string{"bash", "-o", "pipefail", "-ec", command[2]}
	}
	return []string{"/bin/sh", "-ec", command[2]}
}

// HasTool reports whether the load is a tool, whose one run can be neither paced, cut up nor lengthened.
func (p *Plan) HasTool() bool { return p.Load.Kind() == artifacts.ToolLoad }

// HasSystem reports whether anything that is started is under test.
func (p *Plan) HasSystem() bool {
	return slices.ContainsFunc(p.Members(), func(m *Member) bool { return m != p.Job || !m.Uncapped })
}

// LoadDir resolves a folder of the load's, which is another plan's if the load is.
func (p *Plan) LoadDir(name string) string {
	if p.loadOf != nil {
		return p.loadOf.LoadDir(name)
	}
	return p.Path(name)
}

var shellVariable = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// job finds the mistakes in a load that is a command or a tool, and gives it the defaults of one.
func (r *resolver) job(path string, l *Load) {
	l.Timeout = cmp.Or(l.Workload.Timeout, StepTimeout)
	type key struct {
		name string
		set  bool
	}
	refuse := func(why string, keys ...key) {
		for _, k := range keys {
			if k.set {
				r.errs.Add("load."+k.name, "%s; drop it", why)
			}
		}
	}
	refuse("is for requests, and not for a program",
		key{"users", l.Users != nil}, key{"data", l.Data != ""}, key{"login", len(l.Login) > 0}, key{"connections", l.Connections != 0})
	for _, name := range slices.Sorted(maps.Keys(r.Job.Command.Env)) {
		if !shellVariable.MatchString(name) {
			r.errs.Add(path+".env", "a shell starts each run, and would drop %q; put env '%s=...' before the program", name, name)
		}
	}
	told := false
	for _, p := range slices.Concat(append(r.Job.Command.texts(), r.Job.Command.Dir)...) {
		if p.Member != "" && p.Member != r.Job.Name {
			told, r.named(p.Member)[0].Loaded = true, true
		}
	}
	if l.Kind() != artifacts.ToolLoad {
		return
	}
	refuse("is the tool's own to choose, since it runs once in each round",
		key{"rate", l.Rate != 0}, key{"ramp_to", l.RampTo != 0}, key{"phases", len(l.Phases) > 0}, key{"concurrency", l.Concurrency != 0},
		key{"warmup", l.Warmup != 0}, key{"duration", l.Duration != 0}, key{"count", l.Count != 0})
	l.Plan = l.Opening(0)
	l.Count, l.Rate, l.Concurrency = 1, 0, 1
	if !told && r.Job.Uncapped && len(r.Ports) > 0 && !r.fixedPorts {
		r.errs.Add(path+".command", "is told no address of the system, whose ports are new in each round; hand it ${%s.addr} or ${%[1]s.port}, in command or env", r.Ports[0].Member)
	}
}

// declaredFigures is those that the load's tool is told where to find.
func (p *Plan) declaredFigures() (all []artifacts.Figure) {
	tool, _ := p.Load.Target.(schema.Tool)
	for _, name := range slices.Sorted(maps.Keys(tool.Figures)) {
		kind, _ := figures.KindOf(name, tool.Figures[name]) // the load reports a mistake
		all = append(all, kind.Figure)
	}
	return all
}

// lacksFigure says why the load can give no such figure as o is about, or nothing. The names of Go benchmarks are not known beforehand.
func (r *resolver) lacksFigure(o slo.Objective) string {
	switch declared := r.declaredFigures(); {
	case o.Metric == slo.Recovery && r.HasTool():
		return "a tool's run is one operation, which shows no recovery"
	case o.Scope != slo.Figure:
	case !r.HasTool():
		return "figures are a tool's, and the load has none"
	case len(declared) > 0:
		_, err := figures.Select(o, declared)
		if err != nil {
			return err.Error()
		}
	}
	return ""
}

// lacksProbe says why no start-up that o is about can be timed, or nothing.
func (r *resolver) lacksProbe(o slo.Objective, each string) string {
	if o.Metric != slo.Startup {
		return ""
	}
	var names []string
	for _, m := range r.Members() {
		if m == r.Job || o.Scope == slo.Process && !slices.Contains([]string{each, m.Name, m.Group}, o.Name) {
			continue
		}
		if p := m.Ready; m.Container != nil || p.HTTP != nil || p.TCP != nil || p.GRPC != nil || p.Log != nil || p.Command.Words != nil {
			return ""
		}
		names = append(names, m.Name)
	}
	if len(names) == 0 {
		return "it is about no process that is started and becomes ready"
	}
	return fmt.Sprintf("nothing tells when %s is ready; give it a probe under ready", text.List(names, 3))
}
