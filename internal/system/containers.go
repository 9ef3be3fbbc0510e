package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/container"
	"github.com/perfcage/perfcage/internal/system/proc"
)

// contained starts a member as a container. All are created together, before the first member starts.
type contained struct{}

func (contained) takes(m *scenario.Member) bool { return m.Container != nil }

// prepare opens the member's folder to the container's user, who is unknown here.
func (contained) prepare(s *System, m *scenario.Member) error {
	if len(m.Container.Mounts.Words) == 0 || s.Copies.has(m) {
		return nil
	}
	return os.Chmod(s.Places.Folder(m.Name), 0o777)
}

func (contained) start(s *System, m *scenario.Member, output io.Writer) (proc.Process, error) {
	cage := s.Cage.(proc.SharedCage)
	oomKills := func() int64 {
		usage, _ := cage.Usage() // the readings report an error
		return usage.Processes[m.Name].OOMKills
	}
	r, err := s.Images.Engine.Start(s.alive, container.Name(cage.ID(), m.Name), s.published(m), output, oomKills)
	if err != nil || s.alive.Err() != nil || r.Ended() {
		return r, err
	}
	if !m.Uncapped && cage.Adopt(m.Name, r.Pid) != nil && r.Lives() {
		r.Stop(s.alive, syscall.SIGKILL, 0)
		return nil, fmt.Errorf("%w, though the engine was told to put it there; run perfcage on the engine's own host, outside any container, or set PERF_UNCAPPED=1",
			proc.ErrOutside)
	}
	s.Taps.Started(m, r.Pid)
	if err := s.runHooks(s.alive, m, r, "post_start"); err != nil {
		r.Stop(s.alive, syscall.SIGKILL, 0)
		return nil, err
	}
	return r, nil
}

// published maps the loopback ports of a container to those inside it.
func (s *System) published(m *scenario.Member) map[int]int {
	ports := map[int]int{}
	for _, port := range s.Plan.Ports {
		if number := s.Places.Number(port); port.Member == m.Name && !m.Container.OnHostNetwork() {
			ports[number] = cmp.Or(m.Container.Inner(port.Label), number)
		}
	}
	return ports
}

func (s *System) createContainers() (err error) {
	members := s.Plan.Containers()
	if len(members) == 0 {
		return nil
	}
	s.Say.Status("%s: creating containers", s.Plan.Name)
	cage, engine := s.Cage.(proc.SharedCage), s.Images.Engine
	if s.Places.Cage != "" { // an earlier start had other ports
		if err := cage.ClearContainers(); err != nil {
			return err
		}
	}
	s.Places.Cage = cage.ID()
	s.Places.Forwarded.Clear()
	s.network, err = engine.NewNetwork(s.alive, cage.ID())
	if err != nil {
		return err
	}
	if err := s.planBindCopies(); err != nil {
		return err
	}
	var services []container.Spec
	for i, m := range members {
		spec, err := s.containerSpec(cage, m)
		if err == nil && spec.Service == nil {
			err = engine.Create(s.alive, cage, spec)
		} else {
			services = append(services, spec)
		}
		if i == 0 || members[i-1].Group != m.Group {
			services = append(services, s.hookSpecs(m, spec)...)
		}
		if err != nil {
			return fmt.Errorf("the container of %s could not be created: %w", m.Name, err)
		}
	}
	if len(services) > 0 {
		err = engine.CreateServices(s.alive, cage, s.Plan.Compose, services, s.locator())
	}
	return err
}

func (s *System) containerSpec(cage proc.SharedCage, m *scenario.Member) (spec container.Spec, err error) {
	c, image := m.Container, s.Images.byGroup[m.Group]
	if err := s.forward(m); err != nil {
		return spec, err
	}
	in := func(texts []scenario.Text) (words []string) {
		for _, t := range texts {
			words = append(words, t.In(s.Places))
		}
		return words
	}
	spec = container.Spec{
		Member: m.Name, Aliases: slices.Compact([]string{m.Name, m.Group}), Image: image.Name, Service: c.Service, Ports: s.published(m),
		Command: in(c.Inside.Words), Dir: c.Inside.Dir.In(s.Places), User: c.Inside.User.In(s.Places),
	}
	spec.Volumes, err = s.locator().Volumes(in(c.Mounts.Words))
	if err == nil && !m.Uncapped {
		spec.Parent, err = cage.Parent(m.Name, s.ownLimits(m))
	}
	if spec.Parent != "" {
		binding := cage.Info().Binding
		spec.Memory = min(binding.Memory, cmp.Or(m.Limits.Memory, binding.Memory))
		// A copy of the quota would not follow a fault that changes it.
		if !slices.ContainsFunc(s.Plan.Faults, func(f scenario.PlannedFault) bool { return f.Action == scenario.Quota }) {
			spec.CPU = min(binding.CPU, cmp.Or(m.Limits.CPU, binding.CPU))
		}
	}
	if err == nil {
		spec.Env, err = s.containerEnv(m, image)
	}
	return spec, err
}

