package artifacts

import "time"

// LoadProcess is the name, among the processes, of a load that is a command or a tool.
const LoadProcess = "load"

// LoadKind tells the loads that are programs from requests and functions, which have none.
type LoadKind string

// The kinds.
const (
	CommandLoad LoadKind = "command" // each operation runs it
	ToolLoad    LoadKind = "tool"    // its one run is the round's only operation
)

// Figure is a number that a load tool gave.
type Figure struct {
	Name   string  `json:"name"`
	Value  float64 `json:"value"`
	Unit   string  `json:"unit"` // as package slo has them
	Higher bool    `json:"higher_is_better,omitempty"`
}

// Phase is a part of the load. Each begins where the last ends, and the first with the measurement.
type Phase struct {
	Name        string        `json:"name"`
	Duration    time.Duration `json:"duration_ns"`
	Rate        float64       `json:"rate,omitempty"`
	RampTo      float64       `json:"ramp_to,omitempty"`
	Concurrency int           `json:"concurrency,omitempty"` // of a closed loop
}

// PhaseWindows is when each of the load's phases was planned to be.
func (r *Run) PhaseWindows() (windows []Window) {
	start := r.Measure.Start
	for _, p := range r.Scenario.Load.Phases {
		windows = append(windows, Window{Start: start, End: start + p.Duration})
		start += p.Duration
	}
	return windows
}
