package scenario

import (
	"strings"
	"testing"

	"github.com/perfcage/perfcage/internal/scenario/schema"
)

func withProcesses(processes ...schema.Process) schema.Scenario {
	for i := range processes {
		processes[i].Command = []string{"serve"}
	}
	return schema.Scenario{Processes: processes, Load: schema.Load{Target: schema.HTTP{URL: "http://${db.addr}/"}, Count: 1}}
}

func script(line string, once bool) []schema.Step {
	return []schema.Step{{Command: []string{"/bin/sh", "-c", line}, Once: once}}
}

func TestOnlyAPlainInitdbIsCopiedUnasked(t *testing.T) {
	for line, want := range map[string]bool{
		`"$(pg_config --bindir)/initdb" -D data -U shop --auth trust -E UTF8 --no-locale --no-sync`: true,
		"/usr/lib/postgresql/15/bin/initdb -D ${db.dir}/data":                                       true,
		"initdb data":                       true,
		"./initdb data":                     false,
		"initdb.sh data":                    false,
		"initdb data && touch /tmp/done":    false,
		"initdb data\ntouch done":           false,
		"initdb data -U u${db.port}":        false,
		"initdb ${build.dir}/data":          false,
		"initdb $HOME/data":                 false,
		"initdb data -c shared_buffers=1GB": false,
		"initdb data --waldir=/mnt/wal":     false,
		"initdb data -NX /mnt/wal":          false,
		"initdb data --pwfile=secret":       false,
	} {
		plan, err := Resolve(withProcesses(schema.Process{Name: "db", Before: script(line, false)}), Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := plan.Members()[0].Before[0].Initdb; got != want || plan.SetUp() != nil {
			t.Errorf("%q: copied is %v, want %v", line, got, want)
		}
	}
}

func TestStepsThatRunOnceComeFirst(t *testing.T) {
	seed := schema.Process{Name: "api", Before: script("seed", true), After: script("warm", false)}
	err := Check(withProcesses(schema.Process{Name: "db", Replicas: 1, After: script("migrate", false)}, seed))
	if err == nil || strings.Count(err.Error(), "once: true") != 1 || !strings.Contains(err.Error(), "processes[0].after[0]") {
		t.Errorf("a step that would run twice over gave: %v", err)
	}
	plan, err := Resolve(withProcesses(schema.Process{Name: "db", Before: script("initdb data", false)}, seed, schema.Process{Name: "proxy"}), Options{})
	if err != nil || len(plan.SetUp()) != 2 || !plan.Members()[0].Before[0].Once {
		t.Errorf("initdb before a seed gave %+v, %v", plan, err)
	}
}
