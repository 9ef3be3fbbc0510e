package stage

// # From a baseline to its limits
//
// Each test holds its measured baselines to two digits, and internal/cluster/stage/limits.go applies one rule to all.
//
// Each item gives: slo; limit; reason.
//   - p50, span(...).p50: 3 x its baseline; well over the drift between runs, and under a fivefold slowdown
//   - cpu_per_op: 3 x its baseline + 100 ms / PERF_N; the same; over few tasks, one garbage collection outweighs the work
//   - p95: 8 x the p50 baseline + 50 ms; a shared machine's stalls have a length of their own, whatever a task costs
//   - p99: 12 x the p50 baseline + 250 ms; one stall delays all four tasks in flight, and a p99 of 500 allows five
//
// A heavier load than the default scales the baseline first. A lighter one leaves it alone.
//
// Each item gives: setting; factor; applies to.
//   - PERF_C over 4: PERF_C / 4; latency and spans
//   - fewer than 4 executors in all: 4 / executors; latency and spans
//   - PERF_IO_READS over 5: PERF_IO_READS / 5; latency and CPU, in tests that read
//
// PERF_SLO_MULTIPLIER applies last. Use it on a machine that is slower or busier than the one that gave the baselines.
//
// A fivefold slowdown of one stage's work misses the limits of the whole task only narrowly, since the rest of it is as fast as
// before. Where a stage's own cost is a small part of its task, as the plugin's is, only the span SLO catches it. On a much
// faster machine the limits catch less: measure there, and replace the baselines in scenarios/.
//
// # Against a base
//
// Limits that hold on any machine cannot see a slowdown of a third. With PERF_BASE_REF, each run is followed by a comparison
// with that revision, and the summary names what regressed. The with_trace runs also name the span or function that grew.
// test.sh builds the base first, as the user, and exits 2 if it cannot.
//
// Each item gives: load in a round; budget; while a regression looks likely.
//   - -short: 20 baseline medians, from 300 ms to 1 s; 2 s; 25 s
//   - otherwise: 1 s plus 20 medians, up to 2 s; 12 s; 1 min
//   - WorkerLoss; not compared under -short: all of it; 30 s; 90 s
//
// Under -short, unchanged stages mostly end inconclusive: the time goes to those that look slower.
//
// # A task
//
// A client makes three unary calls, which cluster.proto defines. cluster.yaml makes them from a scenario file.
//
//   - Coordinator/AcquireSlot waits for room, and returns a slot and a worker's address. An unused slot expires after 5 s.
//   - Worker/Submit claims the slot from the coordinator, starts the task and returns its id.
//   - Worker/Wait returns the result.
//
// The worker's builder sorts and hashes the payload. The calls then run on a pool of executors: each reads records from etcd
// through the worker's cache, and does rounds of arithmetic. Last, the writer plugin commits their outputs to etcd. If the
// worker is lost, the Go client starts again with a new slot, so a task may run more than once.
//
// # Its trace
//
// A role exports spans when OTEL_EXPORTER_OTLP_ENDPOINT is set, and only for calls that carry a sampled traceparent.
//
//	operation                                  perfcage
//	  cluster.v1.Coordinator/AcquireSlot       coordinator
//	  task                                     worker
//	    cluster.v1.Coordinator/ClaimSlot       worker, and beneath it coordinator
//	    builder                                worker
//	    executor_pool                          worker; its own time is the wait for an executor
//	      call                                 worker
//	        etcdserverpb.KV/Range              worker, and beneath it etcd; one for each cache miss
//	    plugin                                 worker
//	      etcdserverpb.KV/Txn                  worker, and beneath it etcd
//
// Submit and Wait have no spans; task runs from the arrival of Submit to the result. Beneath a span for Submit, the work would
// be cut off when that call returned. Beside a span for Wait, which ends later, it would be off the critical path. Any system
// that accepts work in one call and reports on it in another needs the same care.
//
// After a change to cluster.proto, run go generate ./internal/cluster/clusterpb, which needs protoc.
