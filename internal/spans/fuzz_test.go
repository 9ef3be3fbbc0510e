package spans

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// outcome is everything that a reading gives, as text.
func outcome(t *testing.T, data []byte, opts Options) string {
	s, err := readBytes(data, opts)
	if err != nil {
		return err.Error()
	}
	q := s.Quality
	if s.Len()+q.Duplicates+q.Untimed+q.Negative+q.Malformed != q.Records {
		t.Fatalf("%d spans do not add up with %+v", s.Len(), q)
	}
	for i := range int32(len(s.Start)) {
		p := s.Parent[i]
		if s.Start[i] < 0 || s.End(i) < s.Start[i] || s.After[i] <= i || p >= i || p >= 0 && (s.After[i] > s.After[p] || s.TraceOf(p) != s.TraceOf(i)) {
			t.Fatalf("span %d is out of place in\n%s", i, dump(s))
		}
	}
	return fmt.Sprintf("%s%+v", dump(s), q)
}

// checkWorkers holds the parallel reading, with its shapes, to the general reader alone.
func checkWorkers(t *testing.T, data []byte, chunkSize int, flat bool) {
	want := outcome(t, data, Options{Flat: flat, noHunt: true, chunkSize: len(data) + 1})
	if got := outcome(t, data, Options{Flat: flat, chunkSize: chunkSize}); got != want {
		t.Fatalf("chunks of %d, flat %v, input %q:\n%s\nbut the general reader gives\n%s", chunkSize, flat, data, got, want)
	}
}

const exporterSpan = `{"traceId":"0123456789abcdefABCDEF0123456789","spanId":"00000000000000a1","parentSpanId":"00000000000000b2","flags":256,` +
	`"name":"GET /a","kind":2,"startTimeUnixNano":"1700000000123456789","endTimeUnixNano":1700000000987654321,"attributes":[` +
	`{"key":"s","value":{"stringValue":"x"}},{"key":"i","value":{"intValue":"7"}},{"key":"d","value":{"doubleValue":1.5}},` +
	`{"key":"b","value":{"boolValue":true}},{"key":"l","value":{"arrayValue":{"values":[{"intValue":1}]}}}],"events":[{"name":"e"}],"status":{"code":2}}`

func corpus() (all [][]byte) {
	r := seeded(7)
	spans := randomSpans(r, 2)
	for _, name := range slices.Sorted(maps.Keys(textFormats)) {
		all = append(all, textFormats[name](r, spans))
	}
	return append(all, otlpProto(spans), framed(spans, otlpProto), gzipped([]byte(line(1))), zstdFrame([]byte(line(1))),
		[]byte(line(1, 2)+"log\n"+`{"a":1}`+line(3)[:90]+"\n"+line(4, 5)+`{"spans":[`+exporterSpan+","+exporterSpan+"]}\n"+line(6)))
}

func FuzzReaders(f *testing.F) {
	for _, data := range corpus() {
		f.Add(data, uint16(900), false)
	}
	for n, model := range modelRows {
		f.Add([]byte(model[0]+strings.Repeat(strings.Replace(model[1], "%x", "a1", 1), 4)), uint16(900), n%2 == 0)
	}
	f.Fuzz(func(t *testing.T, data []byte, chunkSize uint16, flat bool) {
		checkWorkers(t, data, 16+int(chunkSize)%4096, flat)
	})
}

func TestWorkersAgreeOnMutatedFiles(t *testing.T) {
	r, files := seeded(11), corpus()
	for range 600 {
		data := slices.Clone(files[r.IntN(len(files))])
		for range 1 + r.IntN(3) {
			from := r.IntN(len(data))
			to := min(from+r.IntN(40), len(data)-1)
			pieces := []string{"", "\n", "{", "}", "[", "]", ",", `"`, "\n" + line(9), exporterSpan, `"spans":[`, `"resource":{},`}
			data = slices.Replace(data, from, pick(r.IntN(2) == 0, from, to), []byte(pieces[r.IntN(len(pieces))])...)
		}
		checkWorkers(t, data, 50+r.IntN(3000), r.IntN(4) == 0)
	}
}

func TestWorkersDoTheWorkOfOneHugeDocument(t *testing.T) {
	r := seeded(13)
	spans := randomSpans(r, 100)
	for name, encode := range textFormats {
		data := encode(r, spans)
		c := &chunk{data: data[len(data)/3 : 2*len(data)/3]}
		(&parser{in: newInterner(newDictionary(nil, nil))}).scanAhead(c)
		var covered int64
		for _, run := range c.runs {
			covered += run.end - run.start
		}
		if covered < int64(len(c.data))*9/10 {
			t.Errorf("%s: runs cover %d of the %d bytes in the middle of the file", name, covered, len(c.data))
		}
	}
}