// forward gives a container a way to each program that it names, and to each of its relays.
func (s *System) forward(m *scenario.Member) error {
	links := slices.Clone(m.Container.Reaches)
	for _, r := range s.relays {
		if r.Caller == m.Name && !m.Container.OnHostNetwork() && !slices.Contains(links, r.Link) {
			links = append(links, r.Link)
		}
	}
	for _, link := range links {
		_, callee := s.Plan.Ends(link)
		addr, err := s.network.Forward(s.alive, loopback(s.Places.Reached(link)))
		switch needed := slices.Contains(m.Container.Reaches, link) || s.Plan.Delays(callee); {
		case err == nil:
			s.Places.Forwarded.Store(link, addr)
		case needed || !errors.Is(err, container.ErrNoWayIn):
			return fmt.Errorf("it names %s: %w", link.Member, err)
		default: // it goes to the other container directly, and its calls are unknown
			s.Places.Relayed.Delete(link)
		}
	}
	return nil
}

// containerEnv has nothing of the caller's. The image's and the service's stand in its place, for the recorders to change.
func (s *System) containerEnv(m *scenario.Member, image container.Image) (map[string]string, error) {
	env := proc.Variables(image.Env)
	if service := m.Container.Service; service != nil {
		maps.Copy(env, service.Env)
	}
	for _, change := range s.Taps.Env {
		change(m, env)
	}
	if s.Taps.Receiver != "" && !m.Container.OnHostNetwork() {
		if s.receiver == "" {
			var err error
			s.receiver, err = s.network.Forward(s.alive, s.Taps.Receiver)
			if errors.Is(err, container.ErrNoWayIn) {
				s.Warn("no spans will come from containers: %v", err)
			} else if err != nil {
				return nil, err
			}
		}
		for name, value := range env {
			env[name] = strings.ReplaceAll(value, s.Taps.Receiver, cmp.Or(s.receiver, s.Taps.Receiver))
		}
	}
	for name, value := range m.Container.Inside.Env {
		env[name] = value.In(s.Places)
	}
	s.Taps.Creating(m, env)
	return env, nil
}

// containerProbes are those that a container has beside the scenario's.
func (w *readiness) containerProbes(r *container.Running) {
	c, places, image := w.in.Container, w.system.Places, w.system.Images.byGroup[w.in.Group]
	if c.Service != nil && c.Service.Job {
		w.probes = append(w.probes, func(context.Context) error {
			return errors.New("it is a job that others wait for, and has not finished")
		})
		return
	}
	var exec []string
	for _, word := range c.Exec {
		exec = append(exec, word.In(places))
	}
	for _, command := range [][]string{r.Health(image), exec} {
		if len(command) > 0 {
			w.probes = append(w.probes, func(ctx context.Context) error { return r.Exec(ctx, command) })
		}
	}
	ports := w.fixed
	if len(w.probes) == 0 && len(c.Ports) > 0 {
		ports = []int{places.Number(scenario.Port{Member: w.in.Name})}
	}
	for _, port := range ports {
		w.probes = slices.Insert(w.probes, 0, func(context.Context) error { return r.Serves(port) })
	}
	// With nothing else to go by, it may be a server that is still starting, a job that is still at work, or a worker.
	_, worker := w.system.History.workers.Load(w.in.Name)
	mayEnd := c.Service != nil && !c.Service.Restarts()
	if len(w.probes) == 0 && !worker && !w.in.Ready.StableAsked && (mayEnd || len(image.Exposed) > 0) {
		w.guesses = true
		w.probes = append(w.probes, func(context.Context) error { return r.Listens(image.Exposed...) })
	}
}
