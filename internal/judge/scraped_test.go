package judge

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/slo"
	"github.com/perfcage/perfcage/test/madeup"
)

const met, missed, undecided = "met", "missed", "undecided"

type scrapedCase struct {
	slo, outcome string
	observed     float64 // zero is not checked
	note         string
}

func holdScraped(t *testing.T, dir string, cases ...scrapedCase) {
	t.Helper()
	for _, c := range cases {
		run, err := Open(t.Context(), dir, 0, c.slo)
		if err != nil {
			t.Fatal(err)
		}
		got, outcome := run.Results()[0], missed
		if got.Untrusted {
			outcome = undecided
		} else if got.Met {
			outcome = met
		}
		if outcome != c.outcome || math.Abs(got.Observed-cmp.Or(c.observed, got.Observed)) > 1e-9*c.observed ||
			!strings.Contains(got.Note, c.note) {
			t.Errorf("%s: %s at %v, %q; want %s at %v, %q", c.slo, outcome, got.Observed, got.Note, c.outcome,
				c.observed, c.note)
		}
	}
}

// pages stores a run of one process, with a page for each second.
func pages(t *testing.T, head string, each ...string) string {
	return madeup.Scraped(t, madeup.Publisher{Seconds: len(each) - 1, Page: func(_ string, second int) string {
		if each[second] == madeup.Down {
			return madeup.Down
		}
		return head + each[second]
	}})
}

const counter, gauge = "# TYPE c counter;", "# TYPE g gauge;"

func TestScrapedCounters(t *testing.T) {
	holdScraped(t,
		pages(t, counter, `c{k="a"} 100`, `c{k="a"} 110`, `c{k="a"} 120;c{k="b"} 40`, `c{k="a"} 130;c{k="b"} 60`),
		scrapedCase{"metric(c).per_op <= 3", met, 3, ""},
		scrapedCase{"metric(c).per_op < 3", missed, 3, ""},
		scrapedCase{`metric(c{k="b"}).rate < 21/s`, met, 20, ""},
		scrapedCase{`metric(c{k!="b"}).rate > 11`, missed, 10, ""},
		scrapedCase{"metric(c).per_op < 4 every 1s", missed, 5, "worst from 1s to 2s"},
		scrapedCase{"metric(c).max < 1", undecided, 0, "c is a counter, which has per_op and rate"},
		scrapedCase{`metric(c{k="z"}).rate < 1`, undecided, 0, `k is "a"`},
		scrapedCase{`metric(c{kk="a"}).rate < 1`, undecided, 0, `no label kk; it has "instance", "job", "k"`},
	)
	holdScraped(t, pages(t, "", "queries_total 0", "queries_total 20"),
		scrapedCase{"metric(queries_total).per_op < 3", met, 2, ""},
		scrapedCase{"metric(querys_total).per_op < 3", undecided, 0, "did you mean queries_total?"},
	)
}

func TestLossesNeverHelpAPass(t *testing.T) {
	const same = counter + "process_start_time_seconds 100;"
	for why, dir := range map[string]string{
		"went down at 2s": pages(t, counter, "c 100", "c 120", "c 5", "c 15"),
		"vanished":        pages(t, counter, `c 0;c{k="a"} 0`, `c 10;c{k="a"} 0`, "c 20", "c 30"),
		"was no number":   pages(t, counter, "c 0", "c 10", "c 30", "c NaN"),
		"before the load": pages(t, same, madeup.Down, "c 100", "c 110", "c 130"),
		"by the end":      pages(t, same, "c 0", "c 10", "c 30", madeup.Down),
		"reset meanwhile": pages(t, counter, "c 0", madeup.Down, "c 20", "c 30"),
		"count afresh at 2s": pages(t, counter, "c 0;process_start_time_seconds 1",
			"c 0;process_start_time_seconds 1", "c 9;process_start_time_seconds 9", "c 30;process_start_time_seconds 9"),
		"api was killed at 1s": killedAtOneSecond(t),
	} {
		holdScraped(t, dir,
			scrapedCase{"metric(c).per_op < 100", undecided, 1, why},
			scrapedCase{"metric(c).per_op < 100 every 1s", undecided, 0, ""},
			scrapedCase{"metric(c).per_op < 0.9", missed, 1, why},
			scrapedCase{"metric(c).per_op > 0.9", met, 1, why},
			scrapedCase{"metric(c).per_op > 2", undecided, 1, why},
		)
	}
	holdScraped(t, pages(t, same, "c 0", madeup.Down, "c 20", "c 30"), scrapedCase{"metric(c).per_op < 2", met, 1, ""})
	holdScraped(t, pages(t, counter, "c 900", "c 10", "c 910", "c 20", "c 920"),
		scrapedCase{"metric(c).rate > 100", undecided, 0, "each worker"})
	holdScraped(t, pages(t, gauge, "g 1", madeup.Down, "g 7", "g 1"),
		scrapedCase{"metric(g).max < 100", undecided, 7, "failed at 1s (status 503)"},
		scrapedCase{"metric(g).mean < 100", undecided, 0, "failed at 1s"},
		scrapedCase{"metric(g).max < 5", missed, 7, ""},
	)
	holdScraped(t, pages(t, "", madeup.Down, madeup.Down),
		scrapedCase{"metric(g).max < 5", undecided, 0, "scrape of api failed: status 503"})
}

