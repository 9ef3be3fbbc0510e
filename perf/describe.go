package perf

import (
	"maps"
	"os"
	"regexp"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/version"
)

// describe is run.json as it stands before anything starts. Texts go in unexpanded, and
// environments by name only, so that no secret does.
func describe(s *Scenario, sys *System, o Options) *artifacts.Run {
	run := &artifacts.Run{
		State: artifacts.Running, Epoch: time.Now(), Repeat: o.Repeat,
		Multiplier: o.Multiplier, Strict: o.Strict, Host: describeHost(),
		Scenario: artifacts.Scenario{
			Name: s.Name, Trace: s.Trace, Load: s.Load.record(),
			Processes: []artifacts.Process{}, SLOs: []artifacts.SLO{},
		},
		Cap: artifacts.Cap{Uncapped: o.Uncapped || !slices.ContainsFunc(s.Processes, func(p Process) bool { return !p.Uncapped })},
	}
	if !run.Cap.Uncapped {
		run.Cap.Asked = recordLimits(s.Limits.cgroup())
	}
	for _, m := range sys.members {
		p := artifacts.Process{
			Name: m.Name, Command: m.Command, Env: slices.Sorted(maps.Keys(m.Env)),
			Limits: recordLimits(m.Limits.cgroup()), Uncapped: m.Uncapped, Profiled: m.Pprof != "", ExecTrace: m.ExecTrace,
		}
		if m.Name != m.group {
			p.Group = m.group
		}
		run.Scenario.Processes = append(run.Scenario.Processes, p)
	}
	for i, text := range s.SLOs {
		slo := artifacts.SLO{Text: text}
		if i < len(s.Source.SLOLines) {
			slo.File, slo.Line = s.Source.File, s.Source.SLOLines[i]
		}
		run.Scenario.SLOs = append(run.Scenario.SLOs, slo)
	}
	return run
}

func (l Limits) cgroup() cgroup.Limits {
	return cgroup.Limits{CPU: l.CPU, Period: l.Period, Memory: l.Memory}
}

func recordLimits(l cgroup.Limits) artifacts.Limits {
	return artifacts.Limits{CPU: l.CPU, Period: l.Period, Memory: l.Memory}
}

var cpuModel = regexp.MustCompile(`(?m)^model name\s*: (.*)$`)

func describeHost() artifacts.Host {
	host := artifacts.Host{OS: runtime.GOOS, Arch: runtime.GOARCH, Cores: runtime.NumCPU(), Perfcage: version.String()}
	var name unix.Utsname
	if unix.Uname(&name) == nil {
		host.Kernel = unix.ByteSliceToString(name.Release[:])
	}
	if info, err := os.ReadFile("/proc/cpuinfo"); err == nil {
		if m := cpuModel.FindSubmatch(info); m != nil {
			host.CPUModel = string(m[1])
		}
	}
	return host
}
