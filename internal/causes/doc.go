// Package causes says why requests were slow, became slower, or failed.
//
// # The model
//
// Each kind of cause yields findings, and each finding has a harm and a sureness. Its harm is the share of all
// requests that it spoils: a failure spoils a whole request, and a delay the part of it that it adds. Its sureness
// is the squared logarithm of the factor by which the thing grew, since healthy systems often drift by a little
// and seldom by a lot; that fades to nothing as the growth comes within reach of chance, and is scaled down for
// what users can bring about, and for what is not known to be new. Its weight is harm times sureness.
// [Rank] alone orders the causes of span files ([Diagnose]), runs ([Explain]) and failed gates (package regression).
// It joins each finding to the heaviest that leads to it, and so to the service at the root of a fault. A fault
// weighs as its own findings together, or as its heaviest follower. Faults are told by question, then by weight,
// and each finding after what leads to it. Against a base, a fault that weighs too little is no cause.
//
// With no base, the input is its own: the stretch in which requests, or one operation, are slower is set against
// the rest (shift.go, onset.go). That competes by weight with the tail ([Tail]), and with links that are far
// slower than the others throughout (peers.go). A live run adds the cage's counters and its profiles.
//
// The tail is the slowest 2%, widened to 20 requests while that is at most a tenth. Typical is the 20th to
// 55th percentile, which stays healthy when one of two workers is slow. Entry points compete by the time that
// their tails add beyond ordinary variation, so a page that is always slow does not hide a fault in a quick
// one. Each side is a seeded sample of at most 4,000 requests, so the same input gives the same answer.
//
// # From traces to causes
//
//  1. Normalize (normalize.go, calls.go). Calls that share a name are told apart by statement, callee, route
//     or peer. Clock skew is removed, a span that wraps its siblings becomes their parent, and background
//     work is moved off the critical path.
//  2. Measure each request along its critical path (measure.go). Submitted work takes the place of the call
//     that waits for it, if the wait ends just after it in 60% of the slow requests (await.go).
//  3. Charge each span the time that it adds to that path, but no more than it grew (blame.go). Extra calls
//     at their usual cost are more-calls, and the rest is slower. A client span less its server span is a
//     link, which skew cannot touch.
//  4. Test each operation and link by itself, and each service's together (moves.go, pool.go): whether all
//     its calls grew, on the log scale, or more of them stall. So a rare call is seen although whole requests did
//     not move. The tests allow for their number and for a drift of 10% to 25%.
//  5. Decide which end of each link is at fault, by the other links of both (links.go).
//  6. Look for markers (markers.go). An attribute value must cover a sixth of the slow requests, quadruple
//     the odds, and pass a test at 0.001 divided by the number of values tried. Values that differ between
//     any two runs, such as ports, are left out.
//
// # Shifts
//
// Durations are compared by rank, and by the count over several quantiles. The evidence is corrected for the
// number of tests, and divided by how much the series wanders by itself, since stalls and drift delay
// neighbours together. Only the clearest is reported, and a steady climb as a step near its middle. The least move is:
//
//	                        in the body   in the tail
//	a step within a file    18%           27%
//	an episode that ends    50%           59%
//
// # The cage, errors and functions
//
// A slow operation is credited with the throttling and memory stalls that it overlaps, up to its own excess.
// Spans and functions weigh only what the largest stall leaves (cage.go, run.go).
//
// Errors begin at the deepest failed span, leaving aside those that callers handle (errors.go). They are new if
// that span fails more often than it did, so more of a route that always fails is no news. Steady ones are a cause
// only without a base, from 1% of requests. A service is silent only if what called it went on (silence.go).
//
// A function is named if it ran more during the slow operations than during others (tailcpu.go), if it is hot
// and the delay is computing, or if its CPU per operation grew beyond sampling noise (functions.go).
package causes
