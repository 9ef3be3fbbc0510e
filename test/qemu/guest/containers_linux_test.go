package guest

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/analyze"
)

func engine() string { return cmp.Or(os.Getenv("PERF_ENGINE"), "docker") }

// holdings is all that the engine has.
func holdings(t *testing.T) string {
	return run(t, nil, 0, "sh", "-ec", `$0 ps -a --format '{{.Names}}'; $0 ps --format '{{.Names}} runs'; $0 network ls -q; $0 volume ls -q; $0 images --format '{{.Repository}}:{{.Tag}}' | sort`, engine())
}

// withEngine ends the test with a check that the engine has what it had before, and no more.
func withEngine(t *testing.T) {
	inGuest(t)
	before := holdings(t)
	t.Cleanup(func() {
		for began := time.Now(); len(residue()) > 0 && time.Since(began) < 2*time.Minute; {
			time.Sleep(time.Second)
		}
		if after := holdings(t); after != before {
			t.Errorf("the engine had\n%s\nand now has\n%s", before, after)
		}
	})
}

func write(t *testing.T, name, content string) string {
	must(t, os.WriteFile(name, []byte(content), 0o644))
	return name
}

func report(t *testing.T, code int, args ...string) (r analyze.Report, output string) {
	t.Helper()
	output = run(t, nil, code, append([]string{"perfcage", "run", "--json"}, args...)...)
	must(t, json.NewDecoder(strings.NewReader(output)).Decode(&r))
	brief, _ := json.Marshal([]any{r.Verdict, r.Reasons, r.Warnings, r.Load, r.Resources, r.Recoveries, r.Coverage, r.Run.Exits})
	return r, string(brief)
}

// box is a server in a container, which first starts a script in the background.
func box(script, load string) string {
	return `limits: {cpu: 30%, memory: 48M}
processes:
  - {name: box, image: "localhost/box:1", ports: [80], volumes: ["data:/data"], stop_grace: 0, ready: {stable: 0}, command: [/bin/sh, -c, '` + script + ` & exec httpd -f -h /www']}
load: {http: "http://${box.addr}/", ` + load + "}\n"
}

func TestContainerDoctor(t *testing.T) {
	withEngine(t)
	if output := run(t, nil, 0, "perfcage", "doctor"); !regexp.MustCompile(`ok +containers +` + engine() + ` \S+, \w+ driver`).MatchString(output) {
		t.Error(output)
	}
}

func TestContainerThrottled(t *testing.T) {
	withEngine(t)
	r, output := report(t, 0, write(t, "spin.yaml", box("while :; do :; done", "rate: 2, duration: 4s")))
	used := r.Resources
	if used.Throttled < 0.8 || used.CPUCores > 0.36 || used.Processes[0].CPUCores < 0.2 || used.Processes[0].PeakMemory == 0 || r.Load.OK != 8 || r.Run.Scenario.Processes[0].Digest == "" {
		t.Error(output)
	}
}

func TestContainerOOM(t *testing.T) {
	withEngine(t)
	// The server turns into the hog once the load has begun.
	const grow = `httpd -f -v -h /www 2>/tmp/log & until [ -s /tmp/log ] && [ "$(cat /tmp/log)" != "${l:=$(cat /tmp/log)}" ]; do sleep 1; done; exec dd if=/dev/zero of=/dev/null bs=200M; :`
	r, output := report(t, 1, write(t, "grow.yaml", box(grow, "rate: 2, duration: 60s")))
	if exits := r.Run.Exits; len(exits) != 1 || exits[0].Process != "box" || !exits[0].OOM || !strings.Contains(strings.Join(r.Reasons, ""), "box") {
		t.Error(output)
	}
}

// example copies the compose example, whose program has been built beforehand.
func example(t *testing.T, more string) string {
	must(t, os.CopyFS(".", os.DirFS("/work/example")))
	written, err := os.ReadFile("perfcage.yaml")
	must(t, err)
	t.Setenv("PERF_SLO_MULTIPLIER", "100")
	return write(t, "perfcage.yaml", more+strings.NewReplacer("build:", "#", "rate: 20", "rate: 5").Replace(string(written)))
}

func TestContainerCompose(t *testing.T) {
	withEngine(t)
	r, output := report(t, 0, example(t, "profile: true\ncalls: true\n"))
	profile := run(t, nil, 0, "sh", "-c", "busybox zcat $0/profiles/stock.cpu.pb.gz | busybox strings", r.Dir)
	if r.Coverage.Share != 1 || len(r.Resources.Processes) != 2 || !strings.Contains(profile, "main.countStock") {
		t.Errorf("%s\n%.3000s", output, profile)
	}
	if len(r.Calls) != 1 || r.Calls[0].Name != "GET /stock" || r.Calls[0].Service != "stock" || r.Calls[0].PerOp != 1 {
		t.Errorf("%+v\n%s", r.Calls, output)
	}
}

// Under emulation a round takes over a minute, and the patience must hold the four that a bound usually needs.
func TestContainerCompare(t *testing.T) {
	withEngine(t)
	file := example(t, "compare: {round: 2s, budget: 100s, patience: 7m, gates: [p50 +300%, calls_per_trace +1%]}\n")
	var c analyze.Comparison
	output := run(t, nil, 0, "perfcage", "compare", "--json", file, file)
	must(t, json.NewDecoder(strings.NewReader(output)).Decode(&c))
	if c.Rounds == 0 || len(c.Gates) < 2 || !strings.Contains(c.Design, "side by side") {
		t.Error(output)
	}
}

