package target

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/fill"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

// A Job is the program that a load runs.
type Job interface {
	// NewRunner readies one run at a time. Its standard output is dropped unless it is to be read.
	NewRunner(readOutput bool) (Runner, error)
	// Path is where a file can be read that the program knows by that name.
	Path(name string) string
}

// A Runner runs a job. After an error it is of no further use.
type Runner interface {
	Run(ctx context.Context, traceparent string, stdout, stderr io.Writer) (status int, took time.Duration, err error)
	Close()
}

const (
	// mostOutput is of a run whose output is read. Of any other, only the end of its standard error is kept.
	mostOutput, quotedOutput = 64 << 20, 4 << 10
	// readyRunners are started before the clock. Any more are started by the operation that needs one, off its time.
	readyRunners = 8
	// mostQuotes is how many kinds of failure have their output shown.
	mostQuotes = 5
)

var exitStatuses = statuses{highest: 255}

// shellStatuses are those whose cause a shell's own words hide.
var shellStatuses = map[int]string{
	127: ", as when a program is missing, or a script has CRLF line ends",
	141: ", as when a pipeline's reader stops early; list it under expect if that is meant",
}

// command is the target whose operations each run a job to its end.
type command struct {
	name       string
	job        Job
	warn       func(string)
	statuses   []int
	readOutput bool
	// prepare, if set, comes before each run, and gives what judges the output of one that exits as it should.
	prepare func() func(o *output, seq uint64) error

	mu     sync.Mutex
	ready  []Runner
	quoted []string
}

// output is what a run has printed.
type output struct{ stdout, stderr tail }

// both is what a reader would have seen, though not in that order.
func (o *output) both() []byte { return slices.Concat(o.stdout.kept, o.stderr.kept) }

// A tail keeps the end of what is written to it.
type tail struct {
	most int
	kept []byte
	cut  bool
}

func (t *tail) Write(b []byte) (int, error) {
	if t.kept = append(t.kept, b...); len(t.kept) > t.most {
		_, lines, _ := bytes.Cut(t.kept[len(t.kept)-min(t.most, quotedOutput):], []byte("\n")) // half a secret would not be redacted
		t.kept, t.cut = append(t.kept[:0], lines...), true
	}
	return len(b), nil
}

// program is the target of a load that has a Kind.
func (b *builder) program(w Workload) (c *command) {
	b.checkName("load", w.Name)
	if tool, is := w.Target.(schema.Tool); is {
		c = b.tool("load.tool", tool)
	} else {
		c = b.command("load", w.Target.(schema.Command))
	}
	c.name = w.Name
	return c
}

func (b *builder) command(path string, spec schema.Command) *command {
	b.paths = &jsonPaths{}
	expect := b.matcher(path+".expect", spec.Expect, exitStatuses)
	c, paths := &command{statuses: expect.status, readOutput: expect.readsBody()}, b.paths
	if c.readOutput {
		check := func(o *output, seq uint64) error {
			r := reply{body: o.both()}
			paths.find(bytes.TrimSpace(o.stdout.kept), false, &r.document)
			if err := expect.checkBody(&r, &fill.Values{Seq: seq}); err != nil {
				return errors.New(strings.Replace(err.Error(), "the body", "the output", 1))
			}
			return nil
		}
		c.prepare = func() func(*output, uint64) error { return check }
	}
	return c
}

// openProgram starts the runners that the load is likely to need.
func (w Workload) openProgram(sys System) (load.Target, error) {
	b := &builder{system: sys}
	c := b.program(w)
	if len(b.problems) > 0 {
		return nil, b.problems
	}
	c.job, c.warn = sys.Job, sys.Warn
	for range min(max(1, sys.Callers), readyRunners) {
		runner, err := c.job.NewRunner(c.readOutput)
		if err != nil {
			c.Close()
			return nil, err
		}
		c.ready = append(c.ready, runner)
	}
	return c, nil
}

func (c *command) Name(uint64) string     { return c.name }
func (c *command) NewCaller() load.Caller { return &commandCaller{command: c} }

func (c *command) Close() {
	for _, runner := range c.ready {
		runner.Close()
	}
}

func (c *command) take() (runner Runner, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.ready) == 0 {
		return c.job.NewRunner(c.readOutput)
	}
	runner, c.ready = c.ready[0], c.ready[1:]
	return runner, nil
}

// quote shows what the first run to fail in a way has printed.
func (c *command) quote(failure error, o *output) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.quoted) == mostQuotes || slices.Contains(c.quoted, failure.Error()) {
		return
	}
	c.quoted = append(c.quoted, failure.Error())
	const quotedLines = 6
	lines := strings.FieldsFunc(string(o.both()), func(r rune) bool { return r == '\n' || r == '\r' })
	lines = slices.DeleteFunc(lines[max(0, len(lines)-quotedLines):], func(line string) bool { return len(line) > quotedOutput/quotedLines })
	if len(lines) > 0 {
		c.warn(fmt.Sprintf("%v; it printed: %s", failure, text.Safe(strings.Join(lines, " | "))))
	}
}

type commandCaller struct {
	*command
	runner     Runner // nil until it is needed
	output     output
	unmeasured time.Duration
}

// Unmeasured implements [load.Pauser]. The operation is the run alone, without what readies it and reads its output.
func (c *commandCaller) Unmeasured() time.Duration { return c.unmeasured }

func (c *commandCaller) Close() {
	if c.runner != nil {
		c.runner.Close()
	}
	c.runner = nil
}

func (c *commandCaller) Call(ctx context.Context, op load.Op) (err error) {
	began, took := time.Now(), time.Duration(0)
	defer func() { c.unmeasured = time.Since(began) - took }()
	if c.runner == nil {
		if c.runner, err = c.take(); err != nil {
			return cmp.Or(load.Shortage(err), err)
		}
	}
	most, check := quotedOutput, func(*output, uint64) error { return nil }
	if c.prepare != nil {
		most, check = mostOutput, c.prepare()
	}
	o := &c.output
	o.stdout, o.stderr = tail{most: most, kept: o.stdout.kept[:0]}, tail{most: most, kept: o.stderr.kept[:0]}
	ctx, cancel := context.WithDeadline(ctx, op.Deadline.Add(time.Since(began)))
	defer cancel()
	var status int
	status, took, err = c.runner.Run(ctx, op.Traceparent(), &o.stdout, &o.stderr)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		c.Close()
		return load.ErrTimedOut
	case err != nil:
		c.Close()
	case !exitStatuses.accepts(c.statuses, status):
		err = fmt.Errorf("exited with status %d%s", status, shellStatuses[status])
	case c.prepare != nil && (o.stdout.cut || o.stderr.cut):
		err = fmt.Errorf("printed more than the %s that can be read", units.Size(mostOutput))
	default:
		err = check(o, op.Seq)
	}
	if err != nil {
		c.quote(err, o)
	}
	return err
}
