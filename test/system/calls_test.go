package system

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/analyze"
)

// calling is a scenario in which api, with these flags, calls back. more is further keys of the scenario.
func calling(t *testing.T, flags, ofBack, more string) string {
	return fmt.Sprintf(`name: calling
processes:
  - {name: back, command: '%s -listen ${back.addr}', ready: {tcp: "${back.addr}", stable: 0}, before: ['echo ${back.addr} >${back.dir}/addr'], %s}
  - {name: api, command: '%s -listen ${api.addr} -back ${back.addr} %s', ready: {tcp: "${api.addr}", stable: 0}}
load:
  concurrency: 4
  duration: 300ms
  mix: [{name: list, http: "http://${api.addr}/list"}, {name: cached, http: "http://${api.addr}/cached"}]
%s`, binary(t, "./test/system/testdata/app"), ofBack, binary(t, "./test/system/testdata/caller"), flags, more)
}

func TestACountThatRisesFailsBeforeAnyTimedRound(t *testing.T) {
	s := newSandbox(t)
	s.write("base.yaml", calling(t, "-calls 2", "", ""))
	s.write("more.yaml", calling(t, "-calls 21", "", ""))
	var c analyze.Comparison
	s.run("compare", "base.yaml", "more.yaml", "--json").expect(1).decode(&c)
	const want = "list makes 21 calls to back, up from 2; 21 are GET /items/*, up from 2"
	if c.Metric != "op(list).calls(back).per_op" || c.Rounds != c.CountingRounds || c.Causes[0].Text != want || c.Causes[0].Service != "back" || len(c.Examples) == 0 {
		t.Errorf("%+v", c)
	}
	s.run("check", c.Dir).expect(1, want, "Perf-Accept: op(list).calls(back).per_op +")

	s.write("fresh.yaml", calling(t, "-calls 2 -fresh", "", ""))
	s.run("compare", "base.yaml", "fresh.yaml").expect(1, "list opens 2 connections to back, up from 0")
}

func TestAnSLOOnCallsNeedsNoTraceAndLeavesTheTimedRoundAlone(t *testing.T) {
	s := newSandbox(t)
	s.write("met.yaml", calling(t, "-calls 3", "", "slos: [op(list).calls(back).per_op <= 3]"))
	var r analyze.Report
	s.run("run", "met.yaml", "--json").expect(0).decode(&r)
	if r.SLOs[0].Observed != 3 || len(r.Run.Links) > 0 || slices.ContainsFunc(r.Calls, func(c analyze.Calls) bool { return c.Name == "GET /jobs" }) {
		t.Errorf("%+v %+v", r.SLOs, r.Calls)
	}
	s.run("check", r.Dir, "--slo", "op(list).calls(back).per_op < 3").expect(1, "list makes 3 calls to back; 3 are GET /items/*")

	s.write("round.yaml", calling(t, "-calls 9 -direct ${back.dir}/addr", "", "slos: [op(list).calls(back).per_op <= 3]"))
	s.run("run", "round.yaml").expect(3, "api reaches back round the relay")
}

func TestRecordedCallsAreSpansWithoutTheirLiterals(t *testing.T) {
	s := newSandbox(t)
	s.write("s.yaml", calling(t, "", "", "calls: true\nslos: ['span(\"GET /items/*\", service=back).p50 < 1s']"))
	var r analyze.Report
	s.run("run", "s.yaml", "--json").expect(0).decode(&r)
	if lists := r.Operations[1]; r.SLOs[0].N != lists.OK {
		t.Errorf("%d spans for %+v", r.SLOs[0].N, lists)
	}
	s.run("analyze", r.Dir).expect(0, "GET /items/*")
	s.startProgram("grep", "-rq", "hunter2222", "_artifacts").wait().expect(1)

	s.run("run", "s.yaml").expect(0)
	s.run("prune", "--max-size", "1K").expect(0)
	if _, err := os.Stat(filepath.Join(s.Dir, r.Dir)); err == nil {
		t.Error("prune has left a part of the run")
	}
}

func TestADelayIsAddedToEachRoundTrip(t *testing.T) {
	s := newSandbox(t)
	s.write("s.yaml", calling(t, "-calls 2 -fresh", "delay: 10ms", "faults: [{at: 150ms, delay: back, by: 40ms, for: 1s}]"))
	var r analyze.Report
	s.run("run", "s.yaml", "--json").expect(0).decode(&r)
	if lists := r.Operations[1]; lists.P50 < 20*time.Millisecond || lists.Max < 100*time.Millisecond || r.Recoveries[0].Fault != "delay back by 40ms for 1s" {
		t.Errorf("%+v %+v", lists, r.Recoveries)
	}
	s.write("round.yaml", calling(t, "-direct ${back.dir}/addr", "delay: 10ms", ""))
	s.run("run", "round.yaml").expect(3, "its calls were not delayed")
}

func TestAPoolThatIsTooSmallIsNamedAndNoisyCountsHold(t *testing.T) {
	s := newSandbox(t)
	const rest = "profile: false\ncompare: {gates: [op(list).p50 +30%, op(*).calls(*).per_op +25%]}"
	s.write("base.yaml", calling(t, "", "delay: 5ms", rest))
	s.write("head.yaml", calling(t, "-pool 1", "delay: 5ms", rest))
	var c analyze.Comparison
	s.run("compare", "base.yaml", "head.yaml", "--json").expect(1).decode(&c)
	if c.Metric != "op(list).p50" || c.Causes[0].Kind != "connections" || !strings.Contains(c.Causes[0].Text, "its one connection to back is busy") {
		t.Errorf("%+v", c)
	}
}

func TestBisectFollowsACount(t *testing.T) {
	s := newSandbox(t, "git")
	s.Env = append(s.Env, "GIT_CONFIG_GLOBAL=/dev/null")
	s.write(".gitignore", "_artifacts\n")
	s.write("s.yaml", calling(t, "-calls $(cat calls)", "", ""))
	script := "git init -q -b main"
	for i, calls := range []int{1, 1, 5} {
		script += fmt.Sprintf("; echo %d >calls; echo %d >number; %s; git tag c%[2]d", calls, i, commitAll)
	}
	s.shell(script)
	s.run("bisect", "s.yaml", "--good", "c0").expect(1, "first bad commit is "+s.hash("c2")[:10], "list makes 5 calls to back, up from 1")
	s.run("bisect", "s.yaml", "--good", "c0", "--bad", "c1", "--metric", "calls(back).per_op +25%").expect(0, "no commit is blamed")
}
