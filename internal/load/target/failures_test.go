package target

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/internal/load"
)

func TestFirstReplyOfEachFailureIsShown(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/0", "/1":
			w.WriteHeader(http.StatusUnprocessableEntity)
			_, _ = io.WriteString(w, "{\"error\":\n\"no sku\", \"token\": \"s3cr3t-value\", \"more\": \""+strings.Repeat("x", 9000)+"\"}")
		case "/2":
			w.Header().Set("Location", "/new?api_key=s3cr3t-value")
			w.WriteHeader(http.StatusMovedPermanently)
		case "/3":
			panic(http.ErrAbortHandler)
		}
	})
	target, err := s.open(Workload{Target: HTTP{URL: root + "${var.seq}"}})
	if err != nil {
		t.Fatal(err)
	}
	c := target.NewCaller()
	defer c.Close()
	for seq := range uint64(5) {
		_ = c.Call(t.Context(), load.Op{Seq: seq, Deadline: time.Now().Add(time.Minute)})
	}
	want := []string{`status 422, body {"error": "no sku", "token": `, "status 301, Location /new?api_key=", "lengthen its keep-alive"}
	if !slices.EqualFunc(s.warnings, want, strings.Contains) || strings.Contains(strings.Join(s.warnings, ""), "s3cr3t") {
		t.Errorf("got %q", s.warnings)
	}
}
