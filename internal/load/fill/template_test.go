package fill

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"
)

// filled gives every reference the one value: as a setting for ${env...}, else from a data row.
func filled(t *testing.T, place Place, text, value string) string {
	template, err := Compile(text, place, func(ref string) (Source, error) {
		if strings.HasPrefix(ref, "env.") {
			return Source{Kind: Setting, Text: value}, nil
		}
		return Source{Kind: Column}, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return template.Fill(&Values{Row: []string{value}})
}

func TestAValueIsEscapedForItsPlace(t *testing.T) {
	for _, c := range []struct {
		place             Place
		text, value, want string
	}{
		{URL, "http://h/${data.v}/x?q=${data.v}", "a/b c&é", "http://h/a%2Fb%20c%26%C3%A9/x?q=a%2Fb%20c%26%C3%A9"},
		{URL, "http://h/a b/%2F/../é", "", "http://h/a%20b/%2F/../%C3%A9"},
		{URL, "${data.v}&n=${data.v}", "http://h/?a=1", "http://h/?a=1&n=http%3A%2F%2Fh%2F%3Fa%3D1"},
		{URL, "http://h${data.v}", "/a b?c=d\r\n", "http://h/a%20b?c=d%0D%0A"},
		{URL, "http://${data.v}/", "[::1]:80", "http://[::1]:80/"},
		{URL, "http://${data.v}.test/", "a@b/", "http://a%40b%2F.test/"},
		{URL, "http://h/${env.V}/x?k=${env.V}", "a/b", "http://h/a/b/x?k=a%2Fb"},
		{URL, "http://u:${env.V}@h/", "p@/:", "http://u:p%40%2F%3A@h/"},
		{Header, "Bearer ${data.v}", "a+/=\r\nX: y", "Bearer a+/=%0D%0AX: y"},
		{Cookie, "a=${data.v}", "1; admin=1", "a=1%3B admin=1"},
		{Cookie, "${env.V}", "a=1; b=2", "a=1; b=2"},
		{Metadata, "${data.v}", "é", "%C3%A9"},
		{JSON, `{"a\\":"\"${data.v}","b":${data.v}}`, "x\"\n", `{"a\\":"\"x\"\u000a","b":"x\"\u000a"}`},
		{JSON, `{"s":"${data.v}","n":${data.v}}`, "7", `{"s":"7","n":7}`},
		{JSON, `[${data.v}]`, "007", `["007"]`},
		{JSON, `[${data.v}]`, "1,2", `["1,2"]`},
		{JSON, `[${data.v}]`, "", `[""]`},
		{Form, "a=${data.v}&b=1", "x&y=z", "a=x%26y%3Dz&b=1"},
		{XML, `<a b="${data.v}"/>`, `"<&`, `<a b="&#34;&lt;&amp;"/>`},
		{Plain, "$${data.v} ${data.v}", "${data.w}", "${data.v} ${data.w}"},
	} {
		if got := filled(t, c.place, c.text, c.value); got != c.want {
			t.Errorf("%s with %q = %s, want %s", c.text, c.value, got, c.want)
		}
	}
}

func FuzzAValueNeverChangesTheStructure(f *testing.F) {
	for _, seed := range []string{"", `","admin":"1`, "a/../b?c#d", "\x00\r\n\xff", `\`, "1e5", "%41"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		u, err := url.Parse(filled(t, URL, "http://h/p/${data.v}?q=${data.v}", value))
		if err != nil || u.Path != "/p/"+value || len(u.Query()) != 1 || u.Query().Get("q") != value {
			t.Errorf("URL %v, %v", u, err)
		}
		if header := filled(t, Header, "${data.v}", value); !httpguts.ValidHeaderFieldValue(header) {
			t.Errorf("header %q", header)
		}
		var object map[string]json.RawMessage
		var s string
		body := filled(t, JSON, `{"s":"${data.v}","v":${data.v}}`, value)
		if json.Unmarshal([]byte(body), &object) != nil || len(object) != 2 ||
			json.Unmarshal(object["s"], &s) != nil || utf8.ValidString(value) && s != value {
			t.Errorf("body %s", body)
		}
	})
}
