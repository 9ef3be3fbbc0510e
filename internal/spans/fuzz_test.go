package spans

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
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

// checkShapes reads one object by the shape of another and with the general reader, and reports whether it had that shape.
func checkShapes(t *testing.T, model, data []byte, flat bool) bool {
	data = append(slices.Clip(data), "        "...)
	dict := newDictionary(nil, nil)
	fast := &parser{lexer: lexer{buf: model}, in: newInterner(dict), flat: flat, out: new(batch), chunk: new(chunk), spanShapes: shapes{lessons: 1}}
	fast.anyObject(anywhere)
	fast.lexer, fast.out = lexer{buf: data}, new(batch)
	if _, ok := fast.shapedSpan(anywhere); !ok {
		return false
	}
	general := &parser{lexer: lexer{buf: data}, in: newInterner(dict), flat: flat, out: new(batch)}
	general.anyObject(anywhere)
	if general.err != nil || general.pos != fast.pos || !slices.Equal(general.out.rows, fast.out.rows) || !slices.Equal(general.out.attrs, fast.out.attrs) {
		t.Fatalf("%q: its shape gives %+v up to %d, the general reader %+v up to %d (%v)", data, fast.out, fast.pos, general.out, general.pos, general.err)
	}
	return true
}

var modelSpans = [][]byte{
	[]byte(exporterSpan), indent([]byte(exporterSpan)),
	[]byte(`{"traceId":"a1","spanId":"b2","name":"a","startTimeUnixNano":1,"endTimeUnixNano":"2","attributes":[{"key":"s","value":{"intValue":7}}],"status":{}}`),
	[]byte(`{"traceID":"a1","spanID":"b2","operationName":"a","references":[{"refType":"CHILD_OF","traceID":"a1","spanID":"c3"}],"startTime":17,` +
		`"duration":5,"tags":[{"key":"error","type":"bool","value":true},{"key":"k","type":"string","value":"vv"}],"logs":[],"processID":"p1","warnings":null}`),
	[]byte(`{"traceId":"a1","parentId":"c3","id":"b2","kind":"SERVER","name":"a","timestamp":17,"duration":5,` +
		`"localEndpoint":{"serviceName":"s"},"tags":{"error":"no","k":"vv"},"shared":true}`),
}

func FuzzShapesAgree(f *testing.F) {
	for n, span := range modelSpans {
		f.Add(span, span, n%2 == 0)
	}
	f.Fuzz(func(t *testing.T, model, data []byte, flat bool) { checkShapes(t, model, data, flat) })
}

const oddBytes = "\"\\\n ,}]09/:@`gG.e\x10\xb1"

func TestShapesAgreeWhicheverByteIsChanged(t *testing.T) {
	for _, span := range modelSpans {
		if !checkShapes(t, span, span, false) || !checkShapes(t, span, span, true) {
			t.Fatalf("the shape of an ordinary span is not learnt: %s", span)
		}
		for i := range span {
			for n, c := range []byte(oddBytes) {
				data := slices.Clone(span)
				data[i] = c
				checkShapes(t, pick(n%3 == 0, data, span), data, (i+n)%2 == 0)
			}
		}
	}
}

// modelRows has a header, if any, and a row whose span id is to be filled in.
var modelRows = [][2]string{
	{
		"Timestamp,TraceId,SpanId,ParentSpanId,SpanName,ServiceName,ResourceAttributes,SpanAttributes,Duration,StatusCode\n",
		`"2026-01-01 00:00:01.500000000","0123456789abcdef","%x",,get,"api","{'host':'h1'}","{""k"":""vv"",""n"":12}",1500,Unset` + "\n",
	},
	{"trace_id;span_id;name;service;start;duration_ms;error\r\n", "0123456789abcdef;%x;get;api;1700000000123;1.500;false\r\n"},
	{"", `{"time":"2026-01-01T00:00:01.5Z","trace.trace_id":"ab","trace.span_id":"%x","trace.parent_id":null,"name":"get",` +
		`"service.name":"api","duration_ms":1.5,"error":false,"tags":{"k":"v\n","l":["a","b"]},"links":[]}` + "\n"},
}

func TestWorkersAgreeOnRowsWhicheverByteIsChanged(t *testing.T) {
	r := seeded(17)
	for _, model := range modelRows {
		rows := func(from, to int) (text []byte) {
			for id := from; id < to; id++ {
				text = fmt.Appendf(text, model[1], id)
			}
			return text
		}
		head := slices.Concat([]byte(model[0]), rows(1, 4))
		l, _, err := learnLayout(head, nil)
		c := &chunk{data: append(slices.Clip(head), "        "...), layout: l}
		(&parser{in: newInterner(newDictionary(nil, nil))}).scanAhead(c)
		if err != nil || len(c.rows) != 3 {
			t.Fatalf("a worker reads %d rows of %s (%v)", len(c.rows), head, err)
		}
		for i := range rows(4, 5) {
			odd := rows(4, 7)
			odd[i] = (oddBytes + "';\r{")[r.IntN(len(oddBytes)+4)]
			checkWorkers(t, slices.Concat(head, odd), len(head)+len(odd)-3, i%2 == 0)
		}
	}
}

func TestHexWordsAgreeWithStrconv(t *testing.T) {
	for at := range 16 {
		for c := range 256 {
			digits := []byte("9aF0fA10b2C3d4E5")
			digits[at] = byte(c)
			want, err := strconv.ParseUint(string(digits), 16, 64)
			if got, ok := hex16(digits); ok != (err == nil) || ok && got != want {
				t.Fatalf("%q gives %x, %v", digits, got, ok)
			}
		}
	}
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
