package promises

import (
	"fmt"
	"strings"
	"testing"
)

func TestDocumentedJSONFieldsAreKept(t *testing.T) {
	eachList(t, "fields.txt", func(t *testing.T, r release, lines []string) {
		expectKept(t, missingFields(newShell(t, r), lines))
	})
}

func TestJSONFieldsGuardCanFail(t *testing.T) {
	expectBroken(t, missingFields(newShell(t, firstRelease), []string{
		`.a[].kept:number .a[].renamed:number .a[].retyped:number | echo '{"a": [{"kept": 1, "added": 1, "retyped": "1"}]}'`,
		".a:array | echo a page",
	}), "lacks .a[].renamed:number", "lacks .a[].retyped:number", "no JSON document")
}

// missingFields runs each line's command, whose output must have the line's fields. It may have any others.
func missingFields(s *shell, lines []string) (broken []string) {
	outcomes := map[string]outcome{} // many lines share a command
	for _, line := range lines {
		c := columns(s.t, line, 2)
		got, ran := outcomes[c[1]]
		if !ran {
			got = s.run(c[1])
			outcomes[c[1]] = got
		}
		printed, ok := parseDocument(got.stdout)
		if !ok {
			broken = append(broken, fmt.Sprintf("%s printed no JSON document:\n%s", c[1], got.output()))
			continue
		}
		has := map[string]bool{}
		for path, value := range printed {
			has[fieldAt(path)+":"+jsonType(value)] = true
		}
		for _, field := range strings.Fields(c[0]) {
			if !has[field] {
				broken = append(broken, c[1]+" lacks "+field)
			}
		}
	}
	return broken
}
