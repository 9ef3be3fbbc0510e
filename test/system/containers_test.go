package system

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// scripted is a sandbox whose docker is testdata/scripted-docker. The guests in test/qemu have the real engines.
type scripted struct {
	*sandbox
	load string
}

func newScripted(t *testing.T) scripted {
	s := newSandbox(t)
	script, err := os.ReadFile("testdata/scripted-docker")
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod(s.write("bin/docker", string(script)), 0o755); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"images", "networks", "containers"} {
		s.write(name, "")
	}
	s.write("db.sh", "echo up; exec sleep 600")
	s.Env = append(s.Env, "ENGINE="+s.Dir, "PATH="+filepath.Join(s.Dir, "bin")+":"+os.Getenv("PATH"))
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { _ = os.WriteFile(filepath.Join(s.Dir, "loaded"), nil, 0o600) }))
	t.Cleanup(server.Close)
	return scripted{s, "\nload: {rate: 50, http: '" + server.URL + "', duration: "}
}

func (s scripted) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(s.Dir, name))
	return string(content)
}

func (s scripted) holds() string { return s.read("images") + s.read("networks") + s.read("containers") }

const scriptedDB = "processes: [{name: db, image: app, ready: {log: up, stable: 0}}]"

func TestAContainerIsPulledRestartedStoppedByItsOwnSignalAndRemoved(t *testing.T) {
	s := newScripted(t)
	report := s.run("run", "--json", "--uncapped", s.write("s.yaml", scriptedDB+s.load+"1s}\nfaults: [{at: 100ms, restart: db}]")).report(0)
	order := regexp.MustCompile(`(?s)pull app\n.*tag .*network create.*\ncreate .*start .*kill perf.*start .*kill --signal 3 .*rm -f -v.*network rm.*rmi perfcage-\S+\n$`)
	if p := report.Run.Scenario.Processes[0]; !order.MatchString(s.read("calls")) || p.Digest != "app@sha256:2" || p.Image != "app" || s.holds() != "" {
		t.Errorf("%+v; left %q after\n%s", p, s.holds(), s.read("calls"))
	}
}

func TestAContainerThatCannotBeCappedGetsNoLoad(t *testing.T) {
	for want, variable := range map[string]string{
		"is not under the cap":        "A=b", // the script ignores --cgroup-parent
		"runs on another host, there": "ENGINE_HOST=there",
		"PERF_ENGINE":                 "PERF_ENGINE=no-such-engine",
	} {
		s := newScripted(t)
		s.Env = append(s.Env, variable)
		mixed := strings.Replace(scriptedDB, "}}]", "}}, {name: api, command: sleep 600}]", 1)
		s.run("run", s.write("s.yaml", mixed+s.load+"1s}")).expect(3, want)
		if _, err := os.Stat(filepath.Join(s.Dir, "loaded")); err == nil || s.holds() != "" {
			t.Errorf("%s: it was loaded, or %q is left", want, s.holds())
		}
	}
}

func TestARemoteEngineGivesNoFiguresToPassOn(t *testing.T) {
	s := newScripted(t)
	s.Env = append(s.Env, "ENGINE_HOST=there")
	mixed := strings.Replace(scriptedDB, "}}]", "}}, {name: api, command: sleep 600, ready: {stable: 0}}]", 1)
	s.run("run", "--uncapped", s.write("s.yaml", mixed+s.load+"200ms}\nslos: [memory < 1G]")).expect(3, "no figures for CPU or memory")
}

func TestServicesStartAsTheyDependAndTheirDeathFailsTheRun(t *testing.T) {
	s := newScripted(t)
	s.write("compose.yaml", "")
	s.write("image-app", "")
	s.write("model.json", `{"services": {
		"api": {"image": "app", "depends_on": {"migrate": {"condition": "service_completed_successfully"}}},
		"migrate": {"image": "app", "depends_on": {"db": {"condition": "service_healthy"}}},
		"db": {"image": "app", "container_name": "mine", "environment": {"DB_PASSWORD": "hunter2hunter2"}}}}`)
	s.write("db.sh", ": >db.up; echo up hunter2hunter2; exec sleep 600")
	s.write("migrate.sh", "[ -e db.up ] && sleep 0.2 && : >migrated")
	s.write("api.sh", "[ -e migrated ] && echo up && until [ -e loaded ]; do sleep 0.05; done; echo last words; exit 7")
	file := s.write("s.yaml", "compose: compose.yaml\nprocesses: [{name: api, ready: &up {log: up, stable: 0}}, {name: db, ready: *up}]"+s.load+"20s}")
	s.run("run", "--uncapped", file).expect(1, "api exited with status 7", "last words")
	if log := s.read("_artifacts/s/latest/logs/db.log"); !strings.Contains(log, "up [redacted]") || strings.Contains(s.read("created.json"), `"container_name":"mine"`) {
		t.Errorf("db logged %q, and was made from %s", log, s.read("created.json"))
	}
	s.run("compare", "--uncapped", file, file).expect(2, `fixed container_name "mine"`)
	s.run("init", "new.yaml").expect(0)
	if starter := s.read("new.yaml"); !strings.Contains(starter, `compose: "compose.yaml"`) || !strings.Contains(starter, "http://${api.addr}/") {
		t.Error(starter)
	}
}

