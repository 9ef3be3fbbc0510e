package judge

// # Missing spans
//
// Exporters drop spans under load, which is when the slow ones are made. But a span may also be absent because it was not
// sampled, or because only some requests make it. So for each span SLO, perfcage looks at the requests that lack that span:
//
// Each item gives: sign; taken as.
//   - its service, or whole traces, fell silent for longer than chance allows: lost, and over any limit; more than 5% of
//     requests is too many for any SLO
//   - its children came without it; or its parent did, and nine such parents in ten have it: lost, and as long as the
//     unexplained time in that request; for a span that outlasts its request, over any limit
//   - the requests that lack it are slower, or fail more often, than those that have it: the same, for the slow or failed ones
//   - none of these: like the spans of similar requests that did arrive
//
// The SLO is then judged again with those stand-ins. If it no longer holds, it is invalid, and its note gives the count and the
// sign. So losing the slowest 4% is fatal to a p99 and harmless to a p50. The figure shown is always that of real spans. A kind
// of request that never makes the span owes none, and spans that a planned kill took with it are excused.
//
// Two things look like loss, and are invalid: a service that is called only until a cache is warm (lengthen warmup), and a slow
// path without the span or any other (give it a span, or its own named request). In analyze, whose files are seldom whole,
// these signs and damaged records are warnings, and invalid under --strict.
//
// # The harness's own trouble
//
// Each item gives: trouble; the run is invalid when.
//   - lateness: the pacer's delay, without any wait for a free slot: a missed SLO is met with that delay taken off each
//     operation
//   - a stall: perfcage did not run for over 40 ms, being stopped or starved: a missed SLO is met without the stall and the
//     burst after it; or stalls took a third of the measurement, and at least 1 s
//   - a busy host: other programs held a quarter of the cores or more while the cage waited for one: a missed SLO on time,
//     throughput or timeouts is met without their part of that wait, and the backlog behind it; the result has busy_host
//   - perfcage ran out of file descriptors or local ports: any measured operation failed for that
//   - programs that the run did not start hold all the load's ports: the system received under one TCP connection or data
//     segment for ten operations, and under five a second
//
// A miss that the trouble does not explain is still a fail. Stalls never excuse a span SLO. A comparison is invalid if a round
// ran short, or if its regression or improvement does not stand without the stalls.
//
// The wait for a core is the kernel's CPU pressure, so a host without it never counts as busy. Waiting for the quota, for the
// system's own threads or for perfcage excuses nothing. A tail may have met a whole wait, of the system and of perfcage, of up
// to 20 ms each, unless the median misses its limit too. A span's latency is taken to shrink as the operations' does.
//
// A proxy outside the cage may pass the load on. The check for strangers needs Linux and an address on this machine, and is
// left out for a Go function, a container client, and a system that listens on a Unix socket.
//
// # Recovery
//
// After each planned fault, the latency and error SLOs are held against every 1 s window. Recovery is the time from the fault
// to the last offending operation of the last window that missed one. If the run's final window misses, the system never
// recovered, and that fails.
//
// Requests with no latency SLO are held to their p90 before the first fault: three times that, or 50 ms more if that is larger.
// With neither, recovery has no data. However loose the SLOs, a system in which nothing succeeds has not recovered.
//
// Operations due in that time, or in flight at the fault, are reported apart and left out of the other SLOs. Without a recovery
// SLO nothing is left out, since nothing would limit what an outage could hide.