// A container calls a program, which calls a service; a job has filled that one's volume. Under emulation one command
// of an engine takes up to 15 s, and a restart is several.
func TestContainerMix(t *testing.T) {
	withEngine(t)
	write(t, "compose.yaml", `services:
  seed: {image: "localhost/box:1", volumes: ["pages:/pages"], command: [sh, -c, 'echo costs \$$5 >/pages/index.html']}
  store:
    image: localhost/box:1
    container_name: my-store
    volumes: ["pages:/pages"]
    command: [httpd, -f, -h, /pages]
    ports: ["8080:80"]
    mem_limit: 32m
    stop_grace_period: 0s
    restart: always
    depends_on: {seed: {condition: service_completed_successfully}}
volumes: {pages: {name: my-pages}}
`)
	r, output := report(t, 0, write(t, "mix.yaml", `limits: {cpu: 100%, memory: 256M}
compose: compose.yaml
processes:
  - name: plain
    before: ["wget -O ${self.dir}/index.html http://${store.addr}/"]
    command: [busybox, httpd, -f, -p, "${self.addr}", -h, "${self.dir}"]
  - name: front
    image: localhost/box:1
    ports: [80]
    stop_grace: 0
    command: 'wget -O /tmp/a http://${plain.addr}/ && wget -O /tmp/b http://${store.addr}/ && cat /tmp/a /tmp/b >/www/index.html; exec httpd -f -h /www'
    ready: {exec: [wget, -O, /dev/null, "http://127.0.0.1/"]}
load: {rate: 4, duration: 85s, timeout: 1s, http: {url: "http://${front.addr}/", expect: {contains: "costs $5\ncosts $5"}}}
faults: [{at: 2s, cpu: 50%, for: 1s}, {at: 6s, pause: front, for: 6s}, {at: 24s, restart: front}, {at: 80s, kill: store}]
slos: [recovery < 56s, errors < 50%, process(plain).memory < 32M]
`))
	if len(r.Recoveries) != 4 || r.Recoveries[1].Load.TimedOut == 0 || r.Recoveries[2].Load.OK == r.Recoveries[2].Load.Planned || r.Run.Scenario.Processes[1].Limits.Memory != 32<<20 {
		t.Error(output)
	}
}

func TestContainerSIGKILL(t *testing.T) {
	inGuest(t)
	run(t, nil, 0, engine(), "run", "-d", "--name", "users-own", "localhost/box:1", "sleep", "9999")
	t.Cleanup(func() { run(t, nil, 0, "sh", "-c", "$0 kill users-own; $0 rm -f users-own", engine()) })
	withEngine(t)
	cmd := exec.Command("perfcage", "run", write(t, "box.yaml", box(":", "rate: 10, duration: 300s")))
	must(t, cmd.Start())
	defer func() {
		must(t, cmd.Process.Kill())
		_ = cmd.Wait()
	}()
	for began := time.Now(); ; time.Sleep(200 * time.Millisecond) {
		if samples, _ := os.ReadFile("_artifacts/box/latest/samples.csv"); strings.Contains(string(samples), ",ok,") {
			break
		} else if time.Since(began) > 3*time.Minute {
			t.Fatal("no load arrived")
		}
	}
	if live := holdings(t); strings.Count(live, "perfcage-") < 3 {
		t.Errorf("the check does not see the live run's container, volume and image:\n%s", live)
	}
}

func TestContainerMistakes(t *testing.T) {
	withEngine(t)
	sound := box(":", "count: 1")
	write(t, "compose.yaml", "services: {web: {image: x, prots: [80]}}")
	for want, c := range map[string]struct {
		scenario string
		code     int
	}{
		"could not be pulled":       {strings.Replace(sound, "box:1", "absent:1", 1), 3},
		"no-such-program":           {strings.Replace(sound, "/bin/sh", "no-such-program", 1), 3},
		"have it listen on 0.0.0.0": {strings.NewReplacer("httpd", "httpd -p 127.0.0.1:80", "stable: 0", "timeout: 3s").Replace(sound), 3},
		"prots":                     {"compose: compose.yaml\n" + sound, 2},
	} {
		if output := run(t, nil, c.code, "perfcage", "run", write(t, "box.yaml", c.scenario)); !strings.Contains(output, want) {
			t.Errorf("want %q:\n%s", want, output)
		}
	}
}

func TestContainerUncapped(t *testing.T) {
	withEngine(t)
	if r, output := report(t, 0, "--uncapped", write(t, "spin.yaml", box("while :; do :; done", "rate: 2, duration: 2s"))); !r.Uncapped || r.Resources.CPUCores < 0.4 {
		t.Error(output)
	}
}

// WANT is a word of the fix that suits the engine.
func TestContainerRefused(t *testing.T) {
	withEngine(t)
	output := run(t, nil, 3, "perfcage", "run", write(t, "box.yaml", box(":", "count: 1")))
	if want := os.Getenv("WANT"); want == "" || !strings.Contains(output, want) || !strings.Contains(output, "PERF_UNCAPPED=1") {
		t.Errorf("want %q:\n%s", want, output)
	}
	report(t, 0, "--uncapped", "box.yaml")
}
