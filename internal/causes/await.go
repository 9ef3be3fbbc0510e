package causes

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/spans/traces"
)

// A client that submits work and then waits or polls for it has the waiting call on its critical
// path, while the work hangs under a call that has long returned, or lies in the wait's shadow.
// One trace cannot tell such work from a background job that happens to end at that moment, so the
// requests vote: work is awaited if, time after time, the waiting ends just after the work does.

var waitingName = regexp.MustCompile(`(?i)wait|poll|result|status|watch|join|subscribe|receive|future`)

// A job is a span that ends within its request but is missing from the critical path.
type job struct {
	span     int32
	join     int32 // the nearest ancestor that is still running when it ends
	branch   int32 // the child of join that leads to it
	waiter   int32 // another child of join that is running when it ends, or -1
	detached bool  // it outlives its parent
	hinted   bool  // the waiting call's name says what it is
	awaited  bool  // the waiting ends just after it
	near     bool  // or at least soon after
}

// votes counts requests, for one operation.
type votes struct {
	present, awaited, near int // among all requests
	slowJob, slowAwaited   int
	late                   int // it outlived the request
	backed                 int // awaited, and with more than timing to show for it
}

func (v *votes) showAwaited() bool {
	const (
		slowPercent = 60 // of the slow requests that have the job must await it
		latePercent = 20 // work that outlives more of its requests is background work
		nearPercent = 80 // of all requests must agree, where timing is the only evidence
	)
	if v.slowAwaited == 0 || 100*v.slowAwaited < slowPercent*v.slowJob || 100*v.late > latePercent*v.present {
		return false
	}
	return 2*v.backed > v.awaited || 100*v.near >= nearPercent*v.present
}

