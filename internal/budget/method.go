package budget

// # How time is counted
//
//   - A subtest's time is its parent's, once. Parallel subtests count for the stretch that they cover, though go test reports
//     their parent as 0.00s.
//   - A parallel test is not charged while it waits for its turn.
//   - Wall time includes TestMain, unless the package's tests fall in several layers.
//   - go test ./... compiles later packages and runs other layers while a layer's clock runs. For a figure that is the layer's
//     alone, give each layer its own command: --layer NAME judges as if the file held only that layer.
//
//	perfcage budget budgets.yaml --layer unit -- go test -skip '^TestSystem' ./slo/... ./internal/...
//	perfcage budget budgets.yaml --layer system -- go test -run '^TestSystem' ./...
//
// # Stopping a hung test
//
// After --, a plain go test gets -json -count=1; any other command must print the stream itself. When a test or layer passes
// three times its limit, and at least 2 s more than it, the command's process group gets SIGINT, then SIGKILL within 2 s, and
// the report names the test. Tests that had not finished are not judged. --save FILE keeps the stream. The command and its
// descendants, in its group or not, also end if perfcage is killed.
