package system

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
)

func published(t *testing.T, process, flags string) string {
	return fmt.Sprintf(`
processes:
  - name: api
    command: %s -listen ${self.addr} %s
    env: {DB_PASSWORD: wq7-zebra-4410}
    ready: {stable: 0}
    metrics: http://${self.addr}/metrics
`, binary(t, "./test/system/testdata/published"), flags) + process
}

func TestOwnMetricsOfReplicasAddUp(t *testing.T) {
	s := newAppSandbox(t)
	report := s.judge(published(t, `    replicas: 2
load:
  rate: 50
  count: 60
  warmup: 0
  mix: [{name: a, http: "http://${api-1.addr}/"}, {name: b, http: "http://${api-2.addr}/"}]
slos:
  - metric(queries_total{table="orders"}).per_op <= 3
  - metric(query_seconds).p99 < 50ms
  - metric(go_goroutines).max < 1000`, "-queries 3"), 0)
	if queries, took := report.SLOs[0], report.SLOs[1]; queries.Observed != 3 || took.N != 60 {
		t.Errorf("want 3 queries in each of 60 operations; got %+v and %+v", queries, took)
	}
	if stored := s.read(report.Dir, artifacts.MetricsFile); strings.Contains(stored, "zebra") {
		t.Error("a label's secret is stored")
	}
	s.run("check", report.Dir, "--slo", "metric(queries_total).per_op < 3").expect(1)
	s.run("check", report.Dir, "--slo", "metric(query_seconds).p99 < 40ms").expect(3, "between 25ms and 50ms")
}

func TestOwnMetricsInAComparison(t *testing.T) {
	const load = `load: {rate: 100, duration: 300ms, warmup: 0, http: "http://${api.addr}/"}`
	compare := func(t *testing.T, base, gate string) outcome {
		s := newAppSandbox(t)
		return s.run("compare", "--json", "--metric", gate,
			s.write("base.yaml", published(t, load, base)), s.write("head.yaml", published(t, load, "-queries 4")))
	}
	t.Run("a regression lists what moved", func(t *testing.T) {
		var c analyze.Comparison
		compare(t, "-queries 0", "metric(queries_total).per_op +10%").expect(1, "0 to 4").decode(&c)
		if !slices.ContainsFunc(c.Moved,
			func(m analyze.Move) bool { return m.Metric == "metric(queries_total).per_op" && m.Head == 4 }) {
			t.Errorf("%+v", c.Moved)
		}
	})
	t.Run("head alone does not pay for scrapes", func(t *testing.T) {
		var c analyze.Comparison
		compare(t, "-publish=false", "errors").expect(0, "scraped on neither side").decode(&c)
		if c.Run.MetricsLines > 0 {
			t.Error("a round that counts was scraped")
		}
	})
}

func TestAMetricNeedsAProcessThatIsScraped(t *testing.T) {
	s := newAppSandbox(t)
	s.run("run", s.write("s.yaml", plainAPI+`
load: {count: 1, http: "http://${api.addr}/"}
slos: ["metric(queue_depth).max < 5"]`)).expect(2, "give one the key metrics")
}
