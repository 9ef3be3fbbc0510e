// Package budget holds a Go test suite to wall-clock budgets, layer by layer.
//
// [Open] reads the layers, [Read] or [Run] turns `go test -json` into a [Stream], and [Judge] compares the
// two.
//
// # How time is counted
//
// The unit of account is the top-level test: a subtest's time is its parent's, once. Parallel subtests count
// for the stretch that they cover, though go test reports their parent as 0.00s. A parallel test is not
// charged while it waits for its turn. A layer's wall time includes TestMain, unless the package's tests fall
// in several layers.
//
// # Stopping a hung test
//
// When a test or layer passes three times its limit, and at least 2 s more than it, the command's process
// group gets SIGINT, then SIGKILL within 2 s. Tests that had not finished are not judged. The command and all
// its descendants also end if perfcage is killed.
package budget
