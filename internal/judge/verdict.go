package judge

import "github.com/perfcage/perfcage/artifacts"

// Clean reports whether a run went to its end with no problem and no death.
func Clean(run *artifacts.Run) bool {
	return run.State == artifacts.Complete && len(run.Problems)+len(run.Exits) == 0
}
