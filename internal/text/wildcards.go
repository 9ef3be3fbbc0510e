package text

import (
	"regexp"
	"strings"
)

// Wildcards returns a test for any of the patterns, in which * stands for any text. No patterns accept all.
func Wildcards(patterns ...string) func(string) bool {
	if len(patterns) == 0 {
		return func(string) bool { return true }
	}
	quoted := make([]string, len(patterns))
	for i, p := range patterns {
		quoted[i] = strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(p, "\uFFFD")), `\*`, ".*")
	}
	return regexp.MustCompile("(?s)^(?:" + strings.Join(quoted, "|") + ")$").MatchString
}
