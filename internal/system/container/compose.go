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

	"github.com/perfcage/perfcage/internal/system/view"
	"github.com/perfcage/perfcage/internal/text/input"
)

// object is a part of compose's model. It is passed on whole, but for the keys that perfcage must set.
type object = map[string]any

// Project is a compose file, as compose itself has read it.
type Project struct {
	Services  []*Service // each after those that it depends on
	all       []*Service // with those of no replicas, which may build an image
	model     object
	variables map[string]string // those that secrets and configs come from, if they are set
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
	read := func(more []byte, flags ...string) (*Project, error) {
		c := call{words: slices.Concat(words, args, flags, []string{"config", "--format", "json"}), in: bytes.NewReader(more), view: in}
		out, err := c.output(ctx)
		if err != nil {
			return nil, errors.Unwrap(err)
		}
		return parseProject(out)
	}
	p, err := read(nil)
	if err != nil {
		return nil, err
	}
	// compose prints no secret, but it does print a service's variables, which it finds in the same places.
	if names := p.variableNames(); len(names) > 0 {
		const asker = "perfcage-variables"
		more, _ := json.Marshal(object{"services": object{asker: object{"image": "none", "environment": names}}}) // it holds only texts
		asked, err := read(more, "--file", "-")
		if err != nil {
			return nil, err
		}
		p.variables = cmp.Or(asked.Service(asker), &Service{}).Env
	}
	if in == nil {
		projects.Store(key, p)
	}
	return p, nil
}

// variableNames is those that secrets and configs come from.
func (p *Project) variableNames() (names []string) {
	for _, kind := range []string{"configs", "secrets"} {
		for name := range child(p.model, kind) {
			if variable, named := child(p.model, kind, name)["environment"].(string); named && !slices.Contains(names, variable) {
				names = append(names, variable)
			}
		}
	}
	return names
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
	p.all = append(p.all, s)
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
