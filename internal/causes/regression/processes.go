package regression

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/causes"
	"github.com/perfcage/perfcage/internal/profiles"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

// The least growth of a process that is plain, beside the factor that any must have.
const (
	leastCPU     = 5 * float64(time.Microsecond)
	leastMemory  = 2 << 20
	leastStartup = 100 * float64(time.Millisecond)
	leastWritten = 2 << 10 // an operation: a sync writes at least a page
)

// cpu finds the processes that use more, each with the functions in which it does.
func (c *comparison) cpu() (found []*finding) {
	functions := causes.GrownFunctions(c.CPU)
	named := map[int]bool{}
	c.processes(func(name string, base, head usage) {
		const plain = 1.1 // the default gate's tolerance
		if head.cpu < max(plain*base.cpu, base.cpu+leastCPU) {
			return
		}
		f := &finding{computes: true, base: base.cpu, head: head.cpu}
		f.Kind, f.Service = causes.CPU, name
		words := fmt.Sprintf("%s uses %s of CPU an operation, up from %s", name, duration(head.cpu), duration(base.cpu))
		if at := slices.IndexFunc(functions, func(c causes.Cause) bool { return c.Service == name }); at >= 0 {
			f.Cause, named[at] = functions[at], true
			words += ": " + f.Text
		} else {
			words += c.whatChanged(name)
			f.unsure = !c.surelyComputesMore(name)
		}
		f.Text = words
		found = append(found, f)
	})
	for i, function := range functions {
		if !named[i] {
			found = append(found, &finding{Cause: function, computes: true, head: float64(function.AddedNs), minor: true})
		}
	}
	return found
}

// waits finds where each process is blocked for longer.
func (c *comparison) waits() (found []*finding) {
	c.processes(func(name string, _, _ usage) {
		for _, wait := range [][2]string{
			{profiles.Sleep, "sleeps"}, {profiles.Lock, "waits for a lock"}, {profiles.Child, "waits for a child process"}, {profiles.Network, "waits for the network"},
		} {
			g, grown := c.waitGrown(name, wait[0])
			// A load that is a program is a shell's child, and what its children do is seen in them.
			runsLoad := wait[0] == profiles.Child && name == artifacts.LoadProcess && c.Head.Timed[0].Scenario.Load.Kind != ""
			if !grown || runsLoad || wait[0] == profiles.Network && c.seesCallsOf(name) {
				continue
			}
			f := &finding{queue: wait[0] == profiles.Lock && !g.Changed && g.HeadVersion == "", waitsIn: g.Label(), base: g.Base, head: g.Head}
			f.Kind, f.Service = causes.Waiting, name
			f.Text = fmt.Sprintf("%s %s in %s (%s an operation, up from %s)%s", name, wait[1], g.Label(), duration(g.Head), duration(g.Base), c.slowedMost())
			f.Cause = withFunction(f.Cause, g)
			found = append(found, f)
		}
	})
	return found
}

// allTheTime is the share of a round from which a wait is taken to go on throughout, as a background timer's does.
const allTheTime = 0.8

// waitGrown passes over what waits all the time on both sides, and seems to grow because head does fewer operations, or takes longer over them.
func (c *comparison) waitGrown(process, ending string) (profiles.Growth, bool) {
	base, head := c.sides[0].profiles[profiles.Wait][process], c.sides[1].profiles[profiles.Wait][process]
	g, found := c.grown(process, base.Ending(ending), head.Ending(ending))
	longer := max(1, c.sides[1].profiled/max(1, c.sides[0].profiled))
	if g.Base*base.Operations < allTheTime*c.sides[0].profiled {
		longer = 1
	}
	return g, found && g.Head*head.Operations > grew*longer*g.Base*base.Operations
}

// seesCallsOf reports whether a relay stood before what a process calls.
func (c *comparison) seesCallsOf(process string) bool {
	t := c.sides[1].times
	return t != nil && slices.ContainsFunc(t.Run.Links, func(l artifacts.Link) bool { return l.Caller == process && t.Run.KnowsCallsTo(l.Callee) })
}

