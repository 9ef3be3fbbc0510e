package compare

// # The rule
//
// The unit is a round with fresh processes, never a request: each gives every gate one log ratio. The change is their trimmed
// mean, with a t interval, which assumes that rounds are independent and their noise roughly normal. Its variance is never
// taken for less than sampling within a round accounts for. The figures are those of the run without the harness's own stalls.
//
// The comparison looks after every round. Identical versions are called a regression at most 1% of the time: that is shared
// among the gates, and among the looks, most of it by rounds 3 to 6. So a gate that moved is shown at a level such as 99.98%.
// One that held is shown at 95%, which needs no correction, because all must hold at once.
//
//   - Calls and errors are counted, not timed, and settle as soon as two rounds each show the same beyond doubt. Spans are not
//     read again after that.
//   - Where starts differ more than samples do, later rounds shorten, to a quarter of the load or 1 s, so that there are more
//     starts.
//   - If the base has no errors and no SLO allows any, one error in head is a regression. If an SLO allows some, it is one when
//     head misses that SLO in every round and the base in none.
//
// Comparisons that the first release stored, and the median of two stored runs, are judged by an exact signed-rank interval on
// one metric.
