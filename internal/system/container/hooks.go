package container

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
)

// readPreStart takes each hook for a service. Newer versions of compose have filled in all that it inherits.
func (s *Service) readPreStart() {
	for i, item := range items(s.model["pre_start"]) {
		hook, _ := item.(object)
		if hook["networks"] == nil && hook["network_mode"] == nil {
			hook = with(hook, object{"networks": s.model["networks"], "network_mode": s.model["network_mode"]})
		}
		s.PreStart = append(s.PreStart, readService(fmt.Sprintf("%s.pre_start.%d", s.Name, i), hook))
	}
}

func (s *Service) withHooks() []*Service { return append([]*Service{s}, s.PreStart...) }

// Hook is the spec of one of its service's PreStart, which has its cap, its volumes and its variables.
// Those that it has from its image, own, are left to the hook's.
func (s Spec) Hook(hook *Service, own, image Image) Spec {
	env := maps.Clone(s.Env)
	maps.DeleteFunc(env, func(name, value string) bool { return slices.Contains(own.Env, name+"="+value) })
	for name, value := range hook.Env {
		if _, set := env[name]; !set || value != s.Service.Env[name] {
			env[name] = value
		}
	}
	sharing := *hook
	sharing.model = with(hook.model, object{
		"volumes_from": append(slices.Clone(items(hook.model["volumes_from"])), s.Service.Name),
		"healthcheck":  object{"disable": true},
	})
	return Spec{Member: hook.Name, Image: image.Name, Env: env, Parent: s.Parent, CPU: s.CPU, Memory: s.Memory, Service: &sharing}
}

// HasHooks reports whether a service, which may be nil, has any of a kind.
func (s *Service) HasHooks(kind string) bool { return s != nil && s.model[kind] != nil }

// RunHooks runs a service's hooks of one kind, post_start or pre_stop, in its container.
func (r *Running) RunHooks(ctx context.Context, s *Service, kind string, output io.Writer) error {
	for i, item := range items(s.model[kind]) {
		hook, _ := item.(object)
		c := r.engine.call(execArgs(r.name, hook)...)
		c.out, c.err = output, output
		if err := c.run(ctx); err != nil {
			return fmt.Errorf("its hook %s.%d failed (%w)", kind, i, err)
		}
	}
	return nil
}

func execArgs(container string, hook object) []string {
	args := []string{"exec"}
	for _, option := range [][2]string{{"user", "user"}, {"working_dir", "workdir"}, {"privileged", "privileged"}} {
		if value := hook[option[0]]; value != nil {
			args = append(args, fmt.Sprintf("--%s=%v", option[1], value))
		}
	}
	env := child(hook, "environment")
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if env[name] != nil {
			args = append(args, fmt.Sprintf("--env=%s=%v", name, env[name]))
		}
	}
	args = append(args, container)
	for _, word := range items(hook["command"]) {
		args = append(args, fmt.Sprint(word))
	}
	return args
}
