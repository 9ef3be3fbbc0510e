package system

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// elsewhere is the beginnings of the examples that another test runs, since they need a clone, a runner or a cluster.
var elsewhere = []string{
	"go install ", "go get ", "export GOPRIVATE", "git config ", "package shop_test", // TestInstallation
	"./test.sh", "go test ./...", // .ci/run
	"- uses:", "on: pull_request", "include:", "PERF_RUN=1 ", // the tests of workflows and of bases
	"docker build ", // nowhere, as the README says
}

const guideScenario = `
build: [make]
processes: [{name: api, command: "./bin/api ${api.addr}", ready: {tcp: "${api.addr}", stable: 0}}]
load: {rate: 20, duration: 400ms, http: "http://${api.addr}/"}
slos: [p50 < 2s]
`

// TestTheGuidesExamplesRun follows each guide from top to bottom, in a repository with a small shop. Times are shortened.
func TestTheGuidesExamplesRun(t *testing.T) {
	newSandboxIn(t, "EXAMPLES", "git", "make", "go", "python3", "redis-check-rdb", "redis-benchmark", "setpriv", "unshare")
	pages, _ := filepath.Glob(filepath.Join(repository, "docs/*.md"))
	var wg sync.WaitGroup // they mostly wait, so all go at once
	for _, page := range append(pages, filepath.Join(repository, "README.md")) {
		if name := filepath.Base(page); !slices.Contains([]string{"reference.md", "architecture.md", "benchmarks.md"}, name) {
			wg.Go(func() { t.Run(name, func(t *testing.T) { newGuide(t).follow(page) }) })
		}
	}
	wg.Wait()
}

type guide struct {
	scripted
	deployed string // the address that stands for shop.test
	ran      int
}

func newGuide(t *testing.T) *guide {
	g := &guide{scripted: newScripted(t)}
	shop := binary(t, "./test/system/testdata/shop")
	g.deployed = g.shellServer("exec "+shop+" 127.0.0.1:$PORT", "open")
	g.Env = append(g.Env, "GIT_CONFIG_GLOBAL=/dev/null", "TZ=UTC",
		"PATH="+strings.Join([]string{filepath.Join(g.Dir, "bin"), filepath.Dir(binary(t, "./cmd/perfcage")), os.Getenv("PATH")}, ":"))
	var dump strings.Builder
	for n := range 200 {
		start := time.Date(2026, 3, 1, 14, 0, 3*n, 0, time.UTC)
		fmt.Fprintf(&dump, `{"trace_id": "t%d", "span_id": "s%[1]d", "service": "api", "name": "GET /", "start": %q, "duration_ms": %d}`+"\n",
			n, start.Format(time.RFC3339), 10+n/100*40+n%3)
	}
	for name, content := range map[string]string{
		".gitignore":    "*\n",
		"Makefile":      "bin/api: shop.go\n\tinstall -D " + shop + " $@\n",
		"shop.go":       "package main\n\nfunc main() { println(`rows written`) }\n",
		"shop_test.go":  "package main\n\nimport \"testing\"\n\nfunc BenchmarkSum(b *testing.B) {\n\tfor b.Loop() {\n\t}\n}\n",
		"go.mod":        "module example.com/shop\n\ngo 1.26\n",
		"pause":         "10ms",
		"users.csv":     "user\n" + strings.Repeat("ann\n", 20),
		"dump.jsonl":    dump.String(),
		"perfcage.yaml": guideScenario + "compare: {gates: [p50 +50%]}\n",
		"staging.yaml":  "load: {rate: 30, duration: 1s, http: 'http://" + g.deployed + "/'}\nslos: [p50 < 2s]\n",
		// As in a container, it listens in a network of its own. The first shop stands for the engine's proxy, and ends with it.
		"cache.sh": "setpriv --pdeathsig KILL " + shop + ` "$(grep -o '127.0.0.1:[0-9]*' calls | head -1)" & exec unshare --map-root-user --net ` + shop + " :6379",
	} {
		g.write(name, content)
	}
	g.shell(`gzip dump.jsonl; ln -s ` + shop + ` api; ln -s api web; ln -s "$(command -v redis-check-rdb)" bin/redis-server
		git init -qb main; git add -f Makefile pause perfcage.yaml shop.go; ` + commitAll + `; git tag v1.4.0
		printf 30ms >pause; ` + commitAll + `; git update-ref refs/remotes/origin/main HEAD`)
	return g
}

