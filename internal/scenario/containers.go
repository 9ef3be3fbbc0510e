package scenario

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/system/container"
	"github.com/perfcage/perfcage/internal/text/redact"
)

// Container is what a member that is one has in place of a program. Its member's Command is only what its steps inherit.
type Container struct {
	Image   string             // empty for a service that keeps its own
	Service *container.Service // nil unless it is one
	Ports   []int              // inside
	// Inside is its command, and Exec its probe, with addresses as they are from there.
	Inside Command
	Exec   []Text
	// Mounts has a volume in each word.
	Mounts Command
	// Reaches is the ports of programs that it names.
	Reaches []Link
}

// Containers is the members that are.
func (p *Plan) Containers() []*Member {
	return slices.DeleteFunc(p.Members(), func(m *Member) bool { return m.Container == nil })
}

// Inner is the port in the container behind one of its labels. It is zero for one that has the same number on both sides.
func (c *Container) Inner(label string) int {
	if label == "" && len(c.Ports) > 0 {
		return c.Ports[0]
	}
	n, _ := strconv.Atoi(label)
	return n
}

// OnHostNetwork reports whether it has this machine's addresses for its own.
func (c *Container) OnHostNetwork() bool { return c.Service != nil && c.Service.NetworkMode == "host" }

// Binds is the files and folders of this machine that it mounts.
func (c *Container) Binds(places *Places) []container.Bind {
	var mounts []string
	for _, mount := range c.Mounts.Words {
		mounts = append(mounts, mount.In(places))
	}
	return container.Binds(c.Service, mounts)
}

// declare makes a member a container if it is one. That comes before any reference to it is bound.
func declare(m *Member, e entry) {
	if e.Image == "" && e.service == nil {
		return
	}
	m.Container = &Container{Service: e.service, Ports: e.Ports}
	if e.service != nil && e.service.NetworkMode == "" {
		m.Container.Ports = slices.Concat(e.Ports, e.service.Ports)
	}
}

// describeContainer returns what the member's steps inherit.
func (r *resolver) describeContainer(path string, m *Member, p schema.Process) Command {
	c := m.Container
	c.Image = r.text(path+".image", m, p.Image).In(&Places{})
	if strings.HasPrefix(c.Image, "-") || strings.ContainsAny(c.Image, " \t\n") {
		r.errs.Add(path+".image", "%q is not an image's name; write one such as postgres:17", c.Image)
	}
	for _, port := range c.Ports {
		if port < 1 || port > 65535 {
			r.errs.Add(path+".ports", "%d is outside 1 to 65535", port)
		} else {
			_, _ = r.reference(m, fmt.Sprint("self.port.", port)) // so that it is published
		}
	}
	written := m.written
	if len(written.Command) == 0 {
		written.Command = []string{"image"} // the image has its own
	}
	outside := r.command(path, m, written)
	if len(p.Command) == 0 {
		outside.Words = nil
	}
	c.Inside = Command{Words: r.inside(m, outside.Words...), Env: map[string]Text{}, Dir: r.inside(m, outside.Dir)[0], User: outside.User}
	told := Command{Words: outside.Words, Env: r.serviceEnv(m)}
	maps.Copy(told.Env, outside.Env)
	for _, name := range slices.Sorted(maps.Keys(told.Env)) {
		c.Inside.Env[name] = r.inside(m, told.Env[name])[0]
	}
	for _, word := range p.Ready.Exec {
		c.Exec = append(c.Exec, r.inside(m, r.text(path+".ready.exec", m, word))...)
	}
	for _, volume := range p.Volumes {
		c.Mounts.Words = append(c.Mounts.Words, r.volume(path+".volumes", m, volume))
	}
	if !p.Uncapped && slices.ContainsFunc(c.Binds(&Places{}), container.Bind.IsEngine) {
		r.errs.Add(path, "%s mounts the engine's socket, so it could start containers outside the cap; remove the mount or use_api_socket, or give it capped: false", m.Group)
	}
	if slices.ContainsFunc(slices.Concat(p.Before, p.After), func(s schema.Step) bool { return s.Once }) &&
		!slices.ContainsFunc(slices.Concat(c.Mounts.Words...), func(p part) bool { return p.kind == folder }) {
		r.errs.Add(path, "a step that runs once must leave its work in a scratch folder; add a volume such as ${self.dir}:/data")
	}
	r.containerLinks(m, told.texts())
	return Command{Env: outside.Env}
}

