package main

import (
	"bufio"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
)

const (
	epoch    = 1_800_000_000e9 // Unix nanoseconds
	interval = 20              // milliseconds between requests
)

// A request is what a fault may depend on.
type request struct {
	progress float64 // through the file, 0 to 1
	tenant   string
	dice     float64 // uniform, once for the request
	hosts    map[string]string
	trace    string
	speed    float64
}

// A fault changes what the system does. Any of its functions may be nil.
type fault struct {
	delay   func(q *request, op *operation) float64       // more own time, in milliseconds
	link    func(q *request, from, to *operation) float64 // more time between a client span and its server span
	repeat  func(q *request, op *operation) int           // more calls
	weights func(progress float64) []float64              // of the entry points
}

// A simulation writes one span file of a system as OTLP JSON Lines.
type simulation struct {
	*system
	fault
	r       *rand.Rand
	out     *bufio.Writer      // remembers its first error
	batches map[string][]byte  // by host
	offsets map[string]float64 // of each host's clock
	run     uint32             // stands in for the ids that differ from run to run
	last    uint64             // span id
}

func simulate(path string, r *rand.Rand, s *system, f fault, requests int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	sim := &simulation{
		system: s, fault: f, r: r, run: r.Uint32(), last: 1 << 60, // so that ids have 16 digits
		out: bufio.NewWriterSize(file, 256<<10), batches: map[string][]byte{}, offsets: map[string]float64{},
	}
	wander, stalled := 0.0, 0
	for i := range requests {
		q := &request{
			progress: float64(i) / float64(requests), tenant: "t" + strconv.Itoa(r.IntN(s.tenants)),
			dice: r.Float64(), hosts: map[string]string{}, speed: 1,
			trace: fmt.Sprintf("%016x%016x", r.Uint64(), r.Uint64()),
		}
		switch s.noise {
		case "drift":
			wander = 0.99*wander + 0.14*r.NormFloat64()
			q.speed = math.Exp(0.04 * wander)
		case "stalls":
			stalled--
			if r.IntN(1000) == 0 {
				stalled = 2 + r.IntN(8)
			}
			q.speed += float64(count(stalled > 0))
		}
		weights := s.weights
		if f.weights != nil {
			weights = f.weights(q.progress)
		}
		sim.call(q, s.entries[weighted(r, weights)], 0, interval*(float64(i)+r.Float64()), server)
	}
	for _, host := range slices.Sorted(maps.Keys(sim.batches)) {
		sim.flush(host)
	}
	return errors.Join(sim.out.Flush(), file.Close())
}

func weighted(r *rand.Rand, weights []float64) int {
	total := 0.0
	for _, w := range weights {
		total += w
	}
	x := r.Float64() * total
	for i, w := range weights {
		x -= w
		if x < 0 {
			return i
		}
	}
	return len(weights) - 1
}

func (s *simulation) host(q *request, service string) string {
	if q.hosts[service] == "" {
		q.hosts[service] = service + "-" + strconv.Itoa(s.r.IntN(s.hosts))
	}
	return q.hosts[service]
}

func (s *simulation) id() uint64 {
	s.last++
	return s.last
}

// The kinds of span, as OTLP numbers them.
const internal, server, client = 1, 2, 3

// reach calls op on behalf of from, through a client span if it is in another service.
func (s *simulation) reach(q *request, from, op *operation, parent uint64, start float64) float64 {
	if !s.clients || op.service == from.service {
		return s.call(q, op, parent, start, internal)
	}
	id, way := s.id(), op.usual()/30*q.speed*math.Exp(0.3*s.r.NormFloat64())
	if s.link != nil {
		way += s.link(q, from, op)
	}
	end := s.call(q, op, id, start+way/2, server) + way/2
	s.write(q, span{service: from.service, name: "HTTP GET", kind: client, id: id, parent: parent, start: start, end: end})
	return end
}

