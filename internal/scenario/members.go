package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/profiles"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/redact"
)

const (
	maxReplicas         = 256
	defaultStopGrace    = 5 * time.Second
	defaultReadyTimeout = time.Minute
	defaultStable       = time.Second
)

var (
	processName = regexp.MustCompile(`^[A-Za-z_][\w-]{0,47}$`)
	// namespaces begin the references that are not to a process.
	namespaces = []string{"env", "self", "data", "var", "build"}
)

// Member is one process to start: a replica, or a process that has none.
type Member struct {
	Name, Group string // its own, and the one in the scenario
	Command     Command
	Container   *Container // nil for a program
	// Daemon says that the command hands its work to a daemon, which listens on its behalf.
	Daemon        bool
	Limits        Limits
	Uncapped      bool
	Loaded        bool // the load names its address
	Delay         time.Duration
	Before, After []Command
	AfterLoad     []Command
	Ready         Probes
	Profile       bool // in every run
	NoProfile     bool // not even after a regression
	Pprof         Text
	ExecTrace     bool
	Metrics       Text
	StopSignal    syscall.Signal
	StopName      string // the signal, as it was written
	StopAsked     bool   // it is the user's, and not the default
	StopGrace     time.Duration

	written schema.Step // for run.json
}

// Probes say when a member is ready.
type Probes struct {
	HTTP, TCP, GRPC, Log Text
	LogSource            string
	Command              Command // without words if there is none
	Timeout, Stable      time.Duration
	StableAsked          bool // Stable is the user's, and not the default
}

func nameMembers(entries []entry) [][]*Member {
	groups := make([][]*Member, len(entries))
	for i, p := range entries {
		for n := range min(max(p.Replicas, 1), maxReplicas) {
			m := &Member{Name: p.Name, Group: p.Name}
			if p.Replicas > 0 {
				m.Name += "-" + strconv.Itoa(n+1)
			}
			declare(m, p)
			groups[i] = append(groups[i], m)
		}
	}
	return groups
}

// Members is every process and replica, in the order in which they start.
func (p *Plan) Members() []*Member { return slices.Concat(p.Groups...) }

// named is the member of that name, or all replicas of the process of that name.
func (p *Plan) named(name string) []*Member {
	return slices.DeleteFunc(p.Members(), func(m *Member) bool { return m.Name != name && m.Group != name })
}

func (p *Plan) member(self *Member, name string) (*Member, error) {
	if self != nil && (name == "self" || name == self.Group) {
		return self, nil
	}
	if name == "self" && p.Job != nil { // in the load's own settings
		return p.Job, nil
	}
	switch found := p.named(name); {
	case len(found) == 1, len(found) > 1 && found[0].Name == name: // a clash of names has its own message
		return found[0], nil
	case len(found) > 1:
		return nil, fmt.Errorf("%s has %d replicas; name one, such as %s", name, len(found), found[0].Name)
	case name == "self":
		return nil, errors.New("self has a meaning only inside a process")
	}
	return nil, p.noSuchProcess(name)
}

func (p *Plan) noSuchProcess(name string) error {
	var names []string
	for _, m := range p.Members() {
		names = append(names, m.Name)
	}
	if near := text.Nearest(name, slices.Concat(names, namespaces)); near != "" {
		return fmt.Errorf("there is no process %q; did you mean %s?", name, near)
	}
	if len(names) == 0 {
		return fmt.Errorf("there is no process %q: the scenario has none", name)
	}
	return fmt.Errorf("there is no process %q; there are %s", name, text.List(names, 10))
}

func (r *resolver) process(index int, path string, p schema.Process) {
	// Of two that clash, the later is the mistake, unless the other is a replica.
	clash := slices.ContainsFunc(r.named(p.Name), func(m *Member) bool {
		return m.Name != m.Group && m.Name == p.Name || slices.Contains(slices.Concat(r.Groups[:index]...), m)
	})
	switch {
	case p.Name == "":
		r.errs.Add(path+".name", "a process needs a name")
	case !processName.MatchString(p.Name):
		r.errs.Add(path+".name", "%q cannot be used in ${NAME.addr}; use up to 48 letters, digits, - and _, starting with a letter", p.Name)
	case slices.Contains(namespaces, p.Name) || p.Name == artifacts.GeneratorService:
		r.errs.Add(path+".name", "%q is reserved; choose another name", p.Name)
	case clash && r.Groups[index][0] == r.Job:
		r.errs.Add(path, "goes by the name %s among the processes; give the process of that name another", p.Name)
	case clash:
		r.errs.Add(path+".name", "%q is already the name of another process or replica", p.Name)
	}
	for i, m := range r.Groups[index] {
		found := r.errs
		r.describe(path, m, p)
		if i > 0 {
			r.errs = found // it has the first replica's mistakes
		}
	}
}

