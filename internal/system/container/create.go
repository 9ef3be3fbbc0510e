package container

import (
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/internal/system/proc"
)

// Spec describes a container to create.
type Spec struct {
	Member    string
	Aliases   []string // by which the others reach it
	Image     string
	Command   []string
	Env       map[string]string
	Dir, User string
	Ports     map[int]int // inside, by the loopback port at which each is published
	Volumes   []string    // SOURCE:TARGET[:OPTIONS], where a source that is no path names a volume of the round

	// Parent is its cgroup. A runtime sizes itself by the container's own, which therefore repeats the cap.
	Parent string
	CPU    float64
	Memory int64

	Service *Service // nil unless it is one
}

// Name is that of a member's container in a cage.
func Name(cage, member string) string { return cage + "-" + member }

// mirrorPeriod is the kernel's longest, so that the cap itself runs out first.
const mirrorPeriod = int64(time.Second / time.Microsecond)

func (s Spec) quota() int64 { return int64(math.Floor(s.CPU * float64(mirrorPeriod))) }

func (s Spec) published() (ports []string) {
	for _, outside := range slices.Sorted(maps.Keys(s.Ports)) {
		ports = append(ports, fmt.Sprintf("127.0.0.1:%d:%d", outside, s.Ports[outside]))
	}
	return ports
}

// volume gives the name of the one that a mount uses, if it uses one.
func volume(mount string) (name, rest string, named bool) {
	name, rest, named = strings.Cut(mount, ":")
	return name, rest, named && !filepath.IsAbs(name)
}

// Create makes a container that is no service, and does not start it.
func (e *Engine) Create(ctx context.Context, cage proc.SharedCage, s Spec) error {
	label := proc.Label + "=" + cage.ID()
	args := []string{"create", "--name", Name(cage.ID(), s.Member), "--label", label, "--network", cage.ID()}
	add := func(flag string, values ...string) {
		for _, value := range slices.DeleteFunc(values, func(v string) bool { return v == "" }) {
			args = append(args, "--"+flag+"="+value)
		}
	}
	add("network-alias", s.Aliases...)
	add("publish", s.published()...)
	add("workdir", s.Dir)
	add("user", s.User)
	add("cgroup-parent", s.Parent)
	if s.Memory > 0 {
		args = append(args, fmt.Sprint("--memory=", s.Memory), fmt.Sprint("--memory-swap=", s.Memory))
	}
	if s.CPU > 0 {
		args = append(args, fmt.Sprint("--cpu-period=", mirrorPeriod), fmt.Sprint("--cpu-quota=", s.quota()))
	}
	for _, mount := range s.Volumes {
		if name, rest, named := volume(mount); named {
			name = cage.ID() + "_" + name
			mount = name + ":" + rest
			if e.do(ctx, "volume", "create", "--label", label, name) != nil { // podman refuses one that is there
				if err := e.do(ctx, "volume", "inspect", name); err != nil {
					return err
				}
			}
		}
		add("volume", mount)
	}
	// A file keeps secrets out of the process table, but cannot hold a second line.
	var file strings.Builder
	for _, pair := range proc.Environment(s.Env) {
		if strings.ContainsAny(pair, "\r\n") {
			add("env", pair)
		} else {
			file.WriteString(pair + "\n")
		}
	}
	path := filepath.Join(cage.Scratch(), "."+s.Member+".env")
	if err := os.WriteFile(path, []byte(file.String()), 0o600); err != nil {
		return err
	}
	add("env-file", path)
	return e.do(ctx, slices.Concat(args, []string{s.Image}, s.Command)...)
}
