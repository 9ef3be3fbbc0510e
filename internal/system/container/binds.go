package container

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/system/proc"
)

// A Bind is a file or folder of this machine that a container mounts.
type Bind struct {
	Source   string
	Writable bool
}

// Binds is those of a service, which may be nil, and those among further mounts, as a [Spec] has them.
func Binds(s *Service, mounts []string) (binds []Bind) {
	if s != nil {
		for _, hook := range s.PreStart {
			binds = append(binds, Binds(hook, nil)...)
		}
		if s.model["use_api_socket"] == true {
			binds = append(binds, Bind{"/var/run/docker.sock", true})
		}
		for _, item := range items(s.model["volumes"]) {
			if mount, _ := item.(object); mount["type"] == "bind" {
				binds = append(binds, Bind{filepath.Clean(fmt.Sprint(mount["source"])), mount["read_only"] != true})
			}
		}
	}
	for _, mount := range mounts {
		if parts := strings.Split(mount, ":"); len(parts) > 1 && filepath.IsAbs(parts[0]) {
			binds = append(binds, Bind{filepath.Clean(parts[0]), !slices.Contains(strings.Split(parts[len(parts)-1], ","), "ro")})
		}
	}
	return binds
}

// IsEngine reports whether it is an engine's socket.
func (b Bind) IsEngine() bool {
	return slices.Contains([]string{"docker.sock", "podman.sock"}, filepath.Base(b.Source))
}

// RefuseShared fails if one of the user's running containers writes to a bind that ours would write to.
// A database's lock file does not hold between containers.
func (e *Engine) RefuseShared(ctx context.Context, binds []Bind) error {
	binds = slices.DeleteFunc(binds, func(b Bind) bool { return !b.Writable || b.IsEngine() })
	if len(binds) == 0 {
		return nil
	}
	running, err := e.call("ps", "-q").output(ctx)
	for id := range strings.FieldsSeq(string(running)) {
		other, _ := inspect[struct { // it may have gone
			Name   string
			Config struct{ Labels map[string]string }
			Mounts []struct {
				Source string
				RW     bool
			}
		}](ctx, e, "container", id)
		for _, mount := range other.Mounts {
			if other.Config.Labels[proc.Label] == "" && slices.Contains(binds, Bind{filepath.Clean(mount.Source), mount.RW}) {
				return fmt.Errorf("it would write to %s, as the running container %s does; stop that, mount it with :ro, or use a named volume",
					mount.Source, strings.TrimPrefix(other.Name, "/"))
			}
		}
	}
	return err
}
