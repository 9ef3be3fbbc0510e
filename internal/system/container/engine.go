// Package container drives the docker or podman command and its compose, so that contexts,
// credentials and the compose format stay theirs.
package container

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/system/view"
	"github.com/perfcage/perfcage/internal/text"
)

// Variable names the engine's command, where the first that answers is not the one.
const Variable = "PERF_ENGINE"

const (
	answerPatience = time.Minute
	inVM           = "in a virtual machine"
)

// Engine is one that has answered.
type Engine struct {
	proc.Engine
	Version  string
	Rootless bool
	// Elsewhere says where it runs, if not on this machine's kernel and in its namespaces.
	Elsewhere string
}

// ErrNoEngine is the error of a machine that has neither command.
var ErrNoEngine = errors.New("containers need docker or podman, and neither is on the PATH")

// Find returns the engine that Variable names, or else the first of docker and podman that answers.
func Find(ctx context.Context) (*Engine, error) {
	names := []string{"docker", "podman"}
	if chosen := os.Getenv(Variable); chosen != "" {
		names = []string{chosen}
	}
	var errs []error
	for _, name := range names {
		path, err := exec.LookPath(name)
		if err != nil && len(names) == 1 {
			return nil, fmt.Errorf("%s: %w", Variable, err)
		} else if err != nil {
			continue
		}
		e := &Engine{Engine: proc.Engine{Program: path}}
		if err := e.describe(ctx); err != nil {
			errs = append(errs, fmt.Errorf("the container engine does not answer; start it, or let this user reach it: %w", err))
			continue
		}
		return e, nil
	}
	return nil, cmp.Or(errors.Join(errs...), ErrNoEngine)
}

// info has the fields of both engines' answers.
type info struct {
	ServerErrors, SecurityOptions                      []string
	ServerVersion, CgroupDriver, Name, OperatingSystem string
	Host                                               *struct {
		CgroupManager, Hostname string
		ServiceIsRemote         bool
		Security                struct{ Rootless bool }
	}
	Version struct{ Version string }
}

func (e *Engine) describe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, answerPatience)
	defer cancel()
	var i info
	if err := e.decode(ctx, &i, "info", "--format", "{{json .}}"); err != nil {
		return err
	}
	if len(i.ServerErrors) > 0 {
		return errors.New(i.ServerErrors[0])
	}
	e.Version = i.ServerVersion
	e.Driver = cgroup.Driver(i.CgroupDriver)
	e.Rootless = slices.Contains(i.SecurityOptions, "name=rootless")
	if h := i.Host; h != nil {
		e.Podman = true
		e.Version = i.Version.Version
		e.Driver = cgroup.Driver(h.CgroupManager)
		e.Rootless = h.Security.Rootless
		i.Name = h.Hostname
	}
	switch here, _ := os.Hostname(); {
	case runtime.GOOS != "linux", strings.Contains(i.OperatingSystem, "Docker Desktop"):
		e.Elsewhere = inVM
	case i.Name != here:
		e.Elsewhere = "on another host, " + i.Name
	}
	return nil
}

// String is the engine's name, version and driver.
func (e *Engine) String() string {
	s := fmt.Sprintf("%s %s, %s driver", map[bool]string{false: "docker", true: "podman"}[e.Podman], e.Version, e.Driver)
	if e.Rootless {
		s += ", rootless"
	}
	return s
}

// Uncappable says why the engine's containers cannot be put under a cap, or is nil.
func (e *Engine) Uncappable() error {
	const fixRootless = "give the engine the systemd driver, in a login session with cpu and memory delegated, or use an engine that runs as root"
	switch {
	case e.Elsewhere != "":
		return &cgroup.UnavailableError{
			Cause: errors.New("the container engine runs " + e.Elsewhere),
			Fix:   "run perfcage on the engine's own host",
		}
	case e.Rootless && e.Driver != cgroup.Systemd, e.Driver != cgroup.Systemd && e.Driver != cgroup.Cgroupfs:
		return &cgroup.UnavailableError{Cause: fmt.Errorf("the container engine (%s) has no cgroups delegated to it", e), Fix: fixRootless}
	case e.Driver == cgroup.Systemd && !e.Rootless && os.Geteuid() != 0:
		return &cgroup.UnavailableError{
			Cause: errors.New("the container engine uses the system's slices, which only root may cap"),
			Fix:   `run as root (sudo -E env "PATH=$PATH" perfcage ...), or use rootless podman`,
		}
	case e.Rootless && os.Geteuid() == 0:
		return &cgroup.UnavailableError{Cause: errors.New("the container engine is another user's, and rootless"), Fix: "run as that user"}
	}
	return nil
}

// A call is one run of a client. It ends with this program, and carries no cage's mark: podman leaves
// helpers behind, such as its DNS server, which the user's own containers share.
type call struct {
	words, env []string
	in         io.Reader
	out, err   io.Writer
	view       *view.View
}

func (c call) run(ctx context.Context) error {
	runtime.LockOSThread() // the child dies with the thread that made it
	defer runtime.UnlockOSThread()
	cmd := exec.CommandContext(ctx, c.words[0], c.words[1:]...)
	cmd.Env = append(os.Environ(), c.env...)
	cmd.Stdin = c.in
	cmd.Stdout = c.out
	cmd.Stderr = c.err
	cmd.SysProcAttr = tied()
	cmd.WaitDelay = time.Second
	entering, err := c.view.Start()
	if err != nil {
		return err
	}
	err = entering.Wrap(cmd).Start()
	if notEntered := entering.Await(); err == nil {
		err = cmp.Or(notEntered, cmd.Wait())
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}

// output fails with the last of what the client said.
func (c call) output(ctx context.Context) ([]byte, error) {
	var out, said bytes.Buffer
	c.out, c.err = &out, &said
	err := c.run(ctx)
	if ctx.Err() != nil && err != nil {
		err = context.Cause(ctx)
	} else if lines := strings.Split(strings.TrimSpace(cmp.Or(said.String(), out.String())), "\n"); err != nil && lines[0] != "" {
		err = errors.New(text.Clip(strings.Join(lines[max(0, len(lines)-3):], "; "), 600))
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", filepath.Base(c.words[0]), c.words[1], err)
	}
	return out.Bytes(), nil
}

func (e *Engine) call(args ...string) call { return call{words: append([]string{e.Program}, args...)} }

func (e *Engine) do(ctx context.Context, args ...string) error {
	_, err := e.call(args...).output(ctx)
	return err
}

func (e *Engine) decode(ctx context.Context, into any, args ...string) error {
	out, err := e.call(args...).output(ctx)
	if err == nil && json.Unmarshal(out, into) != nil {
		return fmt.Errorf("%s %s gave an answer that perfcage cannot read", filepath.Base(e.Program), args[0])
	}
	return err
}

// inspect describes one object of a kind, such as "image".
func inspect[T any](ctx context.Context, e *Engine, kind, name string) (T, error) {
	one := make([]T, 1)
	err := e.decode(ctx, &one, kind, "inspect", name)
	return append(one, *new(T))[0], err
}
