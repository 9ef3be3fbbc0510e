package source

import (
	"slices"
	"testing"
)

func TestChangedRangesHoldTheHeadingsAroundAChange(t *testing.T) {
	for name, c := range map[string]struct {
		diff string
		isGo bool
		want [][2]int
	}{
		"a closure and what holds it, but not its neighbour": {
			" function a() {\n   f(() => {\n     x\n   })\n   g(() => {\n     x\n+    y\n   })\n }\n", false, [][2]int{{1, 1}, {5, 5}, {7, 7}},
		},
		"a removed line": {" def a():\n   x\n \n def b():\n   x\n-  y\n", false, [][2]int{{4, 4}}},
		"a decorator and a long signature": {
			" @route\n def a(\n   b,\n ):\n   x\n+  y\n\\ No newline at end of file\n", false, [][2]int{{1, 2}, {6, 6}},
		},
		"a Go function's first statements": {" func a() {\n \tx\n \ty\n \tz\n+\tw\n }\n", true, [][2]int{{1, 3}, {5, 5}}},
		"a comment":                        {" function a() {\n+  // x\n }\n", false, nil},
	} {
		if got := changedRanges(c.diff, c.isGo); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
