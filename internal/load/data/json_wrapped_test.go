package data

import (
	"fmt"
	"strings"
	"testing"
)

func TestRowsMayBeWrappedInAnObject(t *testing.T) {
	for content, want := range map[string]string{
		`{"total": 2, "users": [{"name": "a"}, {"name": "b"}]}`:                        "[[a] [b]]",
		`{"data": {"users": [ {"name": "a"} ]}, "links": [{"rel": "next"}], "n": [1]}`: "[[a]]",
		`{"name": "team", "users": [{"name": "a"}]}`:                                   `[[team [{"name":"a"}]]]`,
		`{"users": [{"name": "a"}], "admins": [{"name": "b"}]}`:                        ":1: each of users",
		"{\"users\": [\n{\"name\": \"a\"},\n{\"nome\": \"b\"}]}":                       `:3: no column "name"`,
	} {
		table, err := read(t, content, "name")
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(allRows(table))
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: %s", content, got)
		}
	}
}