func killedAtOneSecond(t *testing.T) string {
	return madeup.Scraped(t, madeup.Publisher{
		Seconds: 3, Page: func(_ string, second int) string { return fmt.Sprint(counter, "c ", 10*second) },
		Edit: func(run *artifacts.Run) {
			run.Faults = []artifacts.Fault{{At: 2 * time.Second, Action: "restart", Process: "api"}}
		},
	})
}

func TestScrapedGaugesOfReplicas(t *testing.T) {
	depths := map[string][]int{"api-1": {0, 10, 2, 0}, "api-2": {0, 2, 6, 0}, "api-3": nil}
	publisher := madeup.Publisher{Seconds: 3, Replicas: []string{"api-1", "api-2"},
		Page: func(replica string, second int) string {
			if depths[replica] == nil {
				return madeup.Down
			}
			return fmt.Sprint("# TYPE queue_bytes gauge;queue_bytes ", depths[replica][second]<<20)
		}}
	holdScraped(t, madeup.Scraped(t, publisher),
		scrapedCase{"metric(queue_bytes).max < 13M", met, 12 << 20, ""},
		scrapedCase{"metric(queue_bytes).mean < 9M", missed, 10 << 20, ""},
		scrapedCase{`metric(queue_bytes{job="api",instance="api-2"}).max < 7M`, met, 6 << 20, ""},
		scrapedCase{"metric(queue_bytes).per_op < 1", undecided, 0, "is a gauge, which has max and mean"},
	)
	publisher.Replicas = append(publisher.Replicas, "api-3")
	holdScraped(t, madeup.Scraped(t, publisher),
		scrapedCase{"metric(queue_bytes).max < 13M", undecided, 0, "api-3 failed"},
		scrapedCase{`metric(queue_bytes{instance!="api-3"}).max < 13M`, met, 0, ""},
	)
}

func TestGaugeOfARestingSystemIsLeftOut(t *testing.T) {
	holdScraped(t, madeup.Scraped(t, madeup.Publisher{
		Seconds: 4, Page: func(_ string,
			second int) string {
			return fmt.Sprint(gauge, "g ", []int{0, 8, 0, 6, 0}[second])
		},
		Edit: func(run *artifacts.Run) {
			run.Slices = []artifacts.Window{{Start: 1500 * time.Millisecond, End: 2500 * time.Millisecond},
				{Start: 3500 * time.Millisecond, End: 4500 * time.Millisecond}}
		},
	}), scrapedCase{"metric(g).mean < 5", missed, 7, ""})
}

