// Package sampler profiles a process and all that descends from it, in any language and without its help.
//
// # CPU
//
// The kernel samples the stacks (host.go, events_linux.go). While the clock runs they are only counted, by file and
// offset (processes.go, stacks.go). Afterwards they are named, from the files' symbols (symbols.go) and from what a JIT
// compiler has written (perfmap.go). An interpreter's stacks say nothing, so Python's come from py-spy (python.go).
//
// # Memory
//
// The kernel samples page faults from the process's start, and the last in each block of addresses is kept. When the
// window closes, each anonymous page that is still resident is charged to the nearest of them in its mapping (faults.go).
// So what was given back counts for nothing, and huge pages, moved pages and lost samples leave the total right.
// A page belongs to whoever touched it first: to a collector that copied objects into it, or to garbage that was there
// before the allocator used it again.
//
// # Waits
//
// Blocked threads are looked at from outside, at random intervals (waits.go). /proc gives a thread's system call, and
// its stack is read from the process's memory (threads.go), which an ancestor may do. So are Go's goroutines
// (goroutines.go); where that fails, a pprof endpoint is asked. A JVM is asked for thread dumps (threaddump.go). Only the
// last two pause the process. Names then tell what a stack waits for, and whether it is idle (idle.go). A stack is also
// idle if it is there both before and after the window, when no operation is in flight. An event loop's timers and
// promises block no thread, and are not seen.
//
// For both, Python's functions are found by thread and time in a timeline from py-spy (timeline.go).
package sampler

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/system/view"
)

const (
	// usualPeriod is no divisor of a timer's, so that samples do not fall in step with one.
	usualPeriod = time.Second / 499
	// Past longRun the period grows, to keep the number of samples.
	longRun    = time.Minute
	drainEvery = 50 * time.Millisecond
	// Page faults come in bursts.
	drainFaultsEvery = 10 * time.Millisecond
)

// Config describes the sampling of one member of a system.
type Config struct {
	Name     string
	Cage     proc.Cage         // runs the helpers outside its cap, and removes the runtimes' maps
	View     func() *view.View // in which the member runs
	Epoch    time.Time         // from which the samples' times count
	Host     *Host
	Explain  bool          // also take its waits and page faults
	Repeated bool          // it is a command that is run again and again while the window is open
	Pprof    func() string // the base URL at which it serves its own CPU profile, or nil
}

// Sampler follows every start of one member.
type Sampler struct {
	Config
	period  time.Duration
	done    chan struct{}
	running sync.WaitGroup

	mu         sync.Mutex
	events     []*events
	table      *table
	spies      []*spy
	spied      []*process
	stopSpying func()
	problems   []string
	keepMaps   bool   // the user asked for them
	dir        string // in which it starts

	// These are for Explain.
	waits     *waits
	timelines *timelines
	held      map[sighting]int64 // in bytes
}

// New starts nothing.
func New(c Config) *Sampler {
	s := &Sampler{Config: c, period: c.Host.period, done: make(chan struct{}), table: newTable()}
	s.table.onJIT = func(p *process) {
		if !s.keepMaps && s.table.container == nil {
			proc.TrackPerfMap(c.Cage, p.pid, p.folders(s.dir)...)
		}
	}
	every := drainEvery
	if c.Explain {
		every, s.waits, s.timelines = drainFaultsEvery, newWaits(s), followPythons(s)
	}
	s.running.Go(func() {
		ticker := time.NewTicker(every)
		defer ticker.Stop()
		for {
			select {
			case <-s.done:
				return
			case <-ticker.C:
				s.drain(func() {})
			}
		}
	})
	return s
}

// options make Node write the names of the code that it compiles, and the JVM keep its stacks whole.
var options = map[string]string{
	"NODE_OPTIONS":      "--perf-basic-prof-only-functions --interpreted-frames-native-stack",
	"JAVA_TOOL_OPTIONS": "-XX:+PreserveFramePointer",
}

func addOptions(env map[string]string) {
	for name, added := range options {
		env[name] = strings.TrimSpace(env[name] + " " + added)
	}
}

// Start adds to a process's environment, and has start run it. Where the kernel refuses, it is run as it would have been.
func (s *Sampler) Start(env map[string]string, start func()) {
	started := make(chan struct{})
	s.drain(func() { s.table.view = s.View() })
	// The events are inherited from the thread that forks. It is given to nothing else, and ends with the sampler.
	s.running.Go(func() {
		runtime.LockOSThread()
		what := followChildren
		if s.Host.events == nil && s.Pprof == nil {
			what = sampleChildren
		}
		e, err := openEvents(what, s.period)
		s.drain(func() {
			if err != nil {
				s.refused(err.Error())
				return
			}
			s.events = append(s.events, e)
			s.sampleFaults(childFaults)
			s.dir = env["PWD"]
			s.keepMaps = strings.Contains(env["NODE_OPTIONS"], "--perf-basic-prof")
			addOptions(env)
		})
		start()
		close(started)
		<-s.done
	})
	<-started
}

// refused is called with the lock held. A member that serves pprof has its profiles anyway.
func (s *Sampler) refused(why string) {
	if s.Pprof == nil {
		s.problems = append(s.problems, "it is not profiled: "+why)
	}
}

// warn says each thing once.
func (s *Sampler) warn(problem string) {
	s.drain(func() {
		if !slices.Contains(s.problems, problem) {
			s.problems = append(s.problems, problem)
		}
	})
}

// drain takes in what the kernel has written, and then calls then with the lock still held.
func (s *Sampler) drain(then func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	records := s.Host.take(s)                     // first, so that what is read next has the fork of each sample's process
	for _, e := range slices.Backward(s.events) { // and likewise faults before their process's mappings
		records = e.read(records)
	}
	s.table.add(records)
	then()
}

// Prepare does what is slow before the window opens.
func (s *Sampler) Prepare(ctx context.Context) {
	s.dumpJVMs(ctx)
	s.startSpies(ctx)
	if s.Explain {
		s.waits.atRest(ctx, before)
	}
}

// Open begins the window.
func (s *Sampler) Open() {
	s.drain(func() { s.table.from, s.table.epoch = now(), now()-time.Since(s.Epoch) })
	if s.Repeated {
		s.stopSpying = s.keepSpying()
	}
	if s.Explain {
		s.waits.start()
	}
}

// Close ends the window.
func (s *Sampler) Close() {
	s.drain(func() { s.table.to = now() })
	if s.Repeated {
		s.stopSpying()
	}
	if s.Explain {
		s.waits.stop()
	}
}

// Collect asks the runtimes for their names, while the processes are still up.
func (s *Sampler) Collect(ctx context.Context) {
	for _, spy := range s.spies {
		spy.stop(ctx)
	}
	if s.Explain {
		s.findHeld()
		s.waits.atRest(ctx, after)
		s.timelines.stop(ctx)
	}
	s.dumpJVMs(ctx)
	s.keepContainerMaps()
}

// Stop comes after the processes have ended, and before Profiles.
func (s *Sampler) Stop() {
	if s.Explain {
		s.waits.close()
		s.timelines.end()
		s.timelines.scanning.Wait()
	}
	close(s.done)
	s.running.Wait()
	s.drain(func() {
		for _, e := range s.events {
			e.close()
		}
	})
}
