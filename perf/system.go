package perf

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/perfcage/perfcage/internal/scenario/expand"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/redact"
)

const loopback = "127.0.0.1"

// System is the addresses and folders of a running scenario.
type System struct {
	dir       string
	members   []member
	secrets   redact.Set
	variables sync.Map // the values of the ${env.*} that have been looked up

	// Empty while a scenario is only being checked; then no port or folder is made.
	scratch, buildDir string

	mu    sync.Mutex
	ports map[portKey]int
}

// member is one process to start: a replica, or a process that has none.
type member struct {
	Process        // Name is the member's own
	group   string // the name in the scenario
	index   int    // in Scenario.Processes
}

type portKey struct{ member, label string }

func newSystem(s *Scenario) *System {
	sys := &System{dir: s.Dir, ports: map[portKey]int{}}
	for i, p := range s.Processes {
		for n := 1; n <= min(max(p.Replicas, 1), maxReplicas); n++ {
			m := member{Process: p, group: p.Name, index: i}
			if p.Replicas > 0 {
				m.Name += "-" + strconv.Itoa(n)
			}
			sys.members = append(sys.members, m)
		}
	}
	return sys
}

// Expand fills in the references in text, such as ${api.addr}.
func (s *System) Expand(text string) (string, error) { return expand.Text(text, s.lookup) }

func (s *System) lookup(ref string) (string, error) { return s.lookupAs(nil, ref) }

// expandAs is Expand for the text of one member, where ${self.addr} has a meaning.
func (s *System) expandAs(self *member, text string) (string, error) {
	return expand.Text(text, func(ref string) (string, error) { return s.lookupAs(self, ref) })
}

func (s *System) lookupAs(self *member, ref string) (string, error) {
	value, err := s.resolve(self, ref)
	if err != nil {
		return "", fmt.Errorf("${%s}: %w", ref, err)
	}
	return value, nil
}

func (s *System) resolve(self *member, ref string) (string, error) {
	name, what, _ := strings.Cut(ref, ".")
	switch name {
	case "env":
		variable, fallback, optional := strings.Cut(what, ":-")
		value, ok := os.LookupEnv(variable)
		if optional && value == "" {
			return fallback, nil
		} else if !ok {
			return "", fmt.Errorf("the variable %s is not set; set it, or give a default as ${env.%[1]s:-text}", variable)
		}
		s.secret(value)
		s.variables.Store(variable, value)
		return value, nil
	case "build":
		if what != "dir" {
			return "", errors.New("the build has only ${build.dir}")
		}
		return s.buildDir, nil
	case "data", "var":
		return "", errors.New("it has a value only inside a request")
	}
	m, err := s.member(self, name)
	if err != nil {
		return "", err
	}
	kind, label, _ := strings.Cut(what, ".")
	switch {
	case what == "name":
		return m.Name, nil
	case what == "dir":
		return s.folder(m.Name), nil
	case kind == "addr" || kind == "port":
		port, err := s.port(portKey{m.Name, label})
		if kind == "port" {
			return strconv.Itoa(port), err
		}
		return net.JoinHostPort(loopback, strconv.Itoa(port)), err
	}
	return "", fmt.Errorf("a process has addr, port, addr.LABEL, port.LABEL, dir and name, but no %q", what)
}

func (s *System) member(self *member, name string) (*member, error) {
	if self != nil && (name == "self" || name == self.group) {
		return self, nil
	}
	switch found := s.named(name); {
	case len(found) == 1, len(found) > 1 && found[0].Name == name: // a clash of names has its own message
		return found[0], nil
	case len(found) > 1:
		return nil, fmt.Errorf("%s has %d replicas; name one, such as %s", name, len(found), found[0].Name)
	case name == "self":
		return nil, errors.New("self has a meaning only inside a process")
	}
	return nil, s.noSuchProcess(name)
}

// named is the member of that name, or all replicas of the process of that name.
func (s *System) named(name string) []*member {
	var found []*member
	for i := range s.members {
		if m := &s.members[i]; m.Name == name || m.group == name {
			found = append(found, m)
		}
	}
	return found
}

func (s *System) noSuchProcess(name string) error {
	var names []string
	for _, m := range s.members {
		names = append(names, m.Name)
	}
	if near := text.Nearest(name, append(slices.Clone(names), "env", "self", "data", "var", "build")); near != "" {
		return fmt.Errorf("there is no process %q; did you mean %s?", name, near)
	}
	if len(names) == 0 {
		return fmt.Errorf("there is no process %q: the scenario has none", name)
	}
	return fmt.Errorf("there is no process %q; there are %s", name, text.List(names, 10))
}

func (s *System) folder(member string) string { return filepath.Join(s.scratch, member) }

// port is picked at its first mention, so a process may name one that starts later.
func (s *System) port(key portKey) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.scratch == "" {
		return 1, nil
	}
	if s.ports[key] == 0 {
		port, err := freePort(s.ports)
		if err != nil {
			return 0, err
		}
		s.ports[key] = port
	}
	return s.ports[key], nil
}

// portsOf is the ports given to a member so far, by label.
func (s *System) portsOf(member string) map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	ports := map[string]int{}
	for key, port := range s.ports {
		if key.member == member {
			ports[key.label] = port
		}
	}
	return ports
}

// path resolves a path of the scenario's.
func (s *System) path(rel string) string {
	if filepath.IsAbs(rel) {
		return rel
	}
	return filepath.Join(s.dir, rel)
}

// secret has value blanked in everything that is stored from now on.
func (s *System) secret(value string) { s.secrets.Add(value) }
