package perf

import (
	"strings"
	"testing"
	"time"
)

func TestValidateNamesEveryMistakeAtOnce(t *testing.T) {
	s := dbAndAPI()
	s.Limits = Limits{CPU: 0.001, Memory: 512}
	s.Build = []Step{{Command: []string{"cc", "-o", "${api.dir}/x"}}}
	s.Processes = append(s.Processes,
		Process{Name: "api", Command: []string{"x", "${dv.addr}", "${w.addr}", "${db.url}"}, StopSignal: "SIGNOPE"},
		Process{Name: "env", Ready: Ready{HTTP: "${db.addr}", Log: "ready ("}, ExecTrace: true},
		Process{Name: "w", Replicas: 2, Command: []string{"x", "${w.addr}", "${w-2.port.admin}"}},
		Process{Name: "box", Command: []string{"sh", "-c", "cd x && sudo docker run img"}})
	s.Faults = []Fault{{Kill: "wroker"}, {At: time.Hour, Kill: "db", Pause: "db"}}
	s.SLOs = []string{"p99 < 80", "span(x).p99 < 1s"}
	want := []string{
		"limits.cpu: 0.1% of a 100ms period", "limits.memory: 512 bytes", "build[0]: the build runs before",
		`processes[2].name: "api" is already`, "did you mean db?", "w has 2 replicas", `no "url"`, "processes[2].stop_signal",
		`processes[3].name: "env" is reserved`, "processes[3].command: there is no command", "processes[3].ready.http", "processes[3].ready.log",
		"processes[3].exec_trace", `processes[5].command: "docker run" hands its work to a daemon`,
		`faults[0].kill: there is no process "wroker"`, "faults[1]: a fault does exactly one", "faults[1].at",
		"slos[0]: SLO \"p99 < 80\": \"80\" is missing a unit", "turn trace on",
	}
	got := strings.Split(Validate(s).Error(), "\n")
	if len(got) != len(want) {
		t.Fatalf("%d mistakes, want %d:\n%s", len(got), len(want), strings.Join(got, "\n"))
	}
	for i := range want {
		if !strings.Contains(got[i], want[i]) {
			t.Errorf("got %q, want %q in it", got[i], want[i])
		}
	}
}

func TestMalformedVariablesAreAllNamed(t *testing.T) {
	bad := map[string]string{"PERF_CPU": "banana", "PERF_MEM": "512", "PERF_SLO_MULTIPLIER": "0", "PERF_UNCAPPED": "maybe", "PERF_STRICT": "2"}
	for name, value := range bad {
		t.Setenv(name, value)
	}
	_, err := OptionsFromEnv()
	for name, value := range bad {
		if err == nil || !strings.Contains(err.Error(), name+`: "`+value+`"`) {
			t.Errorf("%s is not named in %v", name, err)
		}
	}
}

func TestGateIsShutUnlessAskedFor(t *testing.T) {
	t.Setenv("PERF_RUN", "")
	t.Setenv("PERF_RUN_SHORT", "")
	for name, enter := range map[string]func(*testing.T){
		"Test":  func(t *testing.T) { Test(t, Scenario{}) },
		"Build": func(t *testing.T) { Build(t, "./nowhere") },
	} {
		t.Run(name, func(t *testing.T) {
			enter(t)
			t.Error("it did not skip")
		})
	}
}
