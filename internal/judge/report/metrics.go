package report

import "github.com/perfcage/perfcage/slo"

// Move is a figure of the system's own metrics that differs between base and head by far more than between rounds.
type Move struct {
	Metric string   `json:"metric"` // a selector, which can be made a gate or an SLO
	Unit   slo.Unit `json:"unit"`
	// Base and Head are the medians over rounds. Base is nil if only head publishes the metric.
	Base *float64 `json:"base"`
	Head float64  `json:"head"`
}
