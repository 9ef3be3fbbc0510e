package container

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/perfcage/perfcage/internal/system/cgroup"
)

// Service is what perfcage needs to know of one.
type Service struct {
	Name, Image, Platform string
	Builds                bool
	Env                   map[string]string
	Ports                 []int // inside: the published ones, or else the exposed ones
	Published             []int // where the file publishes them
	Needs                 []string
	Job                   bool // another waits for it to complete
	Replicas              int
	Limits                cgroup.Limits
	StopGrace             time.Duration
	FixedName             string
	NetworkMode           string // empty on an ordinary network
	// PreStart is containers that run to their end, in order, before its first start.
	PreStart []*Service

	model object
}

func readService(name string, model object) *Service {
	text := func(key string) string {
		s, _ := model[key].(string)
		return s
	}
	limits := child(model, "deploy", "resources", "limits")
	s := &Service{
		Name: name, Image: text("image"), Platform: text("platform"), Builds: model["build"] != nil, FixedName: text("container_name"),
		Env: map[string]string{}, Needs: slices.Sorted(maps.Keys(child(model, "depends_on"))), model: model,
		Replicas: int(number(model["scale"], child(model, "deploy")["replicas"], 1)),
		Limits:   cgroup.Limits{CPU: number(model["cpus"], limits["cpus"]), Memory: int64(number(model["mem_limit"], limits["memory"]))},
	}
	s.Limits.CPU = cmp.Or(s.Limits.CPU, max(0, number(model["cpu_quota"]))/number(model["cpu_period"], 100_000))
	if grace, err := time.ParseDuration(text("stop_grace_period")); err == nil {
		s.StopGrace = max(grace, time.Millisecond)
	}
	if mode := text("network_mode"); mode != "bridge" && mode != "default" {
		s.NetworkMode = mode
	}
	for name, value := range child(model, "environment") {
		if value != nil {
			s.Env[name] = fmt.Sprint(value)
		}
	}
	for _, port := range items(model["ports"]) {
		if port, _ := port.(object); port["protocol"] != "udp" {
			s.Ports = append(s.Ports, int(number(port["target"])))
			s.Published = append(s.Published, int(number(port["published"])))
		}
	}
	for _, port := range items(model["expose"]) {
		if s.Published == nil {
			s.Ports = append(s.Ports, tcpPorts(fmt.Sprint(port))...)
		}
	}
	s.readPreStart()
	return s
}

// Pulls reports whether its image is to be pulled, given whether the engine has it.
func (s *Service) Pulls(has bool) bool {
	switch s.model["pull_policy"] {
	case "never":
		return false
	case nil, "missing", "if_not_present", "build":
		return !has
	}
	return true
}

// Restarts reports whether the file would start it again after it has ended well, as it would no one-shot service.
func (s *Service) Restarts() bool {
	return s.model["restart"] == "always" || s.model["restart"] == "unless-stopped" ||
		child(s.model, "deploy", "restart_policy")["condition"] == "any"
}
