package judge

import (
	"slices"

	"github.com/perfcage/perfcage/artifacts"
)

// A Kind is a kind of reason why a run is not a pass.
type Kind int

// The kinds, in the order in which they are told.
const (
	Interrupted Kind = iota
	Unfinished       // it was killed, or is still going
	Death            // a process ended under load
	Problem          // the engine had one
	EarlyExit        // a process ended before the load or after it
	Shortage         // the harness ran out of descriptors or ports
	Stray            // something else answered the load
	Stalls           // the harness did not run for much of the load
	LostSamples      // the file has another number than the run made
	NoSamples
	Missed    // an SLO
	Untrusted // an SLO's outcome
)

// A Reason is why a run is not a pass.
type Reason struct {
	Kind Kind
	// Index is into the run's exits, its problems, its shortages or its results, as the kind calls for.
	Index int
}

// Reasons is all that stands against a run, whose samples hold so many operations.
func Reasons(run *artifacts.Run, operations int, results []Result) []Reason {
	var reasons []Reason
	add := func(when bool, kind Kind, index int) {
		if when {
			reasons = append(reasons, Reason{kind, index})
		}
	}
	for i, exit := range run.Exits {
		add(exit.UnderLoad, Death, i)
		add(!exit.UnderLoad, EarlyExit, i)
	}
	for i := range run.Problems {
		add(true, Problem, i)
	}
	for i := range run.Shortages {
		add(true, Shortage, i)
	}
	add(run.Stray != nil, Stray, 0)
	// When the load was cut short, a figure such as throughput tells of that and not of the system.
	complete := run.State == artifacts.Complete
	add(complete && mostlyStalled(run), Stalls, 0)
	add(complete && operations != run.Planned, LostSamples, 0)
	add(operations == 0 && len(reasons) == 0 && run.State != artifacts.Interrupted, NoSamples, 0)
	add(run.State == artifacts.Interrupted, Interrupted, 0)
	add(run.State == artifacts.Running, Unfinished, 0)
	if complete {
		reasons = append(reasons, Against(results)...)
	}
	return inOrder(reasons)
}

// Against is the reasons that SLOs give.
func Against(results []Result) (reasons []Reason) {
	for i, r := range results {
		if r.Untrusted {
			reasons = append(reasons, Reason{Untrusted, i})
		} else if !r.Met {
			reasons = append(reasons, Reason{Missed, i})
		}
	}
	return inOrder(reasons)
}

func inOrder(reasons []Reason) []Reason {
	slices.SortStableFunc(reasons, func(a, b Reason) int { return int(a.Kind - b.Kind) })
	return reasons
}

// Failed reports whether reasons show that the system failed, and not merely that the measurement
// cannot be trusted. A known failure outranks a doubt, except in a run that was interrupted or killed.
func Failed(reasons []Reason) bool {
	return slices.ContainsFunc(reasons, func(r Reason) bool { return r.Kind == Death || r.Kind == Missed }) && reasons[0].Kind > Unfinished
}

// Clean reports whether a run went to its end with no problem and no death, and its load reached the system.
func Clean(run *artifacts.Run) bool {
	return run.State == artifacts.Complete && len(run.Problems)+len(run.Exits)+len(run.Shortages) == 0 && run.Stray == nil
}

// DiedUnderLoad reports whether a process of a run, which may be nil, did.
func DiedUnderLoad(run *artifacts.Run) bool {
	return run != nil && slices.ContainsFunc(run.Exits, func(e artifacts.Exit) bool { return e.UnderLoad })
}
