package causes

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

const (
	// Text from spans is clipped to these lengths, so that a sentence stays readable.
	longestName, longestValue, longestMessage, longestOperation = 60, 80, 160, 200

	mostListed   = 5     // services in one sentence
	mostExamples = 3     // traces for one cause
	leastPercent = 0.005 // less rounds to 0 in 100
)

// placeKey names attributes whose value is somewhere that a span runs.
var placeKey = regexp.MustCompile(`(?i)^(service\.instance\.id|((host|k8s\.pod|k8s\.node|worker|node)([._](name|id))?))$`)

// A phrasing fits the sentences to the question.
type phrasing struct {
	whole        string // what shares are shares of
	slow, others string // the two sides
}

// percent prints a share of time, to the whole percent.
func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func duration(ns float64) string { return units.Duration(time.Duration(ns)) }

func label(op spans.Operation) string {
	if op.Service == artifacts.GeneratorService {
		op.Service = ""
	}
	return cmp.Or(strings.TrimSpace(text.Clip(op.Service, longestName)+" "+text.Clip(op.Name, longestOperation)), "other")
}

// explain puts costs into words. where, if not nil, ends each sentence.
func (m *meter) explain(found []cost, p phrasing, where func(cost) string) Explanation {
	var e Explanation
	for _, f := range found {
		if f.op.Service == artifacts.GeneratorService && f.kind != Queueing && f.kind != Mix {
			e.Hints = append(e.Hints,
				fmt.Sprintf("%s of %s is in no span of the system: its spans are missing or end early, or the time went to the client or the network",
					percent(f.share), p.whole))
			continue
		}
		place, named := "", f
		if where != nil {
			place = where(f)
		}
		if place == "" && m.onlyRoot(f) {
			e.Hints = append(e.Hints, fmt.Sprintf("%s has no child spans, so they cannot say where %s went", label(f.op), p.whole))
			continue
		}
		if target := m.targets[f.op]; target != "" && f.kind != Link {
			named.op.Name += " " + target
		}
		sentence := fmt.Sprintf("%s of %s is %s", percent(f.share), p.whole, named.describe(p))
		switch {
		case f.moved() && f.offPath && f.share < leastShare:
			sentence = named.describe(p) + " is slower, though requests seldom wait for it"
		case f.share < leastPercent:
			sentence = fmt.Sprintf("under 1%% of %s is %s", p.whole, named.describe(p))
		}
		if f.others > 0 {
			place += fmt.Sprintf(", with %s more of the operations and links of %s", units.Count(f.others), text.Clip(f.service, longestName))
		}
		unseen := slices.Sorted(maps.Keys(m.direct[f.unit]))
		if f.kind == Slower && f.moved() && len(unseen) > 0 {
			place += "; with no client spans, the time may be on the way to " + text.List(unseen, mostListed)
		}
		c := Cause{
			Kind: f.kind, Service: f.service, Name: f.name(), Share: f.share, AddedNs: int64(f.added),
			Text: sentence + place, Examples: m.examples(f),
		}
		e.found = append(e.found, &Finding{Cause: c, evidence: f.evidence, root: f.service, shownBy: m.recorded[f.op]})
	}
	e.Causes = Told(e.found)
	return e
}

// name is that of the span at the end of a link that is at fault.
func (f cost) name() string {
	if f.kind == Link && f.service == f.callee.Service {
		return cmp.Or(f.callee.Name, f.op.Name)
	}
	return f.op.Name
}

// onlyRoot reports whether a cost says no more than that requests are slow: they are all this one span.
func (m *meter) onlyRoot(f cost) bool {
	return f.kind == Slower && len(m.sites) == 1 && m.readings[0].whole && !m.severalEntries
}

func (f cost) describe(p phrasing) string {
	const (
		visible = 1.25 // a smaller factor does not read as a slowdown
		several = 1.5  // calls, which round to more than one
	)
	name := label(f.op)
	switch {
	case f.kind == Mix:
		return fmt.Sprintf("the mix of requests: %s takes longer than the others, and is %s of %s against %s of %s",
			name, percent(f.own[slow]), p.slow, percent(f.own[fast]), p.others)
	case f.kind == Queueing && f.op.Service == artifacts.GeneratorService:
		return "queueing: requests waited to be sent while the system was busy with earlier ones"
	case f.kind == Queueing:
		return "queueing before " + name + " began"
	case f.kind == MoreCalls && f.calls[fast] == 0:
		return fmt.Sprintf("new calls to %s (%s)", name, often(f.calls[slow]))
	case f.kind == MoreCalls && f.calls[slow] <= f.calls[fast] && f.most != nil:
		return fmt.Sprintf("more calls to %s in %s requests", name, label(f.most.stratum.entry))
	case f.kind == MoreCalls:
		return fmt.Sprintf("more calls to %s (%s)", name, describeMoreCalls(f.calls[slow], f.calls[fast]))
	case f.unanswered:
		name = fmt.Sprintf("calls from %s to %s that have no server span", text.Clip(f.op.Service, longestName), label(f.callee))
	case f.kind == Link && f.callee.Name == "":
		name = fmt.Sprintf("calls to %s, in %s", text.Clip(f.callee.Service, longestName), name)
	case f.kind == Link && f.alone:
		name = fmt.Sprintf("the link between %s and %s", text.Clip(f.op.Service, longestName), label(f.callee))
	case f.kind == Link && f.service == f.callee.Service:
		name = fmt.Sprintf("the link into %s, from %s", label(f.callee), text.Clip(f.op.Service, longestName))
	case f.kind == Link:
		name = fmt.Sprintf("the link out of %s, to %s", text.Clip(f.op.Service, longestName), label(f.callee))
	case f.isParent:
		name += " itself, outside its child spans"
	}
	after := f.own[slow] / f.calls[slow]
	before := f.own[fast] / f.calls[fast]
	// Other callers, or a few freak calls, can hide in the mean what happened.
	if after < visible*before && f.most != nil {
		a, b := f.most.sides[slow], f.most.sides[fast]
		if b.calls > 0 && a.own/a.calls >= visible*b.own/b.calls && 2*f.most.blame > f.added {
			name = name + " in " + label(f.most.stratum.entry) + " requests"
			after = a.own / a.calls
			before = b.own / b.calls
		}
	}
	if after < visible*before && f.moved() {
		after, before = f.move.after, f.move.before
	}
	switch {
	case p.others == "" && f.calls[slow] >= several:
		return fmt.Sprintf("%s (%s in %s calls)", name, duration(f.added), tenths(f.calls[slow]))
	case p.others == "" || f.calls[fast] == 0:
		return fmt.Sprintf("%s (%s)", name, duration(f.added))
	case before < 1:
		return fmt.Sprintf("%s (%s a call, where it took no time)", name, duration(after))
	case after <= before && f.calls[slow] <= f.calls[fast]:
		return fmt.Sprintf("%s (%s)", name, duration(f.added))
	case after <= before:
		return fmt.Sprintf("%s (%s, at the usual %s a call)", name, describeMoreCalls(f.calls[slow], f.calls[fast]), duration(after))
	}
	return fmt.Sprintf("%s (%s a call, up from %s)", name, duration(after), duration(before))
}

