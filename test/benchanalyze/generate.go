package main

import (
	"bufio"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
)

const spansPerBatch = 500

// shape is every trace: ten spans over five services. Two calls of the api run side by side.
var shape = []struct {
	service, parent, kind int
	name                  string
	beside                bool // starts with the sibling before it
}{
	{0, -1, 2, "GET /shop/", false},
	{1, 0, 2, "auth.Check", false},
	{2, 0, 2, "api.Handle/", false},
	{3, 2, 3, "cache.get", false},
	{4, 2, 3, "db.query/", true},
	{4, 4, 1, "db.scan", false},
	{4, 2, 3, "db.query/", false},
	{2, 2, 1, "render/", false},
	{3, 7, 3, "cache.set", false},
	{0, 0, 1, "compress", false},
}

var services = []string{"gateway", "auth", "api", "cache", "db"}

// A generator writes OTLP JSON as a Collector would: each service's spans in batches of their own,
// so that a trace is spread over several. One shard in fifty is slow, to give the causes work, and
// each root has an attribute that never repeats.
type generator struct {
	out      *bufio.Writer
	random   *rand.Rand
	document bool // one document, not JSON Lines
	written  int
	batches  [5][]byte
	counts   [5]int

	trace, route, shard int
	traceID             string
}

func generate(path string, spans int, document bool) error {
	f, err := os.Create(path + ".part")
	if err != nil {
		return err
	}
	g := &generator{out: bufio.NewWriterSize(f, 1<<20), random: rand.New(rand.NewPCG(1, 2)), document: document}
	for g.trace = range spans / len(shape) {
		g.traceID = fmt.Sprintf("%016x%016x", g.random.Uint64(), g.random.Uint64())
		g.route, g.shard = g.random.IntN(8), g.random.IntN(50)
		g.span(0, "", 1_767_225_600e9+int64(g.trace)*1e6)
	}
	for service := range services {
		g.flush(service)
	}
	if document {
		fmt.Fprintln(g.out, "]}")
	}
	if err := errors.Join(g.out.Flush(), f.Close()); err != nil {
		return err
	}
	return os.Rename(path+".part", path)
}

// span writes the n-th span of shape after those under it, and returns its end.
func (g *generator) span(n int, parentID string, start int64) int64 {
	s, id := shape[n], fmt.Sprintf("%016x", g.random.Uint64())
	own := int64(200e3 * math.Exp(g.random.NormFloat64()/2))
	if s.name == "db.scan" && g.shard == 7 {
		own += 20e6
	}
	end, previous := start+own/2, start
	for c := n + 1; c < len(shape); c++ {
		if shape[c].parent == n {
			if !shape[c].beside {
				previous = end
			}
			end = max(end, g.span(c, id, previous))
		}
	}
	end += own / 2

	name, status, key, value := s.name, "", "db.shard", "shard-"+strconv.Itoa(g.shard)
	if name[len(name)-1] == '/' {
		name += strconv.Itoa(g.route)
	}
	if g.random.IntN(200) == 0 {
		status = `"code":2,"message":"failed"`
	}
	if n == 0 {
		key, value = "request.id", "request-"+strconv.Itoa(g.trace)
	}
	b := g.batches[s.service]
	if len(b) > 0 {
		b = append(b, ',')
	}
	g.batches[s.service] = fmt.Appendf(b, `{"traceId":"%s","spanId":"%s","parentSpanId":"%s","flags":256,"name":"%s","kind":%d,`+
		`"startTimeUnixNano":"%d","endTimeUnixNano":"%d","attributes":[{"key":"%s","value":{"stringValue":"%s"}},`+
		`{"key":"network.peer.address","value":{"stringValue":"10.0.0.%d"}},{"key":"http.response.body.size","value":{"intValue":"%d"}}],"status":{%s}}`,
		g.traceID, id, parentID, name, s.kind, start, end, key, value, g.random.IntN(20), g.random.IntN(2000), status)
	g.counts[s.service]++
	if g.counts[s.service] == spansPerBatch {
		g.flush(s.service)
	}
	return end
}

func (g *generator) flush(service int) {
	if g.counts[service] == 0 {
		return
	}
	before, after := `{"resourceSpans":[`, "]}\n"
	if g.document {
		after = ""
		if g.written > 0 {
			before = ","
		}
	}
	fmt.Fprintf(g.out, `%s{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"%s"}},{"key":"host.name","value":{"stringValue":"host-%d"}}]},`+
		`"scopeSpans":[{"scope":{"name":"bench"},"spans":[%s]}]}%s`, before, services[service], g.random.IntN(4), g.batches[service], after)
	g.written++
	g.batches[service], g.counts[service] = g.batches[service][:0], 0
}
