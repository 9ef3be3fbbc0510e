// Package proc starts processes inside a cage and sees that nothing outlives the harness.
//
// # The cage
//
//	<the caller's cgroup>/perfcage-<id>/    the scenario's cap, swap off
//	    p-api/  p-worker-1/  p-worker-2/    one leaf for each process
//
// A process is in its leaf from its first instruction. On cgroup v2 it is created there. On v1, and where
// clone3 is refused, ptrace holds it while it is placed. The harness, steps and uncapped processes stay
// outside. Caps are read back at the start and the end.
//
// A leaf without a cap of its own repeats the shared one, so that Node, the JVM and Go size themselves as in
// a container. The repeated quota has a period of about 1 s, so that the shared one runs out first.
//
// On v2, a cgroup cannot both hold processes and cap its children. While a cage exists, the processes of the
// caller's cgroup sit in a leaf named perfcage-harness. Under systemd, the harness first moves itself to a
// delegated scope, unless its unit is delegated already.
//
// # Without a cap
//
// No cgroup is made. CPU time and resident memory come from /proc, a pause is SIGSTOP, and there is no quota
// to change. A process is recognised by its ancestry, its session, [MarkVariable], and on Linux by a number
// in its unused limit on file locks, which outlasts a daemon's overwriting its environment. A daemon that
// detaches and runs as a user whose processes the harness may not inspect is missed.
//
// # Clean-up
//
// A stop signal goes to the process's group, so it reaches a server behind a wrapper shell. After the grace
// period the process and all its descendants are killed. A cage's processes, containers, cgroup and scratch
// folder are removed by the first of these that is alive:
//
//  1. The harness, when it closes the cage.
//  2. Its reaper, a small process in a session of its own, when the harness dies.
//  3. The next run, through [Sweep]. A cage's id holds its harness's pid and start time, and a hash of its
//     host and PID namespace, so a sweep takes only this user's cages whose harness is provably dead.
package proc
