package target

import (
	"fmt"
	"net/http"
	"testing"
	"time"
)

func TestCookieDates(t *testing.T) {
	for _, date := range []string{
		"Thu, 05 Mar 1970 01:02:03 GMT", "Thursday, 05-Mar-70 01:02:03 GMT", "Thu Mar  5 01:02:03 1970", "5 march 1970 1:2:3", `"Thu, 5-MAR-1970 01:02:03 +0000"`, "1:02:03 5th Mar, 70",
	} {
		if got, ok := cookieDate(date); !ok || !got.Equal(time.Date(1970, 3, 5, 1, 2, 3, 0, time.UTC)) {
			t.Errorf("%s: %v, %v", date, got, ok)
		}
	}
	for _, date := range []string{"", "0", "31 Feb 2030 00:00:00", "5 Mar 2030", "5 Mar 1600 00:00:00", "5 Mar 2030 24:00:00"} {
		if got, ok := cookieDate(date); ok {
			t.Errorf("%s: %v", date, got)
		}
	}
}

func TestAJarAnswersForEachSiteAndPath(t *testing.T) {
	var j jar
	for _, c := range []struct{ url, host, sets, want string }{
		{"http://10.0.0.1/login", "www.shop.test", "a=1; Path=/; Domain=shop.test", "a=1"},
		{"http://10.0.0.1/cart", "api.shop.test", "", "a=1"},
		{"http://10.0.0.1/cart", "", "", ""},
		{"http://shop.test/%", "", "", "a=1"},
		{"http://shop.test.other/", "", "", ""},
		{"http://shop.co.uk/", "", "b=2; Path=/; Domain=co.uk", ""},
		{"http://shop.test/admin/login", "", `c="x y"`, `c="x y"; a=1`},
		{"http://shop.test/", "", "", "a=1"},
		{"http://shop.test/admin/", "", "a=; Path=/; Domain=shop.test; Max-Age=00", `c="x y"`},
	} {
		j.set([]byte(c.url), c.host, new(caller).parseCookies([]string{c.sets}))
		if got := string(j.appendCookies(nil, []byte(c.url), c.host)); got != c.want {
			t.Errorf("%+v: %s", c, got)
		}
	}
}

func TestACaptureTakesAParameterAndDecodes(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "x=a%2Fb+c")
		w.Header().Set("Next", "YS9iK2M")
		if r.URL.Path == "/" {
			http.Redirect(w, r, "/back?promo_code=no&code=a%2Fb%2Bc#code=no", http.StatusFound)
		}
		fmt.Fprint(w, "[", r.Header.Get("Got"), "]")
	})
	for i, from := range []Capture{{Header: "Location", Query: "code"}, {Query: "code"}, {Cookie: "x", Decode: "url"}, {Header: "Next", Decode: "base64"}} {
		flow := Flow{
			{Request: HTTP{URL: root, Redirects: min(i, 1), Expect: Match{Status: []int{200, 302}}}, Capture: map[string]Capture{"v": from}},
			{Request: HTTP{URL: root + "use", Headers: map[string]string{"Got": "${var.v}"}, Expect: Match{Contains: "[a/b+c]"}}},
		}
		if err := s.send(Workload{Target: flow}, 1); err != nil {
			t.Errorf("%+v: %v", from, err)
		}
	}
}