func TestScrapedHistogram(t *testing.T) {
	page := func(a, b, c, all int, sum float64) string {
		return fmt.Sprintf(`h_seconds_bucket{le="0.01"} %d;h_seconds_bucket{le="0.07"} %d;h_seconds_bucket{le="1.0"} %d;`+
			`h_seconds_bucket{le="+Inf"} %d;h_seconds_count %[4]d;h_seconds_sum %v`, a, b, c, all, sum)
	}
	for _, head := range []string{"# TYPE h_seconds histogram;", ""} {
		holdScraped(t, pages(t, head, page(0, 0, 500, 500, 400), page(50, 90, 599, 600, 405)),
			scrapedCase{"metric(h_seconds).p70 < 70ms", met, 40e6, ""},
			scrapedCase{"metric(h_seconds_bucket).p90 < 0.07", met, 0.07, ""},
			scrapedCase{"metric(h_seconds).p70 < 50ms", undecided, 40e6, "between 10ms and 70ms"},
			scrapedCase{"metric(h_seconds).p70 <= 10ms", missed, 40e6, ""},
			scrapedCase{"metric(h_seconds).p99.9 < 5s", undecided, 1e9, "above the last bucket"},
			scrapedCase{"metric(h_seconds).max < 1s", missed, 1e9, ""},
			scrapedCase{"metric(h_seconds).mean < 60ms", met, 50e6, ""},
			scrapedCase{`metric(h_seconds_bucket{le="1"}).per_op > 9`, met, 9.9, ""},
			scrapedCase{"metric(h_seconds).rate < 1", undecided, 0, "h_seconds_count or h_seconds_sum"},
		)
	}
	holdScraped(t, pages(t, "", page(9, 9, 9, 9, 1), page(9, 9, 9, 9, 1)),
		scrapedCase{"metric(h_seconds).p50 < 1s", undecided, 0, "no observation"})
	holdScraped(t, pages(t, "", page(9, 9, 9, 9, 1), page(1, 1, 1, 1, 0), page(5, 5, 5, 5, 0)),
		scrapedCase{"metric(h_seconds).p50 < 1s", undecided, 0, "went down"},
		scrapedCase{"metric(h_seconds).mean < 1s", undecided, 0, "went down"},
	)
}

func TestScrapedSummary(t *testing.T) {
	holdScraped(t, pages(t, "# TYPE s_seconds summary;",
		`s_seconds{k="a",quantile="0.99"} NaN;s_seconds_count{k="a"} 0;s_seconds_sum{k="a"} 0`,
		`s_seconds{k="a",quantile="0.99"} 0.02;s_seconds_count{k="a"} 5;s_seconds_sum{k="a"} 0.05;`+
			`s_seconds{k="b",quantile="0.99"} 0.04;s_seconds_count{k="b"} 5;s_seconds_sum{k="b"} 0.15`),
		scrapedCase{`metric(s_seconds{k="a"}).p99 < 30ms`, met, 20e6, ""},
		scrapedCase{"metric(s_seconds).p99 < 50ms", met, 40e6, ""},
		scrapedCase{"metric(s_seconds).p99 < 30ms", undecided, 0, "between 20ms and 40ms"},
		scrapedCase{"metric(s_seconds).mean < 15ms", missed, 20e6, ""},
		scrapedCase{"metric(s_seconds).p95 < 1s", undecided, 0, "only its mean and p99"},
	)
}

func TestCutOffMetricsAreKnown(t *testing.T) {
	dir := pages(t, counter, "c 0", "c 1", "c 900")
	path := filepath.Join(dir, artifacts.MetricsFile)
	whole, _ := os.ReadFile(path)
	for _, damaged := range []string{"", string(whole[:len(whole)-5]),
		strings.Replace(string(whole), "[[0,", "[[7,", 1)} {
		if err := os.WriteFile(path, []byte(damaged), 0o666); err != nil {
			t.Fatal(err)
		}
		holdScraped(t, dir, scrapedCase{"metric(c).per_op < 1", undecided, 0, "metrics.jsonl is cut off or damaged"})
	}
}

// Whatever is lost of a system that restarts and fails to answer at random, the truth stays within the figure's range.
func TestTheTruthLiesInTheRange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const seconds = 8
	for range 150 {
		var each []string
		var value, rises, peak, started int
		for second := range seconds + 1 {
			rise, depth := random.IntN(50), random.IntN(100)
			if random.IntN(12) == 0 {
				value, started = 0, 10*second
			}
			value, rises, peak = value+rise, rises+rise*min(second, 1), max(peak, depth)
			page := fmt.Sprintf("%sc %d;%sg %d;process_start_time_seconds %d", counter, value, gauge, depth, 1+started)
			each = append(each, []string{page, madeup.Down,
				counter + gauge + "process_start_time_seconds 0"}[max(0, random.IntN(20)-17)])
		}
		run, err := Open(t.Context(), pages(t, "", each...), 0)
		if err != nil {
			t.Fatal(err)
		}
		// A series that is absent from the first scrape is taken to begin at zero, as a labelled one does.
		for text, truth := range map[string]float64{"metric(c).rate < 1": float64(rises) / seconds,
			"metric(g).max < 1": float64(peak)} {
			o, _ := slo.Parse(text)
			if f := run.Scraped(o); f.N > 0 && !strings.HasSuffix(each[0], " 0") && (truth < f.Low || truth > f.High) {
				t.Fatalf("%s is %v, outside %+v, in %q", text, truth, f, each)
			}
		}
	}
}
