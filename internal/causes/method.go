package causes

// # What is compared
//
// Each item gives: question; slow side; against.
//   - a run misses a percentile, mean or max: requests over the limit, slowest first: twice the percentile's tail (2% for p99),
//     widened to 20; typical requests at the same entry point
//   - half the requests are over the limit, or throughput is missed: the middle half; nothing: it shows where typical time goes
//   - a span(...) SLO is missed: those spans, each taken as a request; as above; per_trace names the caller
//   - cpu_per_op, throttled or memory is missed: | the profiles and the quota are reported
//   - analyze FILE: the slowest 2% of each entry point, widened to 20; its typical requests
//   - analyze FILE --base FILE, compare: all requests of the head; all of the base
//   - a shift: the slower side of the moment; the other side
//
// Typical is the 20th to 55th percentile, which stays healthy when one of two workers is slow. In a file, entry points compete
// by the time that their tails add beyond ordinary variation, so a report page that is always slow does not hide a fault in a
// quick one. Large inputs are sampled with fixed seeds, at most 4,000 requests a side: the same input always gives the same
// answer.
//
// # Method
//
// Names. Calls that share a name are told apart by their statement, their callee, their route or their peer, and name then has
// that too: pg.query SELECT id FROM orders WHERE customer = ?. Ids in names and literals in statements are folded. Roots are
// split into entry points in the same way.
//
// Shapes. A client span is one of that kind or, without kinds, a span within a service whose only child is in another. Its
// length less its server span's is the link's time, which no clock skew can touch. A childless span that nearly always covers
// its siblings, and whose length follows theirs, is taken as their parent. Work that nearly always outlives its request is set
// aside. A root without children is no cause.
//
// Spans. A span is charged the time that it adds to the critical path, but no more than it grew. One that runs beside a longer
// sibling adds nothing, and one that overtakes its sibling is charged only what it runs beyond it. Extra calls at their usual
// cost are more-calls; the rest is slower. A single freak request counts for no more than a ceiling.
//
// What broke. Against a base, each operation's own time and each link's is tested by itself, on the log scale, among requests
// that reached it the same way. So a rare call is seen although whole requests did not move. The test allows for the number of
// things tested, and for a drift of 10% to 25%, which it reads from how the others moved. It takes about a rise of half.
// Smaller rises are named only when whole requests are slower too.
//
// A service scores its worst operation, plus its links as far as they moved together: those into it, and those out of it. Links
// that stayed still count against it. The highest score decides which end of a link is at fault, and a service's links and
// operations are joined into one cause. Without client spans, a link is at fault if all callers of one service moved, and they
// are in several services. What changed most for its size comes first. If most time went elsewhere, that comes second, and both
// say so.
//
// Submitted work. Work that outlives the call that submitted it, or lies in a wait's shadow, takes the waiting or polling
// call's place on the path if the waiting ends just after it in at least 60% of the slow requests. It must be in the same tree
// of spans.
//
// Markers. Each attribute value, on a span or its resource, is tested among the requests of the same entry point that have that
// span, with the longest call standing for repeated ones. It must cover a sixth of the slow requests, quadruple the odds, and
// pass an exact test at 0.001 divided by the number of values tried. The zone of a bad host is left out as an echo. Against a
// base, what differs between any two runs is left out: ids, ports, process ids, scratch paths and command lines.
//
// Change and shift. Durations are compared by rank and by the count over several quantiles, overall and for each entry point.
// The evidence is corrected for the number of tests and divided by how much the series wanders by itself, since stalls and
// drift delay neighbours together. Spans that only kept pace with a general slowdown of under 25% are put down to the machine.
//
// Each item gives: least move that counts; in the body; in the tail.
//   - against a base: 4.5%; 13.5%
//   - a step within a file of at least 40 requests: 18%; 27%
//   - an episode, of at least a tenth of the requests: 50%; 59%
//
// Only the clearest shift is reported. A steady climb, such as a growing backlog, shows as a step near its middle.
//
// The cage. Each slow operation is credited with the stalls in the cgroup readings that it overlaps, up to its own excess. A
// backlog under a quota that keeps running out counts as throttling too. A stall that explains half the time ranks above every
// span. A hint says when processes waited for cores that something outside the cage held.
//
// Errors. A source is the deepest failed span of a trace, leaving aside operations whose callers fail no more often when they
// do. Its failures are new if they at least doubled, beyond chance, from the base or from the time before their densest
// stretch. Steady ones are a cause only without a base, from 1% of requests. A statement or route that has most of the
// failures is named.
//
// Profiles. A lock is named only if its waits come to a quarter of the excess.
//
// # Which function is named
//
// Time is charged to the innermost function of your own on its stack, so hashPassword is named and not the hash under it. Where
// there is none, a dependency's is, and then the runtime's. Dependencies are told by their folders (node_modules,
// site-packages, the module cache), shared libraries by their paths, and Java's by the common frameworks' packages. Garbage
// collection, JIT compilation and the kernel are named as such. A script's functions of one name count as one, at the line of
// the busiest.
//
// Each item gives: question; a function is named if.
//   - a tail: it ran during the slow operations for a fifth of their time more than it does for as many others
//   - typical requests, cpu_per_op; a tail without times: it has a twentieth of the CPU, and the delay is computing
//   - a regression: its CPU per operation grew beyond sampling noise, allowing for the number of functions