// disk finds the processes that write more, as each sync has them write a page again. Their time is what they wait for the
// disk, and what they spend in the kernel.
func (c *comparison) disk() (found []*finding) {
	c.processes(func(name string, base, head usage) {
		more := head.written > max(2*base.written, base.written+leastWritten) &&
			head.written*c.sides[1].throughput > grew*base.written*c.sides[0].throughput
		g, waits := c.waitGrown(name, profiles.Disk)
		if !more && !waits {
			return
		}
		f := &finding{writes: more}
		f.Kind, f.Service = causes.Disk, name
		f.Text = fmt.Sprintf("%s writes %s an operation, up from %s", name, units.Size(int64(head.written)), units.Size(int64(base.written)))
		if waits {
			f.base, f.head, f.Cause = g.Base, g.Head, withFunction(f.Cause, g)
			f.Text += fmt.Sprintf("; it waits %s to write or sync in %s", duration(g.Head-g.Base), g.Label())
		}
		if g, grown := c.grown(name, c.sides[0].profiles[profiles.CPU][name], c.sides[1].profiles[profiles.CPU][name]); grown && g.InKernel {
			f.head += head.cpu - base.cpu
			if !waits {
				f.Text, f.Name = f.Text+"; it does so in "+g.Label(), g.Name
			}
		}
		found = append(found, f)
	})
	return found
}

// unexplained is the wait that is left when nothing else accounts for the added time.
func (c *comparison) unexplained(left float64) *finding {
	f := &finding{queue: true, head: left}
	f.Kind, f.Service = causes.Waiting, c.loaded()
	request, base, head := c.slowest()
	f.Name = request
	f.Text = fmt.Sprintf("%s takes %s, up from %s, and most of what was added is a wait in %s that uses no CPU",
		cmp.Or(request, "an operation"), duration(head), duration(base), f.Service)
	// Such a wait, as on a channel, may be for anything, so it is looked for only when nothing else was found.
	if g, grown := c.waitGrown(f.Service, ""); grown && g.Head-g.Base > accounts*left {
		f.Cause, f.Text = withFunction(f.Cause, g), f.Text+", in "+g.Label()
		return f
	}
	if c.seesCallsOf(f.Service) {
		f.Text += " and is in no call"
	}
	f.Text += c.whatChanged(f.Service)
	return f
}

// whatChanged is what differs in a process, for a cause that has no function.
func (c *comparison) whatChanged(process string) string {
	base, head := c.sides[0].profiles[profiles.CPU][process], c.sides[1].profiles[profiles.CPU][process]
	changed := slices.Concat(profiles.ChangedFunctions(head, c.Changed), profiles.ChangedPackages(base, head))
	if len(changed) == 0 {
		return ""
	}
	return "; of what it runs, the change is in " + text.List(changed, 2*mostCauses)
}

// loaded is the process that the load goes to; of several, or with fixed ports, the busiest.
func (c *comparison) loaded() (name string) {
	processes := c.Head.Timed[0].Scenario.Processes
	if slices.ContainsFunc(processes, func(p artifacts.Process) bool { return p.Loaded }) {
		processes = slices.DeleteFunc(slices.Clone(processes), func(p artifacts.Process) bool { return !p.Loaded })
	}
	for _, p := range processes {
		if group := cmp.Or(p.Group, p.Name); name == "" || c.sides[1].processes[group].cpu > c.sides[1].processes[name].cpu {
			name = group
		}
	}
	return name
}

// slowest is the request whose mean latency grew most, or the whole load.
func (c *comparison) slowest() (request string, base, head float64) {
	base, head = c.sides[0].latency, c.sides[1].latency
	for _, name := range slices.Sorted(maps.Keys(c.sides[1].requests)) {
		if before, now := c.sides[0].requests[name], c.sides[1].requests[name]; request == "" || now-before > head-base {
			request, base, head = name, before, now
		}
	}
	return request, base, head
}

