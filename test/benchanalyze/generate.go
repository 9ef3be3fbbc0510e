package main

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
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

// A span is what every format is written from. Its times are whole microseconds, so that all formats give one table.
type span struct {
	trace, id, parent   string
	service, host, kind int
	name                string
	start, end          int64
	failed              bool
	key, value          string
	peer, size          int
}

// A generator makes traces. One shard in fifty is slow, to give the causes work, and each root has an
// attribute that never repeats.
type generator struct {
	random *rand.Rand
	spans  []span // of the trace at hand

	trace, route, shard int
	traceID             string
}

func generate(path string, spans int, format format) error {
	f, err := os.Create(path + ".part")
	if err != nil {
		return err
	}
	var to io.WriteCloser = f
	if strings.HasSuffix(path, ".gz") {
		to = gzip.NewWriter(f)
	}
	out := &output{Writer: bufio.NewWriterSize(to, 1<<20), format: format}
	g := &generator{random: rand.New(rand.NewPCG(1, 2))}
	fmt.Fprint(out, format.before)
	for g.trace = range spans / len(shape) {
		g.traceID = fmt.Sprintf("%016x%016x", g.random.Uint64(), g.random.Uint64())
		g.route, g.shard, g.spans = g.random.IntN(8), g.random.IntN(50), g.spans[:0]
		g.span(0, "", 1_767_225_600e9+int64(g.trace)*1e6)
		out.add(g.spans)
	}
	for service := range services {
		out.flush(service)
	}
	fmt.Fprint(out, format.after)
	err = errors.Join(out.Flush(), to.Close())
	if to != f {
		err = errors.Join(err, f.Close())
	}
	if err != nil {
		return err
	}
	return os.Rename(path+".part", path)
}

// span makes the n-th span of shape after those under it, and returns its end.
func (g *generator) span(n int, parentID string, start int64) int64 {
	s, id := shape[n], fmt.Sprintf("%016x", g.random.Uint64())
	own := 2e3 * int64(100*math.Exp(g.random.NormFloat64()/2))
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

	made := span{
		trace: g.traceID, id: id, parent: parentID, service: s.service, host: g.trace / spansPerBatch % 4, kind: s.kind, name: s.name,
		start: start, end: end, failed: g.random.IntN(200) == 0,
		key: "db.shard", value: "shard-" + strconv.Itoa(g.shard), peer: g.random.IntN(20), size: g.random.IntN(2000),
	}
	if strings.HasSuffix(s.name, "/") {
		made.name += strconv.Itoa(g.route)
	}
	if n == 0 {
		made.key, made.value = "request.id", "request-"+strconv.Itoa(g.trace)
	}
	g.spans = append(g.spans, made)
	return end
}

// An output writes a format's records: each a trace, or as a Collector would, a batch of one service's spans.
type output struct {
	*bufio.Writer
	format  format
	written int
	batches [5][]span
}

func (o *output) add(trace []span) {
	if !o.format.batched {
		o.record(trace)
		return
	}
	for _, s := range trace {
		if o.batches[s.service] = append(o.batches[s.service], s); len(o.batches[s.service]) == spansPerBatch {
			o.flush(s.service)
		}
	}
}

func (o *output) flush(service int) {
	if len(o.batches[service]) > 0 {
		o.record(o.batches[service])
		o.batches[service] = o.batches[service][:0]
	}
}

func (o *output) record(spans []span) {
	if o.written++; o.written > 1 {
		fmt.Fprint(o, o.format.between)
	}
	o.format.write(o, spans)
}
