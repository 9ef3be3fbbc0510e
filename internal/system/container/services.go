package container

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/perfcage/perfcage/internal/system/clock"
	"github.com/perfcage/perfcage/internal/system/proc"
)

// ourNetwork is the key, in the file that we write, of the network that all the round's containers share.
const ourNetwork = "perfcage-shared"

// CreateServices has compose make their containers, networks and volumes, under the cage's name. It starts none.
func (e *Engine) CreateServices(ctx context.Context, cage proc.SharedCage, p *Project, specs []Spec, locate Locator) error {
	model := p.in(cage.ID(), specs)
	if err := p.inFiles(model, cage.Scratch()); err != nil {
		return err
	}
	return e.compose(ctx, cage, model, locate, func(c call) error {
		_, err := c.output(ctx)
		return err
	}, "create")
}

// inFiles writes out the configs and secrets that the model gives as text or as a variable. Newer versions of compose
// copy those in when they start a container, which here they never do.
func (p *Project) inFiles(model object, dir string) error {
	for _, kind := range []string{"configs", "secrets"} {
		for i, name := range slices.Sorted(maps.Keys(child(model, kind))) {
			entry := child(model, kind, name)
			content, given := entry["content"].(string)
			if variable, named := entry["environment"].(string); named && !given {
				content, given = p.variables[variable]
				if !given {
					return fmt.Errorf("%s.%s comes from the variable %s; export it, or set it in .env", kind, name, variable)
				}
			}
			if !given {
				continue
			}
			file := filepath.Join(dir, fmt.Sprint(".", kind), strconv.Itoa(i))
			if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o644)); err != nil {
				return err
			}
			model[kind] = with(child(model, kind), object{name: object{"file": file}})
		}
	}
	return nil
}

// in is the project as it is in one cage.
func (p *Project) in(cage string, specs []Spec) object {
	model := with(p.model, nil, "name", "jobs", "models")
	for _, kind := range []string{"networks", "volumes"} {
		all := object{}
		for key := range child(p.model, kind) {
			all[key] = labelled(with(child(p.model, kind, key), nil, "name"), cage)
		}
		model[kind] = all
	}
	// The file's default network and ours are one, unless it has settings of its own.
	networks, services := child(model, "networks"), object{}
	networks[ourNetwork] = object{"name": cage, "external": true}
	plain := len(with(child(p.model, "networks", "default"), nil, "name", "ipam"))+len(child(p.model, "networks", "default", "ipam")) == 0
	if plain {
		delete(networks, "default")
	}
	for _, s := range specs {
		key := s.Service.Name
		if services[key] != nil {
			key = s.Member
		}
		services[key] = s.service(cage, plain)
		for _, mount := range s.Volumes {
			if name, _, named := volume(mount); named && child(model, "volumes", name) == nil {
				child(model, "volumes")[name] = labelled(nil, cage)
			}
		}
	}
	model["services"] = services
	return model
}

func (s Spec) service(cage string, defaultIsOurs bool) object {
	own := s.Service.model
	set := object{"image": s.Image, "pull_policy": "never", "container_name": Name(cage, s.Member), "environment": s.Env}
	for key, value := range map[string]string{"cgroup_parent": s.Parent, "working_dir": s.Dir, "user": s.User} {
		if value != "" {
			set[key] = value
		}
	}
	if pids := child(own, "deploy", "resources", "limits")["pids"]; pids != nil {
		set["pids_limit"] = pids
	}
	if len(s.Command) > 0 {
		set["command"] = s.Command
	}
	if s.Memory > 0 {
		set["mem_limit"], set["memswap_limit"] = s.Memory, s.Memory
	}
	if s.CPU > 0 {
		set["cpu_period"], set["cpu_quota"] = mirrorPeriod, s.quota()
	}
	mounts := append([]any{}, items(own["volumes"])...)
	for _, mount := range s.Volumes {
		mounts = append(mounts, mount)
	}
	set["volumes"] = mounts
	service := labelled(with(with(own, nil, slices.Concat(takenKeys, idleKeys)...), set), cage)
	if devices := child(own, "deploy", "resources", "reservations")["devices"]; devices != nil {
		service["deploy"] = object{"resources": object{"reservations": object{"devices": devices}}}
	}
	if s.Service.NetworkMode != "" {
		return service
	}
	networks := object{}
	aliases := slices.Concat(s.Aliases, []string{s.Service.Name, s.Service.FixedName})
	aliases = slices.DeleteFunc(aliases, func(alias string) bool { return alias == "" })
	for key := range child(own, "networks") {
		network := child(own, "networks", key)
		for _, alias := range items(network["aliases"]) {
			aliases = append(aliases, alias.(string))
		}
		if key != "default" || !defaultIsOurs {
			networks[key] = with(network, nil)
		}
	}
	networks[ourNetwork] = object{"aliases": slices.Compact(slices.Sorted(slices.Values(aliases)))}
	return with(service, object{"networks": networks, "ports": append([]string{}, s.published()...)}, "network_mode")
}

// with is a copy of o with some keys set, unless to nil, and others removed.
func with(o, set object, without ...string) object {
	changed := object{}
	maps.Copy(changed, o)
	for key, value := range set {
		if value != nil {
			changed[key] = value
		}
	}
	for _, key := range without {
		delete(changed, key)
	}
	return changed
}

func labelled(o object, cage string) object {
	return with(o, object{"labels": with(child(o, "labels"), object{proc.Label: cage})})
}

// compose gives run the call of a subcommand on a model.
func (e *Engine) compose(ctx context.Context, cage proc.SharedCage, model object, locate Locator, run func(call) error, subcommand string) error {
	words, err := composeCommand(ctx)
	if err != nil {
		return err
	}
	content, err := locate.model(model)
	if err != nil {
		return err
	}
	file := filepath.Join(cage.Scratch(), ".compose.json")
	if err := os.WriteFile(file, bytes.ReplaceAll(content, []byte("$"), []byte("$$")), 0o600); err != nil {
		return err
	}
	c := call{words: append(words, "--project-name", cage.ID(), "--file", file, "--ansi", "never", subcommand)}
	if e.Podman && e.Elsewhere == "" {
		socket := filepath.Join(cage.Scratch(), ".podman.sock")
		stop, err := e.serve(ctx, socket)
		defer stop()
		if err != nil {
			return err
		}
		c.env = []string{"DOCKER_HOST=unix://" + socket, "DOCKER_CONTEXT=", "DOCKER_BUILDKIT=0"}
	}
	return run(c)
}

// serve has podman answer Docker's API, which compose speaks, until stop.
func (e *Engine) serve(ctx context.Context, socket string) (stop func(), err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	var serving sync.WaitGroup
	serving.Go(func() {
		_, err := e.call("system", "service", "--time=0", "unix://"+socket).output(ctx)
		cancel(errors.Join(errors.New("podman's service ended"), err))
	})
	clock.Poll(ctx, func() bool {
		_, err := os.Stat(socket)
		return err == nil
	})
	return func() {
		cancel(nil)
		serving.Wait()
		_ = os.Remove(socket)
	}, context.Cause(ctx)
}
