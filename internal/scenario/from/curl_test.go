package from

import (
	"reflect"
	"strings"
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
			if got.Headers["Accept"] == "*/*" {
				delete(got.Headers, "Accept")
			}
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

func TestWhatACommandLosesIsSaid(t *testing.T) {
	t.Chdir(t.TempDir())
	save(t, "order.json", "{}")
	for arguments, want := range map[string]string{
		`--limit-rate 1k`: "--limit-rate is left out",
		`-H 'Transfer-Encoding: chunked' -H 'Expect: 100-continue' -d a`: "Transfer-Encoding",
		`-H 'Content-Length: 1' -d abc`:                                  "whole body is sent",
		`-A ''`:                                                          "without a User-Agent",
		`-X post`:                                                        "sent as POST",
		`-L -X PUT`:                                                      "browser's rules",
		`-L`:                                                             "cookie that a redirect sets",
		`-d a=%USER_ID%`:                                                 "sent as text",
		`--http2`:                                                        "http2: true",
		`-T order.json`:                                                  "sent as application/json",
		`-F a=1 -F b=2 -F a=3`:                                           "parts named a",
		`-F 'a=@order.json;filename='`:                                   "empty filename",
		`-F 'a=1;filename=x'`:                                            "had no Content-Type",
		`-d "$FIELDS"`:                                                   "percent-encoded",
		`-G -d 'a="b"'`:                                                  "percent-encoded",
		`|| curl b.test`:                                                 "is left out",
	} {
		written, _ := loaded(t, "curl a.test "+arguments)
		holds(t, strings.Join(written.Notes, "\n"), want)
	}
}

func TestAUnixSocketIsSeenFromTheScenariosFolder(t *testing.T) {
	written, err := convert("curl --unix-socket app.sock http://app/", "perf")
	if err != nil {
		t.Fatal(err)
	}
	holds(t, string(written.YAML), "socket: ../app.sock")
}

func TestSeveralCommandsAreAFlowWithDistinctNames(t *testing.T) {
	written, s := loaded(t, "export T=hunter2\ncurl -c jar a.test/orders/1 -H \"X-Token: $T\" &&\ncurl -b jar a.test/orders/2")
	if len(s.Load.Target.(perf.Flow)) != 2 || s.Load.Users == nil {
		t.Errorf("want two steps and users:\n%s", written.YAML)
	}
	holds(t, string(written.YAML), "name: get_orders\n", "name: get_orders_2\n", "X-Token: ${env.T}")
	lacks(t, string(written.YAML), "hunter2")
}
