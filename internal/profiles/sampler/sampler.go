// Package sampler takes a CPU profile of a process and all that descends from it, in any language and without its help.
//
// The kernel samples the stacks (host.go, events_linux.go). While the clock runs they are only counted, by file and
// offset (processes.go). Afterwards they are named, from the files' symbols (symbols.go) and from what a JIT
// compiler has written (perfmap.go). An interpreter's stacks say nothing, so Python's come from py-spy (python.go).
package sampler

import (
	"context"
	"runtime"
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
)

// Config describes the sampling of one member of a system.
type Config struct {
	Name  string
	Cage  proc.Cage         // runs the helpers outside its cap, and removes the runtimes' maps
	View  func() *view.View // in which the member runs
	Epoch time.Time         // from which the samples' times count
	Host  *Host
}

// Sampler follows every start of one member.
type Sampler struct {
	Config
	period  time.Duration
	done    chan struct{}
	running sync.WaitGroup

	mu       sync.Mutex
	events   []*events
	table    *table
	spies    []*spy
	problems []string
	keepMaps bool // the user asked for them
}

// New starts nothing.
func New(c Config) *Sampler {
	s := &Sampler{Config: c, period: c.Host.period, done: make(chan struct{}), table: newTable()}
	s.table.onJIT = func(p *process) {
		if !s.keepMaps && s.table.container == nil {
			proc.TrackPerfMap(c.Cage, p.pid)
		}
	}
	s.running.Go(func() {
		ticker := time.NewTicker(drainEvery)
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
		if s.Host.events == nil {
			what = sampleChildren
		}
		e, err := openEvents(what, s.period)
		s.drain(func() {
			if err != nil {
				s.problems = append(s.problems, "it is not profiled: "+err.Error())
				return
			}
			s.events = append(s.events, e)
			s.keepMaps = strings.Contains(env["NODE_OPTIONS"], "--perf-basic-prof")
			addOptions(env)
		})
		start()
		close(started)
		<-s.done
	})
	<-started
}

// drain takes in what the kernel has written, and then calls then with the lock still held.
func (s *Sampler) drain(then func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	records := s.Host.take(s) // first, so that what is read next has the fork of each sample's process
	for _, e := range s.events {
		records = e.read(records)
	}
	s.table.add(records)
	then()
}

// Prepare does what is slow before the window opens.
func (s *Sampler) Prepare(ctx context.Context) {
	s.dumpJVMs(ctx)
	s.startSpies(ctx)
}

// Open begins the window.
func (s *Sampler) Open() {
	s.drain(func() { s.table.from, s.table.epoch = now(), now()-time.Since(s.Epoch) })
}

// Close ends the window.
func (s *Sampler) Close() {
	s.drain(func() { s.table.to = now() })
}

// Collect asks the runtimes for their names, while the processes are still up.
func (s *Sampler) Collect(ctx context.Context) {
	for _, spy := range s.spies {
		spy.stop(ctx)
	}
	s.dumpJVMs(ctx)
	s.keepContainerMaps()
}

// Stop comes after the processes have ended, and before Profile.
func (s *Sampler) Stop() {
	close(s.done)
	s.running.Wait()
	s.drain(func() {
		for _, e := range s.events {
			e.close()
		}
	})
}
