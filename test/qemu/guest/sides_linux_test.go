package guest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// twoCommits makes a repository of the working folder, in which the file v says "old" at HEAD^, and "new" at HEAD.
func twoCommits(t *testing.T) {
	t.Setenv("PERF_CACHE", "off")
	t.Setenv("PERF_ARTIFACTS", t.TempDir())
	run(t, nil, 0, "sh", "-ec", `commit() { git add -A; git -c user.name=t -c user.email=t@example.com commit -qm $1; }
		git init -q --template=; echo old >v; commit base; echo new >v; commit change`)
}

// compareWithBase returns the output, and what the base's and head's first processes printed.
func compareWithBase(t *testing.T, code int, process string, flags ...string) (output, printed string) {
	output = run(t, nil, code, append([]string{"perfcage", "compare", "s.yaml", "--base-ref", "HEAD^", "--metric", "p50 +100000%"}, flags...)...)
	for _, side := range []string{"base", "head"} {
		log, _ := os.ReadFile(filepath.Join(os.Getenv("PERF_ARTIFACTS"), "s-compare/latest", side, "s/latest/logs", process+".log"))
		printed += string(log)
	}
	return output, strings.Join(strings.Fields(printed), " ")
}

// WANT is the refusal of a side that names the workspace, on a host that gives it no view.
func TestSideNamesTheWorkspace(t *testing.T) {
	inGuest(t)
	here, err := os.Getwd()
	must(t, err)
	write(t, "s.yaml", fmt.Sprintf(`processes:
  - {name: api, command: [sh, -ec, 'cat $FILE; exec "$0" serve "$1"', %s, "${api.addr}"], ready: {tcp: "${api.addr}", stable: 0}}
load: {rate: 20, duration: 200ms, http: "http://${api.addr}/"}
`, os.Args[0]))
	twoCommits(t)
	t.Setenv("FILE", here+"/v")
	if want := os.Getenv("WANT"); want != "" {
		if output, _ := compareWithBase(t, 3, "api", "--uncapped"); !strings.Contains(output, want) || !strings.Contains(output, here+"/v") {
			t.Error(output)
		}
		t.Setenv("FILE", "v")
	}
	if output, printed := compareWithBase(t, 0, "api", "--uncapped"); printed != "old new" {
		t.Errorf("the sides printed %q\n%s", printed, output)
	}
	if _, err := os.Stat("served"); err == nil {
		t.Error("a round wrote in the work tree")
	}
}

func TestContainerSidesMountTheirOwn(t *testing.T) {
	withEngine(t)
	write(t, "compose.yaml", `services:
  web: {image: "localhost/box:1", volumes: ["${PWD}:/app"], ports: ["80"], command: [sh, -c, "cat /app/v; echo more >>/app/v; exec httpd -f -h /www"]}
`)
	write(t, "s.yaml", `compose: compose.yaml
processes: [{name: web, stop_grace: 0, ready: {stable: 0}}]
load: {rate: 10, duration: 500ms, http: "http://${web.addr}/"}
`)
	twoCommits(t)
	if output, printed := compareWithBase(t, 0, "web"); printed != "old new" || !strings.Contains(output, "both sides read v") {
		t.Errorf("the sides printed %q\n%s", printed, output)
	}
}
