// Package traces reads the trees of a span store: requests, entry points, own time and critical paths.
//
// The critical path is inferred from timing, so a span that nothing waited for can lie on it. Each child is
// clipped to its parent. A consumer under a producer is left out, as is a span that only follows from its
// parent.
//
// Going back from the parent's end, the child that ends last at or before the current time is on the path,
// and the gaps belong to the parent. Siblings that touch are in sequence. So are two that overlap by less
// than 1% of the parent, if no third starts or ends in the overlap; the later one gets it. The pieces sum to
// the root's length exactly.
package traces
