package proc

// # The cage
//
//	<the caller's cgroup>/perfcage-<id>/    the scenario's cap, swap off
//	    p-api/  p-worker-1/  p-worker-2/    one leaf for each process, with its own cap if it has one
//
//   - A process is in its leaf from its first instruction. On v2 it is created there. On v1, and where clone3 is refused,
//     ptrace holds it while it is placed, so strace -f perfcage cannot start one.
//   - The harness, steps and processes marked uncapped are outside.
//   - A cap above what the host or an enclosing cgroup allows runs, and the report says what binds.
//   - Caps are read back at the start and the end. One that changed makes the run invalid.
//   - Memory figures are anonymous plus shared memory. Page cache counts against the cap but can be dropped, and is shown
//     apart.
//   - Under systemd on v2, perfcage asks over D-Bus for a delegated scope, perfcage-<id>.scope, and moves itself there, unless
//     its unit is already delegated. The scope gets the CPU and memory limits of the cgroup that was left, and goes when the
//     program ends.
//   - On v2, a cgroup cannot both hold processes and cap its children. While a cage exists, the processes of the caller's
//     cgroup, such as a container's shell, sit in a leaf named perfcage-harness. They move back when the last cage goes.
//
// # Without a cap
//
// With PERF_UNCAPPED=1 no cgroup is made, and every report says UNCAPPED. CPU time (in steps of 10 ms) and resident memory come
// from /proc. There are no figures for throttling, pressure or OOM kills. A pause is SIGSTOP, and the CPU quota cannot be
// changed.
//
// # Clean-up
//
// A stop signal goes to the process's group, so it reaches a server behind a wrapper shell. After the grace period the process
// and all its descendants are killed.
//
// Each item gives: if; then.
//   - the run ends or is interrupted: the harness removes its processes, containers, networks, volumes, image names, cgroup and
//     scratch folder
//   - the harness is killed, panics or times out: its reaper, a small process in a session of its own, removes them within 2 s,
//     or as fast as the engine does
//   - the reaper is killed too: the next run or doctor sweeps them, from beneath its own cgroup and from its TMPDIR
//
// An id holds the harness's pid and start time, and a hash of its host and PID namespace. The sweep takes only what belongs to
// the same user and has a harness that is provably dead.
//
// Outside a cgroup, a process is recognised by its ancestry, its session, the variable PERFCAGE_CAGE, and on Linux by a number
// in its unused limit on file locks, which outlasts a daemon's overwriting its environment. A daemon that detaches and runs as
// a user whose processes the harness may not inspect is missed.
//
// scripts/check-residue fails if anything of perfcage's is on the machine, a live run included.
//
// # The cap
//
// The processes share one cgroup beneath the caller's, with a leaf each and swap off. The generator, the span receiver and the
// sampler stay outside it. A cap above what the host or a parent allows runs, and the report says what really binds. Each leaf
// repeats the cap, so that Node, the JVM and Go size themselves as in a container; the repeated quota has a period of about 1
// s, so that the shared one runs out first. Unless you set GOMAXPROCS, it is the quota rounded up, at least 2 and at most the
// number of cores. A system that uses its quota up waits out the rest of the period, so under a binding quota the tail mostly
// measures that setting.
