package container

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/internal/system/cgroup"
)

const model = `{"name": "perfcage",
	"networks": {"default": {"name": "perfcage_default", "ipam": {}}, "back": {"name": "shop-back", "internal": true}},
	"volumes": {"data": {"name": "shop-data"}},
	"services": {
		"api": {"build": {"context": "/src"}, "restart": "always", "cap_add": ["NET_ADMIN"], "container_name": "shop-api",
			"depends_on": {"db": {"condition": "service_healthy"}}, "environment": {"PRICE": "$$5", "UNSET": null},
			"deploy": {"replicas": 2, "resources": {"limits": {"cpus": "0.5", "memory": "67108864"}}},
			"networks": {"default": {"aliases": ["front"]}, "back": null},
			"ports": [{"target": 53, "published": "53", "protocol": "udp"}, {"target": 80, "published": "8080", "protocol": "tcp"}]},
		"db": {"image": "postgres:17", "expose": ["5432"], "mem_limit": "134217728", "cpu_quota": 25000},
		"off": {"image": "x", "scale": 0}}}`

func TestServicesComeAfterWhatTheyNeedWithTheirPortsAndLimits(t *testing.T) {
	p, err := parseProject([]byte(model))
	if err != nil || len(p.Services) != 2 {
		t.Fatal(p, err)
	}
	db, api := p.Services[0], p.Services[1]
	if db.Name != "db" || !slices.Equal(db.Ports, []int{5432}) || db.Limits != (cgroup.Limits{CPU: 0.25, Memory: 128 << 20}) {
		t.Errorf("%+v", db)
	}
	if fmt.Sprint(api.Env, api.Ports, api.Published, api.Replicas) != "map[PRICE:$5] [80] [8080] 2" || !api.Builds || api.Limits != (cgroup.Limits{CPU: 0.5, Memory: 64 << 20}) {
		t.Errorf("%+v", api)
	}
}

func TestOurCopyOfAProjectSharesNoNameOrPortWithTheUsers(t *testing.T) {
	p, _ := parseProject([]byte(model))
	var specs []Spec
	for i, member := range []string{"api-1", "api-2"} {
		specs = append(specs, Spec{Member: member, Aliases: []string{member}, Service: p.Service("api"), Image: "ours", Ports: map[int]int{20000 + i: 80}, Parent: "/cage/" + member})
	}
	written, _ := json.Marshal(p.in("cage", specs))
	for text, want := range map[string]int{
		"shop-data": 0, "shop-back": 0, "8080": 0, "restart": 0, "/src": 0, "depends_on": 0, "perfcage_default": 0,
		`"container_name":"cage-api-2"`: 1, `"127.0.0.1:20001:80"`: 1, `"cgroup_parent":"/cage/api-1"`: 1, `"aliases":["api","api-2","front","shop-api"]`: 1,
		"NET_ADMIN": 2, `"internal":true`: 1, `"perfcage.cage":"cage"`: 4,
	} {
		if got := strings.Count(string(written), text); got != want {
			t.Errorf("%s is there %d times, want %d, in\n%s", text, got, want, written)
		}
	}
}

func TestWhatBelongsToARunningStackIsRefused(t *testing.T) {
	for want, model := range map[string]string{
		"volumes.data is external": `{"services": {"a": {}}, "volumes": {"data": {"external": true}}}`,
		"networks.lan is external": `{"services": {"a": {}}, "networks": {"lan": {"external": true}}}`,
		"would not start":          `{"services": {"a": {"network_mode": "container:vpn"}}}`,
		"is kept on /srv/pg":       `{"services": {"a": {}}, "volumes": {"data": {"driver_opts": {"o": "bind", "device": "/srv/pg"}}}}`,
		"services.b depends":       `{"services": {"b": {"volumes_from": ["container:db"]}}}`,
		"no service to start":      `{"services": {}}`,
	} {
		if _, err := parseProject([]byte(model)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v, want %s", err, want)
		}
	}
}

func TestInlineConfigsAndSecretsBecomeFiles(t *testing.T) {
	p, _ := parseProject([]byte(`{"services": {"a": {}}, "configs": {"conf": {"content": "cost $$5"}, "kept": {"file": "/own"}}, "secrets": {"pw": {"environment": "PW"}}}`))
	p.variables = map[string]string{"PW": "hunter2"}
	model := p.in("cage", nil)
	if err := p.inFiles(model, t.TempDir()); err != nil || child(model, "configs", "kept")["file"] != "/own" || child(p.model, "configs", "conf")["file"] != nil {
		t.Fatal(model, err)
	}
	for want, entry := range map[string]object{"cost $5": child(model, "configs", "conf"), "hunter2": child(model, "secrets", "pw")} {
		if got, err := os.ReadFile(fmt.Sprint(entry["file"])); string(got) != want {
			t.Errorf("%q, %v; want %q", got, err, want)
		}
	}
}

func TestOnlyANetworkWithAnAddressRangeHasAFixedSubnet(t *testing.T) {
	for ipam, want := range map[string]string{`{}`: "", `{"config": [{"subnet": "10.5.0.0/16"}]}`: "back"} {
		p, err := parseProject([]byte(`{"services": {"a": {}}, "networks": {"back": {"ipam": ` + ipam + `}}}`))
		if err != nil || p.FixedSubnet() != want {
			t.Errorf("%s: %v", ipam, err)
		}
	}
}
