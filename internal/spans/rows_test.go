package spans

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// rowsOf writes 12 traces, in each of which web's 9 ms span has a failed 7 ms child in db that starts 1 ms later.
// In row, $T and $S are the ids, $P the parent or none, and the rest are listed here.
func rowsOf(header, row, none string) string {
	out := header
	for n := range 24 {
		child := n % 2
		start, length := time.Unix(1_700_000_000+int64(n/2), int64(child)*1e6).UTC(), time.Duration(9-2*child)*time.Millisecond
		either := func(ofRoot, ofChild string) string { return []string{ofRoot, ofChild}[child] }
		out += strings.NewReplacer(
			"$T", fmt.Sprintf("%032x", n/2+1), "$S", fmt.Sprint(100+n), "$P", either(none, fmt.Sprint(99+n)),
			"$name", either("get", "query"), "$service", either("web", "db"), "$failed", either("false", "true"), "$status", either("Unset", "Error"),
			"$ns", fmt.Sprint(start.UnixNano()), "$us", fmt.Sprint(start.UnixMicro()), "$ms", fmt.Sprint(start.UnixMilli()), "$end", fmt.Sprint(start.Add(length).UnixNano()),
			"$iso", start.Format(time.RFC3339Nano), "$sql", start.Format("2006-01-02 15:04:05.000000000"), "$kibana", start.Format("Jan 2, 2006 @ 15:04:05.000"),
			"$Dns", fmt.Sprint(int64(length)), "$Dus", fmt.Sprint(length.Microseconds()), "$Dms", fmt.Sprint(length.Milliseconds()),
		).Replace(row)
	}
	return out
}

func readRows(data string, mapping map[string]string, chunk int) (*Store, error) {
	columns, err := ParseColumns(mapping)
	if err != nil {
		return nil, err
	}
	return readBytes([]byte(data), Options{Columns: columns, chunkSize: chunk})
}

const plainHeader, plainRow = "trace_id,span_id,parent_id,service,name,start,duration_ms,error\n", "$T,$S,$P,$service,$name,$iso,$Dms,$failed\n"

func TestRowsAreReadAsTheyCome(t *testing.T) {
	plain := rowsOf(plainHeader, plainRow, "")
	for name, c := range map[string]struct {
		data    string
		mapping map[string]string
	}{
		"plain": {data: plain},
		"a pod for a service": {data: rowsOf("TraceID,SpanID,ParentID,PodName,OperationName,StartTimeUnixNano,EndTimeUnixNano,Duration,Status\n",
			"$T,$S,$P,$service-579b9bff58-t2dbm,$name,$ns,$end,$Dus,$status\n", "root")},
		"a duration in another unit than the start": {data: rowsOf("timestamp\tcmdb_id\tspan_id\ttrace_id\tduration\terror\toperation_name\tparent_span\n",
			"$ms\t$service-0\t$S\t$T\t$Dus\t$failed\t$name\t$P\n", `\N`)},
		"ClickHouse CSV": {data: rowsOf(`"Timestamp","TraceId","SpanId","ParentSpanId","SpanName","ServiceName","SpanAttributes","Duration","StatusCode"`+"\n",
			`"$sql","$T","$S","$P","$name","$service","{'parent':'x','name':'y'}",$Dns,"$status"`+"\n", "")},
		"ClickHouse JSON": {data: rowsOf(`{"meta":[{"name":"TraceId","type":"String"}],"data":[`,
			`{"Timestamp":"$sql","TraceId":"$T","SpanId":"$S","ParentSpanId":"$P","SpanName":"$name","ResourceAttributes":{"service.name":"$service"},"Duration":"$Dns","StatusCode":"$status"},`, "") + `],"rows":24}`},
		"Honeycomb": {data: rowsOf("", `{"time":"$iso","data":{"trace.trace_id":"$T","trace.span_id":"$S","trace.parent_id":"$P","name":"$name","service.name":"$service","duration_ms":$Dms.0,"error":$failed}}`+"\n", "")},
		"Datadog":   {data: rowsOf("[[", `{"trace_id":"$T","span_id":$S,"parent_id":$P,"name":"http.request","resource":"$name","service":"$service","start":$ns,"duration":$Dns,"error":$failed,"meta":{"env":"prod"}},`, "0") + "]]"},
		"Datadog's search": {data: rowsOf(`{"data":[`, `{"id":"x","attributes":{"trace_id":"$T","span_id":"$S","parent_id":"$P","resource_name":"$name","service":"$service",`+
			`"start_timestamp":"$iso","end_timestamp":"$iso","status":"$status","custom":{"duration":$Dns}}},`, "0") + "]}"},
		"Elastic": {data: rowsOf(`{"hits":{"hits":[`, `{"_id":"x$S","_source":{"@timestamp":"$iso","timestamp":{"us":$us},"trace":{"id":"$T"},"transaction":{"id":"1"},"parent":{"id":"$P"},`+
			`"span":{"id":"$S","name":"$name","links":[{"trace":{"id":"7"},"span":{"id":"8"}}],"duration":{"us":$Dus}},"service":{"name":"$service"},"error":$failed}},`, "") + "]}}"},
		"Kibana": {data: rowsOf("@timestamp,trace.id,span.id,parent.id,service.name,span.name,span.duration.us,error\n", `"$kibana",$T,$S,$P,$service,$name,"$Dms,000",$failed`+"\n", "-")},
		"OTLP's keys with a service beside them": {data: rowsOf("",
			`{"traceId":"$T","spanId":"$S","parentSpanId":"$P","name":"$name","serviceName":"$service","startTimeUnixNano":$ns,"endTimeUnixNano":$end,"status":{"code":"$status"}}`+"\n", "")},
		"a spreadsheet":  {data: rowsOf("\uFEFFSpans of Monday;;;;;;;\r\n;;;;;;;\r\n"+strings.ReplaceAll(plainHeader, ",", ";"), "$T;$S;$P;$service; $name ;$iso;$Dms,0;$failed\r\n;;;;;;;\r\n", "")},
		"grouped digits": {data: rowsOf("trace_id;span_id;parent_id;service;name;start;duration_us;error\n", "$T;$S;$P;$service;$name;$iso;$Dms.000,0;$failed\n", "")},
		"an old Mac":     {data: strings.ReplaceAll(plain, "\n", "\r")},
		"joined files":   {data: plain + plainHeader},
		"a mapping": {rowsOf("tid,sid,up,who,what,t0,took,duration,bad\n", "$T,$S,$P,$service,$name,$ms,$Dms,1,$failed\n", ""), map[string]string{
			"trace": "tid", "span_id": "sid", "parent": "up", "service": "who", "name": "what", "start": "t0", "duration": "took:ms", "error": "bad",
		}},
	} {
		for _, chunk := range []int{0, 61} {
			s, err := readRows(c.data, c.mapping, chunk)
			if err != nil {
				t.Errorf("%s: %v", name, err)
				continue
			}
			q := s.Quality
			got := fmt.Sprint(s.Len(), s.Traces(), s.Ops, s.Start[2:4], s.Dur[2:4], s.Parent[2:4], s.Flags[2:4], q.Lost()+q.TextLines+q.MissingParents, q.Problems)
			if want := fmt.Sprint("24 12 [{db query} {web get}] [1700000001000000000 1700000001001000000] [9000000 7000000] [-1 2] [0 ", Failed, "] 0 []"); got != want {
				t.Errorf("%s:\n got %s\nwant %s", name, got, want)
			}
		}
	}
}