func tenths(x float64) string { return units.Number(math.Round(10*x) / 10) }

// often words calls for each request, counting rare ones in so many requests that they show.
func often(calls float64) string {
	n, unit := requestsFor(calls)
	return tenths(calls*n) + unit
}

func describeMoreCalls(now, before float64) string {
	const magnify = 5 // a difference needs only one decimal to show
	n, unit := requestsFor(min(before, magnify*(now-before)))
	return fmt.Sprintf("%s%s, up from %s", tenths(now*n), unit, tenths(before*n))
}

func requestsFor(calls float64) (n float64, unit string) {
	switch {
	case calls >= 0.5:
		return 1, " a request"
	case calls >= leastPercent:
		return 100, " in 100 requests"
	}
	return 100_000, " in 100,000 requests"
}

// where names the marker, if any, whose requests hold most of the cost's time.
func (m *meter) where(f cost, markers []*candidate) string {
	const (
		nearlyAll, mostly = 0.9, 0.65 // the shares that bear out those words
		longestBare       = 3         // a value as short as "2" means nothing without its key
	)
	op, known := m.names.operations.number[f.op] // another meter may have made the cost
	if !known || f.kind == Mix || f.kind == Queueing || len(markers) == 0 {
		return ""
	}
	c := markers[0]
	var inside, all float64
	for i, r := range m.readings {
		if r.side == slow {
			added := max(0, r.critical(op)-f.own[fast])
			_, holds := slices.BinarySearch(c.holders, int32(i))
			inside, all = inside+added*float64(count(holds)), all+added
		}
	}
	place := "with " + c.String()
	if placeKey.MatchString(c.Key) && len(c.Value) > longestBare {
		place = "on " + text.Clip(c.Value, longestValue)
	}
	switch {
	case inside > nearlyAll*all:
		return ", nearly all " + place
	case inside > mostly*all:
		return ", mostly " + place
	}
	return ""
}

func (r *reading) critical(op int32) float64 {
	for _, v := range r.visits {
		if v.op == op {
			return float64(v.critical)
		}
	}
	return 0
}

// examples returns the ids of up to three slow requests that show the cost best.
func (m *meter) examples(f cost) []string {
	type scored struct {
		*Request
		score float64
	}
	var shown []scored
	if f.kind == Mix {
		for _, r := range m.readings {
			if r.side == slow && r.stratum.entry == f.op {
				shown = append(shown, scored{r.Request, -math.Abs(float64(r.Duration) - r.stratum.mean[slow])})
			}
		}
	} else {
		for _, s := range m.sitesOf[f.unit] {
			values := s.times[slow]
			if f.kind == MoreCalls {
				values = s.counts[slow]
			}
			for i, r := range s.requests {
				if s.blame > 0 || f.most == nil {
					shown = append(shown, scored{r, values[i]})
				}
			}
		}
	}
	slices.SortStableFunc(shown, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	var ids []string
	for _, s := range shown {
		// A request that has far less of it than the best may be an ordinary one.
		if len(ids) == mostExamples || f.kind != Mix && s.score < shown[0].score/alike {
			break
		}
		if id := s.traceID(); !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

func (c *candidate) String() string {
	return text.Clip(c.Key, longestName) + "=" + text.Clip(c.Value, longestValue)
}

func describeMarkers(found []*candidate, slowOnes string) []Marker {
	var markers []Marker
	for _, c := range found {
		markers = append(markers, Marker{
			Key: c.Key, Value: c.Value, Slow: len(c.holders), SlowTotal: c.totals[1], Other: c.other, OtherTotal: c.totals[0],
			Text: fmt.Sprintf("%s is in %s of %s %s, against %s of %s others", c,
				units.Count(len(c.holders)), units.Count(c.totals[1]), slowOnes, units.Count(c.other), units.Count(c.totals[0])),
		})
	}
	return markers
}
