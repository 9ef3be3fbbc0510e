package proc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/perfcage/perfcage/internal/system/cgroup"
)

// Engine is what a cage needs to know of a container engine.
type Engine struct {
	Program string // the path of docker or podman
	Podman  bool
	Driver  cgroup.Driver // empty if no container is to be under the cap
	Images  bool          // the cage is for image names alone
}

// A Sharer is a Runtime whose cages can take containers.
type Sharer interface {
	OpenShared(ctx context.Context, limits cgroup.Limits, engine Engine) (SharedCage, error)
}

// A SharedCage also owns the containers, networks and volumes that have its [Label], and the image names that hold its id.
type SharedCage interface {
	Cage
	ID() string
	// Parent is the cgroup for a container, with a cap of its own inside the shared one. It is empty in an uncapped cage.
	Parent(name string, limits cgroup.Limits) (string, error)
	// Adopt checks that a container's first process is in that cgroup, and has it counted. pid is zero if it runs elsewhere.
	Adopt(name string, pid int) error
	// ClearContainers removes them now.
	ClearContainers() error
}

// Label is the key under which an engine's objects have their cage's id.
const Label = "perfcage.cage"

func (c *cage) ID() string             { return c.residue.ID }
func (c *cage) ClearContainers() error { return c.residue.clearContainers() }

type parent interface {
	family
	Parent() string
	Gather() error
}

func (c *cage) Parent(name string, limits cgroup.Limits) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	members, err := c.family(name, limits)
	leaf, capped := members.(parent)
	if !capped || err != nil {
		return "", c.explainFull(err)
	}
	c.parents.Store(name, leaf)
	c.writes.follow(name, leaf, nil)
	return leaf.Parent(), nil
}

// ErrOutside is the error of a container that its engine did not put under the cap.
var ErrOutside = errors.New("its container is not under the cap")

func (c *cage) Adopt(name string, pid int) error {
	if u, is := c.enclosure.(*uncapped); is {
		u.adopt(name, pid)
		return nil
	}
	stored, _ := c.parents.Load(name)
	if leaf, known := stored.(parent); known && slices.Contains(leaf.Pids(), pid) {
		return leaf.Gather()
	}
	return ErrOutside
}

func (u *uncapped) adopt(name string, pid int) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.blind = u.blind || pid == 0
	if m := u.families[name]; m != nil && pid != 0 {
		m.leaders = []identity{identify(pid)}
		m.tally.seen = nil
		m.tally.listed = nil
	}
}

const (
	enginePatience = 2 * time.Minute
	// lateWork is how long an engine may go on with what a client asked just before it was killed.
	lateWork = time.Second
)

// clearContainers names each object that it removes, so that nothing of the user's can go with it.
func (e residue) clearContainers() (err error) {
	if e.Engine.Program == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), enginePatience)
	defer cancel()
	ours, now := "--filter=label="+Label+"="+e.ID, ""
	if e.Engine.Podman {
		now = " --time=0"
	}
	kinds := [][2]string{
		{"ps -aq " + ours, "rm -f -v" + now},
		{"network ls -q " + ours, "network rm"},
		{"volume ls -q " + ours, "volume rm -f"},
	}
	if e.Engine.Images {
		kinds = [][2]string{{"images --format={{.Repository}}:{{.Tag}}", "rmi"}}
	}
	for _, kind := range kinds {
		listed, listErr := e.ask(ctx, strings.Fields(kind[0]))
		names := slices.DeleteFunc(strings.Fields(listed), func(name string) bool {
			return kind[1] == "rmi" && !strings.Contains(name, e.ID)
		})
		if listErr != nil {
			return listErr
		} else if len(names) > 0 {
			_, removeErr := e.ask(ctx, append(strings.Fields(kind[1]), slices.Compact(slices.Sorted(slices.Values(names)))...))
			err = errors.Join(err, removeErr)
		}
	}
	return err
}

func (e residue) ask(ctx context.Context, args []string) (string, error) {
	var said strings.Builder
	cmd := exec.CommandContext(ctx, e.Engine.Program, args...)
	cmd.Stderr = &said
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w: %s", filepath.Base(e.Engine.Program), args[0], err, strings.TrimSpace(said.String()))
	}
	return string(out), nil
}

// residueFile, in the scratch folder, tells a sweep what the folder's name cannot.
const residueFile = ".will"

func (e residue) save() error {
	if e.Engine.Program == "" {
		return nil
	}
	saved, _ := json.Marshal(e) // it holds only texts
	return os.WriteFile(filepath.Join(e.Scratch, residueFile), saved, 0o600)
}

func (e residue) withSaved() residue {
	var saved residue
	content, err := os.ReadFile(filepath.Join(e.Scratch, residueFile))
	if err == nil && json.Unmarshal(content, &saved) == nil && saved.ID == e.ID {
		e.Engine, e.Cgroup = saved.Engine, saved.Cgroup
	}
	return e
}
