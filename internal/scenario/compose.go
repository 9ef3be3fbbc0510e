package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/system/container"
)

// entry is a process, and where it was written.
type entry struct {
	schema.Process
	path    string
	service *container.Service
}

// entries is the scenario's processes and its compose file's services, in the order in which they start. The services
// come where the first of them is listed, or else first.
func (r *resolver) entries(s schema.Scenario) (all []entry) {
	for i, p := range s.Processes {
		all = append(all, entry{Process: p, path: fmt.Sprintf("processes[%d]", i)})
	}
	if len(s.Compose) == 0 {
		return all
	}
	var files []string
	for _, written := range s.Compose {
		// One may stand for several, as ${env.COMPOSE_FILE} does.
		for _, file := range filepath.SplitList(r.text("compose", nil, written).In(&Places{})) {
			files = append(files, r.Path(file))
		}
	}
	var err error
	if len(files) > 0 {
		r.Compose, err = container.ReadProject(r.options.view, files...)
	}
	if !r.errs.Check("compose", err) || r.Compose == nil {
		return all
	}
	var services []entry
	first := len(all)
	for _, service := range r.Compose.Services {
		e := entry{Process: schema.Process{Name: ProcessName(service.Name)}, path: "compose"}
		if at := slices.IndexFunc(all, func(written entry) bool { return written.Name == e.Name }); at >= 0 {
			e, first = all[at], min(first, at)
			all = slices.Delete(all, at, at+1)
		}
		e.service, e.StopGrace = service, cmp.Or(e.StopGrace, service.StopGrace)
		if !e.Uncapped {
			e.Limits.CPU, e.Limits.Memory = cmp.Or(e.Limits.CPU, service.Limits.CPU), cmp.Or(e.Limits.Memory, service.Limits.Memory)
		}
		if service.Replicas > 1 {
			e.Replicas = cmp.Or(e.Replicas, service.Replicas)
		}
		services = append(services, e)
	}
	if !slices.ContainsFunc(services, func(e entry) bool { return e.path != "compose" }) {
		first = 0
	}
	return slices.Insert(all, first, services...)
}

var notInName = regexp.MustCompile(`[^\w-]`)

// ProcessName is a service's name as a scenario writes it.
func ProcessName(service string) string {
	name := notInName.ReplaceAllString(service, "_")
	if !processName.MatchString(name) || slices.Contains(namespaces, name) || name == artifacts.GeneratorService {
		return "_" + name
	}
	return name
}

var serviceAddress = regexp.MustCompile(`(?:^|[/@,=\s])([\w.-]+):(\d{1,5})\b`)

// serviceEnv is those of a service's own variables that name a port of another service, as in postgres://db:5432/shop, or
// as DB_HOST and DB_PORT do. They are bound as references, so that a relay can stand there, and without one mean what they did.
func (r *resolver) serviceEnv(m *Member) map[string]Text {
	service, env := m.Container.Service, map[string]Text{}
	if service == nil || service.NetworkMode != "" {
		return env
	}
	bind := func(host, port string) (addr part, found bool) {
		others := r.named(host)
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 || len(others) != 1 || others[0] == m || others[0].Name != host || others[0].Container == nil {
			return addr, false
		}
		if other := others[0].Container.Service; other != nil && other.NetworkMode != "" {
			return addr, false
		}
		t, err := r.reference(m, host+".addr."+port)
		return append(t, part{})[0], err == nil
	}
	for _, name := range slices.Sorted(maps.Keys(service.Env)) {
		value, done := service.Env[name], 0
		if _, replaced := m.written.Env[name]; replaced || strings.HasPrefix(name, "OTEL_") {
			continue
		}
		for _, at := range serviceAddress.FindAllStringSubmatchIndex(value, -1) {
			if addr, found := bind(value[at[2]:at[3]], value[at[4]:at[5]]); found {
				env[name], done = append(env[name], part{text: value[done:at[2]]}, addr), at[5]
			}
		}
		if done > 0 {
			env[name] = append(env[name], part{text: value[done:]})
		}
		prefix, isHost := strings.CutSuffix(name, "HOST")
		if _, replaced := m.written.Env[prefix+"PORT"]; !isHost || replaced {
			continue
		}
		if addr, found := bind(value, service.Env[prefix+"PORT"]); found {
			env[name], env[prefix+"PORT"] = Text{{kind: hostName, Link: addr.Link}}, Text{{kind: portNumber, Link: addr.Link}}
		}
	}
	return env
}

// refuseOwnStack refuses a port at which the compose file publishes a service. Whatever answers there is not this run's.
func (r *resolver) refuseOwnStack(path string, port int) {
	if r.Compose == nil || port <= placeholderPort {
		return
	}
	for _, s := range r.Compose.Services {
		if at := slices.Index(s.Published, port); at >= 0 && s.NetworkMode != "host" {
			ref := ProcessName(s.Name) + ".addr"
			if at > 0 {
				ref += fmt.Sprint(".", s.Ports[at])
			}
			r.errs.Add(path, "port %d is the compose file's, and a run publishes %s on a free one instead; write ${%s}", port, s.Name, ref)
		}
	}
}

// OneOfAKind says why two copies of the system cannot be compared, or is nil.
func (p *Plan) OneOfAKind() error {
	if p.Compose != nil && p.Compose.FixedSubnet() != "" {
		return fmt.Errorf("the network %s has a fixed subnet, which two sides cannot both have; remove its ipam", p.Compose.FixedSubnet())
	}
	for _, m := range p.Containers() {
		switch s := m.Container.Service; {
		case s == nil:
		case s.FixedName != "":
			return fmt.Errorf("the service %s has the fixed container_name %q, which two sides cannot both have; remove it, and reach it by the service's name", s.Name, s.FixedName)
		case s.NetworkMode == "host":
			return fmt.Errorf("the service %s has network_mode: host, so two sides would want the same ports; give it ports instead", s.Name)
		}
	}
	return nil
}