func TestRowsThatCannotBeReadWithoutDoubtNameTheColumn(t *testing.T) {
	for want, c := range map[string]struct {
		data    string
		mapping map[string]string
	}{
		`"duration" does not say its unit`:    {data: "trace_id,span_id,name,start,duration\n1,1,get,2024-01-01T10:00:00Z,12\n"},
		`"start" holds "12"`:                  {data: "trace_id,span_id,name,start,duration_ms\n1,1,get,12,12\n"},
		`"start" has lost its digits`:         {data: "trace_id,span_id,name,start,duration_ms\n1,1,get,1.66127E+18,12\n"},
		`"trace_id" has lost its digits`:      {data: "trace_id,span_id,name,start,duration_ms\n1.23457E+17,1,get,1700000000,12\n"},
		`"span_id" has lost its digits`:       {data: "trace_id;span_id;name;start;duration_ms\n1;1,23457E+17;get;1700000000;12\n"},
		"the day or the month first":          {data: "trace_id,span_id,name,start,duration_ms\n1,1,get,04/03/2026 14:05:00,12\n"},
		`"start" holds "14:05:00"`:            {data: "trace_id,span_id,name,start,duration_ms\n1,1,get,14:05:00,12\n"},
		`"span_id" and "SpanID" could both`:   {data: "trace_id,span_id,SpanID,name,start,duration_ms\n1,1,2,get,1700000000,12\n"},
		"--columns start=COLUMN; the columns": {data: "trace_id,span_id,name,when,duration_ms\n1,1,get,1700000000,12\n"},
		"the columns are tid, sid, op, t0":    {data: "tid,sid,op,t0,took\n1,1,get,1700000000,12\n"},
		`there is no column "took"`:           {rowsOf(plainHeader, plainRow, ""), map[string]string{"duration": "took:ms"}},
		`"fortnights" is no unit`:             {"", map[string]string{"duration": "took:fortnights"}},
		`"colour" is nothing that a span has`: {"", map[string]string{"colour": "x"}},
	} {
		if _, err := readRows(c.data, c.mapping, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestALoneMarkInADurationIsReadAsTheFileShows(t *testing.T) {
	for _, c := range []struct {
		unit, lone, other string
		want              int64
	}{
		{"us", "257.280", "1.799.881", 257_280_000},
		{"us", "257,280", "1,799,881", 257_280_000},
		{"us", "257.280", "1,5", 257_280_000},
		{"us", "257,280", "1.799,881", 257_280},
		{"us", "257.280", "1,799.881", 257_280},
		{"ns", "257.280", "12", 257_280},
		{"ns", "257,280", "12", 257_280},
	} {
		s := mustRead(t, fmt.Sprintf("trace_id;span_id;name;start;duration_%s\n1;1;get;1700000000;%s\n2;1;get;1700000001;%s\n", c.unit, c.lone, c.other))
		if s.Dur[0] != c.want {
			t.Errorf("%+v: got %d", c, s.Dur[0])
		}
	}
}

func TestALoneMarkThatNothingSettlesIsNoted(t *testing.T) {
	for other, want := range map[string]bool{"20": true, "20.5": false, "20,5": false} {
		s := mustRead(t, "trace_id;span_id;name;start;duration_ms\n1;1;get;1700000000;1.250\n2;1;get;1700000001;"+other+"\n")
		if got := fmt.Sprintf("%+v", s.Quality); strings.Contains(got, "1.250, whose mark was read as a decimal one") != want {
			t.Errorf("beside %s: %s", other, got)
		}
	}
}

func TestDatesAreReadAsPeopleWriteThem(t *testing.T) {
	want := time.Date(2026, 3, 14, 14, 5, 0, 1e6, time.UTC).UnixNano()
	for _, date := range []string{
		"14 Mar 2026 14:05:00.001", "14.03.2026 14:05:00.001", "3/14/2026 2:05:00.001 PM", "14/03/2026 14:05:00.001", "2026-03-14 15:05:00.001 CET",
	} {
		if s := mustRead(t, "trace_id,span_id,name,start,duration_ms\n1,1,get,"+date+",12\n"); s.Start[0] != want {
			t.Errorf("%s: got %d", date, s.Start[0])
		}
	}
}

func TestJoinedFilesWithOtherColumnsAreRefused(t *testing.T) {
	swap := strings.NewReplacer("service,name", "name,service", "$service,$name", "$name,$service").Replace
	data := rowsOf(plainHeader, plainRow, "") + rowsOf(swap(plainHeader), swap(plainRow), "")
	for _, chunk := range []int{0, 61, 1000} {
		if _, err := readRows(data, nil, chunk); err == nil || !strings.Contains(err.Error(), "line 26 is a header with other columns") {
			t.Errorf("in chunks of %d: got %v", chunk, err)
		}
	}
}

func TestABrokenRowIsCounted(t *testing.T) {
	s := mustRead(t, rowsOf(plainHeader, plainRow, "")+"99,1,,web,get, again,2024-01-01T10:00:00Z,9,false\n99,2,,web,get,2024-01-01T10:00:00Z,1")
	if q := s.Quality; s.Len() != 24 || q.Damaged != 2 || !strings.Contains(q.Problems[0], "line 26 has 9 cells") || !strings.Contains(q.Problems[1], "cut short") {
		t.Errorf("%d spans, %+v", s.Len(), q)
	}
}

func TestWhatIsSaidBesideTheSpansIsNotLost(t *testing.T) {
	const span = `{"traceId":"1","spanId":"2","name":"get","startTimeUnixNano":"5","endTimeUnixNano":"9"}`
	const zipkin = `{"traceId":"1","id":"2","localEndpoint":{"serviceName":"api"},`
	for name, c := range map[string]struct {
		data, problem string
		failed        bool
	}{
		"a partial trace":         {data: `{"trace":{"resourceSpans":[{"scopeSpans":[{"spans":[` + span + `]}]}]},"status":"PARTIAL","message":"too large"}`, problem: "part of a trace: too large"},
		"a reply with errors":     {data: `{"data":[{"spans":[` + span + `]}],"errors":[{"code":404,"msg":"trace not found"}]}`, problem: "trace not found"},
		"a reply with none":       {data: `{"data":[{"spans":[` + span + `]}],"errors":null}`},
		"a resource after a log":  {data: `[agent 10:00] [main] INFO {x} - {"resource":{},"scopeSpans":[{"spans":[` + span + "]}]}\n"},
		"a bare span after a log": {data: "10:00 api-1 | " + span + "\n"},
		"an array after a log":    {data: "INFO sent [" + zipkin + `"timestamp":5,"duration":4}]` + "\n"},
		"an error sent later":     {data: "[" + zipkin + `"timestamp":5,"duration":4},` + zipkin + `"tags":{"error":"boom"}}]`, failed: true},
	} {
		for _, flat := range []bool{false, true} {
			s, err := readBytes([]byte(c.data), Options{Flat: flat})
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			problems := strings.Join(s.Quality.Problems, "")
			if s.Len() != 1 || !strings.Contains(problems, c.problem) || (problems == "") != (c.problem == "") || s.Flags[0]&Failed != 0 != c.failed {
				t.Errorf("%s: %d spans, flags %b, %+v", name, s.Len(), s.Flags, s.Quality)
			}
		}
	}
}

func TestAStarMatchesAnyTextUnlessASpanHasThatName(t *testing.T) {
	s := Build([]Span{{Trace: 1, Service: "a", Name: "GET /users/1"}, {Trace: 2, Service: "a", Name: "GET /x/*"}, {Trace: 3, Service: "a", Name: "GET /x/1"}})
	for name, want := range map[string]string{"GET /users/*": "[true false false]", "GET /x/*": "[false true false]", "GET /": "[false false false]"} {
		if got := fmt.Sprint(s.Named("", name)); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
