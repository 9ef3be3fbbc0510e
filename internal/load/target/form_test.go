package target

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestFormArrivesAsWritten(t *testing.T) {
	var got url.Values
	s := serve(t, func(_ http.ResponseWriter, r *http.Request) { _ = r.ParseForm(); got = r.PostForm })
	s.write("rows.csv", "note\nä&b=c +%\n")
	form := []Field{{Name: "tag[]", Value: "a b"}, {Name: "tag[]", Value: "1+1=2&"}, {Name: "note", Value: "<${data.note}>"}, {Name: "raw", Value: "$${data.note}"}, {Name: "password", Value: "hunter 2222"}}
	err := s.send(Workload{Data: "rows.csv", Target: HTTP{URL: root, Form: form}}, 1)
	want := url.Values{"tag[]": {"a b", "1+1=2&"}, "note": {"<ä&b=c +%>"}, "raw": {"${data.note}"}, "password": {"hunter 2222"}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	if !slices.Contains(s.secrets, "hunter+2222") || slices.Contains(s.secrets, "a b") {
		t.Errorf("secrets: %q", s.secrets)
	}
}

func TestMultipartArrivesInOrder(t *testing.T) {
	var got []string
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		got = nil
		parts, err := r.MultipartReader()
		for err == nil {
			part, err := parts.NextPart()
			if err != nil {
				return
			}
			content, _ := io.ReadAll(part)
			got = append(got, fmt.Sprintf("%s|%s|%s|%s", part.FormName(), part.FileName(), part.Header.Get("Content-Type"), content))
		}
		w.WriteHeader(http.StatusBadRequest)
	})
	const picture = "\x89PNG\n${var.seq}\r\n--\x00"
	s.write("a.png", picture)
	s.write("rows.csv", "name\n\"x\"\"\ny\"\n")
	parts := []Part{{Name: "n", Value: "#${var.seq}"}, {Name: "picture", File: "a.png"}, {Name: "copy", Value: "text", Filename: "${data.name}"}}
	want := []string{"n|||#1", "picture|a.png|image/png|" + picture, "copy|x%22%0Ay|application/octet-stream|text"}
	for _, headers := range []map[string]string{nil, {"content-type": "multipart/form-data"}, {"Content-Type": "multipart/form-data; boundary=cut"}} {
		err := s.send(Workload{Data: "rows.csv", Target: HTTP{URL: root, Multipart: parts, Headers: headers}}, 2)
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("with %v got %q, %v", headers, got, err)
		}
	}
}

func TestMistakenBodiesAreRefused(t *testing.T) {
	s := serve(t, nil)
	for want, request := range map[string]HTTP{
		"together with body":       {Body: "x", Form: []Field{{Name: "a", Value: "b"}}},
		"multipart.f.file":         {Multipart: []Part{{Name: "f", File: "absent.png"}}},
		"both a file and a value":  {Multipart: []Part{{Name: "f", File: "a", Value: "b"}}},
		"drop that header":         {Multipart: []Part{{Name: "f"}}, Headers: map[string]string{"Content-Type": "text/plain"}},
		"lowest and the highest":   {Body: "${gen.int(9,1)}"},
		"is not a generated value": {Body: "${gen.uid}"},
		"cannot hold ${gen...}":    {BodyFile: "${gen.uuid}"},
	} {
		request.URL = root
		if err := s.send(Workload{Target: request}, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
