package system

import (
	"os"
	"path/filepath"
	"testing"
)

// runExample judges the example's behaviour; the multiplier keeps the machine's speed out of it.
func (s *sandbox) runExample(path string) outcome {
	s.t.Helper()
	return s.run("run", "--json", "--multiplier", "20", path)
}

func example(name string) string { return filepath.Join(repository, "scenarios/examples", name) }

func TestExampleClusterRunsWholeTasksFromYAMLAlone(t *testing.T) {
	t.Parallel()
	report := newSandboxIn(t, "EXAMPLES").runExample(example("cluster.yaml")).report(0)
	if calls := result(t, report, "span(call)"); report.Load.OK != 300 || calls.Observed != 4 || len(report.Profiles) == 0 {
		t.Errorf("%d tasks, %v calls in each, %d profiles; want 300, 4 and some", report.Load.OK, calls.Observed, len(report.Profiles))
	}
}

func TestExampleNginxServesAMix(t *testing.T) {
	t.Parallel()
	report := newSandboxIn(t, "EXAMPLES", "/usr/sbin/nginx").runExample(example("nginx.yaml")).report(0)
	if len(report.Operations) != 3 || report.Load.OK < 1000 {
		t.Errorf("want three kinds of request and about 1,500 in all; got %+v", report.Operations)
	}
}

func TestExampleShopPassesAndItsNPlusOneVariantFails(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		nPlusOne string
		code     int
		queries  float64
	}{{"0", 0, 2}, {"1", 1, 11}} {
		t.Run("N_PLUS_ONE="+c.nPlusOne, func(t *testing.T) {
			t.Parallel()
			s := newSandboxIn(t, "EXAMPLES", "node", "psql", "pg_config")
			s.Env = append(s.Env, "N_PLUS_ONE="+c.nPlusOne)
			report := s.runExample(example("node-postgres/shop.yaml")).report(c.code)
			if budget := result(t, report, "span("); budget.Observed != c.queries || len(report.Reasons) != c.code || report.Load.OK != 300 {
				t.Errorf("%v queries a trace, want %v; %d operations succeeded; reasons %q", budget.Observed, c.queries, report.Load.OK, report.Reasons)
			}
		})
	}
}

func TestExampleDialogueLogsInAndSubscribes(t *testing.T) {
	t.Parallel()
	report := newSandboxIn(t, "EXAMPLES").runExample(example("dialogue/perfcage.yaml")).report(0)
	if report.Load.OK != 200 || len(report.Warnings) > 0 {
		t.Errorf("%d of 200 operations succeeded; warnings %q", report.Load.OK, report.Warnings)
	}
}

func TestExampleToolsGiveTheirFigures(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		needs   []string
		figures int
	}{
		"redis":   {[]string{"redis-check-rdb", "redis-benchmark"}, 3},
		"pgbench": {[]string{"pg_config", "pgbench"}, 2},
		"gobench": {[]string{"go"}, 8},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandboxIn(t, "EXAMPLES", c.needs...)
			s.shell(`ln -s "$(command -v redis-check-rdb)" redis-server`) // one program, which goes by its name
			s.Env = append(s.Env, "PATH="+os.Getenv("PATH")+":"+s.Dir)
			report := s.runExample(example("tools/" + name + ".yaml")).report(0)
			if len(report.Figures) != c.figures {
				t.Errorf("%+v; want %d", report.Figures, c.figures)
			}
		})
	}
}
