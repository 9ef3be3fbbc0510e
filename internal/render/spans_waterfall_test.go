package render

import (
	"strings"
	"testing"

	"github.com/perfcage/perfcage/analyze"
)

func TestAWaterfallHasEachSpansDetailsUnderIt(t *testing.T) {
	lines := strings.Split(waterfallText(false, &analyze.Waterfall{DurationNs: 9, Spans: []analyze.WaterfallSpan{
		{Name: "first", Message: "no\x1b[2J\n", Attributes: []analyze.Attribute{{Key: "user.id", Value: "7"}}, Events: []analyze.SpanEvent{{Name: "retry"}}},
		{Name: "second"},
	}}), "\n")
	for n, want := range []string{"first", "error: no", "user.id = 7", ": retry", "second"} {
		if line := lines[n+1]; !strings.Contains(line, want) || strings.Contains(line, "\x1b") {
			t.Errorf("line %d is %q, want %q in it", n+1, line, want)
		}
	}
}
