package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/system/container"
)

func TestOnlyTheCallerIsGivenItsRelay(t *testing.T) {
	plan, err := withContainers("http://${api.addr}/",
		schema.Process{Name: "db", Image: "postgres", Ports: []int{5432}},
		schema.Process{Name: "api", Command: []string{"${api.addr} ${db.addr} ${db.port}"}},
		schema.Process{Name: "job", Image: "job", Env: map[string]string{"DB": "${db.host}:${db.port}"}},
		schema.Process{Name: "half", Image: "job", Env: map[string]string{"DB": "db:${db.port}"}})
	if err != nil {
		t.Fatal(err)
	}
	db := Port{Member: "db"}
	if want := []Link{{"api", db}, {"job", db}}; !slices.Equal(plan.Links, want) {
		t.Fatalf("links %v, want %v", plan.Links, want)
	}
	places := &Places{}
	places.Ports.Store(db, 100)
	places.Ports.Store(Port{Member: "api"}, 101)
	places.Relayed.Store(Link{"api", db}, 200)
	places.Forwarded.Store(Link{"job", db}, "172.18.0.1:300")
	members := plan.Members()
	load, _ := plan.Bind(nil, "db.addr", nil)
	got := fmt.Sprintln(members[1].Command.Words[0].In(places), members[2].Container.Inside.Env["DB"].In(places),
		members[3].Container.Inside.Env["DB"].In(places), load.In(places))
	if want := "127.0.0.1:101 127.0.0.1:200 200 172.18.0.1:300 db:5432 127.0.0.1:100\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestPeersAreNotRecorded(t *testing.T) {
	plan, err := withContainers("http://${a.addr}/",
		schema.Process{Name: "a", Command: []string{"${a.addr.peer},${b.addr.peer}"}},
		schema.Process{Name: "b", Command: []string{"${a.addr.peer},${b.addr.peer}"}})
	if err != nil || plan.CanRecord() {
		t.Errorf("%v, %v", plan.Links, err)
	}
}

func TestADelayOrACountThatWouldDoNothingIsRefused(t *testing.T) {
	for want, change := range map[string]func(*schema.Scenario){
		"would delay nothing":            func(s *schema.Scenario) { s.Processes[1].Delay = time.Millisecond },
		"is outside 10µs":                func(s *schema.Scenario) { s.Processes[0].Delay = 2 },
		"needs its size":                 func(s *schema.Scenario) { s.Faults = []schema.Fault{{Delay: "db"}} },
		"is the size of a delay":         func(s *schema.Scenario) { s.Faults = []schema.Fault{{Pause: "db", By: time.Second}} },
		"no other process is given":      func(s *schema.Scenario) { s.SLOs = []string{"calls(api).per_op <= 1"} },
		`there is no process "postgres"`: func(s *schema.Scenario) { s.Compare.Gates = []string{"op(*).calls(postgres).per_op"} },
		"calls are turned off":           func(s *schema.Scenario) { s.SLOs, s.Calls = []string{"calls(db).per_op <= 1"}, schema.RecordNever },
	} {
		s := schema.Scenario{
			Processes: []schema.Process{{Name: "db", Command: []string{"${db.addr}"}}, {Name: "api", Command: []string{"${db.addr}"}}},
			Load:      schema.Load{Target: schema.HTTP{URL: "http://${api.addr}/"}, Count: 1},
		}
		if change(&s); !strings.Contains(fmt.Sprint(Check(s)), want) {
			t.Errorf("%v, want %s", Check(s), want)
		}
	}
}

func TestAServicesOwnVariablesCanLeadToARelay(t *testing.T) {
	written := map[string]string{
		"URL": "postgres://db:x@db:5432/shop", "CACHE_HOST": "cache", "CACHE_PORT": "6379", "OWN": "api:80", "ELSEWHERE": "mail:25", "BARE_HOST": "db",
	}
	r := &resolver{Plan: &Plan{Groups: nameMembers([]entry{
		{Process: schema.Process{Name: "api"}, service: &container.Service{Env: written}},
		{Process: schema.Process{Name: "db"}, service: &container.Service{Ports: []int{5432}}},
		{Process: schema.Process{Name: "cache"}, service: &container.Service{}},
	})}}
	api, places := r.Members()[0], &Places{}
	r.describeContainer("compose", api, schema.Process{})
	env := func() (all []string) {
		for _, name := range slices.Sorted(maps.Keys(api.Container.Inside.Env)) {
			all = append(all, api.Container.Inside.Env[name].In(places))
		}
		return all
	}
	if want := []string{"cache", "6379", written["URL"]}; !slices.Equal(env(), want) || len(r.errs) > 0 {
		t.Errorf("without relays: %q, %v", env(), r.errs)
	}
	for i, link := range r.Links {
		places.Forwarded.Store(link, fmt.Sprint("172.18.0.1:", i+1))
	}
	if want := []string{"172.18.0.1", "1", "postgres://db:x@172.18.0.1:2/shop"}; !slices.Equal(env(), want) {
		t.Errorf("with them: %q", env())
	}
}