func (c *comparison) slowedMost() string {
	request, base, head := c.slowest()
	if request == "" || head <= base {
		return ""
	}
	return fmt.Sprintf("; %s takes %s, up from %s", request, duration(head), duration(base))
}

// memory explains the gate on it, by process and by the function that first touched the pages which were added.
func (c *comparison) memory() []*causes.Finding {
	return c.largest(leastMemory, func(u usage) float64 { return u.memory }, func(name string, base, head float64) causes.Cause {
		cause := causes.Cause{
			Kind: causes.Memory, Service: name,
			Text: fmt.Sprintf("%s holds %s, up from %s", name, units.Size(int64(head)), units.Size(int64(base))),
		}
		return c.withTaker(cause, head-base)
	})
}

// withTaker adds the function that took the memory which a cause's process has added, or else what changed in it.
func (c *comparison) withTaker(cause causes.Cause, added float64) causes.Cause {
	name := cause.Service
	// What is held is set against what is held, however many operations each side has done.
	before, now := c.sides[0].profiles[profiles.Faults][name], c.sides[1].profiles[profiles.Faults][name]
	before.Operations, now.Operations = 1, 1
	lead := "; %s of the growth is taken by %s"
	for _, g := range c.allGrown(name, before, now) {
		// The profile is of a round of another length, so only its shares carry over.
		share := (g.Head - g.Base) / max(g.Head-g.Base, total(now)-total(before))
		if share <= slight || g.Head-g.Base <= slight*added {
			break
		}
		cause.Text += fmt.Sprintf(lead, units.Percent(math.Round(100*share)/100), g.Label())
		// A collector that moves what others keep, or a runtime that clears it, is the first to touch its pages.
		if cause, lead = withFunction(cause, g), ", and %s by %s"; g.Name != profiles.Collector && g.Name != profiles.Collection && !strings.HasPrefix(g.Name, "runtime.") {
			return cause
		}
	}
	cause.Text += c.whatChanged(name)
	return cause
}

// memoryLeads reports whether the system's memory has grown, and a process's by far more than its CPU and the latency
// have. Those then follow from it, whichever gate was the first to be sure.
func (c *comparison) memoryLeads() (leads bool) {
	const farMore = 2
	var before, now float64
	c.processes(func(_ string, base, head usage) {
		before, now = before+base.memory, now+head.memory
		others := max(c.sides[1].latency/max(1, c.sides[0].latency), head.cpu/max(1, base.cpu)) - 1
		leads = leads || base.memory > 0 && head.memory > base.memory*max(grew, 1+farMore*others)
	})
	return leads && now > grew*before
}

func total(s profiles.Set) (sum float64) {
	for _, p := range s.Profiles {
		sum += float64(p.Total)
	}
	return sum
}

func (c *comparison) startup() []*causes.Finding {
	return c.largest(leastStartup, func(u usage) float64 { return u.startup }, func(name string, base, head float64) causes.Cause {
		return causes.Cause{Kind: causes.Startup, Service: name, Text: fmt.Sprintf("%s takes %s to be ready, up from %s", name, duration(head), duration(base)) + c.whatChanged(name)}
	})
}

// largest gives a cause for each process that has a good part of a figure's growth.
func (c *comparison) largest(least float64, figure func(usage) float64, word func(name string, base, head float64) causes.Cause) (found []*causes.Finding) {
	const slightOneIn = 5 // a process with less of the growth does not explain it
	var sum float64
	c.processes(func(_ string, base, head usage) { sum += max(0, figure(head)-figure(base)) })
	c.processes(func(name string, before, now usage) {
		if base, head := figure(before), figure(now); head > grew*base && head-base > max(least, sum/slightOneIn) {
			cause := word(name, base, head)
			cause.Share = (head - base) / sum
			found = append(found, causes.Measured(cause, cause.Share))
		}
	})
	return found
}
