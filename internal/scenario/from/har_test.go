package from

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/perfcage/perfcage/perf"
)

func fixture(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestARecordingKeepsThePagesOwnRequests(t *testing.T) {
	written, _ := loaded(t, fixture(t, "shop.har"))
	holds(t, written.Notes[0], "6 of 9", "1 failed, 2 not HTTP, 1 preflight, 1 static, 1 to other sites")
	holds(t, string(written.YAML), "accept-encoding: br", "again: If-None-Match", "think: 150ms", "users: {count: ", "name: post_notes", "status: 404", "form:", "multipart:")
	lacks(t, string(written.YAML), "recorded-", "authority", "if-none-match", "connection", "sid=", "think: 10ms")
}

func TestALongPauseIsCappedAndASubdomainIsThePagesOwn(t *testing.T) {
	har := strings.NewReplacer("00:00.200", "09:00.200", "www.shop.test/notes", "api.shop.test/notes", "404", "304").Replace(fixture(t, "shop.har"))
	written, _ := loaded(t, har)
	holds(t, string(written.YAML), "think: 5s", "http://api.shop.test/notes")
	lacks(t, string(written.YAML), "expect:")
}

func TestACapturedTokenIsReplacedWhereNoNameGivesItAway(t *testing.T) {
	written, _ := loaded(t, strings.Replace(fixture(t, "shop.har"), "/notes", "/notes/of-recorded-bearer", 1))
	holds(t, string(written.YAML), "/notes/of-${var.jwt}")
}

func TestARecordingWithoutCookiesOrColonsInItsZonesKeepsUsersAndPauses(t *testing.T) {
	written, _ := loaded(t, strings.NewReplacer("cookie", "sec-gpc", `Z"`, `+0100"`).Replace(fixture(t, "shop.har")))
	holds(t, string(written.YAML), "users: {count: ", "think: 150ms")
}

func TestAReplaySendsTheLiveSessionAndNotTheRecordedOne(t *testing.T) {
	var mu sync.Mutex
	var arrived []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body []byte
		switch r.Method + r.URL.Path {
		case "GET/login":
			w.Header().Set("Set-Cookie", "sid=live-session")
			w.Header().Set("Content-Type", "text/html")
			fmt.Fprint(w, `<input value="live+csrf" type="hidden" name="_csrf">`)
		case "POST/login":
			body, _ = io.ReadAll(r.Body)
			fmt.Fprint(w, `{"auth": {"jwt": "live-bearer"}}`)
		default:
			if file, header, err := r.FormFile("doc"); err == nil {
				body, _ = io.ReadAll(io.MultiReader(strings.NewReader(header.Filename+":"), file))
			}
			w.WriteHeader(http.StatusNotFound)
		}
		mu.Lock()
		defer mu.Unlock()
		arrived = append(arrived, strings.Join([]string{r.URL.Path, r.Header.Get("Cookie"), r.Header.Get("Authorization"), string(body)}, "|"))
	}))
	defer server.Close()

	// The pauses go, so that the test does not wait. The recorded authority moves with the URLs, since it decides the cookies.
	authority := strconv.Quote(server.Listener.Addr().String())
	har := strings.NewReplacer("http://www.shop.test", server.URL, `"www.shop.test"`, authority,
		`"time": 20`, `"time": 2000`).Replace(fixture(t, "shop.har"))
	_, s := loaded(t, har)
	s.Load.Rate, s.Load.Duration, s.Load.Count, s.Load.Users.Count, s.SLOs = 0, 0, 1, 1, nil
	if _, err := perf.Run(t.Context(), s, perf.Options{Uncapped: true, Artifacts: t.TempDir(), Lock: t.TempDir()}); err != nil {
		t.Fatal(err)
	}
	want := []string{
		"/login|consent=cookie_consent||",
		"/login|consent=cookie_consent; sid=live-session||_csrf=live%2Bcsrf&user=ann+lee&password=password&note=%24%7Benv.HOME%7D",
		"/notes|sid=live-session|Bearer live-bearer|a.txt:hello",
	}
	mu.Lock()
	defer mu.Unlock()
	if !slices.Equal(arrived, want) {
		t.Errorf("got  %q\nwant %q", arrived, want)
	}
}

func TestTheIDOfWhatARequestMadeIsCaptured(t *testing.T) {
	const made, old = "ca873878-8a82-4e1b", "0b1c2d3e-4f50-6172"
	call := func(method, path, reply string) string {
		return fmt.Sprintf(`{"request": {"method": %q, "url": "http://a.test%s"}, "response": {"status": 200, "content": {"text": %q}}}`, method, path, reply)
	}
	written, _ := loaded(t, `{"log": {"entries": [`+strings.Join([]string{
		call("POST", "/orders", `{"orderId": "`+made+`"}`), call("GET", "/orders", `[{"id": "`+old+`"}, {"id": "`+made+`"}]`),
		call("GET", "/orders/"+made, ""), call("GET", "/orders/"+old, ""),
	}, ",")+`]}}`)
	holds(t, string(written.YAML), "json: orderId", "/orders/${var.orderId}", old)
	lacks(t, string(written.YAML), made)
}
