package ci

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"
)

func TestJUnitGivesNoTwoCasesOneName(t *testing.T) {
	var b strings.Builder
	err := JUnit(&b, []Result{
		{Name: "api", Checks: []Check{{Name: "p50"}, {Name: "p50 (2)"}, {Name: "p50"}, {Name: "verdict"}}, Status: Failed},
		{Name: "api", Checks: []Check{{Name: "p50"}}},
	})
	var doc junitSuites
	if err != nil || xml.Unmarshal([]byte(b.String()), &doc) != nil {
		t.Fatalf("%v\n%s", err, &b)
	}
	var got []string
	for _, suite := range doc.Suites {
		for _, c := range suite.Cases {
			got = append(got, c.Class+"/"+c.Name)
		}
	}
	if want := []string{"api/p50", "api/p50 (2)", "api/p50 (3)", "api/verdict", "api/verdict (2)", "api (2)/p50"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
