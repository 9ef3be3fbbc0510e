package container

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhatARunWouldLeaveUndoneIsRefused(t *testing.T) {
	for model, want := range map[string]string{
		`{"a": {"models": {"llm": null}}}`:                           "remove models",
		`{"a": {"external_links": ["db"]}}`:                          "remove external_links",
		`{"a": {"pid": "container:db"}}`:                             "remove pid",
		`{"a": {"post_stop": []}}`:                                   "cannot carry out; remove post_stop",
		`{"a": {"pre_start": [{"per_replica": true}]}}`:              "services.a.pre_start.0 has a key",
		`{"a": {}}, "jobs": {"j": {"triggers": {"schedule": [{}]}}}`: "jobs.j would not be run",
		`{"a": {"depends_on": {"j": {}}}}, "jobs": {"j": {}}`:        "jobs.j would not be run",
		`{"a": {"x-own": 1, "pid": "service:b"}}, "jobs": {"j": {}}`: "<nil>",
	} {
		if _, err := parseProject([]byte(`{"services": ` + model + "}")); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v, want %s", model, err, want)
		}
	}
}

func TestAPullPolicyIsFollowed(t *testing.T) {
	for policy, want := range map[any][2]bool{nil: {true, false}, "missing": {true, false}, "never": {}, "always": {true, true}} {
		s := readService("a", object{"pull_policy": policy})
		if got := [2]bool{s.Pulls(false), s.Pulls(true)}; got != want {
			t.Errorf("%v: it pulls an image that is absent, and one that is present: %v", policy, got)
		}
	}
}

func TestAPreStartHookHasItsServicesCapVolumesAndVariablesButNotItsImages(t *testing.T) {
	p, _ := parseProject([]byte(`{"services": {"api": {"environment": {"DB": "db:1", "MODE": "serve"}, "networks": {"back": null},
		"deploy": {"resources": {"limits": {"pids": 9}}}, "pre_start": [{"environment": {"DB": "db:1", "MODE": "migrate"}}]}}}`))
	api := Spec{Service: p.Services[0], Parent: "/cage/api", Env: map[string]string{"DB": "relay:2", "MODE": "serve", "PATH": "/api"}}
	hook := api.Hook(api.Service.PreStart[0], Image{Env: []string{"PATH=/api"}}, Image{Name: "tool"}).service("cage", true)
	got := fmt.Sprintln(hook["image"], hook["cgroup_parent"], hook["volumes_from"], hook["environment"], child(hook, "networks")["back"] != nil)
	if want := "tool /cage/api [api] map[DB:relay:2 MODE:migrate] true\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
	if own := api.service("cage", true); own["pre_start"] != nil || fmt.Sprint(own["pids_limit"]) != "9" {
		t.Error(own)
	}
}