var (
	codeBlock = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```")
	longTime  = regexp.MustCompile(`\b(duration|warmup|round|budget|patience): \d+[sm]\b`)
)

func isElsewhere(example string) bool {
	return slices.ContainsFunc(elsewhere, func(start string) bool { return strings.HasPrefix(example, start) })
}

func (g *guide) follow(page string) {
	text, err := os.ReadFile(page)
	if err != nil {
		g.t.Fatal(err)
	}
	for _, block := range codeBlock.FindAllStringSubmatch(string(text), -1) {
		switch language, code := block[1], block[2]; {
		case language == "sh":
			for line := range strings.Lines(code) {
				if !isElsewhere(line) {
					g.command(line)
				}
			}
		case isElsewhere(code):
		case language == "yaml":
			g.scenario(code)
		default:
			g.t.Errorf("no test runs this:\n%s", code)
		}
	}
	if g.ran == 0 {
		g.t.Error("no example was found")
	}
}

// scenario runs one, and leaves it for the commands that follow.
func (g *guide) scenario(code string) {
	g.ran++
	code = strings.ReplaceAll(longTime.ReplaceAllString(code, "$1: 1s"), "shop.test", g.deployed)
	g.write("pause", "0s")
	switch {
	case strings.HasPrefix(code, "compare:"):
		// Whether such tolerances close in so short a time is up to the machine.
		g.shell("git checkout -q pause")
		o := g.run("compare", g.write("gates.yaml", guideScenario+"trace: true\n"+code), "gates.yaml", "--json")
		if !regexp.MustCompile(`"metric": "cpu_per_op",\s+"verdict"`).MatchString(o.Stdout) {
			g.t.Errorf("%s was not judged:\n%s%s", code, o.Stdout, o.Stderr)
		}
	case strings.Contains(code, "image:"):
		g.run("run", "--uncapped", "--multiplier", "50", g.write("perfcage.yaml", code)).expect(0)
	default:
		g.run("run", "--multiplier", "50", g.write("perfcage.yaml", code)).expect(0)
	}
}

// command expects success, or exit 1 where the comment says that it fails, or the command finds the slower commit.
func (g *guide) command(line string) {
	g.ran++
	want, multiplier := 0, "50"
	switch words := strings.Fields(line); {
	case strings.Contains(line, "# fails"):
		want, multiplier = 1, "1"
	case words[1] == "bisect", words[1] == "trend":
		want = 1
	case words[1] == "init":
		line = "mkdir new; cd new; " + line
	case words[1] == "compare": // with gates that a noisy machine settles at once
		line = "git checkout -q .; " + line
	case words[1] == "capacity", words[1] == "fit":
		multiplier = "1"
		line = "sed -i 's/2s/200ms/' perfcage.yaml; " + line
	case words[1] == "summary":
		line = "perfcage run perfcage.yaml --artifacts runs; " + strings.Replace(line, "_artifacts", "runs", 1)
	case slices.Contains(words, "--kubernetes"): // test/kubernetes has the cluster
		line = strings.TrimSpace(line) + " --dry-run"
	case slices.Contains(words, "--shard"):
		at := time.Now().Add(3 * time.Second).UTC().Format(time.RFC3339)
		one := regexp.MustCompile(`2/3 --start-at \S+`).ReplaceAllLiteralString(line, "$n/3 --artifacts downloaded/$n --start-at "+at)
		line = "seq 3 | xargs -P3 -I{} env n={} bash -c '" + one + "'"
	}
	g.startProgram("env", "PERF_SLO_MULTIPLIER="+multiplier, "bash", "-e", "-c", line).wait().expect(want)
}
