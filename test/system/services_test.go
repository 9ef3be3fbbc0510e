package system

import (
	"regexp"
	"strings"
	"testing"
)

// composed is a scenario of a compose file, of which compose makes the model.
func (s scripted) composed(model, processes string) string {
	s.write("compose.yaml", "")
	s.write("model.json", model)
	return s.write("s.yaml", "compose: compose.yaml\nprocesses: ["+processes+"]"+s.load+"50ms}")
}

const dbIsUp = "{name: db, ready: {log: up, stable: 0}}"

func TestHooksRunInTheirPlacesAndAFailedOneStopsTheStart(t *testing.T) {
	s := newScripted(t)
	file := s.composed(`{"services": {"db": {"image": "app", "pre_start": [{"image": "tool"}],
		"post_start": [{"command": ["warm"], "user": "root"}], "pre_stop": [{"command": ["drain"]}]}}}`, dbIsUp)
	s.write("db.pre_start.0.sh", ": >prepared")
	s.write("db.sh", "[ -e prepared ] && echo up && exec sleep 600")
	s.write("health.sh", ":")
	s.run("run", "--uncapped", file).expect(0)
	order := regexp.MustCompile(`(?s)pull tool\n.*start \S+ \S+pre_start.0\n.*start \S+ \S+db\n.*exec --user=root \S+ warm\n.*exec \S+ drain\nkill --signal`)
	if !order.MatchString(s.read("calls")) {
		t.Error(s.read("calls"))
	}
	s.write("health.sh", "echo still cold; exit 1")
	s.run("run", "--uncapped", file).expect(3, "post_start.0 failed", "still cold")
	s.write("db.pre_start.0.sh", "echo no schema; exit 4")
	s.run("run", "--uncapped", file).expect(3, "db.pre_start.0 exited with status 4", "no schema")
}

func TestAServiceOfNoReplicasBuildsAnothersImageWithASecretThatOnlyComposeSees(t *testing.T) {
	s := newScripted(t)
	s.write("answer.json", `{"services": {"perfcage-variables": {"environment": {"WORD": "hunter2hunter2"}}}}`)
	s.write("db.sh", "echo up hunter2hunter2; exec sleep 600")
	s.run("run", "--uncapped", s.composed(`{"secrets": {"word": {"environment": "WORD"}},
		"services": {"base": {"image": "app", "build": {}, "scale": 0}, "db": {"image": "app"}}}`, dbIsUp)).expect(0)
	if strings.Contains(s.read("calls"), "pull") || !strings.Contains(s.read("built.json"), `"base"`) || s.read("built.env") != "hunter2hunter2\n" {
		t.Errorf("it built %s with %q, after\n%s", s.read("built.json"), s.read("built.env"), s.read("calls"))
	}
	if log := s.read("_artifacts/s/latest/logs/db.log"); !strings.Contains(log, "up [redacted]") || !strings.Contains(s.read("asked.json"), `["WORD"]`) {
		t.Errorf("db logged %q, and compose was asked %s", log, s.read("asked.json"))
	}
}

func TestAServiceThatAsksForTheEnginesSocketIsRefusedUnderTheCap(t *testing.T) {
	s := newScripted(t)
	s.run("run", s.composed(`{"services": {"db": {"image": "app", "use_api_socket": true}}}`, dbIsUp)).expect(2, "mounts the engine's socket")
}

func TestAServiceWithNothingToProbeIsAwaitedUntilItEndsOrIsTakenForAWorker(t *testing.T) {
	s := newScripted(t)
	s.write("config.json", `"ExposedPorts": {"1/tcp": {}},`) // the script shares this machine's ports
	const model = `{"services": {"db": {"image": "app"}}}`
	s.write("db.sh", "sleep 2; [ ! -e loaded ] && : >finished")
	s.run("run", "--uncapped", s.composed(model, "")).expect(0, "taken for a job")
	s.shell("rm finished")
	s.write("db.sh", "exec sleep 600")
	s.run("run", "--uncapped", s.composed(model, "{name: db, ready: {timeout: 100ms}}")).expect(0, "taken for a worker")
}

func TestAHealthCheckRunsInItsImagesShell(t *testing.T) {
	s := newScripted(t)
	s.write("config.json", `"Shell": ["/bin/bash", "-ec"],`)
	s.write("health.json", `{"Test": ["CMD-SHELL", "check it"]}`)
	s.write("health.sh", ":")
	s.run("run", "--uncapped", s.write("s.yaml", scriptedDB+s.load+"50ms}")).expect(0)
	if !strings.Contains(s.read("calls"), "-db /bin/bash -ec check it\n") {
		t.Error(s.read("calls"))
	}
}

// The round that counts calls comes first.
func TestARoundFindsInABindMountWhatItsStepsWroteAndNothingOfTheRoundBefore(t *testing.T) {
	s := newScripted(t)
	s.write("data/rows", "first\n")
	s.write("db.sh", `data=$(sed -n 's/.*--volume=\(.*\):\/data .*/\1/p' calls | tail -n 1)
		cat "$data/rows" "$data/step" >>found; echo more >>"$data/rows"; echo up; exec sleep 600`)
	s.run("run", "--uncapped", s.write("s.yaml", `calls: true
processes:
  - {name: db, image: app, ports: [1], volumes: ["./data:/data"], before: ["echo step >data/step"], ready: {log: up, stable: 0}}
  - {name: api, command: [sh, -c, "exec sleep 600", "${db.addr}"], ready: {stable: 0}}`+s.load+"50ms}")).expect(0)
	if found := s.read("found"); found != "first\nstep\nfirst\nstep\n" || s.read("data/rows") != "first\nmore\n" {
		t.Errorf("the rounds found %q, and left %q", found, s.read("data/rows"))
	}
}
