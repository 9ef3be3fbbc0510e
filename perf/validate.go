package perf

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/perfcage/perfcage/internal/profiles"
	"github.com/perfcage/perfcage/internal/scenario/expand"
	"github.com/perfcage/perfcage/internal/scenario/field"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

const (
	defaultCPU    = 4
	defaultMemory = 8 << 30
	defaultPeriod = 100 * time.Millisecond

	maxReplicas = 256
	maxCores    = 4096
	minMemory   = 1 << 20
)

var processName = regexp.MustCompile(`^[A-Za-z_][\w-]{0,47}$`)

// Validate reports every mistake in the scenario at once, and starts nothing.
func (s Scenario) Validate() error { return s.validate(newSystem(&s)) }

// validate looks every reference up in sys, which has no scratch folder.
func (s Scenario) validate(sys *System) error {
	v := validator{sys: sys}
	v.limits("limits", s.Limits)
	v.steps("build", nil, s.Build)
	for i, p := range s.Processes {
		v.process(fmt.Sprintf("processes[%d]", i), i, p)
	}
	v.errs = append(v.errs, s.Load.problems(v.sys, s.hasSteps())...)
	for i, f := range s.Faults {
		v.fault(fmt.Sprintf("faults[%d]", i), f, s.Load)
	}
	for i, text := range s.SLOs {
		path := fmt.Sprintf("slos[%d]", i)
		if o, err := slo.Parse(text); err != nil {
			v.errs.Add(path, "%v", err)
		} else if o.Scope == slo.Span && !s.Trace {
			v.errs.Add(path, "SLO %q needs spans; turn trace on", o.Text)
		} else if o.Metric == slo.Recovery && len(s.Faults) == 0 {
			v.errs.Add(path, "SLO %q needs a planned fault to recover from; add one under faults", o.Text)
		}
	}
	return v.errs.Err()
}

func (s Scenario) hasSteps() bool {
	return len(s.Build) > 0 || slices.ContainsFunc(s.Processes, func(p Process) bool { return len(p.Before)+len(p.After) > 0 })
}

type validator struct {
	sys  *System
	errs field.Errors
}

func checkQuota(cores float64, period time.Duration) error {
	switch {
	case math.IsNaN(cores) || cores < 0 || cores > maxCores:
		return fmt.Errorf("%v is not a number of cores from 0 to %d", cores, maxCores)
	case cores > 0 && math.Round(cores*float64(period)) < float64(time.Millisecond):
		return fmt.Errorf("%s of a %s period is below the kernel's least quota of 1ms", units.Percent(cores), period)
	}
	return nil
}

func (v *validator) limits(path string, l Limits) {
	period := l.Period
	if period < time.Millisecond || period > time.Second {
		if period != 0 {
			v.errs.Add(path+".period", "%s is outside the kernel's range of 1ms to 1s", period)
		}
		period = defaultPeriod
	}
	if err := checkQuota(l.CPU, period); err != nil {
		v.errs.Add(path+".cpu", "%v", err)
	}
	if l.Memory != 0 && l.Memory < minMemory {
		v.errs.Add(path+".memory", "%d bytes is too little for any process; the least is %s", l.Memory, units.Size(minMemory))
	}
}

func (v *validator) process(path string, index int, p Process) {
	self := &v.sys.members[slices.IndexFunc(v.sys.members, func(m member) bool { return m.index == index })]
	clash := slices.ContainsFunc(v.sys.members, func(m member) bool {
		return m.index != index && (m.Name == p.Name && (m.index < index || m.Name != m.group) || m.index < index && m.group == p.Name)
	})
	switch {
	case p.Name == "":
		v.errs.Add(path+".name", "a process needs a name")
	case !processName.MatchString(p.Name):
		v.errs.Add(path+".name", "%q cannot be used in ${NAME.addr}; use up to 48 letters, digits, - and _, starting with a letter", p.Name)
	case slices.Contains([]string{"env", "self", "data", "var", "build", generatorService}, p.Name):
		v.errs.Add(path+".name", "%q is reserved; choose another name", p.Name)
	case clash:
		v.errs.Add(path+".name", "%q is already the name of another process or replica", p.Name)
	}
	v.command(path, self, p.Command, p.Env, p.Dir, p.User)
	if daemon := daemonClient(p.Command); daemon != "" && !p.Uncapped {
		v.errs.Add(path+".command", "%q hands its work to a daemon, outside the cap, so the cap would hold nothing; "+
			"run the program itself, or mark this process capped: false", daemon)
	}
	if p.Replicas < 0 || p.Replicas > maxReplicas {
		v.errs.Add(path+".replicas", "%d is outside 1 to %d", p.Replicas, maxReplicas)
	}
	v.limits(path+".limits", p.Limits)
	if p.Uncapped && p.Limits != (Limits{}) {
		v.errs.Add(path+".limits", "a process outside the cap cannot have limits; drop them or capped: false")
	}
	v.steps(path+".before", self, p.Before)
	v.ready(path+".ready", self, p.Ready)
	v.steps(path+".after", self, p.After)
	if url := v.url(path+".pprof", self, p.Pprof); url != "" {
		if err := profiles.CheckURL(url); err != nil {
			v.errs.Add(path+".pprof", "%s", v.sys.secrets.Text(err.Error()))
		}
	}
	if p.ExecTrace && p.Pprof == "" {
		v.errs.Add(path+".exec_trace", "an execution trace is fetched from pprof; set that too")
	}
	if stopSignal(p.StopSignal) == 0 {
		v.errs.Add(path+".stop_signal", "%q is no signal; write one such as SIGTERM, SIGINT or SIGQUIT", p.StopSignal)
	}
	v.duration(path+".stop_grace", p.StopGrace)
}

