package container

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/system/view"
	"github.com/perfcage/perfcage/internal/text/input"
)

// object is a part of compose's model. It is passed on whole, but for the keys that perfcage must set.
type object = map[string]any

// Project is a compose file, as compose itself has read it.
type Project struct {
	Services []*Service // each after those that it depends on
	model    object
}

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

	model object
}

// The commands that may be compose, by preference.
var composes = [][]string{{"docker", "compose"}, {"docker-compose"}, {"podman", "compose"}}

// found holds the command for each PATH, and projects what it made of each file's content.
var found, projects sync.Map

func composeCommand(ctx context.Context) ([]string, error) {
	if words, known := found.Load(os.Getenv("PATH")); known {
		return slices.Clip(words.([]string)), nil
	}
	for _, words := range composes {
		// The first version of compose, and podman-compose, cannot print their model.
		help, err := call{words: append(slices.Clip(words), "config", "--help")}.output(ctx)
		if err == nil && bytes.Contains(help, []byte("--no-interpolate")) && bytes.Contains(help, []byte("--format")) {
			found.Store(os.Getenv("PATH"), words)
			return slices.Clip(words), nil
		}
	}
	return nil, cmp.Or(ctx.Err(),
		fmt.Errorf("a compose file needs Docker Compose 2 or later, as docker compose or docker-compose: %w", exec.ErrNotFound))
}

// ReadProject has compose merge the files, and fill their variables in. It needs no running engine.
func ReadProject(in *view.View, files ...string) (*Project, error) {
	ctx, cancel := context.WithTimeout(context.Background(), answerPatience)
	defer cancel()
	key := strings.Join(os.Environ(), "\x00")
	args := []string{"--project-name", "perfcage"}
	for _, file := range files {
		if err := input.Check(file); err != nil {
			return nil, err
		}
		content, err := os.ReadFile(in.Path(file))
		if err != nil {
			return nil, fmt.Errorf("open %s: %w", file, errors.Unwrap(err))
		}
		key = key + file + string(content)
		args = append(args, "--file", file)
	}
	if p, known := projects.Load(key); known && in == nil {
		return p.(*Project), nil
	}
	words, err := composeCommand(ctx)
	if err != nil {
		return nil, err
	}
	out, err := call{words: slices.Concat(words, args, []string{"config", "--format", "json"}), view: in}.output(ctx)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	p, err := parseProject(out)
	if err == nil && in == nil {
		projects.Store(key, p)
	}
	return p, err
}

func parseProject(config []byte) (*Project, error) {
	p := &Project{}
	in := json.NewDecoder(bytes.NewReader(bytes.ReplaceAll(config, []byte("$$"), []byte("$"))))
	in.UseNumber()
	if err := in.Decode(&p.model); err != nil {
		return nil, fmt.Errorf("compose gave a model that perfcage cannot read: %w", err)
	}
	services := map[string]*Service{}
	for name, model := range child(p.model, "services") {
		model, _ := model.(object)
		services[name] = readService(name, model)
	}
	for _, name := range slices.Sorted(maps.Keys(services)) {
		p.order(services, name)
	}
	return p, p.check()
}

// order takes each service out of waiting as it goes, which ends a cycle too, though compose refuses those.
func (p *Project) order(waiting map[string]*Service, name string) {
	s := waiting[name]
	if s == nil {
		return
	}
	delete(waiting, name)
	for _, needed := range s.Needs {
		p.order(waiting, needed)
		other := p.Service(needed)
		if other != nil && child(s.model, "depends_on", needed)["condition"] == "service_completed_successfully" {
			other.Job = true
		}
	}
	if s.Replicas != 0 {
		p.Services = append(p.Services, s)
	}
}

// Service is nil if there is none of that name.
func (p *Project) Service(name string) *Service {
	if at := slices.IndexFunc(p.Services, func(s *Service) bool { return s.Name == name }); at >= 0 {
		return p.Services[at]
	}
	return nil
}

// FixedSubnet is the name of a network that has one, if any has.
func (p *Project) FixedSubnet() string {
	for _, name := range slices.Sorted(maps.Keys(child(p.model, "networks"))) {
		if len(items(child(p.model, "networks", name, "ipam")["config"])) > 0 {
			return name
		}
	}
	return ""
}

// check refuses what would reach into a stack that the user has running.
func (p *Project) check() error {
	var errs []error
	if len(p.Services) == 0 {
		errs = append(errs, errors.New("it has no service to start; COMPOSE_PROFILES turns on those that have profiles"))
	}
	for _, kind := range []string{"networks", "volumes"} {
		for _, name := range slices.Sorted(maps.Keys(child(p.model, kind))) {
			if device := child(p.model, kind, name, "driver_opts")["device"]; device != nil && device != "tmpfs" {
				errs = append(errs,
					fmt.Errorf("%s.%s is kept on %v, so the run would share its data with whatever else uses that; remove driver_opts",
						kind, name, device))
			}
			if child(p.model, kind, name)["external"] == true {
				errs = append(errs, fmt.Errorf("%s.%s is external, so the run would share it with whatever else uses it; "+
					"remove external, or list a second file that sets it to false", kind, name))
			}
		}
	}
	for _, s := range p.Services {
		borrows := slices.ContainsFunc(items(s.model["volumes_from"]), func(from any) bool {
			return strings.HasPrefix(fmt.Sprint(from), "container:")
		})
		if borrows || strings.HasPrefix(s.NetworkMode, "container:") || s.model["provider"] != nil {
			errs = append(errs, fmt.Errorf("services.%s depends on something that this run would not start", s.Name))
		}
	}
	return errors.Join(errs...)
}

// child is nil if the path leads to no mapping.
func child(o object, path ...string) object {
	for _, key := range path {
		o, _ = o[key].(object)
	}
	return o
}

func items(value any) []any {
	list, _ := value.([]any)
	return list
}

// number reads the first of the values that is one. compose writes some as text.
func number(values ...any) float64 {
	for _, value := range values {
		if n, err := strconv.ParseFloat(fmt.Sprint(value), 64); err == nil {
			return n
		}
	}
	return 0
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
		if n := int(number(strings.TrimSuffix(fmt.Sprint(port), "/tcp"))); n > 0 && s.Published == nil {
			s.Ports = append(s.Ports, n)
		}
	}
	return s
}
