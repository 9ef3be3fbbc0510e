// Package profiles captures pprof profiles from a process over a measured window, and reads them
// back as top functions, flame trees and differences.
//
// Capturing never fails a run: whatever goes wrong becomes a warning, and only data that parses
// as a profile is saved.
//
// # What grew
//
// [Compare] works on any kind of profile, per operation, in four steps.
//
//  1. Functions are matched by name and package, whatever their version, folder or line (packages.go).
//  2. Each stack is reduced to the functions that may have changed: the user's own, and those of a package or
//     runtime whose version differs. What unchanged code costs is charged to its caller (paths.go).
//  3. A function that one side has, where the other spent the time in its caller or under another name, was inlined,
//     unnamed or renamed. It is charged to the nearest caller that both sides have (paths.go).
//  4. From the top, the search descends while one function holds most of the growth beyond sampling noise. It ends at
//     a function, or at a changed package over which the growth is spread; a caller with changed lines and much the
//     same growth is preferred. Those stacks are set aside, and the search begins again (descend.go).
package profiles

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/google/pprof/profile"
)

// patience is how long a process may take to answer. One under a tight quota needs seconds.
const patience = 10 * time.Second

var errSilent = fmt.Errorf("no answer within %s; is the process paused or starved of CPU?", patience)

// Config describes the capture from one process.
type Config struct {
	URL       string        // base, such as http://127.0.0.1:6060/debug/pprof
	Process   string        // names the files and the warnings
	Dir       string        // created when there is something to save
	Duration  time.Duration // of the window; 0 if unknown, and profiles of 1 s are merged
	ExecTrace bool          // also capture a Go execution trace
	// Redact, if set, rewrites the labels and comments that the program has put in its profiles.
	Redact func(string) string
}

// Result is what a capture left.
type Result struct {
	Files    []string      // paths, each Dir joined with a name
	Overhang time.Duration // how long the CPU profile ran on after Stop was called
	Warnings []string
}

// Capture is a capture under way.
type Capture struct {
	config    Config
	endpoint  endpoint
	abort     context.CancelCauseFunc
	endWindow context.CancelFunc
	recorders sync.WaitGroup
	baselines map[string]*profile.Profile // by endpoint name
	cpuEnd    time.Time
	stopping  sync.Once

	mu     sync.Mutex
	result Result
}

// Start takes the baselines and returns once the CPU profile is under way. Cancelling ctx gives
// up on the baselines only, so that an interrupted run keeps what it recorded. Stop must be called.
func Start(ctx context.Context, config Config) *Capture {
	c := &Capture{config: config, baselines: map[string]*profile.Profile{}}
	var err error
	c.endpoint, err = parseEndpoint(config.URL)
	if err != nil {
		c.warn("profiles", err)
		return c
	}
	alive, abort := context.WithCancelCause(context.WithoutCancel(ctx))
	window, endWindow := context.WithCancel(alive)
	c.abort, c.endWindow = abort, endWindow

	c.baselines = c.snapshots(ctx, []string{"mutex", "block", "heap"})
	var sent sync.WaitGroup
	record := func(recorder func(alive, window context.Context, sent func())) {
		sent.Add(1)
		c.recorders.Go(func() { recorder(alive, window, sync.OnceFunc(sent.Done)) })
	}
	record(c.recordCPU)
	if config.ExecTrace {
		record(c.recordTrace)
	}
	sent.Wait()
	if len(c.baselines) > 0 {
		// The endpoint says nothing until a profile ends. Once it has answered a later request,
		// whatever the answer, it has taken up the earlier ones.
		_ = c.get(ctx, "cmdline", "", io.Discard)
	}
	return c
}

// Stop ends the window and saves the profiles. It waits no longer than ctx allows, nor for a
// process that has stopped answering.
func (c *Capture) Stop(ctx context.Context) Result {
	c.stopping.Do(func() {
		if c.abort == nil {
			return
		}
		defer c.abort(nil)
		end := time.Now()
		c.endWindow()
		// A server that cannot be cut short needs what remains of the time asked for.
		limit := time.AfterFunc(patience+time.Second, func() { c.abort(errSilent) })
		defer context.AfterFunc(ctx, func() { c.abort(context.Cause(ctx)) })()
		c.recorders.Wait()
		c.result.Overhang = max(0, c.cpuEnd.Sub(end))
		if limit.Stop() {
			c.saveSnapshots(ctx)
		}
		slices.Sort(c.result.Files)
	})
	return c.result
}

