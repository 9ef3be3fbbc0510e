package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/perfcage/perfcage/internal/scenario/expand"
	"github.com/perfcage/perfcage/internal/system/container"
	"github.com/perfcage/perfcage/internal/system/view"
)

// Loopback is the host of every address that a scenario is given.
const Loopback = "127.0.0.1"

// Port is one of a member's ports. Its main one has no label.
type Port struct{ Member, Label string }

// Places is where one round's system lives. The zero value stands in while a scenario is checked.
type Places struct {
	Scratch, BuildDir string
	Ports             sync.Map // Port to int; a Go function may name a new one under load
	Relayed           sync.Map // Link to the port of its relay, if it has one
	Forwarded         sync.Map // Link to the address at which its caller, a container, reaches it
	Cage              string   // the id that its containers are named after

	// The rest are set for a side of a comparison alone.
	View *view.View
	// Programs gives the side's own in place of a test's, on a host where no view can.
	Programs *strings.Replacer
	// Mount gives the name by which a container engine finds a file or folder of the side's.
	Mount container.Locator
}

const placeholderPort = 1

// Number is zero until the port is chosen.
func (p *Places) Number(port Port) int {
	stored, _ := p.Ports.Load(port)
	number, _ := stored.(int)
	return number
}

// Reached is the port of this machine that a link's caller is given.
func (p *Places) Reached(link Link) int {
	if relay, has := p.Relayed.Load(link); has {
		return relay.(int)
	}
	return p.Number(link.Port)
}

// Folder is a member's scratch folder.
func (p *Places) Folder(member string) string { return filepath.Join(p.Scratch, member) }

type partKind int

const (
	literal partKind = iota
	setting          // a variable or a name, whose value is known
	address
	portNumber
	folder
	buildFolder
	hostName
	containerName
	forwardedHost
	forwardedPort
)

type part struct {
	kind partKind
	text string // for a forwarded host or port, what stands there if it is not forwarded
	Link        // its Caller is empty, but in one member's texts about another
}

func (p part) in(places *Places) string {
	switch port := strconv.Itoa(cmp.Or(places.Reached(p.Link), placeholderPort)); p.kind {
	case address:
		return net.JoinHostPort(Loopback, port)
	case portNumber:
		return port
	case folder:
		return places.Folder(p.Member)
	case buildFolder:
		return places.BuildDir
	case hostName:
		return Loopback
	case containerName:
		return container.Name(places.Cage, p.Member)
	case forwardedHost, forwardedPort:
		if addr, is := places.Forwarded.Load(p.Link); is {
			host, port, _ := net.SplitHostPort(addr.(string))
			return map[partKind]string{forwardedHost: host, forwardedPort: port}[p.kind]
		}
		return cmp.Or(p.text, port)
	}
	return p.text
}

// Text is a text whose references are bound. It is nil for an empty one.
type Text []part

// In is the text as one round has it.
func (t Text) In(places *Places) string {
	var b strings.Builder
	for _, p := range t {
		b.WriteString(p.in(places))
	}
	if places.Programs != nil {
		return places.Programs.Replace(b.String())
	}
	return b.String()
}

// Pattern compiles a log probe. What a reference stands for is matched as plain text.
func (t Text) Pattern(places *Places) (*regexp.Regexp, error) {
	quoted := slices.Clone(t)
	for i, p := range t {
		if p.kind != literal {
			quoted[i] = part{text: regexp.QuoteMeta(p.in(places))}
		}
	}
	re, err := regexp.Compile(quoted.In(places))
	if err != nil {
		return nil, fmt.Errorf(`%w; a log probe is a regular expression, so put \ before ( [ + * or ? to match it as text`, err)
	}
	return re, nil
}

// Ports is those that the text names.
func (t Text) Ports() (ports []Port) {
	for _, p := range t {
		if p.kind == address || p.kind == portNumber {
			ports = append(ports, p.Port)
		}
	}
	return ports
}

// Bind gives the meaning of one reference, such as "api.addr", within self, which may be nil.
// secret is told the value of a variable.
func (p *Plan) Bind(self *Member, ref string, secret func(string)) (Text, error) {
	bound, err := p.bind(self, ref, secret)
	if err != nil {
		return nil, fmt.Errorf("${%s}: %w", ref, err)
	}
	return Text{bound}, nil
}

