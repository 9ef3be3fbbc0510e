package promql

import (
	"strings"
	"testing"
)

func TestMatchers(t *testing.T) {
	labels := map[string]string{"code": "503", "route": `/a,"b"}`, "le": "1"}
	for text, want := range map[string]bool{
		`x`: true, `x{}`: true, `x{code="503"}`: true, `x { code = '503' , }`: true, "x{code=`503`}": true,
		`x{code!="503"}`: false, `x{code=~"5.."}`: true, `x{code=~"5"}`: false, `x{code=~"2..|50"}`: false, `x{code!~"2.."}`: true,
		`x{absent=""}`: true, `x{absent!=""}`: false, `x{absent!~".+"}`: true,
		`x{route="/a,\"b\"}",code="503"}`: true, `x{route=~".*",code="200"}`: false, `x{le="1.0"}`: true,
	} {
		s, err := Parse(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		again, err := Parse(s.String())
		for _, s := range []Selector{s, again} {
			if got := s.Matches(func(name string) string { return labels[name] }); got != want || err != nil {
				t.Errorf("%s, as %s: %v, %v", text, s, got, err)
			}
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		``: "write metric(NAME)", `sum(x)`: "no function", `x[1m]`: "no function or range", `x{code=500}`: `write label="value"`,
		`x{a="1" b="2"}`: "commas between", `x{a=~"("}`: "the label a", `x{a=~"b)|(c"}`: "the label a", `x{a=~"\d"}`: `write a backslash as \\`,
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v; want %q", text, err, want)
		}
	}
}
