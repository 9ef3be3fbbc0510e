package system

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/perfcage/perfcage/analyze"
)

const (
	nodeServer = `{name: api, command: [node, server.js], env: {CHANGE: $CHANGE, PORT: "${api.port}", NODE_OPTIONS: --no-warnings, NODE_PATH: "${env.MODULES}"$DB}, ready: {tcp: "${api.addr}", stable: 0}}`
	database   = `{name: db, user: postgres, dir: "${db.dir}", env: {PGPORT: "${db.port}"}, stop_signal: SIGINT,
     before: [{once: true, command: '"$(pg_config --bindir)/initdb" -D data -U shop --auth trust --no-sync'}],
     command: 'exec "$(pg_config --bindir)/postgres" -D data -h 127.0.0.1 -k ""', ready: {command: "psql -X -h 127.0.0.1 -U shop postgres -c 'SELECT 1'", stable: 0}}`
)

// The servers of testdata/profiled, each with the change that plants a hot function, and what names that.
var profiledServers = map[string]struct{ needs, processes, hot, function, place string }{
	"stripped Go": {"go", `{name: api, command: ["${env.SERVER}", "${api.addr}"], env: {CHANGE: $CHANGE}, ready: {tcp: "${api.addr}", stable: 0}}`, "hot", "main.plantedChecksum", "main.go:"},
	"Express":     {"node", strings.Replace(nodeServer, "$DB", "", 1), "hot", "plantedChecksum", "server.js:9"},
	"gunicorn": {"py-spy", `{name: api, command: [gunicorn, -w, "2", -b, "${api.addr}", "app:app"], env: {CHANGE: $CHANGE, PYTHONDONTWRITEBYTECODE: "1"},
     ready: {http: "http://${api.addr}/", stable: 0}}`, "hot", "plantedChecksum", "app.py:10"},
	"JVM": {"jcmd", `{name: api, command: [java, -cp, "${api.dir}", Main, "${api.port}"], before: [{once: true, command: [javac, -d, "${api.dir}", Main.java]}],
     env: {CHANGE: $CHANGE}, ready: {http: "http://${api.addr}/", stable: 0}}`, "hot", "Main.plantedChecksum", ""},
	"PostgreSQL, as another user": {"psql", database + "\n  - " + strings.Replace(nodeServer, "$DB", `, PGHOST: 127.0.0.1, PGPORT: "${db.port}", PGUSER: shop, PGDATABASE: postgres`, 1),
		"query", "numeric_fac", ""},
}

// profiledSandbox returns a maker of scenario files, and checks in the end that no perf map is left.
func profiledSandbox(t *testing.T, server string) (*sandbox, func(change, rest string) string) {
	s := newSandbox(t, profiledServers[server].needs)
	s.Env = append(s.Env, "MODULES="+filepath.Join(repository, "test/systems/shop/node_modules"), "SERVER="+filepath.Join(s.Dir, "stripped"))
	prepare := exec.Command("sh", "-ec", `cp server.js app.py Main.java "$0"; [ "$1" != go ] || go build -ldflags=-s -o "$0/stripped" ./server`, s.Dir, profiledServers[server].needs)
	prepare.Dir = "testdata/profiled"
	if output, err := prepare.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	before := perfMaps()
	t.Cleanup(func() {
		if left := slices.DeleteFunc(perfMaps(), func(path string) bool { return slices.Contains(before, path) }); len(left) > 0 {
			t.Errorf("left behind: %q", left)
		}
	})
	return s, func(change, rest string) string {
		return s.write(change+".yaml", fmt.Sprintf("name: profiled\nprocesses:\n  - %s\nload: {rate: 80, warmup: 300ms, duration: 2s, http: \"http://${api.addr}/\"}\n%s\n",
			strings.ReplaceAll(profiledServers[server].processes, "$CHANGE", change), rest))
	}
}

func perfMaps() []string {
	maps, _ := filepath.Glob("/tmp/perf-*.map")
	sockets, _ := filepath.Glob("/tmp/.java_pid*")
	return append(maps, sockets...)
}