func (p *Plan) bind(self *Member, ref string, secret func(string)) (part, error) {
	name, what, _ := strings.Cut(ref, ".")
	switch name {
	case "env":
		value, isDefault, err := expand.Variable(what)
		if err == nil && !isDefault {
			secret(value)
		}
		return part{kind: setting, text: value}, err
	case "build":
		if what != "dir" {
			return part{}, errors.New("the build has only ${build.dir}")
		}
		return part{kind: buildFolder}, nil
	case "data", "var":
		return part{}, errors.New("it has a value only inside a request")
	}
	m, err := p.member(self, name)
	if err != nil && name == "gen" {
		return part{}, errors.New("it has a value only inside a request")
	}
	if err != nil {
		return part{}, err
	}
	kind, label, _ := strings.Cut(what, ".")
	if m.Container != nil && label == strconv.Itoa(m.Container.Inner("")) {
		label = "" // its first port goes by both
	}
	own := Link{Port: Port{Member: m.Name}}
	link := Link{Port: Port{m.Name, label}}
	if self != nil && self != m && (self != p.Job || !self.Uncapped) { // a tool's calls are the load
		link.Caller = self.Name
	}
	switch {
	case what == "host":
		return part{kind: hostName, Link: link}, nil
	case what == "container" && m.Container != nil:
		return part{kind: containerName, Link: own}, nil
	case what == "name":
		return part{setting, m.Name, own}, nil
	case what == "dir":
		return part{kind: folder, Link: own}, nil
	case kind == "addr":
		return part{kind: address, Link: link}, nil
	case kind == "port":
		return part{kind: portNumber, Link: link}, nil
	}
	return part{}, fmt.Errorf("a process has addr, host, port, addr.LABEL, port.LABEL, dir and name, but no %q", what)
}

// reference is Bind, and enters the port that it names in the plan.
func (r *resolver) reference(self *Member, ref string) (Text, error) {
	t, err := r.Bind(self, ref, func(value string) {
		name, _, _ := strings.Cut(strings.TrimPrefix(ref, "env."), ":-")
		r.variables[name] = value
	})
	for _, port := range t.Ports() {
		if !slices.Contains(r.Ports, port) {
			r.Ports = append(r.Ports, port)
		}
		if link := t[0].Link; link.Caller != "" && self.Container == nil && !slices.Contains(r.Links, link) {
			r.Links = append(r.Links, link)
		}
	}
	return t, err
}

// text binds every reference in source. It is nil if any is a mistake.
func (r *resolver) text(path string, self *Member, source string) (t Text) {
	mistakes := len(r.errs)
	for _, p := range expand.Parse(source) {
		bound, err := Text{{text: p.Text}}, error(nil)
		if p.Ref != "" {
			bound, err = r.reference(self, p.Ref)
		}
		r.errs.Check(path, err)
		t = append(t, bound...)
	}
	if len(r.errs) > mistakes {
		return nil
	}
	return t
}

// LocalPort is the port of a URL or an address on this machine, or zero.
func LocalPort(target string) int {
	if !strings.Contains(target, "://") {
		target = "tcp://" + target
	}
	u, err := url.Parse(target)
	if err != nil {
		return 0
	}
	if ip := net.ParseIP(u.Hostname()); !ip.IsLoopback() && !ip.IsUnspecified() && u.Hostname() != "localhost" && u.Hostname() != "" {
		return 0
	}
	port, _ := strconv.Atoi(cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme]))
	return port
}

// reaches notes a URL or an address, as it stands without places, at which the system is reached.
func (r *resolver) reaches(path, target string) {
	r.refuseOwnStack(path, LocalPort(target))
	r.fixedPorts = r.fixedPorts || LocalPort(target) > placeholderPort
}

// Lookup gives the value of a reference where nothing runs, so that only a variable has a real one.
func (p *Plan) Lookup(ref string) (string, error) {
	t, err := p.Bind(nil, ref, func(string) {})
	return t.In(&Places{}), err
}
