package system

import (
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/proc"
)

// WatchArrivals notes, at stop, if other programs answered the load and next to nothing reached the
// system. Their holding the ports proves nothing, since one may be a proxy. Nor does the cage's CPU time:
// a cheap server uses less for its load than another does idling.
func (s *System) WatchArrivals() (stop func()) {
	ports := s.foreignPorts()
	if len(ports) == 0 {
		return func() {}
	}
	if len(s.Plan.Containers()) > 0 { // their traffic cannot be counted
		s.Warn("the load goes to port %d, which nothing of this run holds; unless a proxy there leads to the system, it is not what is measured", ports[0])
		return func() {}
	}
	before, began := s.traffic(), s.Now()
	return func() {
		elapsed := s.Now() - began
		after := s.traffic()
		s.Edit(func(run *artifacts.Run) {
			if arrivals, known := after.Since(before, run.Planned); known && tooFewArrivals(arrivals, run.Planned, elapsed) {
				run.Stray = &artifacts.Stray{Ports: ports, Arrivals: arrivals}
			}
		})
	}
}

// tooFewArrivals leaves room for health checks on one side, and on the other for a proxy that
// caches most replies or sends many operations at once.
func tooFewArrivals(arrivals, operations int, elapsed time.Duration) bool {
	return float64(arrivals) < min(float64(operations)/10, max(1, 5*elapsed.Seconds()))
}

// foreignPorts is the load's ports, if programs that this run did not start hold them all.
func (s *System) foreignPorts() []int {
	members := s.Plan.Members()
	capped := slices.ContainsFunc(members, func(m *scenario.Member) bool { return !m.Uncapped })
	// A daemon listens on its client's behalf.
	if !capped || slices.ContainsFunc(members, func(m *scenario.Member) bool { return m.Daemon }) {
		return nil
	}
	for _, port := range s.Plan.LoadPorts {
		mayHold := func(in *instance) bool {
			if in.Container != nil && !in.Container.OnHostNetwork() {
				return in.Listener(port) == proc.Ours
			}
			return in.Listener(port) != proc.OtherProgram
		}
		if port == 0 || slices.ContainsFunc(s.instances(members), mayHold) {
			return nil
		}
	}
	return s.Plan.LoadPorts
}

func (s *System) traffic() *proc.Traffic {
	var processes []proc.Process
	for _, in := range s.instances(s.Plan.Members()) {
		processes = append(processes, in.Process)
	}
	return proc.TrafficOf(processes)
}
