package causes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/fold"
)

// mostMessages bounds the tallies of a source's messages and targets, which may hold ids.
const mostMessages = 200

// fairPart of a source's errors must reach a caller, or a request, for it to be said that they do.
const fairPart = 0.05

// An origin is an operation in which errors begin, with the service that it calls if it is a call.
type origin struct {
	spans.Operation
	callee string
}

// A source is the errors of one origin.
type source struct {
	exposed  []int           // the sampled traces that have the origin, failed or not
	below    map[string]bool // the services under it in those
	traces   []int
	outbreak outbreak
	// The rest is of head alone.
	spans, reached int            // reached: the request itself failed too
	messages       map[string]int // by their folded text
	wording        map[string]string
	callers        map[string]caller
	unanswered     int            // calls that have no server span, or one that outlasts them
	targets        map[string]int // the statements or routes that failed, where the name does not say
}

type caller struct{ spans, steps int }

// errors finds the deepest failed spans. An error that its caller copes with, as a cache miss is, does not
// explain the failures above it, so those are looked at again without it.
func (v *timeline) errors() (found []*Finding) {
	handledErrors := v.handledErrors()
	if len(handledErrors) == 0 {
		return nil
	}
	v.eachSampled(func(_ int, s *spans.Store, lo, hi int32) { v.callees.learn(s, lo, hi) })
	sources := v.sources(handledErrors)
	links, failing := v.expose(sources), 0
	var origins []origin
	for at, from := range sources {
		if handledErrors[at.Operation] { // what fails above it does so by coincidence
			from.reached = 0
			clear(from.callers)
		}
		from.outbreak = v.outbreakOf(from.traces, v.among(from.exposed), len(sources))
		if v.matters(from.outbreak, from.visible()) {
			origins, failing = append(origins, at), failing+len(from.outbreak.traces)
			links[link{at.Service, at.callee}] = 1
		}
	}
	for _, at := range origins {
		f := v.errorsAt(at, sources[at], links)
		f.Share = fraction(float64(len(sources[at].outbreak.traces)), float64(failing))
		found = append(found, f)
	}
	return found
}

// visible is the share of the errors whose request failed too.
func (from *source) visible() float64 { return fraction(float64(from.reached), float64(from.spans)) }

// errorsAt words the errors of one origin, and finds the service at fault.
func (v *timeline) errorsAt(at origin, from *source, links witness) *Finding {
	o := from.outbreak
	f := &Finding{evidence: o.evidence, shownBy: at.Operation, from: o.since, to: o.till}
	f.harm *= max(unnoticed, from.visible())
	f.Cause = Cause{
		Kind: Errors, Service: at.Service, Name: at.Name, SinceUnixNs: o.since, Examples: v.examples(o.traces),
		Message: from.wording[commonest(from.messages)],
	}
	place := label(at.Operation)
	if target := commonest(from.targets); 2*from.targets[target] > from.spans && target != at.callee {
		place += " " + text.Clip(target, longestMessage)
	}
	if at.callee != "" {
		f.Service, _ = links.atFault(link{at.Service, at.callee})
		verb := [2]string{"calls", "gets no answer from"}[count(2*from.unanswered > from.spans)]
		place += fmt.Sprintf(", which %s %s", verb, text.Clip(at.callee, longestName))
	}
	f.Text = fmt.Sprintf("errors begin in %s, %s", place, v.extent(o))
	if f.Message != "" {
		f.Text += fmt.Sprintf(": %q", text.Clip(f.Message, longestMessage))
	}
	if f.Spread = from.spread(at.Service, f.Service); len(f.Spread) > 0 {
		f.Text += "; they spread to " + text.List(f.Spread, mostListed)
	}
	if from.visible() < fairPart {
		f.Text += "; the requests themselves succeed"
	}
	// A call that timed out may as well be the doing of its caller's network, or of anything under it.
	from.below[at.Service] = true
	delete(from.below, f.Service)
	f.root, f.callees = f.Service, slices.Sorted(maps.Keys(from.below))
	return f
}

// expose finds the traces in which each source could have failed. It returns the links that are
// called often enough for a fault to show on them, as clear of it.
func (v *timeline) expose(sources map[origin]*source) witness {
	const enoughCalls = 1 / usualFailures
	failing, calls := map[int32]bool{}, map[link]int{}
	for at := range sources {
		failing[v.callees.ops.of(at.Operation)] = true
	}
	v.eachSampled(func(n int, s *spans.Store, lo, hi int32) {
		ops := v.callees.in(s).ops
		for i := lo; i < hi; i++ {
			if p := s.Parent[i]; n >= v.split && p >= 0 && serviceOf(s, p) != serviceOf(s, i) {
				calls[link{serviceOf(s, p), serviceOf(s, i)}]++
			}
			if !failing[ops[s.Op[i]]] {
				continue
			}
			from := sources[v.originOf(s, i)]
			if from != nil && !slices.Contains(from.exposed[max(0, len(from.exposed)-1):], n) {
				from.exposed = append(from.exposed, n)
				for c := i + 1; c < s.After[i]; c++ {
					from.below[serviceOf(s, c)] = true
				}
			}
		}
	})
	links := witness{}
	for l, n := range calls {
		links[l] = -count(n >= enoughCalls)
	}
	return links
}

