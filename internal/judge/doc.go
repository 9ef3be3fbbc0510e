// Package judge holds a stored run against its SLOs, and gives the verdict and its reasons as types. Live and
// offline verdicts are this code over the same files: [Open] reads a run, [Run.Results] judges each SLO, and
// [Reasons] lists all that stands against a pass.
//
// # Misses that are not the system's
//
// A missed SLO is judged again with these delays taken off each operation. If it is then met, the result is
// untrusted, which makes the run invalid. Otherwise it is a failure.
//
//   - Lateness: the pacer's delay, without any wait for a free slot.
//   - Stalls, in which the harness did not run, and the burst that catches up after each (stalls.go). They
//     never excuse a span SLO.
//   - Contention: the system's wait for a core while other programs held a quarter of them or more
//     (contention.go). It is read from the kernel's CPU pressure, so a host without that never counts as
//     busy.
//
// Whatever its SLOs say, a run is invalid if stalls took a third of the measurement and at least 1 s, if the
// harness ran out of descriptors or ports, or if other programs answered the load.
//
// # Missing spans
//
// Exporters drop spans under load, which is when the slow ones are made. But a span may also be absent
// because it was not sampled, or because only some requests make it. So a met span SLO is judged again with a
// placeholder for each absent span (coverage.go), and is untrusted if it no longer holds:
//
//   - If its service fell silent for longer than chance allows, the placeholder is over any limit. More than 5%
//     of requests is too many for any SLO.
//   - If its children came without it, or a parent that nearly always has it did, the placeholder is as long as
//     the unexplained time in that request.
//   - The same goes for slow or failed requests, if they lack it more often than others do.
//   - Otherwise the placeholder is like the spans that did arrive.
//
// So losing the slowest 4% is fatal to a p99 and harmless to a p50. The figure shown is always that of real
// spans. Spans that a planned kill took with it are excused.
//
// # Recovery
//
// After each planned fault, the latency and error SLOs are held against every 1 s window. Recovery is the
// time from the fault to the last offending operation of the last window that missed one. However loose the
// SLOs, a system in which nothing succeeds has not recovered.
//
// Operations due in that outage, or in flight at the fault, are left out of the other SLOs. Without a
// recovery SLO nothing is left out, since nothing would limit what an outage could hide.
package judge
