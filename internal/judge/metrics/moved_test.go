package metrics_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/metrics"
	"github.com/perfcage/perfcage/test/madeup"
)

func TestMovesStandOutFromNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var sides [2][]*metrics.Table
	for round := range 8 {
		side, noise := round%2, ""
		for i := range 300 {
			noise += fmt.Sprintf("noise_%d %v;", i, 100*(1+random.Float64()))
		}
		dir := madeup.Scraped(t, madeup.Publisher{Seconds: 2, Page: func(_ string, second int) string {
			page := noise + fmt.Sprintf(`queries_total{table="a"} %d;queries_total{table="b"} %d;`, 100*second,
				(10+90*side)*second) +
				fmt.Sprintf(`wait_seconds_count %d;wait_seconds_sum %v;`, 10*second, float64((1+side)*second)/10) +
				fmt.Sprintf(`peer_total{port="%d"} %d;build_info{side="%d"} 1;rare_total %d;`, round, 50*second, side,
					side*second) +
				fmt.Sprintf("go_a %d;go_b %[1]d;go_c %[1]d;", 1+50*side)
			if side == 1 {
				page += fmt.Sprint("retries_total ", 10*second)
			}
			return page
		}})
		run, err := judge.Open(t.Context(), dir, 0)
		if err != nil {
			t.Fatal(err)
		}
		sides[side] = append(sides[side], run.Scrapes())
	}
	var got []string
	for _, m := range metrics.Moved(sides) {
		got = append(got, m.Metric+" "+m.Unit.Format(m.Head))
	}
	want := []string{
		`metric(queries_total{table="b"}).per_op 10`, "metric(wait_seconds).mean 20ms", "metric(retries_total).per_op 1",
		"metric(go_a).mean 51", "metric(go_b).mean 51",
	}
	if !slices.Equal(got, want) {
		t.Errorf("%q; want %q", got, want)
	}
}