// among counts the traces in a range, from a sample of them.
func (v *timeline) among(sampled []int) func(from, to int) float64 {
	return func(from, to int) (sum float64) {
		for _, n := range sampled {
			sum += v.stride(n) * float64(count(from <= n && n < to))
		}
		return sum
	}
}

func (v *timeline) originOf(s *spans.Store, i int32) origin {
	at := origin{v.callees.name(s, i), v.callees.service(s, i)}
	if at.callee == at.Service {
		at.callee = ""
	}
	return at
}

// handledErrors is the operations whose callers fail little more often when they fail than when they succeed.
func (v *timeline) handledErrors() map[spans.Operation]bool {
	type outcomes struct{ all, above [2]float64 } // of the spans that succeeded, and of those that failed
	byName := map[spans.Operation]*outcomes{}
	byNumber := map[*spans.Store][]outcomes{}
	v.eachFailing(func(_ int, s *spans.Store, lo, hi int32) {
		if byNumber[s] == nil {
			byNumber[s] = make([]outcomes, len(s.Ops))
			for i, op := range s.Op {
				byNumber[s][op].all[count(failed(s, int32(i)))]++
			}
		}
		tally := byNumber[s]
		for i := lo; i < hi; i++ {
			tally[s.Op[i]].above[count(failed(s, i))] += float64(count(failsAbove(s, i)))
		}
	})
	for s, tally := range byNumber {
		for op, o := range tally {
			name := v.callees.ops.values[v.callees.in(s).ops[op]]
			byName[name] = cmp.Or(byName[name], &outcomes{})
			for outcome := range 2 {
				byName[name].all[outcome] += o.all[outcome]
				byName[name].above[outcome] += o.above[outcome]
			}
		}
	}
	const spreadOneIn = 4 // callers that fail by fewer of its errors handle them
	coped := map[spans.Operation]bool{}
	for name, o := range byName {
		usual := fraction(o.above[0], o.all[0])
		coped[name] = fraction(o.above[1], o.all[1]) < usual+(1-usual)/spreadOneIn
	}
	return coped
}

// failsAbove reports whether a span is a failed root, or has a failed ancestor.
func failsAbove(s *spans.Store, i int32) bool {
	const reach = 6 // a layer or two may leave their status unset
	for up, steps := s.Parent[i], 0; up >= 0 && steps < reach; up, steps = s.Parent[up], steps+1 {
		if failed(s, up) {
			return true
		}
	}
	return s.Parent[i] < 0 && failed(s, i)
}

func (v *timeline) sources(handledErrors map[spans.Operation]bool) map[origin]*source {
	sources := map[origin]*source{}
	v.eachFailing(func(n int, s *spans.Store, lo, hi int32) {
		next := hi // the nearest later span whose error is passed on
		for i := hi - 1; i >= lo; i-- {
			if !failed(s, i) || serviceOf(s, i) == artifacts.GeneratorService {
				continue
			}
			op, deepest := v.callees.name(s, i), next >= s.After[i]
			if !handledErrors[op] {
				next = i
			}
			if !deepest {
				continue
			}
			at := v.originOf(s, i)
			from := sources[at]
			if from == nil {
				from = &source{
					messages: map[string]int{}, wording: map[string]string{}, callers: map[string]caller{},
					below: map[string]bool{}, targets: map[string]int{},
				}
				sources[at] = from
			}
			if len(from.traces) == 0 || from.traces[len(from.traces)-1] != n {
				from.traces = append(from.traces, n)
			}
			if n >= v.split {
				from.add(v.callees.in(s).targets, i)
			}
		}
	})
	return sources
}

func (from *source) add(t targets, i int32) {
	s := t.Store
	from.spans++
	if target, _ := t.attribute(i); target != "" && (from.targets[target] > 0 || len(from.targets) < mostMessages) {
		from.targets[target]++
	}
	from.unanswered += count(s.After[i] == i+1 || s.Dur[i+1] >= s.Dur[i])
	const mostSteps = 200 // bounds the work in a very deep trace
	message, root, last := s.Message(i), i, serviceOf(s, i)
	for up, steps := s.Parent[i], 1; up >= 0 && steps < mostSteps; root, up, steps = up, s.Parent[up], steps+1 {
		if service := serviceOf(s, up); failed(s, up) && service != last {
			from.callers[service] = caller{from.callers[service].spans + 1, steps}
			last = service
		}
	}
	from.reached += count(failed(s, root))
	if key := fold.Name(message); message != "" && (from.messages[key] > 0 || len(from.messages) < mostMessages) {
		from.messages[key]++
		from.wording[key] = cmp.Or(from.wording[key], message)
	}
}

// spread is the services that failed above a fair part of the errors, the nearest first.
func (from *source) spread(own, atFault string) []string {
	if own != atFault {
		from.callers[own] = caller{spans: from.spans}
	}
	services := slices.DeleteFunc(slices.Sorted(maps.Keys(from.callers)), func(service string) bool {
		return service == atFault || service == artifacts.GeneratorService ||
			float64(from.callers[service].spans) < fairPart*float64(from.spans)
	})
	slices.SortStableFunc(services, func(a, b string) int { return from.callers[a].steps - from.callers[b].steps })
	return services
}

func commonest(counts map[string]int) (best string) {
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		if counts[key] > counts[best] {
			best = key
		}
	}
	return best
}
