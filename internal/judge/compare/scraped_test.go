package compare

import (
	"fmt"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/judge/report"
	"github.com/perfcage/perfcage/test/madeup"
)

func TestGatesOnTheSystemsOwnMetrics(t *testing.T) {
	for name, c := range map[string]struct {
		gate       string
		base, head [3]int // the counter at each scrape; -1 fails
		verdict    report.Verdict
		says       string
	}{
		"alike": {"per_op +10%", [3]int{0, 20, 40}, [3]int{5, 25, 45}, report.NoChange, ""},
		"more": {"per_op +10%", [3]int{0, 20, 40}, [3]int{0, 30, 60}, report.Regression,
			"2 to 3"},
		"less, where more is better": {"rate -10%", [3]int{0, 30, 60}, [3]int{0, 20, 40}, report.Regression,
			"30/s to 20/s"},
		"zero on both sides":           {"per_op +10%", [3]int{}, [3]int{}, report.NoChange, ""},
		"from zero, past a loose gate": {"per_op +300%", [3]int{}, [3]int{0, 20, 40}, report.Regression, "0 to 2"},
		"a reset in head is no pass": {"per_op +10%", [3]int{0, 20, 40}, [3]int{0, 40, 5}, report.Invalid,
			"went down"},
		"nor is a failed scrape": {"per_op +10%", [3]int{0, 20, 40}, [3]int{0, 20, -1}, report.Invalid,
			"status 503"},
		"a bound that is far worse": {"per_op +10%", [3]int{0, 20, 40}, [3]int{0, 400, -1}, report.Regression,
			"2 to 20"},
		"a loss in the base is no alarm": {"per_op +10%", [3]int{0, 20, -1}, [3]int{0, 20, 40}, report.Invalid,
			"only a bound"},
		"a wrong use is named": {"max +10%", [3]int{0, 20, 40}, [3]int{0, 20, 40}, report.Invalid,
			"c is a counter"},
	} {
		t.Run(name, func(t *testing.T) {
			g, err := gate.Parse("metric(c)."+c.gate, 0)
			if err != nil {
				t.Fatal(err)
			}
			var runs [2]*judge.Run
			for side, values := range [2][3]int{c.base, c.head} {
				runs[side], err = judge.Open(t.Context(),
					madeup.Scraped(t, madeup.Publisher{Seconds: 2, Page: func(_ string, second int) string {
						if values[second] < 0 {
							return madeup.Down
						}
						return fmt.Sprint("# TYPE c counter;c ", values[second])
					}}), 0)
				if err != nil {
					t.Fatal(err)
				}
			}
			rounds := New(Only(g))
			for range 4 {
				if err := rounds.Add(t.Context(), runs[0], runs[1]); err != nil {
					t.Fatal(err)
				}
			}
			var got report.Comparison
			if Summarise(&got, rounds.Rule(true), Only(g), 0); got.Verdict != c.verdict ||
				!strings.Contains(got.Summary, c.says) {
				t.Errorf("%s: %s; want %s, with %q", got.Verdict, got.Summary, c.verdict, c.says)
			}
		})
	}
}
