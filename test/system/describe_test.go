package system

import (
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/analyze"
)

func TestStepsRunInOrderOutsideTheCapAndTheClock(t *testing.T) {
	s := newAppSandbox(t)
	report := s.judge(`
limits: {memory: 48M}
build:
  - echo build >> order && cp app ${build.dir}/server
  - dd if=/dev/zero of=/dev/null bs=128M count=1 # would be OOM-killed under the cap
processes:
  - name: api
    env: {WHO: api}
    before: ["echo before $WHO >> order"]
    command: echo start >> order; exec ${build.dir}/server -listen ${api.addr}
    ready: {stable: 0}
    after: ["./app -get http://${api.addr}/ && sleep 1 && echo after >> order"]
  - name: next
    command: echo next >> order; trap 'echo stop by INT >> order; exit' INT; echo up; while :; do sleep 0.1; done
    ready: {log: up, stable: 0}
    stop_signal: INT`+briefLoad, 0)
	if got, want := s.read("order"), "build\nbefore api\nstart\nafter\nnext\nstop by INT\n"; got != want {
		t.Errorf("order %q, want %q", got, want)
	}
	if start := report.Run.Measure.Start; start < time.Second {
		t.Errorf("the clock started at %s, before the slow step can have ended", start)
	}
}

func TestFailedStepIsInvalidAndNothingAfterItStarts(t *testing.T) {
	s := newAppSandbox(t)
	s.judge(`
processes:
  - name: api
    before: ["echo no such $((6*7)) table; exit 7"]
    command: touch started`+briefLoad, 3, "api's step", "exit 7", "no such 42 table")
	if _, err := os.Stat(filepath.Join(s.Dir, "started")); err == nil {
		t.Error("the process started after its step had failed")
	}
}

func TestUserRunsTheProcessAndItsStepsAndOwnsTheFolder(t *testing.T) {
	s := newAppSandbox(t)
	want := "nobody"
	if me, err := user.Current(); err == nil && me.Uid != "0" {
		want = me.Username
	}
	report := s.judge(`
processes:
  - name: api
    user: nobody
    before: ["id -un > ${api.dir}/step"]
    command: cat ${api.dir}/step; id -un; exec ./app -listen ${api.addr}
    ready: {stable: 0}`+briefLoad, 0)
	if log := s.read(report.Dir, "logs", "api.log"); !strings.HasPrefix(log, want+"\n"+want+"\n") {
		t.Errorf("want the step and the process to run as %s; the log is %q", want, log)
	}
}

func TestReplicasHaveTheirOwnNamesAddressesAndFigures(t *testing.T) {
	s := newAppSandbox(t)
	report := s.judge(`
processes:
  - {name: api, replicas: 2, command: "./app -listen ${self.addr} ${self.name}", ready: {stable: 0}}
load:
  count: 20
  mix: [{name: one, http: "http://${api-1.addr}/"}, {name: two, http: "http://${api-2.addr}/"}]`, 0)
	for _, name := range []string{"api-1", "api-2"} {
		if log := s.read(report.Dir, "logs", name+".log"); !strings.Contains(log, `["`+name+`"]`) {
			t.Errorf("%s's log is %q", name, log)
		}
		if !slices.ContainsFunc(report.Resources.Processes, func(p analyze.Resources) bool { return p.Name == name && p.PeakMemory > 0 }) {
			t.Errorf("no figures for %s in %+v", name, report.Resources.Processes)
		}
	}
}

func TestOwnCapBindsInsideTheSharedOneAndAMockIsOutsideBoth(t *testing.T) {
	const hog = `
  - name: hog
    command: dd if=/dev/zero of=/dev/null bs=128M count=1 && echo survived && exec sleep 600
    ready: {log: survived, stable: 0}
    `
	for name, c := range map[string]struct {
		shared, own string
		code        int
		says        string
	}{
		"within the shared cap": {"512M", "", 0, ""},
		"past the shared cap":   {"64M", "", 3, "OOM"},
		"past its own cap":      {"512M", "limits: {memory: 64M}", 3, "OOM"},
		"uncapped":              {"64M", "capped: false", 0, ""},
	} {
		t.Run(name, func(t *testing.T) {
			newAppSandbox(t).judge("limits: {memory: "+c.shared+`}
processes:
  - {name: api, command: "./app -listen ${api.addr}", ready: {stable: 0}}`+hog+c.own+briefLoad, c.code, c.says)
		})
	}
}

func TestSecretsReachTheSystemButNoFileOfTheRun(t *testing.T) {
	s := newAppSandbox(t)
	secrets := []string{"from-the-environment", "issued-42-token", "written-in-the-file"}
	s.Env = append(s.Env, "PASSWORD="+secrets[0])
	report := s.judge(`
trace: true
processes:
  - name: api
    env: {DB_PASSWORD: "${env.PASSWORD}"}
    before: ["echo $DB_PASSWORD | tee received"]
    command: ./app -listen ${api.addr} -- --password=${env.PASSWORD}
    ready: {stable: 0}
load:
  count: 6
  login:
    http: {url: "http://${api.addr}/login", body: {password: "${env.PASSWORD}"}}
    capture: {token: token}
  mix:
    - {name: captured, http: {url: "http://${api.addr}/refuse?token=${var.token}&key=${env.PASSWORD}"}}
    - {name: literal, http: {url: "http://${api.addr}/refuse", headers: {Authorization: Bearer written-in-the-file}}}`, 1)
	if got := s.read("received"); got != secrets[0]+"\n" {
		t.Errorf("the step received %q", got)
	}
	if log := s.read(report.Dir, "logs", "api.log"); !strings.Contains(log, "/refuse?token=") || !strings.Contains(log, "Authorization") {
		t.Fatalf("the server did not log the requests, so this test shows nothing:\n%s", log)
	}
	err := filepath.WalkDir(filepath.Join(s.Dir, "_artifacts"), func(path string, entry fs.DirEntry, err error) error {
		for _, secret := range secrets {
			if err == nil && entry.Type().IsRegular() && strings.Contains(s.read(path), secret) {
				t.Errorf("%s holds %q", path, secret)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestCheckPrintsWhatRunPrinted(t *testing.T) {
	for slo, code := range map[string]int{"p50 < 10s": 0, "p50 < 1us": 1} {
		t.Run(slo, func(t *testing.T) {
			s := newAppSandbox(t)
			live := s.run("run", s.write("s.yaml", "slos: ["+slo+"]"+plainAPI+briefLoad)).expect(code, slo)
			if stored := s.run("check", "_artifacts/s/latest").expect(code); stored.Stdout != live.Stdout {
				t.Errorf("run printed\n%s\ncheck printed\n%s", live.Stdout, stored.Stdout)
			}
		})
	}
}

func TestStarterFileRunsOnceItsCommandIsFilledIn(t *testing.T) {
	s := newAppSandbox(t)
	s.run("init").expect(0)
	s.run("run", "perfcage.yaml").expect(3, "your-server")
	brief := strings.NewReplacer("./your-server", "./app", "warmup: 2s", "warmup: 100ms", "duration: 10s", "duration: 500ms")
	s.write("perfcage.yaml", brief.Replace(s.read("perfcage.yaml")))
	if report := s.run("run", "--json", "--multiplier", "20", "perfcage.yaml").report(0); report.Load.OK != 50 {
		t.Errorf("%d operations succeeded, want 50", report.Load.OK)
	}
}
