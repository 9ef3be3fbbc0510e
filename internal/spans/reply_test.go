package spans

import (
	"fmt"
	"strings"
	"testing"
)

func TestAPartialReplyIsDamageUnlessItsOtherPagesCameToo(t *testing.T) {
	const jaeger = `{"traceID":"1","spanID":"2","operationName":"a","startTime":1700000000000000,"duration":9,"process":{"serviceName":"web"}}`
	const elastic = `{"@timestamp":"2023-11-14T22:13:20Z","trace.id":"1","service.name":"web","span.id":"a","span.name":"get","span.duration.us":5}`
	const datadog = `{"data":[{"attributes":{"trace_id":"1","span_id":"2","resource_name":"a","service":"web","start_timestamp":"2023-11-14T22:13:20Z","custom":{"duration":5}}}],` +
		`"meta":{"request_id":"r","status":"done"%s}}`
	paged := fmt.Sprintf(datadog, `,"page":{"after":"x"}`)
	cases := map[string]Loss{
		paged: {Unbounded: true}, paged + fmt.Sprintf(datadog, ""): {}, paged + `{"data":[],"meta":{"request_id":"r","status":"done"}}`: {},
		fmt.Sprintf(datadog, `,"warnings":[{"detail":"slow index"}]`): {Unbounded: true},
	}
	for _, document := range []string{jaeger, elastic} {
		reply := func(more, total string) string {
			return `{"took":1,` + more + `"hits":{"total":` + total + `,"hits":[{"_source":` + document + `}]}}`
		}
		whole := reply(`"timed_out":false,"_shards":{"total":3,"failed":0},`, `{"value":1,"relation":"eq"}`)
		cases[whole], cases[reply("", `{"value":3}`)] = Loss{}, Loss{Unknown: 2}
		page := func(trace, total string) string { return strings.Replace(reply("", total), `:"1"`, `:"`+trace+`"`, 1) }
		cases[page("1", "3")+page("2", "3")+page("3", "3")] = Loss{}
		cases[page("1", "2")+page("1", "2")] = Loss{Unknown: 1}
		cases[page("1", "2")+page("2", "3")+page("3", "3")] = Loss{Unknown: 2}
		for _, partial := range []string{
			reply("", `{"value":1,"relation":"gte"}`), reply(`"_shards":{"failed":1},`, "1"), reply(`"terminated_early":true,`, "1"),
			`{"responses":[` + reply(`"timed_out":true,`, "1") + `]}`,
			`{"responses":[` + whole + `,{"error":{"root_cause":[{"reason":"no such index"}]},"status":404}]}`,
		} {
			cases[partial] = Loss{Unbounded: true}
		}
	}
	for data, want := range cases {
		for _, chunk := range []int{0, 61} {
			q := readWith(t, data, Options{chunkSize: chunk}).Quality
			if fmt.Sprint(q.Loss) != fmt.Sprint(want) || (len(q.Problems) > 0) != (want.Unbounded || want.Unknown > 0) {
				t.Errorf("%s: %+v, %q", data, q.Loss, q.Problems)
			}
		}
	}
}

func TestACompositeSpanCountsAsItsCalls(t *testing.T) {
	s := mustRead(t, `{"@timestamp":"2023-11-14T22:13:20Z","trace.id":"1","service.name":"web",`+
		`"span":{"id":"a","name":"q","duration":{"us":10},"composite":{"count":3,"sum":{"us":6}},"db":{"instance":"shop"}}}`)
	if got := fmt.Sprint(s.Dur, s.Start[2]-s.Start[0], len(s.Attrs(2)) > 0, s.Quality.ReusedIDs); got != "[2000 2000 2000] 8000 true 0" {
		t.Error(got)
	}
}

func TestNestedAttributesAndListsAreKept(t *testing.T) {
	for data, want := range map[string]string{
		`{"traceId":"1","spanId":"2","name":"a","startTimeUnixNano":1,"endTimeUnixNano":2,"attributes":[{"key":"m","value":{"kvlistValue":{"values":[{"key":"k","value":{"intValue":"3"}}]}}}]}`: "[{m [k=3]}]",
		`{"traceId":"1","spanId":"2","name":"a","startTimeUnixNano":1,"endTimeUnixNano":2,"attributes":{"m":{"k":3,"l":4}}}`:                                                                     "[{m [k=3,l=4]}]",
		`{"trace":"1","span":"2","name":"a","ts":1700000000,"dur_ms":1,"ids":[1,2],"events":[{"what":"retry"}],"attributes":[{"key":"k","value":"v"}]}`:                                          "[{ids [1,2]} {events.0.what retry} {k v}]",
	} {
		if own, _ := mustRead(t, data).Recorded(0); fmt.Sprint(own) != want {
			t.Errorf("%s: got %v", data, own)
		}
	}
}
