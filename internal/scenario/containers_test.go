package scenario

import (
	"fmt"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/internal/scenario/schema"
)

func withContainers(url string, processes ...schema.Process) (*Plan, error) {
	return Resolve(schema.Scenario{Dir: "/shop", Processes: processes, Load: schema.Load{Target: schema.HTTP{URL: url}, Count: 1}}, Options{})
}

func TestAnAddressIsTheOneThatWorksFromWhereItIsUsed(t *testing.T) {
	const all = "${db.addr} ${db.addr.9187} ${db.host}:${db.port} ${mock.addr} ${api.addr} ${api.dir}"
	plan, err := withContainers("http://${api.addr}/",
		schema.Process{Name: "db", Image: "postgres", Ports: []int{5432, 9187}},
		schema.Process{Name: "mock", Command: []string{all}},
		schema.Process{Name: "api", Image: "api", Volumes: []string{"./conf:/conf:ro", "data:/data"}, Env: map[string]string{"ALL": all}})
	if err != nil {
		t.Fatal(err)
	}
	places := &Places{Scratch: "/s"}
	for i, port := range plan.Ports {
		places.Ports.Store(port, 100+i)
	}
	places.Forwarded.Store(Link{"api", Port{Member: "mock"}}, "172.18.0.1:7")
	mock, api := plan.Members()[1], plan.Members()[2].Container
	var mounts []string
	for _, mount := range api.Mounts.Words {
		mounts = append(mounts, mount.In(places))
	}
	for got, want := range map[string]string{
		mock.Command.Words[0].In(places): "127.0.0.1:100 127.0.0.1:101 127.0.0.1:100 127.0.0.1:102 127.0.0.1:103 /s/api",
		api.Inside.Env["ALL"].In(places): "db:5432 db:9187 db:5432 172.18.0.1:7 0.0.0.0:103 /s/api",
		strings.Join(mounts, " "):        "/s/api:/s/api /shop/./conf:/conf:ro data:/data",
	} {
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestMistakesInAContainer(t *testing.T) {
	for want, p := range map[string]schema.Process{
		"has no such port; add ports": {Image: "x"},
		"outside 1 to 65535":          {Image: "x", Ports: []int{70000}},
		"not an image's name":         {Image: "--privileged", Ports: []int{80}},
		"is not SOURCE:TARGET":        {Image: "x", Ports: []int{80}, Volumes: []string{"./data"}},
		"in a scratch folder":         {Image: "x", Ports: []int{80}, After: []schema.Step{{Command: []string{"seed"}, Once: true}}},
		"are an image's":              {Command: []string{"x"}, Ports: []int{80}},
	} {
		p.Name = "api"
		if _, err := withContainers("http://${api.addr}/", p); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v, want %s", err, want)
		}
	}
}