func namedEarly(t *testing.T, causes []analyze.Cause, function, place string) {
	t.Helper()
	at := slices.IndexFunc(causes, func(c analyze.Cause) bool {
		return c.Kind == "function" && c.Name == function && strings.Contains(c.Text, place)
	})
	if at < 0 || at > 1 {
		t.Fatalf("%s is neither first nor second: %+v", function, causes)
	}
	t.Log(causes[at].Text)
}

const quickRounds = `compare: {gates: ["p50 +20%"], round: 500ms}`

func TestAHotFunctionIsNamedInAnyLanguage(t *testing.T) {
	for name, c := range profiledServers {
		t.Run(name, func(t *testing.T) {
			s, file := profiledSandbox(t, name)
			var report analyze.Report
			s.run("run", "--json", file(c.hot, "profile: true\nslos: [p50 < 500us]")).expect(1).decode(&report)
			namedEarly(t, report.Causes, c.function, c.place)
			t.Log(report.Warnings)
			if c.needs == "node" {
				s.startProgram("go", "tool", "pprof", "-top", "-cum", filepath.Join(report.Dir, "profiles/api.cpu.pb.gz")).wait().expect(0, c.function)
			}
			var changed, waiting analyze.Comparison
			s.run("compare", "--json", file("none", quickRounds), file(c.hot, quickRounds)).expect(1).decode(&changed)
			namedEarly(t, changed.Causes, c.function, c.place)
			if len(changed.Profiles) == 0 || changed.Run.Scenario.Processes[0].Sampled {
				t.Errorf("%d differential profiles; the deciding rounds were profiled: %v", len(changed.Profiles), changed.Run.Scenario.Processes[0].Sampled)
			}
			s.run("compare", "--json", file("none", quickRounds), file("wait", quickRounds)).expect(1).decode(&waiting)
			if found := waiting.Causes; len(found) != 1 || found[0].Kind != "waiting" || found[0].Service != "api" || len(waiting.Profiles) == 0 {
				t.Errorf("the sides compute the same, but: %+v", waiting.Causes)
			}
		})
	}
}

func TestATailGetsItsOwnFunction(t *testing.T) {
	s, file := profiledSandbox(t, "stripped Go")
	var report analyze.Report
	s.run("run", "--json", file("rare", "profile: true\nslos: [p99 < 10ms]")).expect(1).decode(&report)
	namedEarly(t, report.Causes, "main.plantedChecksum", "in which requests were slow")
}

func TestProfileFalseSparesTheFurtherRound(t *testing.T) {
	s, file := profiledSandbox(t, "stripped Go")
	s.run("compare", file("none", quickRounds), file("hot", quickRounds+"\nprofile: false")).expect(1, "set profile: true")
}

func TestARestartedProcessIsProfiledInBothLives(t *testing.T) {
	s, file := profiledSandbox(t, "Express")
	var report analyze.Report
	s.run("run", "--json", file("hot", "profile: true\nfaults: [{at: 700ms, restart: api}]\nslos: [p50 < 500us, errors < 45%]")).expect(1).decode(&report)
	// The first life has a third of the window.
	if used := report.Resources.CPUPerOp.Nanoseconds() * int64(report.Load.OK); report.Profiles[0].Total < used*2/3 {
		t.Errorf("the profile has %d ns of %d", report.Profiles[0].Total, used)
	}
	namedEarly(t, report.Causes, "plantedChecksum", "")
}

func TestWithoutPySpyTheRunGoesOnAndSaysWhatToInstall(t *testing.T) {
	s, file := profiledSandbox(t, "gunicorn")
	s.Env = append(s.Env, "PATH=/usr/bin:/bin")
	s.run("run", file("none", "profile: true")).expect(0, "pip install py-spy")
	s.run("doctor").expect(0, "Python cannot be profiled", "Node can be profiled")
}

func TestPerfMapsGoWithAHarnessThatIsKilled(t *testing.T) {
	s, file := profiledSandbox(t, "Express")
	before := len(perfMaps())
	j := s.start("run", file("hot", "profile: true"))
	j.await("samples", func() bool {
		files, _ := filepath.Glob(filepath.Join(s.temp, "perfcage-*", ".perf-maps"))
		return len(files) > 0 && len(perfMaps()) > before
	})
	j.signal(syscall.SIGKILL)
	j.wait()
	s.checkResidue()
}
