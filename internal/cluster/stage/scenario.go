package stage

import (
	"strconv"
	"time"

	"github.com/perfcage/perfcage/perf"
)

// Package is the import path of the cluster's command, for perf.Build.
const Package = "github.com/perfcage/perfcage/cmd/cluster"

// CoordinatorAddr is where a scenario from Settings.Scenario has its coordinator.
const CoordinatorAddr = "${coordinator.addr}"

// warmup is long enough to open every connection, fill the caches and size the heaps.
const warmup = 200 * time.Millisecond

// Load is a closed loop on the driver's tasks.
func (s Settings) Load(driver *Driver) perf.Load {
	return perf.Load{Target: perf.Connect(driver.connect), Concurrency: s.Concurrency, Warmup: warmup, Count: s.Tasks}
}

// Scenario starts a fresh cluster from binary and loads it. A traced scenario
// captures the spans and the profiles of every process. The caller adds the SLOs.
func (s Settings) Scenario(binary string, driver *Driver, traced bool) perf.Scenario {
	role := func(name string, capture Capture, flags ...string) perf.Process {
		p := perf.Process{
			Name:    name,
			Command: append([]string{binary, name, "-listen", "${self.addr}", "-debug", "${self.addr.debug}"}, flags...),
			// No role restarts while it comes up, so the first good answer is enough.
			Ready:     perf.Ready{HTTP: "http://${self.addr.debug}/healthz", Stable: time.Nanosecond},
			ExecTrace: capture.ExecTrace,
		}
		if traced || capture.Profile || capture.ExecTrace {
			p.Pprof = "http://${self.addr.debug}/debug/pprof"
		}
		return p
	}
	// The cage caps CPU and memory but not the disk, so fsync would tie the limits to the host's.
	etcd := role("etcd", Capture{}, "-dir", "${self.dir}", "-no-fsync")
	coordinator := role("coordinator", s.Coordinator, "-etcd", "${etcd.addr}")
	worker := role("worker", s.Worker, "-etcd", "${etcd.addr}", "-coordinator", CoordinatorAddr, "-executors", strconv.Itoa(s.Executors))
	worker.Replicas = s.Workers
	return perf.Scenario{Trace: traced, Processes: []perf.Process{etcd, coordinator, worker}, Load: s.Load(driver)}
}
