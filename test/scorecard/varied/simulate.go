package varied

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
)

// A Stretch is some minutes of a system's life.
type Stretch struct {
	Traces int
	Faults []Fault
}

const (
	epoch                    = 1_790_000_000_000 // in Unix milliseconds
	gap                      = 60                // between requests
	retransmission           = 200
	internal, server, client = 1, 2, 3 // OTLP's kinds
)

type span struct {
	*service
	name, peer string
	parent     int // its index plus one
	kind       int
	start, end float64
	failure    string
}

type simulation struct {
	*System
	r      *rand.Rand
	faults []Fault
	pace   map[*service]float64 // each one's speed drifts a little
	spans  []span
	links  map[[2]string]bool // if not nil, is told those that are used
}

// Write gives stretches that follow each other, from so many milliseconds on, as OTLP JSON Lines. The mix of routes drifts between them.
func (s *System) Write(w io.Writer, r *rand.Rand, at float64, stretches ...Stretch) error {
	out := bufio.NewWriter(w)
	drift := pick(r, 0, 0.15, 0.5)
	for _, stretch := range stretches {
		m := &simulation{System: s, r: r, faults: stretch.Faults, pace: map[*service]float64{}}
		weights := slices.Clone(s.weights)
		for i := range weights {
			weights[i] *= math.Exp(drift * r.NormFloat64())
		}
		for _, v := range s.services {
			m.pace[v] = 0.04 * r.NormFloat64()
		}
		for range stretch.Traces {
			at += gap * r.ExpFloat64()
			m.request(weights, at)
			m.write(out)
		}
	}
	return out.Flush()
}

func (m *simulation) request(weights []float64, at float64) {
	var total float64
	for _, w := range weights {
		total += w
	}
	route, left := 0, m.r.Float64()*total
	for ; route < len(weights)-1 && left >= weights[route]; route++ {
		left -= weights[route]
	}
	m.spans = m.spans[:0]
	m.serve(m.routes[route], 0, at)
}

// size is that of a fault in a service, and whether there is one.
func (m *simulation) size(kind Kind, v *service) (float64, bool) {
	for _, f := range m.faults {
		if f.Kind == kind && f.Service == v.name {
			return f.size, true
		}
	}
	return 0, false
}

// open begins a span, unless the style has none such. It returns what its children take for their parent, and what ends it.
func (m *simulation) open(wanted bool, s span) (parent int, end func(at float64, failure string)) {
	if !wanted {
		return s.parent, func(float64, string) {}
	}
	m.spans = append(m.spans, s)
	number := len(m.spans)
	return number, func(at float64, failure string) { m.spans[number-1].end, m.spans[number-1].failure = at, failure }
}

func (m *simulation) work(o *operation, median float64) float64 {
	took := median * math.Exp(o.spread*m.r.NormFloat64()+m.pace[o.service])
	if m.r.Float64() < o.outliers {
		took *= between(m.r, 3, 20)
	}
	if factor, is := m.size(CPU, o.service); is {
		took = took*factor*math.Exp(0.4*m.r.NormFloat64()) + factor/2*m.r.ExpFloat64() // and it waits for a core
	}
	return took
}

func (m *simulation) serve(o *operation, parent int, at float64) (end float64, failure string) {
	traced := !o.untraced && (m.Style != ClientsOnly || parent == 0)
	parent, endProxy := m.open(traced && m.Style == Sidecars, span{service: o.service, name: "ingress", parent: parent, kind: server, start: at})
	if m.Style == Sidecars {
		at += between(m.r, 0.05, 0.4)
	}
	parent, endSpan := m.open(traced, span{service: o.service, name: o.name, parent: parent, kind: server, start: at})
	if share, _ := m.size(Abort, o.service); m.r.Float64() < share {
		at, failure = at+between(m.r, 0.05, 0.3), "status 500"
	} else {
		at, failure = m.handle(o, parent, at)
	}
	endSpan(at, failure)
	endProxy(at+0.05, failure)
	return at + 0.05, failure
}

