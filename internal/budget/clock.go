package budget

import (
	"slices"
	"strings"
	"time"
)

// A test is one run of a test or subtest.
type test struct {
	name       string
	parent     *test
	start, end time.Time
	resumed    time.Time // when a parallel test got its turn
	paused     bool
	reported   bool   // its "--- PASS" line has been seen
	outcome    string // pass, fail or skip; empty if it never ended
	time       time.Duration
	output     tail // with that of its failed subtests

	parallel []interval    // when its parallel subtests worked
	waited   time.Duration // what its sequential subtests spent waiting for a parallel slot
	worked   time.Duration // the watchdog's count, kept for top-level tests
}

type interval struct{ from, to time.Time }

// covered is the length of the union of the intervals.
func covered(intervals []interval) time.Duration {
	slices.SortFunc(intervals, func(a, b interval) int { return a.from.Compare(b.from) })
	var sum time.Duration
	var reached time.Time
	for _, in := range intervals {
		if in.from.After(reached) {
			reached = in.from
		}
		if in.to.After(reached) {
			sum += in.to.Sub(reached)
			reached = in.to
		}
	}
	return sum
}

func (t *test) top() *test {
	for t.parent != nil {
		t = t.parent
	}
	return t
}

func (p *pkg) addToTest(e event) {
	t := p.open[e.Test]
	if t == nil {
		switch e.Action {
		case "run":
			p.begin(e)
		case "output":
			p.output.add(e.Output)
		}
		return
	}
	switch e.Action {
	case "pause":
		t.paused = true
	case "cont":
		if t.paused {
			t.paused, t.resumed = false, e.Time
		}
	case "output":
		// A parallel test's closing event is held back until another test prints, so it is this
		// line that dates the end.
		line := strings.TrimLeft(e.Output, " ")
		if strings.HasPrefix(line, "--- ") && strings.Contains(line, ": "+t.name+" (") {
			t.reported, t.end = true, e.Time
		}
		if !strings.HasPrefix(e.Output, "=== ") {
			t.output.add(e.Output)
		}
	case "pass", "fail", "skip":
		t.finish(e)
		delete(p.open, e.Test)
	}
}

func (p *pkg) begin(e event) {
	t := &test{name: e.Test, start: e.Time}
	// A subtest's own name may hold slashes, so its parent is the longest open prefix.
	for name := e.Test; t.parent == nil && strings.Contains(name, "/"); {
		name = name[:strings.LastIndexByte(name, '/')]
		t.parent = p.open[name]
	}
	p.open[e.Test] = t
	if t.parent == nil {
		p.tests = append(p.tests, t)
	}
}

// finish works out the test's time. Elapsed leaves out the test's own pause, which is right, and
// its parallel subtests, which is not: a table of them would cost nothing. It also includes the
// time that a sequential subtest spent waiting for its parallel ones to get a turn.
func (t *test) finish(e event) {
	t.outcome = e.Action
	if !t.reported {
		t.end = e.Time
	}
	t.time = max(e.elapsed()-t.waited, 0) + covered(t.parallel)
	switch parent := t.parent; {
	case parent == nil:
	case !t.resumed.IsZero():
		parent.parallel = append(parent.parallel, interval{t.resumed, t.resumed.Add(t.time)})
	case len(t.parallel) > 0 || t.waited > 0:
		parent.waited += max(t.end.Sub(t.start)-t.time, 0)
	}
	if t.outcome != "fail" {
		t.output = tail{}
	}
	t.passOutputUp()
}

func (t *test) passOutputUp() {
	if t.parent == nil {
		return
	}
	for line := range strings.Lines(t.output.String()) {
		t.top().output.add(strings.TrimSuffix(line, "\n") + "\n")
	}
	t.output = tail{}
}

// closeTests settles the tests that were open when their package ended.
func (p *pkg) closeTests() {
	for _, t := range p.open {
		t.passOutputUp()
		if t.paused {
			continue
		}
		t.end, t.outcome = p.end, p.outcome
		t.time = t.end.Sub(t.start)
		if !t.resumed.IsZero() {
			t.time = t.end.Sub(t.resumed)
		}
	}
	// Benchmarks get no closing event: each lasts until the next begins.
	for i, t := range p.tests {
		if p.open[t.name] == t && strings.HasPrefix(t.name, "Benchmark") && i+1 < len(p.tests) {
			t.end, t.outcome = p.tests[i+1].start, "pass"
			t.time = t.end.Sub(t.start)
			delete(p.open, t.name)
		}
	}
}

// working returns the top-level tests that are doing something now, as opposed to waiting for a turn.
func (p *pkg) working() []*test {
	live := func(t *test) bool { return !t.paused && !t.reported }
	waitsForChild := map[*test]bool{}
	for _, t := range p.open {
		waitsForChild[t.parent] = waitsForChild[t.parent] || !t.reported
	}
	var busy, idle []*test
	for _, t := range p.open {
		if top := t.top(); strings.HasPrefix(top.name, "Benchmark") && top != p.tests[len(p.tests)-1] {
			continue
		} else if live(t) && !waitsForChild[t] && !slices.Contains(busy, top) {
			busy = append(busy, top)
		} else if live(t) && t == top {
			idle = append(idle, t)
		}
	}
	if len(busy) == 0 {
		// Nothing holds a slot, so a test with paused subtests is still in its own body.
		busy = idle
	}
	slices.SortFunc(busy, func(a, b *test) int { return strings.Compare(a.name, b.name) })
	return busy
}
