// Package stage describes the reference cluster and its stages as perf scenarios. Of the framework it uses
// the public API alone, as any user would.
//
// # From a baseline to its limits
//
// Each test in scenarios/ holds a measured [Baseline], and one rule gives its limits:
//
//	p50, span(...).p50   3 x its baseline
//	cpu_per_op           3 x its baseline + 100 ms / tasks
//	p95                  8 x the p50 baseline + 50 ms
//	p99                  12 x the p50 baseline + 250 ms
//
// Three times is well over the drift between runs, and under a fivefold slowdown. The added times allow for a
// garbage collection and for a shared machine's stalls, which have a length of their own whatever a task
// costs. A load that is heavier than the default scales the baseline first ([Settings.Scale]).
//
// Where a stage's own cost is a small part of its task, as the plugin's is, only the span SLO catches a
// slowdown. On a much faster machine the limits catch less: measure there, and replace the baselines. A small
// slowdown takes a comparison with a base.
//
// # A task
//
// A client makes three unary calls, which cluster.proto defines:
//
//  1. Coordinator/AcquireSlot waits for room, and returns a slot and a worker's address.
//  2. Worker/Submit claims the slot from the coordinator, starts the task and returns its id.
//  3. Worker/Wait returns the result.
//
// The worker's builder sorts and hashes the payload. The calls then run on a pool of executors: each reads
// records from etcd through the worker's cache, and does rounds of arithmetic. Last, the writer plugin
// commits their outputs to etcd. If the worker is lost, the Go client starts again with a new slot, so a task
// may run more than once. Its trace is:
//
//	operation                                perfcage
//	  cluster.v1.Coordinator/AcquireSlot     coordinator
//	  task                                   worker, from Submit to the result
//	    cluster.v1.Coordinator/ClaimSlot     worker, and beneath it coordinator
//	    builder                              worker
//	    executor_pool                        worker; its own time is the wait for an executor
//	      call                               worker
//	        etcdserverpb.KV/Range            worker, and beneath it etcd; one for each cache miss
//	    plugin                               worker
//	      etcdserverpb.KV/Txn                worker, and beneath it etcd
package stage