func (m *simulation) handle(o *operation, parent int, at float64) (_ float64, failure string) {
	at += m.work(o, o.own/2)
	for i := range o.queries {
		name := fmt.Sprintf("SELECT %s_%d", o.service.name[4:], i)
		_, end := m.open(!o.untraced, span{service: o.service, name: name, parent: parent, kind: internal, start: at})
		at += 0.8*math.Exp(0.5*m.r.NormFloat64()) + m.work(o, 0.1)
		end(at, "")
	}
	began := at
	for _, c := range o.calls {
		if m.r.Float64() >= c.chance || failure != "" && !o.parallel {
			continue
		}
		from := at
		if o.parallel {
			from = began
		}
		var failed string
		for n := 1 + m.r.IntN(c.most); n > 0 && failed == ""; n-- {
			if from, failed = m.call(o, c.to, parent, from); failed != "" && c.retried {
				from, failed = m.call(o, c.to, parent, from+1)
			}
			from += m.work(o, 0.03)
		}
		if at = max(at, from); failed != "" && !c.tolerated {
			failure = "status 500"
		}
	}
	if m.r.Float64() < o.errors {
		failure = "status 503"
	}
	return at + m.work(o, o.own/2), failure
}

func (m *simulation) call(from, to *operation, parent int, at float64) (end float64, failure string) {
	if m.links != nil {
		m.links[[2]string{from.service.name, to.service.name}] = true
	}
	out := span{service: from.service, name: to.name, peer: to.service.name, parent: parent, kind: client, start: at}
	parent, endSpan := m.open(m.Style != ServersOnly, out)
	out.name, out.parent, out.start = "egress", parent, at+0.03
	parent, endProxy := m.open(m.Style == Sidecars, out)
	if hangs, down := m.size(Down, to.service); down {
		end, failure = at+m.hop(from.service, to.service)*2, "connection refused"
		if m.r.Float64() < hangs {
			end = math.Inf(1)
		}
	} else {
		end, failure = m.serve(to, parent, at+m.hop(from.service, to.service)+m.linkDelay(from, to))
		end += m.hop(to.service, from.service)
	}
	if end > at+m.timeout {
		end, failure = at+m.timeout, "deadline exceeded"
	}
	endProxy(end, failure)
	endSpan(end+0.03, failure)
	return end + 0.03, failure
}

func (m *simulation) linkDelay(from, to *operation) float64 {
	for _, f := range m.faults {
		if f.Kind == LinkDelay && f.Caller == from.service.name && f.Service == to.service.name {
			return f.size
		}
	}
	return 0
}

// hop is the time of one message.
func (m *simulation) hop(sender, receiver *service) float64 {
	took := max(sender.network, receiver.network)*(0.9+0.1*m.r.ExpFloat64()) + m.work(sender.operations[0], 0.03)
	if delay, is := m.size(Delay, sender); is {
		took += delay * (0.9 + 0.2*m.r.Float64())
	}
	share, _ := m.size(Loss, sender)
	for wait := float64(retransmission); wait < m.timeout && m.r.Float64() < share; wait *= 2 {
		took += wait
	}
	return took
}

func (m *simulation) write(out *bufio.Writer) {
	trace := m.r.Uint64() | 1
	id := func(number int) uint64 { return trace<<12 | uint64(number) }
	nanoseconds := func(s span, ms float64) int64 { return epoch*1e6 + int64((ms+s.skew)*1e6) }
	for i, s := range m.spans {
		if m.r.Float64() < m.lost+s.lost {
			continue
		}
		fmt.Fprintf(out, `{"resourceSpans":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":%q}}]},"scopeSpans":[{"spans":[`+
			`{"traceId":"%032x","spanId":"%016x","name":%q,"startTimeUnixNano":"%d","endTimeUnixNano":"%d"`,
			s.service.name, trace, id(i+1), s.name, nanoseconds(s, s.start), nanoseconds(s, s.end))
		if s.parent > 0 {
			fmt.Fprintf(out, `,"parentSpanId":"%016x"`, id(s.parent))
		}
		if m.Style != NoKinds {
			fmt.Fprintf(out, `,"kind":%d`, s.kind)
		}
		if s.peer != "" && m.Style != NoKinds {
			fmt.Fprintf(out, `,"attributes":[{"key":"peer.service","value":{"stringValue":%q}}]`, s.peer)
		}
		if s.failure != "" {
			fmt.Fprintf(out, `,"status":{"code":2,"message":%q}`, s.failure)
		}
		fmt.Fprintln(out, `}]}]}]}`)
	}
}
