package proc

import (
	"context"
	"path/filepath"

	"github.com/perfcage/perfcage/internal/system/cgroup"
)

// locate says where the cage's cgroup will be.
func locate(ctx context.Context, id string, engine Engine) (*cgroup.Site, error) {
	if engine.Driver != "" {
		site, err := cgroup.LocateShared(ctx, id, engine.Driver)
		return &site, err
	}
	parent, err := cgroup.Locate(ctx, id)
	return new(parent.Child(id)), err
}

func enclose(site cgroup.Site, limits cgroup.Limits) (enclosure, error) {
	group, err := cgroup.Create(site, limits)
	return capped{group}, err
}

type capped struct{ *cgroup.Group }

func (c capped) family(name string, limits cgroup.Limits) (family, error) {
	return c.Leaf(name, limits)
}

func destroy(site cgroup.Site) error { return cgroup.Destroy(site) }

// abandonedCgroups finds, by id, the cgroups beneath ours that dead programs of this user left.
func abandonedCgroups() map[string]*cgroup.Site {
	found := map[string]*cgroup.Site{}
	parent, _ := cgroup.Current() // without cgroups it has no directories
	for _, dir := range parent.Dirs() {
		for _, path := range abandonedIn(dir) {
			id := filepath.Base(path)
			found[id] = new(parent.Child(id))
		}
	}
	return found
}
