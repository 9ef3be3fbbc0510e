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
	"github.com/perfcage/perfcage/internal/text/units"
)

// mostMessages bounds the tallies of a source's messages and targets, which may hold ids.
const mostMessages = 200

// A source is an operation in which errors begin.
type source struct {
	traces []int
	// The rest is of head alone.
	spans, reached int            // reached: the request itself failed too
	messages       map[string]int // by their folded text
	wording        map[string]string
	callers        map[string]caller
	unanswered     map[string]int // the callees that it got no answer from
	targets        map[string]int // the statements or routes that failed, where the name does not say
}

type caller struct{ spans, steps int }

// errors finds the deepest failed spans. An error that its caller copes with, as a cache miss is, does not
// explain the failures above it, so those are looked at again without it.
func (v *timeline) errors() (found []trouble) {
	handledErrors := v.handledErrors()
	failing := 0
	for op, from := range v.sources(handledErrors) {
		if handledErrors[op] { // what fails above it does so by coincidence
			from.reached = 0
			clear(from.callers)
		}
		o := v.outbreakOf(from.traces)
		visibleShare := fraction(float64(from.reached), float64(from.spans))
		if !v.matters(o, visibleShare) {
			continue
		}
		c := Cause{Kind: Errors, Service: op.Service, Name: op.Name, SinceUnixNs: o.since, Examples: v.examples(o.traces)}
		c.Message = from.wording[commonest(from.messages)]
		failing += len(o.traces)
		place := label(op)
		if target := commonest(from.targets); 2*from.targets[target] > from.spans {
			place += " " + text.Clip(target, 160)
		}
		c.Text = fmt.Sprintf("errors begin in %s, %s", place, v.extent(o))
		if callee := commonest(from.unanswered); 2*from.unanswered[callee] > from.spans {
			c.Service = callee
			c.Text = fmt.Sprintf("errors begin in %s, which gets no answer from %s, %s", place, callee, v.extent(o))
		}
		if c.Message != "" {
			c.Text += fmt.Sprintf(": %q", text.Clip(c.Message, 160))
		}
		c.Spread = from.spread(op.Service, c.Service)
		if len(c.Spread) > 0 {
			c.Text += "; they spread to " + text.List(c.Spread, 5)
		}
		if visibleShare < 0.05 {
			c.Text += "; the requests themselves succeed"
		}
		visible := o.share * visibleShare
		urgent := visible >= leadingShare || o.isNew && (visible >= steadyShare/2 || o.share >= leadingShare)
		found = append(found, trouble{c, len(o.traces), urgent})
	}
	for i := range found {
		found[i].Share = fraction(float64(found[i].traces), float64(failing))
	}
	return found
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
			name := v.fold(s.Ops[op])
			byName[name] = cmp.Or(byName[name], &outcomes{})
			for outcome := range 2 {
				byName[name].all[outcome] += o.all[outcome]
				byName[name].above[outcome] += o.above[outcome]
			}
		}
	}
	coped := map[spans.Operation]bool{}
	for name, o := range byName {
		usual := fraction(o.above[0], o.all[0])
		coped[name] = fraction(o.above[1], o.all[1]) < usual+(1-usual)/4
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

func (v *timeline) sources(handledErrors map[spans.Operation]bool) map[spans.Operation]*source {
	sources := map[spans.Operation]*source{}
	var callees map[callSite]string
	v.eachFailing(func(n int, s *spans.Store, lo, hi int32) {
		next := hi // the nearest later span whose error is passed on
		for i := hi - 1; i >= lo; i-- {
			if !failed(s, i) || serviceOf(s, i) == artifacts.GeneratorService {
				continue
			}
			op, deepest := v.name(s, i), next >= s.After[i]
			if !handledErrors[op] {
				next = i
			}
			if !deepest {
				continue
			}
			from := sources[op]
			if from == nil {
				from = &source{
					messages: map[string]int{}, wording: map[string]string{}, callers: map[string]caller{},
					unanswered: map[string]int{}, targets: map[string]int{},
				}
				sources[op] = from
			}
			if len(from.traces) == 0 || from.traces[len(from.traces)-1] != n {
				from.traces = append(from.traces, n)
			}
			if n < v.split {
				continue
			}
			if callees == nil {
				callees = v.usualCallees()
			}
			from.add(v.targets(s), i, v.silentCallee(s, i, callees))
		}
	})
	return sources
}

func (from *source) add(t targets, i int32, callee string) {
	s := t.Store
	from.spans++
	if target, _ := t.attribute(i); target != "" && (from.targets[target] > 0 || len(from.targets) < mostMessages) {
		from.targets[target]++
	}
	if callee != "" {
		from.unanswered[callee]++
	}
	message, root, last := s.Message(i), i, serviceOf(s, i)
	for up, steps := s.Parent[i], 1; up >= 0 && steps < 200; root, up, steps = up, s.Parent[up], steps+1 {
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
		return service == atFault || service == artifacts.GeneratorService || 20*from.callers[service].spans < from.spans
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

// A callSite is an operation under another. Calls that share a name are often told apart by that.
type callSite struct {
	op, parent spans.Operation
	target     string
}

func (v *timeline) site(t targets, i int32) callSite {
	site := callSite{op: v.name(t.Store, i)}
	site.target, _ = t.attribute(i)
	if t.Parent[i] >= 0 {
		site.parent = v.name(t.Store, t.Parent[i])
	}
	return site
}

// usualCallees is the service that each site calls when it succeeds. It is empty where that varies.
func (v *timeline) usualCallees() map[callSite]string {
	callees := map[callSite]string{}
	stride := 1 + v.size/sampleRequests
	v.each(func(n int, s *spans.Store, lo, hi int32) {
		if n%stride != 0 {
			return
		}
		for i := lo; i < hi; i++ {
			if callee := calleeOf(s, i); callee >= 0 && !failed(s, i) {
				site := v.site(v.targets(s), i)
				service := serviceOf(s, callee)
				if usual, known := callees[site]; known && usual != service {
					service = ""
				}
				callees[site] = service
			}
		}
	})
	return callees
}

// silentCallee is the service that a failed call got no answer from: it has no span, or one that outlasts the call.
func (v *timeline) silentCallee(s *spans.Store, i int32, usual map[callSite]string) string {
	if s.After[i] == i+1 {
		return usual[v.site(v.targets(s), i)]
	}
	if only := i + 1; s.After[only] == s.After[i] && serviceOf(s, only) != serviceOf(s, i) && s.Dur[only] >= s.Dur[i] {
		return serviceOf(s, only)
	}
	return ""
}

func (v *timeline) targets(s *spans.Store) targets {
	if v.called.Store != s {
		v.called = targetsOf(s)
	}
	return v.called
}

func rate(share float64) string {
	if share >= 0.095 {
		return percent(share)
	}
	return units.Percent(float64(int(share*1e4+0.5)) / 1e4)
}
