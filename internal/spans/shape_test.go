package spans

import (
	"fmt"
	"slices"
	"testing"
)

// checkShapes reads one object by the shape of another and with the general reader, and reports whether it had that shape.
func checkShapes(t *testing.T, model, data []byte, flat, varied bool) bool {
	data = append(slices.Clip(data), "        "...)
	dict := newDictionary(nil, nil)
	fast := &parser{lexer: lexer{buf: model}, in: newInterner(dict), flat: flat, out: new(batch), chunk: new(chunk)}
	fast.spanShapes.lessons, fast.pairShapes.lessons, fast.varied = 1, lessonsPerChunk, varied
	fast.anyObject(anywhere)
	fast.lexer, fast.out = lexer{buf: data}, new(batch)
	if _, ok := fast.shapedSpan(anywhere); !ok {
		return false
	}
	general := &parser{lexer: lexer{buf: data}, in: newInterner(dict), flat: flat, out: new(batch)}
	general.anyObject(anywhere)
	if general.err != nil || general.pos != fast.pos ||
		!slices.Equal(general.out.rows, fast.out.rows) || !slices.Equal(general.out.attrs, fast.out.attrs) {
		t.Fatalf("%q: its shape gives %+v up to %d, the general reader %+v up to %d (%v)",
			data, fast.out, fast.pos, general.out, general.pos, general.err)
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
		f.Add(span, span, n%2 == 0, n%3 == 0)
	}
	f.Fuzz(func(t *testing.T, model, data []byte, flat, varied bool) { checkShapes(t, model, data, flat, varied) })
}

const oddBytes = "\"\\\n ,}]09/:@`gG.e\x10\xb1"

func TestShapesAgreeWhicheverByteIsChanged(t *testing.T) {
	for _, span := range modelSpans {
		if !checkShapes(t, span, span, false, false) || !checkShapes(t, span, span, true, true) {
			t.Fatalf("the shape of an ordinary span is not learnt: %s", span)
		}
		for i := range span {
			for n, c := range []byte(oddBytes) {
				data := slices.Clone(span)
				data[i] = c
				checkShapes(t, pick(n%3 == 0, data, span), data, (i+n)%2 == 0, (i+n)%4 < 2)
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
		if err != nil || len(c.rows) < 2 {
			t.Fatalf("a worker reads %d rows of %s (%v)", len(c.rows), head, err)
		}
		for i := range rows(4, 5) {
			odd := rows(4, 7)
			odd[i] = (oddBytes + "';\r{")[r.IntN(len(oddBytes)+4)]
			checkWorkers(t, slices.Concat(head, odd), len(head)+len(odd)-3, i%2 == 0)
		}
	}
}