// volume makes a relative source absolute.
func (r *resolver) volume(path string, m *Member, written string) Text {
	t := r.text(path, m, written)
	source, target, named := strings.Cut(t.In(&Places{Scratch: "/", BuildDir: "/"}), ":")
	switch {
	case t == nil && written != "":
	case !named && !filepath.IsAbs(source), named && (source == "" || !filepath.IsAbs(target)):
		r.errs.Add(path, "%q is not SOURCE:TARGET; write one such as ./init.sql:/init.sql:ro, or data:/var/lib/data", redact.Blank(written))
	case named && !filepath.IsAbs(source) && strings.ContainsAny(source, "./"):
		return append(Text{{text: r.Dir + "/"}}, t...)
	}
	return t
}

// inside gives texts the meaning that they have in a container. Another container goes by its name and its own port,
// and a program by an address that is forwarded to it. A folder that they name is mounted at its own path.
func (r *resolver) inside(self *Member, texts ...Text) (seen []Text) {
	for _, t := range texts {
		var parts Text
		for _, p := range t {
			parts = append(parts, r.partInside(self, p)...)
		}
		seen = append(seen, parts)
	}
	return seen
}

func (r *resolver) partInside(self *Member, p part) Text {
	c := self.Container
	if p.kind == folder || p.kind == buildFolder {
		if mount := (Text{p, {text: ":"}, p}); !slices.ContainsFunc(c.Mounts.Words, func(t Text) bool { return slices.Equal(t, mount) }) {
			c.Mounts.Words = append(c.Mounts.Words, mount)
		}
	}
	if p.kind != address && p.kind != portNumber && p.kind != hostName || c.OnHostNetwork() {
		return Text{p}
	}
	other := r.named(p.Member)[0]
	host, port := part{kind: forwardedHost, text: p.Member, Link: p.Link}, part{kind: forwardedPort, Link: p.Link}
	switch {
	case other.Container == nil || other.Container.OnHostNetwork():
		if !slices.Contains(c.Reaches, p.Link) {
			c.Reaches = append(c.Reaches, p.Link)
		}
	case other.Container.Inner(p.Label) != 0:
		port.text = strconv.Itoa(other.Container.Inner(p.Label))
	case other == self:
		port.kind = portNumber
	}
	if other == self {
		host.text = "0.0.0.0"
	}
	return map[partKind]Text{address: {host, {text: ":"}, port}, portNumber: {port}, hostName: {host}}[p.kind]
}

// refuseFixedLoadPorts refuses a load that no container could be reached by, where the system has nothing else.
func (r *resolver) refuseFixedLoadPorts() {
	reachable := func(m *Member) bool { return m.Container == nil || m.Container.OnHostNetwork() }
	members := r.Members()
	if len(members) == 0 || len(r.errs) > 0 || r.Uncapped || slices.ContainsFunc(members, reachable) {
		return
	}
	for _, port := range r.LoadPorts {
		if port != 0 {
			r.errs.Add("load", "port %d is not this run's, since it publishes containers on free ones; write an address such as ${%s.addr}", port, members[len(members)-1].Group)
		}
	}
}

// checkPorts refuses an address of a container that nothing would listen behind.
func (r *resolver) checkPorts(entries []entry) {
	for i, group := range r.Groups {
		c := group[0].Container
		if c == nil {
			continue
		}
		told := slices.Concat(c.Inside.texts()...).Ports()
		for _, port := range r.Ports {
			if port.Member == group[0].Name && c.Inner(port.Label) == 0 && !slices.Contains(told, port) {
				r.errs.Add(entries[i].path, "the scenario names an address of %s, which has no such port; add ports: [NUMBER], and write a further one as ${%[1]s.addr.NUMBER}", group[0].Group)
			}
		}
	}
}
