package regression

import (
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/causes"
	"github.com/perfcage/perfcage/internal/judge/calls"
	"github.com/perfcage/perfcage/slo"
)

const ms = float64(time.Millisecond)

// usual is a side at 100 operations a second, in which api asks db and then pricing.
func usual() *side {
	s := &side{
		latency: 4 * ms, throughput: 100, requests: map[string]float64{"list": 4 * ms},
		processes: map[string]usage{"api": {cpu: ms, memory: 50 << 20, startup: 300 * ms}, "db": {cpu: ms}, "pricing": {cpu: ms / 2}},
		times: &calls.Times{
			Run: &artifacts.Run{}, Statements: map[calls.Statement]calls.Timed{}, Pools: map[[2]string]calls.Pool{{"api", "db"}: {Connections: 8}},
		},
	}
	s.makes(query, 1, ms)
	s.makes(insert, 1, ms)
	s.makes(route, 1, ms)
	return s
}

var (
	query   = calls.Statement{Caller: "api", Callee: "db", Protocol: "postgresql", Name: "SELECT a FROM items"}
	insert  = calls.Statement{Caller: "api", Callee: "db", Protocol: "postgresql", Name: "INSERT INTO log"}
	connect = calls.Statement{Caller: "api", Callee: "db", Name: "connect", Connect: true}
	route   = calls.Statement{Caller: "api", Callee: "pricing", Protocol: "http", Name: "GET /price"}
)

func (s *side) makes(statement calls.Statement, perOp, each float64) {
	s.times.Statements[statement] = calls.Timed{PerOp: perOp, Mean: each, Median: each, Calls: int(300 * perOp), Requests: map[string]int{"list": 1}}
}

func (s *side) uses(process string, change func(*usage)) {
	u := s.processes[process]
	change(&u)
	s.processes[process] = u
}

func (s *side) computes(process string, each float64) {
	s.uses(process, func(u *usage) { u.cpu = each })
}

func TestTheFirstCauseIsTheOneThatTheOthersFollowFrom(t *testing.T) {
	for name, c := range map[string]struct {
		latency float64
		change  func(head *side)
		want    string
	}{
		"a statement, and not the database's CPU": {12 * ms, func(s *side) { s.makes(query, 1, 8*ms); s.computes("db", 9*ms) },
			"slower db: SELECT a FROM items takes 8ms a call in db, up from 1ms; it is made by list"},
		"a statement that was rewritten": {12 * ms, func(s *side) {
			delete(s.times.Statements, query)
			s.makes(calls.Statement{Caller: "api", Callee: "db", Protocol: "postgresql", Name: "SELECT * FROM items"}, 1, 8*ms)
		}, "slower db: SELECT * FROM items takes 8ms a call in db, up from 1ms for SELECT a FROM items"},
		"more calls, and not the driver's CPU": {20 * ms, func(s *side) { s.makes(query, 11, 0.5*ms); s.computes("api", 8*ms) }, "more-calls db"},
		"new connections, and not the cold statements": {20 * ms, func(s *side) {
			s.makes(connect, 1, 4*ms)
			s.makes(query, 1, 6*ms)
			s.computes("db", 9*ms)
		}, "connections db: api opens 1 connection to db for each operation, up from 0"},
		"a pool that is full": {90 * ms, func(s *side) {
			s.times.Pools[[2]string{"api", "db"}] = calls.Pool{Connections: 1, Busy: 0.9, Waiting: 80 * ms}
		}, "connections db: requests wait 80ms in api while its one connection to db is busy"},
		"a callee's CPU, with the route that it slows": {9 * ms, func(s *side) { s.makes(route, 1, 6*ms); s.computes("pricing", 5*ms) },
			"cpu pricing: pricing uses 5ms of CPU an operation, up from 500µs; so GET /price takes 6ms"},
		"CPU, and not the queue behind it": {900 * ms, func(s *side) { s.computes("api", 9*ms) }, "cpu api"},
		"a little more CPU at the cap":     {900 * ms, func(s *side) { s.computes("api", 1.15*ms); s.throttled = 0.9 }, "cpu api"},
		"writes, and not statements that all wait their turn": {30 * ms, func(s *side) {
			s.makes(query, 1, 5*ms)
			s.makes(insert, 1, 6*ms)
			s.uses("api", func(u *usage) { u.written = 4096 })
		}, "disk api"},
		"a wait, and not the little CPU that it takes": {30 * ms, func(s *side) { s.computes("api", 1.4*ms) },
			"waiting api: list takes 30ms, up from 4ms"},
		"syncs": {9 * ms, func(s *side) { s.uses("api", func(u *usage) { u.written = 4096 }) },
			"disk api: api writes 4K an operation, up from 0B"},
	} {
		head := usual()
		head.latency, head.requests["list"] = c.latency, c.latency
		c.change(head)
		if got := first(head, slo.Percentile); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, c.want)
		}
	}
}

func TestTheCauseAnswersToTheGate(t *testing.T) {
	head := usual()
	head.processes["api"] = usage{cpu: 1.3 * ms, memory: 200 << 20}
	if got := first(head, slo.CPUPerOp); !strings.HasPrefix(got, "memory api") {
		t.Errorf("where memory grew most: %s", got)
	}
	head.processes["api"] = usage{cpu: 5 * ms, memory: 200 << 20, startup: 3000 * ms}
	for metric, want := range map[slo.Metric]string{
		slo.Memory: "memory api: api holds 200M, up from 50M", slo.Startup: "startup api: api takes 3s", slo.CPUPerOp: "cpu api",
		slo.ReplySize: "cpu api", // what has plainly grown is never passed over
	} {
		if got := first(head, metric); !strings.HasPrefix(got, want) {
			t.Errorf("%s: %s", metric, got)
		}
	}
	if got := first(usual(), slo.Percentile); got != "" {
		t.Errorf("with no change: %s", got)
	}
}

func TestCPUThatChanceMayHaveAddedIsNoSecondCause(t *testing.T) {
	for want, rounds := range map[int][]usage{
		1: {{cpu: 0.9 * ms}, {cpu: 2 * ms}, {cpu: 2.4 * ms}},
		2: {{cpu: 1.95 * ms}, {cpu: 2 * ms}, {cpu: 2.05 * ms}},
	} {
		base, head := usual(), usual()
		base.rounds, head.rounds = map[string][]usage{"pricing": {{cpu: ms}, {cpu: ms}, {cpu: ms}}}, map[string][]usage{"pricing": rounds}
		base.computes("pricing", ms)
		head.computes("pricing", 2*ms)
		head.makes(query, 1, 6*ms)
		head.latency = 10 * ms
		if got := explained(base, head, slo.Percentile); len(got) != want || got[0].Service != "db" {
			t.Errorf("want %d from %v, got %+v", want, rounds, got)
		}
	}
}

func explained(base, head *side, failed slo.Metric) []causes.Cause {
	run := &artifacts.Run{Scenario: artifacts.Scenario{Processes: []artifacts.Process{{Name: "db"}, {Name: "api", Loaded: true}}}}
	c := &comparison{Evidence{Head: Side{Timed: []*artifacts.Run{run}}, Failed: []slo.Objective{{Metric: failed}}}, [2]*side{base, head}}
	return c.explain()
}

func first(head *side, failed slo.Metric) string {
	for _, cause := range explained(usual(), head, failed) {
		return cause.Kind + " " + cause.Service + ": " + cause.Text
	}
	return ""
}
