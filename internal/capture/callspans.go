package capture

import (
	"cmp"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/capture/otlp"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/relay"
)

const (
	// mostCallSpans bounds the calls, and the spans that may be their parents, that are held until the round ends.
	mostCallSpans = 500_000
	// mostParents is how many of the latest are looked at for a call. More are in flight only in an overload.
	mostParents = 64
	// clockSlack is for SDKs that set their spans by a clock of whole milliseconds.
	clockSlack = time.Millisecond
	// mostNames bounds the names of client spans that are read for what they call.
	mostNames = 1000
)

// callSpans turns the recorded calls into spans, once the system has sent its own.
//
// Where a caller traces its calls on a link, its spans stand for them, and none is added. Any other call becomes a
// child of what was going on in its caller: a span of its own, or else a call to it, or else an operation. Of several
// at once it goes to the one that last did something, which is a guess unless a traceparent came with the call.
type callSpans struct {
	mu      sync.Mutex
	calls   []relayedCall
	dropped bool
	// parents are by service, and clients have what each service's client spans say that they call.
	parents map[string][]*parent
	held    int
	clients map[string]map[string]bool
	read    map[[2]string]bool // by service and name
}

type relayedCall struct {
	artifacts.Call
	link     scenario.Link
	traceID  [16]byte
	parentID [8]byte
}

// A parent is a span that a call may be made in.
type parent struct {
	traceID    [16]byte
	spanID     [8]byte
	start, end time.Time
	active     time.Time // its start, or the end of its last call
}

// anySQL stands for the system of a client span that has a query and does not name its database.
const anySQL = "sql"

func (c *callSpans) add(call relayedCall) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.dropped = len(c.calls) == mostCallSpans; !c.dropped {
		c.calls = append(c.calls, call)
	}
}

func (c *callSpans) addParent(service string, p parent) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.parents == nil {
		c.parents = map[string][]*parent{}
	}
	if c.held < mostCallSpans {
		c.parents[service], c.held = append(c.parents[service], &p), c.held+1
	}
}

// received takes in a span of the system's.
func (c *callSpans) received(s otlp.ReceivedSpan) {
	if !s.Kept {
		return
	}
	c.addParent(s.Service, parent{traceID: [16]byte(s.TraceID), spanID: [8]byte(s.SpanID), start: s.Start, end: s.End})
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.read == nil {
		c.read, c.clients = map[[2]string]bool{}, map[string]map[string]bool{}
	}
	key := [2]string{s.Service, string(s.Name)}
	if c.read[key] || len(c.read) == mostNames {
		return
	}
	c.read[key] = true
	if c.clients[s.Service] == nil {
		c.clients[s.Service] = map[string]bool{}
	}
	attributes, calls := s.ClientAttributes(), c.clients[s.Service]
	system := cmp.Or(attributes["db.system.name"], attributes["db.system"])
	calls[strings.Replace(system, "mariadb", relay.MySQL, 1)] = true
	calls[cmp.Or(attributes["server.port"], attributes["net.peer.port"])] = true
	if (system == "" || system == "other_sql") && attributes["db.statement"]+attributes["db.query.text"] != "" {
		calls[anySQL] = true
	}
}

// traced is the links on which the caller makes spans of its own.
func (c *callSpans) traced(places *scenario.Places) map[scenario.Link]bool {
	own := map[[8]byte]bool{}
	for service, parents := range c.parents {
		for _, p := range parents {
			own[p.spanID] = service != artifacts.GeneratorService
		}
	}
	traced := map[scenario.Link]bool{}
	for _, call := range c.calls {
		calls := c.clients[call.Caller]
		isSQL := call.Protocol == relay.PostgreSQL || call.Protocol == relay.MySQL
		if own[call.parentID] || calls[call.Protocol] || isSQL && calls[anySQL] || len(calls) > 0 && calls[strconv.Itoa(places.Reached(call.link))] {
			traced[call.link] = true
		}
	}
	return traced
}

// spans is those of the calls, by callee.
func (c *callSpans) spans(epoch time.Time, places *scenario.Places) map[string][]otlp.Span {
	c.mu.Lock()
	defer c.mu.Unlock()
	traced, all := c.traced(places), map[string][]otlp.Span{}
	slices.SortFunc(c.calls, func(a, b relayedCall) int { return cmp.Compare(a.Start, b.Start) })
	for _, parents := range c.parents {
		slices.SortFunc(parents, func(a, b *parent) int { return a.start.Compare(b.start) })
	}
	incoming := map[string][]*parent{} // the calls to each process
	for _, call := range c.calls {
		if traced[call.link] {
			continue
		}
		span := otlp.Span{
			Name: call.Name, Kind: otlp.Server, Start: epoch.Add(call.Start), End: epoch.Add(call.End),
			Attributes: [][2]string{{artifacts.CallerAttribute, call.Caller}},
		}
		if call.Failed {
			span.Error = "the call failed"
		}
		binary.BigEndian.PutUint64(span.SpanID[:], rand.Uint64()|1)
		p := cmp.Or(
			parentOf(span, call.traceID, c.parents[call.Caller], clockSlack),
			parentOf(span, call.traceID, incoming[call.Caller], 0),
			parentOf(span, call.traceID, c.parents[artifacts.GeneratorService], 0),
		)
		if p != nil {
			span.TraceID, span.ParentID, p.active = p.traceID, p.spanID, span.End
		} else {
			copy(span.TraceID[8:], span.SpanID[:]) // background work is a trace of its own
		}
		incoming[call.Callee] = append(incoming[call.Callee], &parent{traceID: span.TraceID, spanID: span.SpanID, start: span.Start, end: span.End})
		all[call.Callee] = append(all[call.Callee], span)
	}
	return all
}

// parentOf chooses among parents, which are in the order of their starts. trace is zero if the call names none.
func parentOf(call otlp.Span, trace [16]byte, parents []*parent, slack time.Duration) (best *parent) {
	after := sort.Search(len(parents), func(i int) bool { return parents[i].start.After(call.Start.Add(slack)) })
	var least time.Duration
	for _, p := range slices.Backward(parents[max(0, after-mostParents):after]) {
		if p.end.Add(slack).Before(call.End) || trace != [16]byte{} && trace != p.traceID {
			continue
		}
		idle := call.Start.Sub(cmp.Or(p.active, p.start))
		if idle < 0 { // it is waiting for another call
			idle = time.Hour
		}
		// Within one trace, the innermost is the one.
		if best == nil || idle < least && p.traceID != best.traceID {
			best, least = p, idle
		}
	}
	return best
}