// call runs op from start, and returns its end.
func (s *simulation) call(q *request, op *operation, parent uint64, start float64, kind int) float64 {
	id := s.id()
	s.host(q, op.service)
	own := op.own * q.speed * math.Exp(op.spread*s.r.NormFloat64())
	if s.noise == "outliers" && s.r.IntN(500) == 0 {
		own *= 2 / math.Sqrt(1-s.r.Float64())
	}
	if s.noise == "heavy-tailed" {
		own *= math.Pow(1-s.r.Float64(), -0.3)
	}
	if s.delay != nil {
		own += s.delay(q, op)
	}
	step := own / float64(len(op.stages)+1)
	now := start + step
	for _, stage := range op.stages {
		end := now
		for _, child := range stage {
			if op.async != "" {
				end = s.await(q, op, child, id, now)
				continue
			}
			at, calls := now, child.calls*count(s.r.Float64() < child.chance)
			if s.repeat != nil {
				calls += s.repeat(q, child)
			}
			for range calls {
				at = s.reach(q, op, child, id, at)
			}
			end = max(end, at)
		}
		now = end + step
	}
	if parent == 0 && s.wrappers && len(op.stages) > 0 {
		s.write(q, span{service: op.service, name: "filter", kind: internal, id: s.id(), parent: id, start: start + step*0.99, end: now - step*0.99})
	}
	if parent == 0 && s.async {
		s.write(q, span{service: "audit", name: "record", kind: internal, id: s.id(), parent: id, start: now - step/100, end: now + op.usual()*logUniform(s.r, 1, 20)})
	}
	recorded := span{service: op.service, name: op.name, kind: kind, id: id, parent: parent, start: start, end: now}
	if op.query && len(op.stages) == 0 {
		recorded.name, recorded.statement = "pg.query", fmt.Sprintf("SELECT * FROM %s WHERE id = %d", op.table(), s.r.IntN(1e6))
	}
	s.write(q, recorded)
	return now
}

// await submits work, which outlives the submitting call, and then waits or polls for it.
func (s *simulation) await(q *request, waiter, work *operation, parent uint64, start float64) float64 {
	trip := func() float64 { return work.usual() / 30 * math.Exp(0.2*s.r.NormFloat64()) }
	write := func(name string, id uint64, from, to float64) {
		s.write(q, span{service: waiter.service, name: name, kind: internal, id: id, parent: parent, start: from, end: to})
	}
	submit, now := s.id(), start+trip()
	write("tasks.create", submit, start, now)
	done := s.call(q, work, submit, now+trip()-work.usual()/30, internal)
	if waiter.async == "wait" {
		end := max(now, done) + trip()
		write("tasks.get", s.id(), now, end)
		return end
	}
	for {
		asked := now + work.usual()/3
		now = asked + trip()
		write("tasks.get", s.id(), asked, now)
		if asked > done {
			return now
		}
	}
}

type span struct {
	service, name, statement string
	kind                     int
	id, parent               uint64
	start, end               float64
}

// write adds a span to its host's batch.
func (s *simulation) write(q *request, of span) {
	if of.parent != 0 && s.r.Float64() < s.dropped {
		return
	}
	host := s.host(q, of.service)
	if _, known := s.offsets[host]; !known {
		s.offsets[host] = s.skew * (2*s.r.Float64() - 1)
	}
	offset := s.offsets[host]
	service, name, id, parent, start, end := of.service, of.name, of.id, of.parent, of.start+offset, of.end+offset
	b := s.batches[host]
	if len(b) == 0 {
		b = fmt.Appendf(b, `{"resourceSpans":[{"resource":{"attributes":[%s,%s,%s]},"scopeSpans":[{"spans":[`, keyValue("service.name", service),
			keyValue("host.name", host), keyValue("container.id", host+strconv.Itoa(int(s.run))))
	} else {
		b = append(b, ',')
	}
	put := func(texts ...string) {
		for _, text := range texts {
			b = append(b, text...)
		}
	}
	put(`{"traceId":"`, q.trace, `","spanId":"`, strconv.FormatUint(id, 16), `","name":"`, name, `","startTimeUnixNano":"`,
		strconv.FormatInt(epoch+int64(start*1e6), 10), `","endTimeUnixNano":"`, strconv.FormatInt(epoch+int64(end*1e6), 10))
	if s.kinds {
		put(`","kind":"`, strconv.Itoa(of.kind))
	}
	if of.statement != "" {
		put(`","parentSpanId":"`, strconv.FormatUint(parent, 16), `","attributes":[`, keyValue("db.statement", of.statement), "]}")
	} else if parent == 0 {
		put(`","attributes":[`, keyValue("tenant", q.tenant), ",", keyValue("request.id", q.trace[:12]), ",",
			keyValue("user.id", strconv.Itoa(s.r.IntN(300))), ",", keyValue("http.route", name), "]}")
	} else {
		put(`","parentSpanId":"`, strconv.FormatUint(parent, 16), `","attributes":[`, keyValue("shard", strconv.Itoa(s.r.IntN(4))), "]}")
	}
	s.batches[host] = b
	if len(b) > 16<<10 {
		s.flush(host)
	}
}

func (s *simulation) flush(host string) {
	if b := s.batches[host]; len(b) > 0 {
		_, _ = s.out.Write(append(b, "]}]}]}\n"...))
		s.batches[host] = b[:0]
	}
}

func keyValue(key, value string) string {
	return `{"key":"` + key + `","value":{"stringValue":"` + value + `"}}`
}
