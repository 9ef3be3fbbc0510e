package scenario

import (
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/system/cgroup"
)

// The actions of a fault, as run.json names them.
const (
	Kill    = "kill"
	Restart = "restart"
	Pause   = "pause"
	Delay   = "delay"
	Quota   = "cpu"
)

// PlannedFault is a fault, with At counted from the start of the measurement, and those whom it strikes.
type PlannedFault struct {
	artifacts.Fault
	Members []*Member
}

func (r *resolver) fault(path string, f schema.Fault) {
	planned, actions := PlannedFault{Fault: artifacts.Fault{At: f.At, For: f.For, CPU: f.CPU, By: f.By}}, 0
	for _, target := range [][2]string{{Kill, f.Kill}, {Restart, f.Restart}, {Pause, f.Pause}, {Delay, f.Delay}} {
		if target[1] == "" {
			continue
		}
		actions++
		planned.Action, planned.Process, planned.Members = target[0], target[1], r.named(target[1])
		if len(planned.Members) == 0 {
			r.errs.Check(path+"."+target[0], r.noSuchProcess(target[1]))
		}
	}
	if f.CPU != 0 {
		actions++
		planned.Action = Quota
		if r.errs.Check(path+".cpu", CheckQuota(f.CPU, cgroup.DefaultPeriod)) && len(r.Groups) == 0 {
			r.errs.Add(path+".cpu", "a scenario with no processes has no quota to change")
		}
	}
	if actions != 1 {
		r.errs.Add(path, "a fault does exactly one of kill, restart, pause, delay and cpu")
	}
	switch {
	case f.Delay != "" && f.By == 0:
		r.errs.Add(path, "a delay needs its size; add one such as by: 50ms")
	case f.Delay != "":
		r.delay(path+".by", f.Delay, f.By)
	case f.By != 0:
		r.errs.Add(path+".by", "is the size of a delay; add delay: PROCESS")
	}
	r.duration(path+".at", f.At, 0)
	r.duration(path+".for", f.For, 0)
	if r.Load.Duration > 0 && f.At >= r.Load.Duration {
		r.errs.Add(path+".at", "%s is not within the load's duration of %s, so it would never happen", f.At, r.Load.Duration)
	}
	if f.Kill != "" && f.For != 0 {
		r.errs.Add(path+".for", "a kill is for good; write restart to bring the process back")
	}
	r.Faults = append(r.Faults, planned)
}
