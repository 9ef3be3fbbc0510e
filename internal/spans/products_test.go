package spans

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Each input is one request: web's 9 ms server span, and 1 ms into it a client span of 7 ms in db, which fails with "locked".
func TestProductsExportsAreRead(t *testing.T) {
	const id = "0000000000000abcffffffffffffffff"
	const jaegerRoot = `{"traceID":"` + id + `","spanID":"a","operationName":"GET /cart","references":[],"startTime":1700000000000000,"startTimeMillis":1700000000000,"duration":9000,` +
		`"tags":[],"tag":{"span@kind":"server"},"logs":[],"process":{"serviceName":"web","tags":[]}}`
	const jaegerChild = `{"traceID":"` + id + `","spanID":"b","operationName":"SELECT","references":[{"refType":"CHILD_OF","traceID":"` + id + `","spanID":"a"}],"startTime":1700000000001000,"duration":7000,` +
		`"tag":{"span@kind":"client","error":true,"otel@status_description":"locked"},"process":{"serviceName":"db","tag":{"db@instance":"shop"}}}`
	hits := func(docs ...string) string {
		return `{"took":3,"timed_out":false,"hits":{"total":{"value":2},"hits":[{"_id":"x","_source":` + strings.Join(docs, `},{"_id":"y","_source":`) + `}]}}`
	}
	elastic := []string{
		`{"@timestamp":"2023-11-14T22:13:20.002Z","processor":{"event":"error"},"trace":{"id":"` + id + `"},"transaction":{"id":"a","name":"GET /cart"},"parent":{"id":"b"},` +
			`"service":{"name":"db"},"error":{"id":"e","exception":[{"type":"Busy","message":"locked","stacktrace":[{"line":{"number":1}}]}]}}`,
		`{"@timestamp":"2023-11-14T22:13:20.000Z","timestamp":{"us":1700000000000000},"processor":{"event":"transaction"},"trace":{"id":"` + id + `"},"process":{"pid":1},` +
			`"transaction":{"id":"a","name":"GET /cart","type":"request","duration":{"us":9000}},"service":{"name":"web"},"event":{"outcome":"success"}}`,
		`{"@timestamp":"2023-11-14T22:13:20.001Z","trace.id":"` + id + `","transaction.id":"a","parent.id":"a","span.id":"b","span.name":"SELECT",` +
			`"span.type":"db","span.db.instance":"shop","span.duration.us":7000,"service.name":"db","event.outcome":"failure"}`,
	}
	for name, data := range map[string]string{
		"Datadog's agent": `[[{"trace_id":18446744073709551615,"span_id":10,"parent_id":0,"name":"http.request","resource":"GET /cart","service":"web","type":"web",` +
			`"start":1700000000000000000,"duration":9000000,"error":0,"meta":{"_dd.p.tid":"0000000000000abc"},"metrics":{"_sampling_priority_v1":1}},` +
			`{"trace_id":18446744073709551615,"span_id":11,"parent_id":10,"name":"pg.query","resource":"SELECT","service":"db","type":"sql",` +
			`"start":1700000000001000000,"duration":7000000,"error":1,"meta":{"error.message":"locked","db.instance":"shop"}}]]`,
		"Datadog's search": `{"data":[{"id":"AA","type":"spans","attributes":{"trace_id":"` + id + `","span_id":"10","parent_id":"0","resource_name":"GET /cart","service":"web","type":"web",` +
			`"start_timestamp":"2023-11-14T22:13:20Z","end_timestamp":"2023-11-14T22:13:20.009Z","status":"ok"}},` +
			`{"id":"AB","type":"spans","attributes":{"trace_id":"` + id + `","span_id":"11","parent_id":"10","resource_name":"SELECT","operation_name":"pg.query","service":"db","status":"error","tags":["env:prod","db.instance:shop"],` +
			`"start_timestamp":"2023-11-14T22:13:20.001Z","end_timestamp":"2023-11-14T22:13:20.008Z","error":{"type":"Busy"},"custom":{"duration":7000000,"span":{"kind":"client"},"error":{"message":"locked"}}}}],"meta":{"status":"done"}}`,
		"Datadog's CSV": "Date,Service,Resource,Duration,Status Code,Status,Trace ID,Span ID,Parent ID,@span.kind,@error.message,db.instance\n" +
			"2023-11-14T22:13:20.000Z,web,GET /cart,9ms,200,ok," + id + ",10,0,server,,\n2023-11-14T22:13:20.001Z,db,SELECT,7.00ms,500,error," + id + ",11,10,client,locked,shop\n",
		"Elastic's hits":      hits(elastic...),
		"Elastic's documents": strings.Join(elastic, "\n"),
		"Elastic's intake": `{"metadata":{"service":{"name":"web","agent":{"name":"go"}}}}` + "\n" +
			`{"transaction":{"id":"a","trace_id":"` + id + `","name":"GET /cart","type":"request","timestamp":1700000000000000,"duration":9.0,"outcome":"success"}}` + "\n" +
			`{"metadata":{"service":{"name":"db"}}}` + "\n" +
			`{"span":{"id":"b","transaction_id":"a","parent_id":"a","trace_id":"` + id + `","name":"SELECT","type":"db","timestamp":1700000000001000,"duration":7,"outcome":"failure","context":{"db":{"instance":"shop"}}}}` + "\n" +
			`{"error":{"id":"e","trace_id":"` + id + `","parent_id":"b","transaction_id":"a","timestamp":1700000000002000,"exception":{"message":"locked"}}}` + "\n",
		"Jaeger's hits":      hits(jaegerRoot, jaegerChild),
		"Jaeger's documents": jaegerRoot + "\n" + jaegerChild,
		"Jaeger's api_v2": `{"result":{"spans":[{"traceId":"AAAAAAAACrz//////////w==","spanId":"AAAAAAAAAAo=","operationName":"GET /cart","startTime":"2023-11-14T22:13:20Z","duration":"0.009s",` +
			`"tags":[{"key":"span.kind","vStr":"server"}],"process":{"serviceName":"web"}},` +
			`{"traceId":"AAAAAAAACrz//////////w==","spanId":"AAAAAAAAAAs=","operationName":"SELECT","references":[{"traceId":"AAAAAAAACrz//////////w==","spanId":"AAAAAAAAAAo="}],` +
			`"startTime":"2023-11-14T22:13:20.001Z","duration":"0.007s","tags":[{"key":"span.kind","vStr":"client"},{"key":"error","vType":"BOOL","vBool":true},{"key":"db.instance","vStr":"shop"}],` +
			`"logs":[{"timestamp":"2023-11-14T22:13:20.002Z","fields":[{"key":"error.object","vStr":"locked"}]}],"process":{"serviceName":"db"}}]}}`,
	} {
		t.Run(name, func(t *testing.T) {
			s := readWith(t, data, Options{Export: true, chunkSize: 97})
			if s.Len() != 2 {
				t.Fatal(dump(s))
			}
			got := fmt.Sprintln(s.TraceID(0), s.Ops, s.ids, s.Start, s.Dur, s.Parent, s.Flags, s.Message(1), s.Quality.Lost())
			want := fmt.Sprintln(id, "[{db SELECT} {web GET /cart}] [{10 0} {11 10}] [1700000000000000000 1700000000001000000] [9000000 7000000] [-1 0]",
				[]Flags{Flags(Server), Flags(Client) | Failed}, "locked 0")
			if got != want {
				t.Errorf("\n got %swant %s", got, want)
			}
			if attrs := slices.Concat(s.Recorded(1)); !slices.Contains(attrs, Attribute{Key: "db.instance", Value: "shop"}) {
				t.Errorf("the attributes are %v", attrs)
			}
			if _, found := s.FindTrace("18446744073709551615"); !found {
				t.Error("the trace is not found by its decimal id")
			}
		})
	}
}

func TestElasticsErrorsMayComeInAFileOfTheirOwn(t *testing.T) {
	const common = `{"@timestamp":"2023-11-14T22:13:20Z","trace.id":"1","service.name":"web","transaction.id":"a",`
	var paths []string
	for n, data := range []string{
		common + `"processor.event":"error","error.log.message":"locked"}`,
		common + `"transaction.name":"get","transaction.duration.us":5,"event.outcome":"failure"}` + common + `"processor.event":"log","message":"hello"}`,
	} {
		paths = append(paths, filepath.Join(t.TempDir(), "docs.ndjson"))
		if err := os.WriteFile(paths[n], []byte(data), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	s, err := Read(t.Context(), paths, Options{})
	if err != nil {
		t.Fatal(err)
	}
	if s.Len() != 1 || s.Message(0) != "locked" || s.Quality.Lost() != 0 {
		t.Errorf("message %q, %+v", s.Message(0), s.Quality)
	}
}