// awaitedWork returns the operations that the requests wait for.
func (m *meter) awaitedWork(strata []*stratum) map[int32]bool {
	const (
		isJob = 1 << iota
		isAwaited
		isBacked
		isLate
		isNear
	)
	ballots, marks := map[int32]*votes{}, map[int32]int{}
	for _, st := range strata {
		for side, requests := range st.sample {
			for _, r := range sample(requests, sampleProbe) {
				r := m.copyOf[r]
				s, ops := r.Store, m.names.ops(r.Store)
				clear(marks)
				for i := r.Root + 1; i < s.After[r.Root]; i++ {
					marks[ops[s.Op[i]]] |= isLate * count(s.End(i) > s.End(r.Root))
				}
				for _, j := range m.jobs(s, r.Root) {
					marks[ops[s.Op[j.span]]] |= isJob | isAwaited*count(j.awaited) | isNear*count(j.awaited || j.near) |
						isBacked*count(j.awaited && (j.detached || j.hinted))
				}
				for op, mark := range marks {
					v := ballots[op]
					if v == nil {
						v = &votes{}
						ballots[op] = v
					}
					v.present++
					v.late += count(mark&isLate != 0)
					v.awaited += count(mark&isAwaited != 0)
					v.near += count(mark&isNear != 0)
					v.backed += count(mark&isBacked != 0)
					v.slowJob += count(side == slow && mark&isJob != 0)
					v.slowAwaited += count(side == slow && mark&isAwaited != 0)
				}
			}
		}
	}
	awaited := map[int32]bool{}
	for op, v := range ballots {
		if v.showAwaited() {
			awaited[op] = true
		}
	}
	return awaited
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// maxJobs bounds the work on a request with thousands of parallel spans; the last to end are kept.
const maxJobs = 64

// jobs returns a request's jobs in order of end.
func (m *meter) jobs(s *spans.Store, root int32) []job {
	onPath := make([]bool, s.After[root]-root)
	for _, p := range m.walker.Path(s, root) {
		for i := p.Span; i >= root && !onPath[i-root]; i = s.Parent[i] {
			onPath[i-root] = true
		}
	}
	var jobs []job
	for i := root + 1; i < s.After[root]; i++ {
		parent := s.Parent[i]
		detached := s.End(i)-s.End(parent) > s.Dur[i]/2 || !s.Flags[parent].Awaits(s.Flags[i])
		if s.Dur[i] > 0 && s.End(i) <= s.End(root) && (detached || !onPath[i-root] && onPath[parent-root]) {
			jobs = append(jobs, job{span: i, detached: detached})
		}
	}
	slices.SortStableFunc(jobs, func(a, b job) int { return cmp.Compare(s.End(a.span), s.End(b.span)) })
	jobs = jobs[max(0, len(jobs)-maxJobs):]
	for i := range jobs {
		m.findWaiter(s, &jobs[i])
	}
	return jobs
}

func (m *meter) findWaiter(s *spans.Store, j *job) {
	const (
		// How long after a job its wait may end, as a share of the job's length. Other evidence allows more.
		plainSlack, hintedSlack, detachedSlack, bothSlack = 0.05, 0.1, 0.2, 0.5
		nearSlack                                         = 0.25
	)
	end := s.End(j.span)
	for j.branch, j.join = j.span, s.Parent[j.span]; s.End(j.join) < end; {
		j.branch, j.join = j.join, s.Parent[j.join]
	}
	// next is the first call to notice that the job is done: the one that ends soonest after it.
	next := int32(-1)
	for c := j.join + 1; c < s.After[j.join]; c = s.After[c] {
		if s.Op[c] != s.Op[j.branch] && s.End(c) >= end && (next < 0 || s.End(c) < s.End(next)) {
			next = c
		}
	}
	j.waiter = -1
	length := float64(end - s.Start[j.branch])
	if next < 0 {
		j.awaited = j.detached && float64(s.End(j.join)-end) <= detachedSlack*length
		return
	}
	j.hinted = m.names.waits(s.Ops[s.Op[next]].Name)
	before, after := 0, 0 // the same call, while the job ran and once it was seen to be done
	for c := j.join + 1; c < s.After[j.join]; c = s.After[c] {
		if s.Op[c] == s.Op[next] && c != next {
			before += count(s.Start[c] >= s.Start[j.branch] && s.End(c) <= s.Start[next])
			after += count(s.Start[c] >= s.End(next))
		}
	}
	running, noticed := s.Start[next] < end, s.Start[next]
	if running {
		j.waiter, noticed = next, s.End(next)
	}
	polled := after <= count(running) && (before >= 2 || j.hinted && (before >= 1 || j.detached && !running))
	slack := [2][2]float64{{plainSlack, hintedSlack}, {detachedSlack, bothSlack}}[count(j.detached)][count(j.hinted)]
	j.awaited = polled || float64(noticed-end) <= slack*length && (running || j.detached)
	j.near = running && float64(noticed-end) <= nearSlack*length && s.Ops[s.Op[next]].Service != s.Ops[s.Op[j.span]].Service
}

// A gap is a stretch of a span's own time that is really spent waiting for an operation to begin.
type gap struct {
	from, to int64
	op       uint32
}

// path returns a request's critical path through the work that it awaits, and its gaps. Spans are
// numbered from the root. Both results are valid until the next call.
func (m *meter) path(r *Request) ([]traces.Piece, map[int32]gap) {
	s, root := r.Store, r.Root
	// In a copy of the request, each job's ancestors last as long as it does, and its waiter begins
	// when it ends. The ordinary walk then finds it.
	c, last := &m.scratch, s.After[root]
	c.Start = append(c.Start[:0], s.Start[root:last]...)
	c.Dur = append(c.Dur[:0], s.Dur[root:last]...)
	c.Flags, c.After = append(c.Flags[:0], s.Flags[root:last]...), c.After[:0]
	for _, after := range s.After[root:last] {
		c.After = append(c.After, after-root)
	}
	clear(m.gaps)
	// When the root is the generator's, the system takes the request only as its first span begins.
	child := root + 1
	for child < last && s.Ops[s.Op[child]].Service == artifacts.GeneratorService {
		child = s.After[child]
	}
	if child < last && r.Entry.Service == artifacts.GeneratorService {
		m.gaps[0] = gap{r.Start, s.Start[child], s.Op[child]}
	}
	if len(m.awaited) > 0 {
		ops := m.names.ops(s)
		for _, j := range m.jobs(s, root) {
			if m.awaited[ops[s.Op[j.span]]] {
				m.splice(s, root, j)
			}
		}
	}
	return m.walker.Path(c, 0), m.gaps
}

func (m *meter) splice(s *spans.Store, root int32, j job) {
	c, end := &m.scratch, s.End(j.span)
	for child := j.span; child != j.join; child = s.Parent[child] {
		c.Flags[child-root] = 0 // or the walk would pass a consumer by
		if parent := s.Parent[child]; parent != j.join {
			c.Dur[parent-root] = max(c.Dur[parent-root], end-s.Start[parent])
			if s.Start[child] > s.End(parent) {
				m.gaps[parent-root] = gap{s.End(parent), s.Start[child], s.Op[child]}
			}
		}
	}
	if j.waiter >= 0 {
		w := j.waiter - root
		if c.Start[w] < s.Start[j.branch] {
			m.gaps[j.join-root] = gap{c.Start[w], s.Start[j.branch], s.Op[j.branch]}
		}
		c.Start[w], c.Dur[w] = end, s.End(j.waiter)-end
	}
}