// describe fills a member in.
func (r *resolver) describe(path string, m *Member, p schema.Process) {
	m.written = schema.Step{Command: p.Command, Env: p.Env, Dir: p.Dir, User: p.User}
	m.Limits = Limits{CPU: p.Limits.CPU, Period: p.Limits.Period, Memory: p.Limits.Memory, Disk: artifacts.Disk(p.Limits.Disk)}
	m.Uncapped, m.ExecTrace, m.Delay = p.Uncapped, p.ExecTrace, p.Delay
	if m.Container != nil {
		m.Command = r.describeContainer(path, m, p)
	} else {
		r.describeProgram(path, m, p)
	}
	if p.Replicas < 0 || p.Replicas > maxReplicas {
		r.errs.Add(path+".replicas", "%d is outside 1 to %d", p.Replicas, maxReplicas)
	}
	r.limits(path+".limits", m.Limits)
	if p.Uncapped && m.Limits != (Limits{}) {
		r.errs.Add(path+".limits", "a process outside the cap cannot have limits; drop them or capped: false")
	}
	m.Before = r.steps(path+".before", m, p.Before)
	if len(m.Before) > 0 {
		m.Before[0].Initdb = isInitdb(m, m.Before[0])
	}
	m.Ready = r.probes(path+".ready", m, p.Ready)
	m.After = r.steps(path+".after", m, p.After)
	m.AfterLoad = r.stepsAfterLoad(path+".after_load", m, p.AfterLoad)
	m.Profile, m.NoProfile = p.Profile == schema.ProfileAlways, p.Profile == schema.ProfileNever
	m.Pprof = r.url(path+".pprof", m, p.Pprof)
	if m.Pprof != nil {
		r.errs.Check(path+".pprof", profiles.CheckURL(m.Pprof.In(&Places{})))
	}
	if p.ExecTrace && p.Pprof == "" {
		r.errs.Add(path+".exec_trace", "an execution trace is fetched from pprof; set that too")
	}
	m.Metrics = r.url(path+".metrics", m, p.Metrics)
	m.StopName, m.StopAsked = cmp.Or(p.StopSignal, "SIGTERM"), p.StopSignal != ""
	m.StopSignal = Signal(m.StopName)
	if m.StopSignal == 0 {
		r.errs.Add(path+".stop_signal", "%q is no signal; write one such as SIGTERM, SIGINT or SIGQUIT", p.StopSignal)
	}
	m.StopGrace = r.duration(path+".stop_grace", p.StopGrace, defaultStopGrace)
}

// Signal reads a signal's name or number. It is zero for neither.
func Signal(name string) syscall.Signal {
	if n, err := strconv.Atoi(name); err == nil && unix.SignalName(syscall.Signal(n)) != "" {
		return syscall.Signal(n)
	}
	return unix.SignalNum("SIG" + strings.TrimPrefix(strings.ToUpper(name), "SIG"))
}

func (r *resolver) describeProgram(path string, m *Member, p schema.Process) {
	if len(p.Command) == 0 && r.Compose != nil {
		r.errs.Add(path+".name", "the compose file has no service %q, and it has no command or image of its own", p.Name)
		return
	}
	m.Command = r.command(path, m, m.written)
	daemon := daemonClient(p.Command)
	m.Daemon = daemon != ""
	if m.Daemon && !p.Uncapped {
		r.errs.Add(path+".command", "%q hands its work to a daemon, outside the cap, so the cap would hold nothing; "+
			"give the process an image, or the scenario a compose file, or mark this process capped: false", daemon)
	}
	if len(p.Ports) > 0 {
		r.errs.Add(path+".ports", "are an image's; a program is given a free port, so hand it ${%s.port} in command or env", p.Name)
	}
	if len(p.Volumes)+len(p.Ready.Exec) > 0 {
		r.errs.Add(path, "volumes and ready.exec are for a container, and this process has no image")
	}
}

func (r *resolver) probes(path string, m *Member, ready schema.Ready) Probes {
	told := m.Command
	if m.Container != nil {
		told = m.Container.Inside
	}
	ownAddress := slices.ContainsFunc(told.texts(), func(t Text) bool {
		return slices.ContainsFunc(t.Ports(), func(p Port) bool { return p == Port{Member: m.Name} })
	})
	if ready.HTTP+ready.TCP+ready.GRPC+ready.Log == "" && len(ready.Command)+len(ready.Exec) == 0 && ownAddress {
		ready.TCP = "${self.addr}"
	}
	p := Probes{
		HTTP: r.url(path+".http", m, ready.HTTP), TCP: r.address(path+".tcp", m, ready.TCP), GRPC: r.address(path+".grpc", m, ready.GRPC),
		LogSource: ready.Log, StableAsked: ready.Stable != 0,
	}
	if len(ready.Command) > 0 {
		p.Command = r.command(path, m, schema.Step{Name: ready.Command[0], Command: ready.Command})
	}
	p.Log = r.text(path+".log", m, ready.Log)
	_, err := p.Log.Pattern(&Places{})
	r.errs.Check(path+".log", err)
	p.Timeout = r.duration(path+".timeout", ready.Timeout, defaultReadyTimeout)
	p.Stable = r.duration(path+".stable", ready.Stable, defaultStable)
	return p
}

// url is nil unless source is a URL.
func (r *resolver) url(path string, self *Member, source string) Text {
	t := r.text(path, self, source)
	url := t.In(&Places{})
	r.credentials.Add(redact.Find(t.withoutPlaces())...)
	if t != nil && !strings.HasPrefix(url, "http://") && !strings.HasPrefix(url, "https://") {
		r.errs.Add(path, "%q is not a URL; write one such as http://${%s.addr}/...", redact.Blank(source), self.Group)
		return nil
	}
	r.reaches(path, url)
	return t
}

func (r *resolver) address(path string, self *Member, source string) Text {
	t := r.text(path, self, source)
	addr := t.In(&Places{})
	if t != nil && (strings.Contains(addr, "/") || !strings.Contains(addr, ":")) {
		r.errs.Add(path, "%q is not a host and port; write one such as ${%s.addr}", redact.Blank(source), self.Group)
	}
	r.reaches(path, addr)
	return t
}
