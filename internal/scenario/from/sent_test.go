package from

import (
	"crypto/tls"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/perfcage/perfcage/perf"
)

// secrets are the values that the sources in these tests hold, by the variables that they become.
var secrets = map[string]string{
	"API_USER": "ann", "API_PASSWORD": "p@ss w:rd", "TOKEN": "t0ken", "PASSWORD": "s3cret", "COOKIE_A": "1", "COOKIE_B": "2", "ID": "17",
}

// A witness is two loopback servers, one with TLS, that keep what arrives.
type witness struct {
	plain, secure *httptest.Server
	mu            sync.Mutex
	arrived       []string
}

func newWitness(t *testing.T) *witness {
	w := &witness{}
	w.plain, w.secure = httptest.NewUnstartedServer(w), httptest.NewUnstartedServer(w)
	w.plain.Config.Protocols = &http.Protocols{}
	w.plain.Config.Protocols.SetHTTP1(true)
	w.plain.Config.Protocols.SetUnencryptedHTTP2(true)
	w.plain.Start()
	w.secure.EnableHTTP2 = true
	w.secure.TLS = &tls.Config{ClientAuth: tls.RequestClientCert, NextProtos: []string{"h2", "http/1.1"}}
	w.secure.StartTLS()
	t.Cleanup(w.plain.Close)
	t.Cleanup(w.secure.Close)
	return w
}

func (w *witness) ServeHTTP(reply http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Header.Set("Host", r.Host)
	if r.TLS != nil && len(r.TLS.PeerCertificates) > 0 {
		r.Header.Set("Client-Certificate", "given")
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.arrived = append(w.arrived, described(r.Method+" "+r.RequestURI+" "+r.Proto, r.Header, string(body)))
	switch {
	case r.URL.Path == "/moved":
		reply.Header()["Set-Cookie"] = r.URL.Query()["set"]
		http.Redirect(reply, r, "/here", http.StatusFound)
	case r.Header.Get("If-None-Match") != "":
		reply.WriteHeader(http.StatusNotModified)
	}
}

// take returns what has arrived since the last call.
func (w *witness) take() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	all := strings.Join(w.arrived, "\n\n")
	w.arrived = nil
	return all
}

// replay imports a source, sends it once, and returns the notes.
func (w *witness) replay(t *testing.T, source string) string {
	t.Helper()
	written, s := loadedWith(t, source, func(name string) string { return secrets[name] })
	if request, ok := s.Load.Target.(perf.HTTP); ok && strings.HasPrefix(source, "{") && request.HTTP2 {
		request.TLS = &perf.TLS{Insecure: true} // a recording does not say whom the browser trusted
		s.Load.Target = request
	}
	var shown strings.Builder
	verdict, err := perf.Once(t.Context(), s, perf.Options{Uncapped: true, Artifacts: t.TempDir(), Lock: t.TempDir()}, &shown)
	if err != nil || verdict != "pass" {
		t.Errorf("%s, %v\n%s\n%s", verdict, err, &shown, written.YAML)
	}
	return strings.Join(written.Notes, "\n")
}

var (
	escape = regexp.MustCompile(`%[[:xdigit:]]{2}`)
	// These follow from the client, from its build, or from the length of a boundary.
	incidental = regexp.MustCompile(`^(User-Agent: (curl/.*|perfcage)|Content-Length: .*|Connection: keep-alive|Expect: 100-continue)$`)
	encodings  = regexp.MustCompile(`^deflate, gzip.*`)
)

// described is a request, less what two faithful copies may differ in: the case of the target's escapes, the order
// of headers, the spaces between cookies, and the boundary between parts.
func described(first string, header http.Header, body string) string {
	lines := []string{escape.ReplaceAllStringFunc(first, strings.ToUpper)}
	if kind, parameters, _ := mime.ParseMediaType(header.Get("Content-Type")); kind == multipartType {
		header.Set("Content-Type", kind)
		reader := multipart.NewReader(strings.NewReader(body), parameters["boundary"])
		body = ""
		for p, err := reader.NextRawPart(); err == nil; p, err = reader.NextRawPart() {
			value, _ := io.ReadAll(p)
			body += fmt.Sprintln(p.Header, string(value))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		value := encodings.ReplaceAllString(strings.Join(header[name], ", "), "compressed")
		if name == "Cookie" {
			value = strings.ReplaceAll(strings.Join(header[name], ";"), " ", "")
		}
		if line := name + ": " + value; !incidental.MatchString(line) {
			lines = append(lines, line)
		}
	}
	return fmt.Sprintf("%s\n%q", strings.Join(lines, "\n"), body)
}

func same(t *testing.T, got, want string) {
	t.Helper()
	if got != want || want == "" {
		t.Errorf("the import sent\n%s\n\nand the original\n%s", got, want)
	}
}
