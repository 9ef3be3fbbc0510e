package cgroup

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"sync"
)

// Group is a capped cgroup with one leaf for each process. It is safe for concurrent use.
type Group struct {
	info Info

	mu     sync.Mutex // guards the nodes, the leaves' included
	node   node
	leaves map[string]*Leaf
}

// node is one cgroup of ours.
type node struct {
	site    Site
	asked   Limits
	applied setting
	disk    rules // nil without a disk cap
	meter   *meter
}

func (n *node) apply(l Limits) (err error) {
	if err := n.site.limit(l); err != nil {
		return err
	}
	n.asked = l
	n.applied, err = n.site.setting()
	if err != nil {
		return err
	}
	if (l.CPU > 0 && n.applied.CPU == 0) || (l.Memory > 0 && n.applied.Memory > l.Memory) {
		return fmt.Errorf("the kernel took the cap for %s, but it does not read back", n.site.CPU)
	}
	return nil
}

// Create makes the group at site, which is a child of what Locate returned. Whether or not it
// succeeds, the caller owes a call to Destroy.
func Create(site Site, limits Limits) (*Group, error) {
	var err error
	switch {
	case site.isSlice():
		err = site.createSlice()
	case site.V2:
		err = site.createTopV2()
	default:
		site, err = site.createV1()
	}
	g := &Group{node: node{site: site}, leaves: map[string]*Leaf{}}
	if err == nil {
		err = g.node.apply(limits)
	}
	if err == nil {
		g.node.meter, err = openMeter(site)
	}
	if err == nil {
		if err = g.node.capDisk(limits.Disk); err != nil {
			g.Close()
		}
	}
	if err != nil {
		return nil, explain(err)
	}
	g.info = site.describe(limits, g.node.applied.Limits)
	g.node.describeDisk(limits.Disk, &g.info)
	return g, nil
}

// Info is the cap as it was read back at Create.
func (g *Group) Info() Info { return g.info }

// Leaf returns the named leaf, made if it is new, with limits as its own cap inside the group's.
func (g *Group) Leaf(name string, limits Limits) (*Leaf, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	limits.Period = cmp.Or(limits.Period, g.node.asked.Period)
	if err := limits.Check(); err != nil {
		return nil, err
	}
	leaf := g.leaves[name]
	if leaf == nil {
		// The prefix keeps a process named "tasks" from colliding with a control file.
		site := g.node.site.Child("p-" + url.PathEscape(name))
		var err error
		switch {
		case site.isSlice():
			site = g.node.site.subslice(name)
			err = site.createSlice()
		case site.V2:
			err = site.createV2()
		default:
			site, err = site.createV1()
		}
		if err != nil {
			return nil, err
		}
		leaf = &Leaf{group: g, node: node{site: site}}
		leaf.node.meter, err = openMeter(site)
		if err != nil {
			return nil, err
		}
		g.leaves[name] = leaf
	}
	if err := leaf.capDisk(limits.Disk); err != nil {
		return nil, err
	}
	return leaf, leaf.capLeaf(limits)
}

// Usage reads the counters of the group and of each leaf.
func (g *Group) Usage() (Usage, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	total, err := g.node.meter.read()
	if err != nil {
		return Usage{}, err
	}
	usage := Usage{Counters: total, Processes: make(map[string]Counters, len(g.leaves))}
	var kills int64
	for name, leaf := range g.leaves {
		counters, err := leaf.node.meter.read()
		if err != nil {
			return Usage{}, err
		}
		if leaf.own.CPU == 0 { // a mirror's periods say nothing: the group counts its stalls
			counters.Periods, counters.ThrottledPeriods, counters.Throttled = 0, 0, 0
		}
		counters.OOMKills += leaf.countKills()
		usage.Processes[name] = counters
		kills += counters.OOMKills
	}
	usage.OOMKills = max(usage.OOMKills, kills) // v1 counts a kill in the victim's leaf alone
	return usage, nil
}

// SetCPU changes the group's quota, and with it what Verify expects.
func (g *Group) SetCPU(cores float64) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	limits := g.node.asked
	limits.CPU = cores
	if err := limits.Check(); err != nil {
		return err
	}
	// v1 refuses a quota below a child's, so the leaves give theirs up meanwhile.
	var errs []error
	for _, leaf := range g.leaves {
		errs = append(errs, leaf.node.site.liftQuota())
	}
	errs = append(errs, g.node.requota(limits))
	for _, leaf := range g.leaves {
		errs = append(errs, leaf.setQuota())
	}
	return errors.Join(errs...)
}

// requota writes the CPU quota alone, so that it cannot hide someone's change to the memory cap.
func (n *node) requota(l Limits) (err error) {
	if err := n.site.limit(Limits{CPU: l.CPU, Period: l.Period}); err != nil {
		return err
	}
	n.asked = l
	n.applied.CPU, n.applied.Period, err = n.site.readCPU(n.site.CPU)
	return err
}

// Verify reads every cap back and says how it differs from what was set.
func (g *Group) Verify() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.node.verify(); err != nil {
		return err
	}
	for name, leaf := range g.leaves {
		if err := leaf.node.verify(); err != nil {
			return fmt.Errorf("process %s: %w", name, err)
		}
	}
	return nil
}

func (n *node) verify() error { return cmp.Or(n.site.verify(n.applied), n.site.verifyDisk(n.disk)) }

// Close releases the counters' files. The cgroup stays until Destroy.
func (g *Group) Close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.node.meter.close()
	for _, leaf := range g.leaves {
		leaf.node.meter.close()
	}
}
