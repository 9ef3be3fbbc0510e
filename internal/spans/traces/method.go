package traces

// The critical path is inferred from timing, so a span that nothing waited for can lie on it. Each child is clipped to its
// parent, and a consumer under a producer, or a span that only follows from its parent, is left out. Going back from the parent's end, the child that ends last at or before
// the current time is on the path, and the gaps belong to the parent. Siblings that touch are in sequence. So are two that
// overlap by less than 1% of the parent, if no third starts or ends in the overlap; the later one gets it. The pieces sum to
// the root's length exactly.
//
// An entry point is the operation of a root span. Its paths are averaged over the *typical* requests (the middle half by
// length) and over the *tail* (the slowest 1%, widened to five requests while that is at most a tenth).
