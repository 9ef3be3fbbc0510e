package causes

import "github.com/perfcage/perfcage/internal/judge/report"

// The kinds of cause.
const (
	Slower         = "slower"
	MoreCalls      = "more-calls"
	Link           = "link"
	Errors         = "errors"
	Retries        = "retries"
	Silent         = "silent"
	Mix            = "mix"
	Queueing       = "queueing"
	Throttling     = "throttling"
	OOM            = "oom"
	MemoryPressure = "memory-pressure"
	Function       = "function"
	Step           = "step"
	Connections    = "connections"
	Waiting        = "waiting"
	Disk           = "disk"
	Memory         = "memory"
	CPU            = "cpu"
	Startup        = "startup"
)

// Explanation is the answer to one question. No causes means that none is clear.
type Explanation struct {
	Causes  []Cause // best first
	Markers []Marker
	Hints   []string

	found []*Finding // the causes with their evidence
}

// Cause is the report's.
type Cause = report.Cause

// Marker is the report's.
type Marker = report.Marker
