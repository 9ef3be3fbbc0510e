package study

// # How the sides take turns
//
// Each round starts both systems afresh, each in its own cgroup. A fixed rate goes to both at once, half a gap apart, if
// together they use under two thirds of the host. Otherwise the load alternates in slices of at least 20 ms, in random order
// within each pair. Either way, whatever else the machine does falls on both alike. Resting half the time can hide things, so
// slices are chosen from a run in which nothing rested:
//
// Each item gives: risk; what is done.
//   - A rested system meets its CPU quota less often: if either side is throttled, slices span 10 periods, or rounds stay
//     whole; they also become whole if a side later uses more than its quota
//   - Resting drains queues: at a rate, a slice lasts 20 times the p90; if latency grows through the round, rounds stay whole
//   - The resting side's background work falls in the other's slices: cpu_per_op covers the whole round from each side's own
//     cgroup
//   - A median of slices ignores rare stalls: only medians use it; every other metric pools the round
//   - Fixed ports, faults or a ramp: rounds stay whole
//
// Every round has the whole load, since what goes wrong late in it, or at one row of its data, would be lost in a shorter one.
//
// # What only the first round pays for
//
// Each item gives: cost; in later rounds.
//   - build: not run
//   - initdb, and steps with once: true: a copy of the folders is restored
//   - the default stable time of a process with a probe: skipped, unless a process was seen to restart
//   - the stop_grace of a process that outlasted it: cut to 200 ms
//   - waiting for spans that never came: skipped; each round still waits 300 ms for the last export
//
// A round has a report.html only if it went wrong; perfcage report DIR writes one for any.
//
// # Searches
//
// Both commands search by running the scenario again and again on fresh processes, so a few seconds of load is enough. A try
// holds if it passes and its queue is not growing: a short run can meet its SLOs at a rate that a long one would not. A queue
// grows if the median rises by 30 ms a second throughout, or if the median or the tail climbs steadily, by 2 ms a second and in
// all by a quarter and two operations' worth, over the run or its second half. Where a busy host ends the search, the capacity
// is given as "at least". Each end of the final bracket is settled by two agreeing runs out of at most three. Both exit 1 when
// there is no answer, and 3 when the runs cannot be trusted. perfcage check gives the answer again from the stored runs.