// stopSignal is zero for an unknown name.
func stopSignal(name string) syscall.Signal {
	if name == "" {
		return syscall.SIGTERM
	}
	return unix.SignalNum("SIG" + strings.TrimPrefix(strings.ToUpper(name), "SIG"))
}

func (v *validator) steps(path string, self *member, steps []Step) {
	for i, step := range steps {
		at := fmt.Sprintf("%s[%d]", path, i)
		v.command(at, self, step.Command, step.Env, step.Dir, step.User)
		v.duration(at+".timeout", step.Timeout)
		if self == nil && v.namesProcess(append(slices.Collect(maps.Values(step.Env)), append(step.Command, step.Dir)...)) {
			v.errs.Add(at, "the build runs before any process has an address or a folder; use ${build.dir}, or make it a before step of the process")
		}
	}
}

func (v *validator) namesProcess(texts []string) bool {
	return slices.ContainsFunc(expand.Parse(strings.Join(texts, "\n")), func(p expand.Part) bool {
		name, _, _ := strings.Cut(p.Ref, ".")
		return name != "" && len(v.sys.named(name)) > 0
	})
}

func (v *validator) command(path string, self *member, command []string, env map[string]string, dir, user string) {
	if len(command) == 0 || command[0] == "" {
		v.errs.Add(path+".command", "there is no command to run")
	}
	v.references(path+".command", self, command...)
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			v.errs.Add(path+".env", "%q cannot name a variable", name)
		}
		v.references(path+".env."+name, self, env[name])
	}
	v.references(path+".dir", self, dir)
	v.references(path+".user", self, user)
}

func (v *validator) ready(path string, self *member, r Ready) {
	v.url(path+".http", self, r.HTTP)
	v.address(path+".tcp", self, r.TCP)
	v.address(path+".grpc", self, r.GRPC)
	v.references(path+".command", self, r.Command...)
	if v.references(path+".log", self, r.Log) {
		if _, err := v.sys.logPattern(self, r.Log); err != nil {
			v.errs.Add(path+".log", "%v", err)
		}
	}
	v.duration(path+".timeout", r.Timeout)
	v.duration(path+".stable", r.Stable)
}

// url returns the expanded text if it is a URL.
func (v *validator) url(path string, self *member, text string) string {
	if text == "" || !v.references(path, self, text) {
		return ""
	}
	url, _ := v.sys.expandAs(self, text)
	if !strings.HasPrefix(url, "http://") && !strings.HasPrefix(url, "https://") {
		v.errs.Add(path, "%q is not a URL; write one such as http://${%s.addr}/...", text, self.group)
		return ""
	}
	return url
}

func (v *validator) address(path string, self *member, text string) {
	if text != "" && v.references(path, self, text) {
		if addr, _ := v.sys.expandAs(self, text); strings.Contains(addr, "/") || !strings.Contains(addr, ":") {
			v.errs.Add(path, "%q is not a host and port; write one such as ${%s.addr}", text, self.group)
		}
	}
}

func (v *validator) duration(path string, d time.Duration) {
	if d < 0 {
		v.errs.Add(path, "%s is negative", d)
	}
}

func (v *validator) references(path string, self *member, texts ...string) bool {
	before := len(v.errs)
	for _, text := range texts {
		for _, part := range expand.Parse(text) {
			if part.Ref == "" {
				continue
			}
			if _, err := v.sys.lookupAs(self, part.Ref); err != nil {
				v.errs.Add(path, "%v", err)
			}
		}
	}
	return len(v.errs) == before
}

func (v *validator) fault(path string, f Fault, load Load) {
	actions := 0
	for _, target := range [][2]string{{"kill", f.Kill}, {"restart", f.Restart}, {"pause", f.Pause}} {
		if target[1] == "" {
			continue
		}
		if actions++; len(v.sys.named(target[1])) == 0 {
			v.errs.Add(path+"."+target[0], "%v", v.sys.noSuchProcess(target[1]))
		}
	}
	if f.CPU != 0 {
		actions++
		if err := checkQuota(f.CPU, defaultPeriod); err != nil {
			v.errs.Add(path+".cpu", "%v", err)
		} else if len(v.sys.members) == 0 {
			v.errs.Add(path+".cpu", "a scenario with no processes has no quota to change")
		}
	}
	if actions != 1 {
		v.errs.Add(path, "a fault does exactly one of kill, restart, pause and cpu")
	}
	v.duration(path+".at", f.At)
	v.duration(path+".for", f.For)
	if load.Duration > 0 && f.At >= load.Duration {
		v.errs.Add(path+".at", "%s is not within the load's duration of %s, so it would never happen", f.At, load.Duration)
	}
	if f.Kill != "" && f.For != 0 {
		v.errs.Add(path+".for", "a kill is for good; write restart to bring the process back")
	}
}