func TestEachSideMountsItsOwnFiles(t *testing.T) {
	s := newScripted(t)
	s.Env = append(s.Env, "GIT_CONFIG_GLOBAL=/dev/null")
	compare := func(volumes string) outcome {
		s.write("s.yaml", "processes: [{name: db, image: app, volumes: ["+volumes+"], ready: {log: up, stable: 0}}]"+s.load+"50ms}")
		s.shell("git init -q; ln -sf $PWD/db.sh link; " + commitAll)
		return s.run("compare", "s.yaml", "--base-ref", "HEAD", "--metric", "p50 +10000%", "--whole-rounds", "--uncapped")
	}
	compare("'./db.sh:/db.sh', '" + s.Dir + "/db.sh:/absolute', './link:/linked'").expect(0)
	for _, target := range []string{"db.sh", "absolute", "linked"} {
		for side := range 2 {
			if want := fmt.Sprintf("/%d/live/tree/work/db.sh:/%s", side, target); !strings.Contains(s.read("calls"), want) {
				t.Errorf("no container mounts %s:\n%s", want, s.read("calls"))
			}
		}
	}
	compare("'..:/above'").expect(3, "holds files that are the work tree's")
	compare("").expect(3, "used no file of")
}

func TestContainersAreRemovedAfterSIGKILL(t *testing.T) {
	s := newScripted(t)
	j := s.start("run", "--uncapped", s.write("s.yaml", scriptedDB+s.load+"1m}"))
	j.await("load", func() bool { return strings.Contains(s.read("_artifacts/s/latest/samples.csv"), ",ok,") })
	if strings.Count(s.holds(), "perfcage-") != 3 {
		t.Fatalf("a live run holds %q", s.holds())
	}
	j.signal(syscall.SIGKILL)
	for began := time.Now(); s.holds() != "" || len(s.residue()) > 0; time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > 30*time.Second {
			t.Fatalf("left: %q, %q", s.holds(), s.residue())
		}
	}
}

func TestWhatWouldReachTheUsersOwnContainersIsRefused(t *testing.T) {
	s := newScripted(t)
	with := func(volume string) string {
		return s.write("s.yaml", "processes: [{name: db, image: app, volumes: ['"+volume+"'], ready: {log: up, stable: 0}}]"+s.load+"50ms}")
	}
	s.write("running", "theirs")
	s.write("theirs.json", `[{"Name": "/shop-db", "Mounts": [{"Source": "`+s.Dir+`/data", "RW": true}]}]`)
	s.run("run", "--uncapped", with("./data:/data")).expect(3, "as the running container shop-db does")
	s.run("run", "--uncapped", with("./data:/data:ro")).expect(0, "which nothing of this run holds")
	s.run("run", with("/var/run/docker.sock:/var/run/docker.sock")).expect(2, "mounts the engine's socket")
	s.run("run", with("data:/data")).expect(2, "is not this run's")
}

func TestContainersThatTheEngineCouldNotRemoveGoWithTheNextRun(t *testing.T) {
	s := newScripted(t)
	s.write("db.sh", ": >down; echo up; exec sleep 600")
	s.run("run", "--uncapped", s.write("s.yaml", scriptedDB+s.load+"50ms}"))
	if s.read("containers") == "" {
		t.Fatal("the engine did not fail")
	}
	s.shell("rm down")
	s.write("db.sh", "echo up; exec sleep 600")
	s.run("run", "--uncapped", "s.yaml").expect(0)
	if s.holds() != "" {
		t.Errorf("%q is left", s.holds())
	}
}

func TestAHealthCheckHasItsStartPeriodOnTopOfTheTimeout(t *testing.T) {
	s := newScripted(t)
	s.write("health.sh", "sleep 1")
	s.write("s.yaml", "processes: [{name: db, image: app, ready: {timeout: 300ms, stable: 0}}]"+s.load+"50ms}")
	s.write("health.json", `{"Test": ["CMD", "check"]}`)
	s.run("run", "--uncapped", "s.yaml").expect(3, "not ready")
	s.write("health.json", `{"Test": ["CMD", "check"], "StartPeriod": 60000000000}`)
	s.run("run", "--uncapped", "s.yaml").expect(0)
}
