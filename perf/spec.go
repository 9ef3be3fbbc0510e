package perf

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/capture/otlp"
	"github.com/perfcage/perfcage/internal/system/proc"
)

// environment is variables by name.
type environment map[string]string

func (e environment) add(pairs []string) environment {
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		e[name] = value
	}
	return e
}

func (e environment) list() []string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(e)) {
		pairs = append(pairs, name+"="+e[name])
	}
	return pairs
}

// spec expands a command as self sees it, and adds its variables to env. self may be nil.
func (s *System) spec(self *member, step Step, env environment) (proc.Spec, error) {
	var errs []error
	expand := func(text string) string {
		value, err := s.expandAs(self, text)
		errs = append(errs, err)
		return value
	}
	spec := proc.Spec{Dir: s.path(expand(step.Dir))}
	for _, word := range step.Command {
		spec.Command = append(spec.Command, expand(word))
	}
	for name, value := range step.Env {
		env[name] = expand(value)
	}
	env["PWD"] = spec.Dir
	spec.Env = env.list()
	// Only root can change user, and only root is refused by the programs that need it.
	if step.User != "" && os.Geteuid() == 0 {
		if spec.User = expand(step.User); self != nil && step.User == self.User {
			spec.Own = s.folder(self.Name)
		}
	}
	return spec, errors.Join(errs...)
}

func (r *round) processSpec(m *member) (proc.Spec, error) {
	env := environment{}.add(os.Environ())
	if r.tracer != nil {
		// An endpoint of the caller's for traces alone would win over ours.
		maps.DeleteFunc(env, func(name, _ string) bool { return strings.HasPrefix(name, "OTEL_EXPORTER_OTLP_") })
		env.add(otlp.Env(r.tracer.receiver.Addr()))
		env["OTEL_SERVICE_NAME"] = m.group
		env["OTEL_RESOURCE_ATTRIBUTES"] = strings.TrimPrefix(env["OTEL_RESOURCE_ATTRIBUTES"]+",service.instance.id="+m.Name, ",")
	}
	capped := !m.Uncapped && !r.run.Cap.Uncapped
	// The Go runtime reads only its own leaf's quota, and ours is on the parent.
	if cores := cmp.Or(r.run.Cap.Binding.CPU, r.scenario.Limits.CPU); capped && env["GOMAXPROCS"] == "" {
		env["GOMAXPROCS"] = strconv.Itoa(int(math.Ceil(min(cores, cmp.Or(m.Limits.CPU, cores)))))
	}
	spec, err := r.sys.spec(m, Step{Command: m.Command, Env: m.Env, Dir: m.Dir, User: m.User}, env)
	spec.Name, spec.Uncapped = m.Name, m.Uncapped
	if capped && m.Limits != (Limits{}) {
		spec.Limits = m.Limits.cgroup()
		spec.Limits.Period = cmp.Or(spec.Limits.Period, r.scenario.Limits.Period)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	record := r.run.Scenario.Processes
	record[slices.IndexFunc(record, func(p artifacts.Process) bool { return p.Name == m.Name })].GOMAXPROCS = env["GOMAXPROCS"]
	return spec, err
}
