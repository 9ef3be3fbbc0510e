// Package gated is a user's test. Its binary is run in a repository that a system test makes.
package gated

import (
	"os"
	"testing"
	"time"

	"github.com/perfcage/perfcage/perf"
)

func scenario(command ...string) perf.Scenario {
	return perf.Scenario{
		Processes: []perf.Process{{Name: "api", Command: append(command, "${api.addr}"), Ready: perf.Ready{TCP: "${api.addr}", Stable: time.Nanosecond}}},
		Load:      perf.Load{Target: perf.HTTP{URL: "http://${api.addr}/"}, Rate: 100, Duration: 200 * time.Millisecond},
		Compare:   perf.Comparing{Gates: []string{"p50 +20%"}, Budget: time.Millisecond, Patience: 12 * time.Second},
	}
}

func TestBuilt(t *testing.T) {
	s := scenario("sh", "-c", `exec "$API" "$0"`)
	s.Processes[0].Env = map[string]string{"API": perf.Build(t, os.Getenv("PACKAGE"))}
	perf.Test(t, s)
}

func TestSteps(t *testing.T) {
	s := scenario("${build.dir}/api")
	s.Build = []perf.Step{{Command: []string{"sh", "-c", `echo >>"$BUILDS"; go build -o ${build.dir}/api ./api`}}}
	perf.Test(t, s)
}

func TestInstalled(t *testing.T) { perf.Test(t, scenario(os.Getenv("INSTALLED"))) }
