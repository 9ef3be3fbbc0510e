// Package causes says why requests were slow, became slower, or failed.
//
// Every question about time compares slow requests with fast ones at the same entry point: the tail with
// typical requests ([Tail]), a head with its base ([Change]), or one side of a moment with the other
// ([FindShift]). A live run adds the cage's counters and its profiles ([Explain]). Errors, retries and silent
// services are found over all traces, in order of time ([Traffic.Trouble]).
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
//  4. Against a base, test each operation and link by itself, on the log scale (moves.go), so that a rare
//     call is seen although whole requests did not move. The test allows for the number of tests and for a
//     drift of 10% to 25%, so it takes a rise of about half.
//  5. Score each service by its worst operation, and by its links as far as they moved together (faults.go).
//     That decides which end of a link is at fault. What changed most for its size ranks before where most
//     time went.
//  6. Look for markers (markers.go). An attribute value must cover a sixth of the slow requests, quadruple
//     the odds, and pass a test at 0.001 divided by the number of values tried. Values that differ between
//     any two runs, such as ports, are left out.
//
// # Changes and shifts
//
// Durations are compared by rank, and by the count over several quantiles. The evidence is corrected for the
// number of tests, and divided by how much the series wanders by itself, since stalls and drift delay
// neighbours together. The least move that counts is:
//
//	                        in the body   in the tail
//	against a base          4.5%          13.5%
//	a step within a file    18%           27%
//	an episode that ends    50%           59%
//
// Only the clearest shift is reported. A steady climb shows as a step near its middle.
//
// # The cage, errors and functions
//
// A slow operation is credited with the throttling and memory stalls that it overlaps, up to its own excess.
// A stall that explains half the time ranks above every span (cage.go).
//
// Errors begin at the deepest failed span, leaving aside those that callers handle. They are new if they at
// least doubled, beyond chance. Steady ones are a cause only without a base, from 1% of requests (errors.go).
//
// A function is named if it ran more during the slow operations than during others (tailcpu.go), if it is hot
// and the delay is computing, or if its CPU per operation grew beyond sampling noise (functions.go).
package causes
