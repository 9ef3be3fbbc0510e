// Package perf starts a system of processes inside a CPU and memory cap, drives load at it, and
// judges the result against SLOs.
//
// A [Scenario] describes all three. [Test] runs one under go test, behind a gate and with the
// PERF_* variables applied; [Run] is the same engine with no testing and no environment.
// Either leaves a run directory, which package analyze can judge again.
//
// Text in a scenario may hold references, which are filled in before anything starts:
//
//	${NAME.addr} ${NAME.port}               a free loopback address for process NAME
//	${NAME.addr.LABEL} ${NAME.port.LABEL}   a further one
//	${NAME.host} ${NAME.container}          that address's host; the name of its container
//	${NAME.dir}                             its scratch folder
//	${self.addr} ... ${self.name}           the same, for the process or replica being described
//	${build.dir}                            a scratch folder for what the build steps make
//	${env.VAR} ${env.VAR:-default}          the caller's variable, which is never stored
//
// Only dotted forms expand, and $${a.b} is a literal ${a.b}.
package perf

//go:generate go run ../scripts/aliases
