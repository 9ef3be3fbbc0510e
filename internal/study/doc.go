// Package study runs rounds and has them judged: one for a run, and many to answer a question, as
// compare, capacity, fit, bisect and trend do. Package perf and the command both call it.
//
// # How the sides take turns
//
// Each round starts both systems afresh, each in its own cgroup, and has the whole load, since what goes
// wrong late in it would be lost in a shorter one. A fixed rate goes to both at once, half a gap apart,
// if together they use under two thirds of the host. Otherwise the load alternates in slices of at least
// 20 ms, in random order within each pair. Either way, whatever else the machine does falls on both.
//
// Resting half the time can hide things, so slices are chosen from a run in which nothing rested:
//
//   - A rested system meets its CPU quota less often. If either side is throttled, slices span 10
//     periods, or rounds stay whole. They also become whole if a side later uses more than its quota.
//   - Resting drains queues. At a rate a slice lasts 20 times the p90, and if latency grows through
//     the round, rounds stay whole.
//   - A resting side's background work falls in the other's slices, so cpu_per_op covers the whole round.
//   - A median of slices ignores rare stalls, so every metric but a median pools the round.
//   - With fixed ports, faults or a ramp, rounds stay whole.
//
// # What only the first round pays for
//
// Later rounds skip the build, and restore a copy of the folders in place of initdb and the steps that
// run once. They skip a probe's default stable time, unless a process was seen to restart, and the wait
// for spans that never came. A stop_grace that a process outlasted is cut to 200 ms.
//
// # Soak rounds
//
// A leak needs one long life and many operations, so after the timed rounds both sides start once more and get the
// same operations, in stages, with their memory read after each. A stated rate gives way to a closed loop, in which no
// queue can build. That is not done to a system that may reach a server outside the scenario, and it stops at more errors
// than the timed rounds had, or near a cap on memory. It ends as soon as growth is bounded. What looks like a leak is
// given time to level off, and then a second round to show again.
//
// # Searches
//
// In capacity and fit, a try holds if it passes and its queue is not growing, since a short run can meet
// its SLOs at a rate that a long one would not. A queue grows if the median rises by 30 ms a second
// throughout. It also grows if, over the run or its second half, the median or the tail climbs steadily
// by 2 ms a second, and in all by a quarter and two operations' worth. Each end of the final bracket is
// settled by two agreeing runs out of at most three.
package study
