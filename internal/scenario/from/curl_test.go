package from

import (
	"reflect"
	"testing"

	"github.com/perfcage/perfcage/perf"
)

func TestCurlOptionsBecomeTheRequest(t *testing.T) {
	type headers = map[string]string
	const at = "http://a.test"
	t.Chdir(t.TempDir())
	save(t, "fields", "a=1\n&b=2\n")
	form := []perf.Field{{Name: "a", Value: "1"}, {Name: "b", Value: "2"}}
	for command, want := range map[string]perf.HTTP{
		"curl -sSLkXDELETE --url https://a.test | jq .":    {URL: "https://a.test", Method: "DELETE", Redirects: 20, TLS: &perf.TLS{Insecure: true}},
		"curl -Ik --http2-prior-knowledge a.test":          {URL: at, Method: "HEAD", HTTP2: true},
		"curl a.test -d a=1 -d b=2":                        {URL: at, Method: "POST", Form: form},
		"curl a.test -d @fields":                           {URL: at, Method: "POST", Form: form},
		"curl a.test -d @- <<EOF\na=1&b=2\nEOF":            {URL: at, Method: "POST", Form: form},
		"curl -G 'a.test?x' --data-urlencode 'q=a&b' -dn=": {URL: at + "?x&q=a%26b&n="},
		"curl a.test -u me:pw":                             {URL: "http://${env.API_USER}:${env.API_PASSWORD}@a.test"},
		`curl "$BASE_URL/u/${ID}" -u me:pw`:                {URL: "${env.BASE_URL}/u/${env.ID}", Headers: headers{"Authorization": "Basic ${env.BASIC_AUTH}"}},
		`curl a.test -H "Authorization: Bearer $(login)"`:  {URL: at, Headers: headers{"Authorization": "Bearer ${env.OUTPUT}"}},
		"curl a.test -A me -e http://b.test --compressed -H 'If-None-Match: x' -H 'X-A: 1' -H 'x-a: 2'": {URL: at,
			Headers: headers{"User-Agent": "me", "Referer": "http://b.test", "Accept-Encoding": "gzip", "X-A": "1, 2"}},
		"curl a.test \\\n -H 'content-type: text/plain' \\\n --data-raw $'it\\'s\\r\\n\\u00e9 ${env.HOME}' ;": {URL: at, Method: "POST",
			Headers: headers{"content-type": "text/plain"}, Body: "it's\r\né $${env.HOME}"},
		`curl a.test --json "{\"n\": $N, \"key\": \"k\", \"max_tokens\": 4096}"`: {URL: at, Method: "POST",
			Headers: headers{"Content-Type": "application/json", "Accept": "application/json"}, Body: `{"n": ${env.N}, "key": "k", "max_tokens": 4096}`},
		`curl a.test -F 'a="1"' -F 'b=x;type=text/csv;filename=b.csv'`: {URL: at, Method: "POST",
			Multipart: []perf.Part{{Name: "a", Value: "1"}, {Name: "b", Value: "x", Filename: "b.csv", ContentType: "text/csv"}}},
	} {
		t.Run(command, func(t *testing.T) {
			_, s := loaded(t, command)
			got := s.Load.Target.(perf.HTTP)
			if len(got.Headers) == 0 {
				got.Headers = nil
			}
			got.Expect = perf.Match{}
			if !reflect.DeepEqual(got, want) {
				t.Errorf("got  %+v\nwant %+v", got, want)
			}
		})
	}
}

func TestSeveralCommandsAreAFlowWithDistinctNames(t *testing.T) {
	written, s := loaded(t, "export T=hunter2\ncurl -c jar a.test/orders/1 -H \"X-Token: $T\" &&\ncurl -b jar a.test/orders/2")
	if len(s.Load.Target.(perf.Flow)) != 2 || s.Load.Users == nil {
		t.Errorf("want two steps and users:\n%s", written.YAML)
	}
	holds(t, string(written.YAML), "name: get_orders\n", "name: get_orders_2\n", "X-Token: ${env.T}")
	lacks(t, string(written.YAML), "hunter2")
}
