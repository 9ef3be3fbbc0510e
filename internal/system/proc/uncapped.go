package proc

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/perfcage/perfcage/internal/system/cgroup"
)

// uncapped is the enclosure that needs no cgroups. It enforces nothing.
type uncapped struct {
	id string

	mu       sync.Mutex
	families map[string]*marked
	peak     int64
	blind    bool // part of the system is out of sight, and figures for the rest would flatter it
}

func (*uncapped) Info() cgroup.Info {
	return cgroup.Info{Version: "none", Binding: cgroup.Limits{CPU: float64(runtime.NumCPU())}}
}

func (*uncapped) SetCPU(float64) error {
	return errors.New("the run is uncapped, so there is no CPU quota to change")
}

func (*uncapped) Verify() error { return nil }
func (*uncapped) Close()        {}

func (u *uncapped) family(name string, _ cgroup.Limits) (family, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.families[name] == nil {
		u.families[name] = &marked{mark: mark{u.id, name}}
	}
	return u.families[name], nil
}

func (u *uncapped) Usage() (cgroup.Usage, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	usage := cgroup.Usage{Processes: make(map[string]cgroup.Counters, len(u.families))}
	if u.blind {
		return usage, nil
	}
	pids := allPids()
	for name, family := range u.families {
		counters := family.count(pids)
		usage.Processes[name] = counters
		usage.CPU += counters.CPU
		usage.Memory += counters.Memory
		usage.Cache += counters.Cache
	}
	u.peak = max(u.peak, usage.Memory+usage.Cache)
	usage.Peak = u.peak
	return usage, nil
}

// tally is what count remembers between readings. Its callers take turns.
type tally struct {
	family       map[int]task
	seen, listed []int         // all processes at the last reading but one, and at the last
	retired      time.Duration // the CPU time of those that left with no parent to take it over
	counters     cgroup.Counters
	// What each process's resident size counted that others share, and when to look at that again.
	overcounted map[int]pages
	nextWalk    time.Time
}

// count takes a reading, given the sorted list of all processes. Those known not to be ours cost nothing.
func (m *marked) count(pids []int) cgroup.Counters {
	family := map[int]task{}
	for pid, last := range m.tally.family {
		if t, ok := inspect(pid); ok && t.start == last.start {
			family[pid] = t
		}
	}
	for pid, last := range m.tally.family {
		if family[pid].pid == 0 && family[last.parent].pid == 0 {
			m.tally.retired += last.cpu
		}
	}
	// One that is caught before its exec has no mark yet, so each new process is looked at twice.
	var fresh []int
	for _, pid := range pids {
		if _, seen := slices.BinarySearch(m.tally.seen, pid); !seen && family[pid].pid == 0 {
			fresh = append(fresh, pid)
		}
	}
	m.adopt(family, fresh)
	m.tally.family, m.tally.seen, m.tally.listed = family, m.tally.listed, pids

	now := cgroup.Counters{CPU: m.tally.retired}
	for _, t := range family {
		now.CPU += t.cpu
	}
	held := m.tally.held(family)
	now.Memory, now.Cache = held.memory, held.cache
	now.CPU = max(now.CPU, m.tally.counters.CPU)
	now.Peak = max(now.Memory+now.Cache, m.tally.counters.Peak)
	m.tally.counters = now
	return now
}

// pages is bytes, divided as in [cgroup.Counters].
type pages struct{ memory, cache int64 }

// walkShare keeps the walks of page tables to a small part of the time.
const walkShare = 30

// held counts once the pages that processes share, as a cgroup does.
func (t *tally) held(family map[int]task) (all pages) {
	start := time.Now()
	walk := start.After(t.nextWalk)
	if walk {
		t.overcounted = make(map[int]pages, len(family))
	}
	for pid := range family {
		over, known := t.overcounted[pid]
		if !known && !walk { // a new fork has next to nothing of its own
			continue
		}
		whole := resident(pid)
		if walk && len(family) > 1 {
			if part := proportional(pid); part.memory > 0 { // or else it may not be read
				over = pages{whole.memory - part.memory, whole.cache - part.cache}
			}
		}
		t.overcounted[pid] = over
		all.memory += max(0, whole.memory-over.memory)
		all.cache += max(0, whole.cache-over.cache)
	}
	if walk {
		t.nextWalk = start.Add(walkShare * time.Since(start))
	}
	return all
}
