package system

import (
	"strings"
	"testing"
	"time"
)

// faulty is 3 s of load with one fault. Its limits leave room for a busy machine.
func faulty(fault, path, slos string) string {
	return "limits: {cpu: 100%}" + plainAPI + `
load: {rate: 50, duration: 3s, timeout: 2s, http: "http://${api.addr}/` + path + `"}
faults: [{at: 300ms, ` + fault + `}]
slos: [` + slos + "]"
}

func TestRestartIsRecoveredFromAndItsErrorsAreSetApart(t *testing.T) {
	s := newAppSandbox(t)
	report := s.judge(faulty("restart: api, for: 500ms", "", "recovery < 2500ms"), 0)
	r := report.Recoveries[0]
	if !r.Recovered || r.Took < 400*time.Millisecond || r.Load.Failed == 0 || r.At < 300*time.Millisecond {
		t.Errorf("want an outage of half a second or more, with failures; got %+v", r)
	}
	if log := s.read(report.Dir, "logs", "api.log"); strings.Count(log, "warm at") != 2 {
		t.Errorf("want two starts in the log:\n%s", log)
	}
	s.run("check", report.Dir, "--slo", "recovery < 100ms").expect(1)
	s.run("check", report.Dir, "--slo", "errors < 1%").expect(1) // nothing is set apart without a recovery SLO
}

func TestKillThatIsNeverRecoveredFromFails(t *testing.T) {
	report := newAppSandbox(t).judge(faulty("kill: api", "", "recovery < 1m"), 1, "never recovered from kill api")
	if len(report.Run.Exits) != 0 {
		t.Errorf("the planned death counts as a crash: %+v", report.Run.Exits)
	}
}

func TestPlannedDeathDoesNotFailTheRunByItself(t *testing.T) {
	report := newAppSandbox(t).judge(`
processes: [{name: api, replicas: 2, command: "./app -listen ${self.addr}", ready: {stable: 0}}]
load: {rate: 50, duration: 1s, http: "http://${api-1.addr}/"}
faults: [{at: 100ms, kill: api-2}]`, 0)
	if r := report.Recoveries; len(r) != 1 || r[0].Fault != "kill api-2" || r[0].Took != 0 {
		t.Errorf("want one fault with no outage; got %+v", r)
	}
}

func TestPauseHoldsRepliesAndLosesNone(t *testing.T) {
	report := newAppSandbox(t).judge(faulty("pause: api, for: 1s", "", "p90 < 500ms, recovery < 2500ms"), 0)
	r := report.Recoveries[0]
	if !r.Recovered || r.Took == 0 || r.Load.Max < 800*time.Millisecond || report.Load.OK != report.Load.Planned {
		t.Errorf("want replies that waited out the pause; got %+v of %+v", r, report.Load)
	}
}

// The load needs a tenth of a core, so a quota of 1% starves it.
func TestQuotaFaultThrottlesUntilItIsLifted(t *testing.T) {
	t.Run("lifted", func(t *testing.T) {
		report := newAppSandbox(t).judge(faulty("cpu: 1%, for: 1s", "spin", "p90 < 500ms, recovery < 2500ms"), 0)
		if r := report.Recoveries[0]; r.Took == 0 || report.Resources.Throttled == 0 {
			t.Errorf("want throttling and an outage; got %+v, throttled %v", r, report.Resources.Throttled)
		}
	})
	t.Run("for good", func(t *testing.T) {
		scenario := strings.Replace(faulty("cpu: 1%", "spin", "p90 < 500ms, recovery < 1m"), "timeout: 2s", "timeout: 600ms", 1)
		newAppSandbox(t).judge(strings.Replace(scenario, "ready:", "stop_grace: 0, ready:", 1), 1, "never recovered from cpu 1%")
	})
}