func (c *Capture) get(ctx context.Context, name, query string, w io.Writer) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errSilent)
	defer cancel()
	call, err := c.endpoint.send(ctx, name, query)
	if err != nil {
		return err
	}
	return call.receive(ctx, context.Background(), w, maxProfile)
}

// snapshots fetches cumulative profiles. It gives up at the first sign that nobody is there.
func (c *Capture) snapshots(ctx context.Context, names []string) map[string]*profile.Profile {
	taken := map[string]*profile.Profile{}
	for i, name := range names {
		query := ""
		if name == "heap" {
			query = "gc=1" // the heap profile is as old as the last collection
		}
		var body bytes.Buffer
		err := c.get(ctx, name, query, &body)
		if err != nil && !errors.As(err, new(statusError)) {
			c.warn(fmt.Sprintf("profiles %v", names[i:]), err)
			break
		}
		var p *profile.Profile
		if err == nil {
			p, err = parse(&body)
		}
		if err != nil {
			c.warn(name+" profile", err)
			continue
		}
		taken[name] = p
	}
	return taken
}

func (c *Capture) saveSnapshots(ctx context.Context) {
	// The heap comes last, since its collection would show as contention.
	names := slices.DeleteFunc([]string{"mutex", "block", "heap"}, func(name string) bool { return c.baselines[name] == nil })
	taken := c.snapshots(ctx, names)
	for _, name := range names {
		p, base := taken[name], c.baselines[name]
		if p == nil {
			continue
		}
		if name == "heap" {
			c.save(Heap, p)
			name, p, base = Allocs, allocations(p), allocations(base)
		}
		delta, err := since(base, p)
		if err != nil {
			c.warn(name+" profile", err)
			continue
		}
		c.save(name, delta)
	}
}

// allocations returns a heap profile without its in-use columns, of which no difference is wanted.
func allocations(heap *profile.Profile) *profile.Profile {
	p := heap.Copy()
	if len(p.SampleType) == 4 && p.SampleType[1].Type == "alloc_space" {
		p.SampleType, p.DefaultSampleType = p.SampleType[:2], "alloc_space"
		for _, s := range p.Sample {
			s.Value = s.Value[:2]
		}
	}
	return p
}

// since returns what a cumulative profile has gained over base, which it consumes.
func since(base, now *profile.Profile) (*profile.Profile, error) {
	base.Scale(-1)
	delta, err := profile.Merge([]*profile.Profile{now, base})
	if err != nil {
		return nil, err
	}
	for _, s := range delta.Sample {
		if s.Value[0] < 0 {
			// A count fell, so the process was restarted, and all that it has is from the window.
			return now, nil
		}
	}
	delta.TimeNanos, delta.DurationNanos = base.TimeNanos, now.TimeNanos-base.TimeNanos
	return delta, nil
}

func (c *Capture) save(kind string, p *profile.Profile) {
	if redact := c.config.Redact; redact != nil {
		for i, comment := range p.Comments {
			p.Comments[i] = redact(comment)
		}
		for _, sample := range p.Sample {
			for _, values := range sample.Label {
				for i, value := range values {
					values[i] = redact(value)
				}
			}
		}
	}
	c.write(kind+" profile", c.config.Process+"."+kind+suffix, func(f *os.File) error { return p.Write(f) })
}

// write gives a file its name only when fill has succeeded.
func (c *Capture) write(what, name string, fill func(*os.File) error) {
	path := filepath.Join(c.config.Dir, name)
	partial := path + ".partial"
	err := os.MkdirAll(c.config.Dir, 0o755)
	var f *os.File
	if err == nil {
		f, err = os.Create(partial)
	}
	if err == nil {
		err = errors.Join(fill(f), f.Close())
	}
	if err == nil {
		err = os.Rename(partial, path)
	}
	if err != nil {
		_ = os.Remove(partial)
		c.warn(what, err)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.result.Files = append(c.result.Files, path)
}

func (c *Capture) warn(what string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	warning := fmt.Sprintf("%s: %s: %v", c.config.Process, what, err)
	if !slices.Contains(c.result.Warnings, warning) {
		c.result.Warnings = append(c.result.Warnings, warning)
	}
}
