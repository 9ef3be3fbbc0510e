// Package causes says why requests were slow, or became slower.
//
// Every question comes down to one comparison of slow requests with fast ones at the same entry
// point: the tail with typical requests (tail.go), a head with its base (change.go), after a moment
// with before it (shift.go). A seeded sample of each side is tidied (tidy.go, calls.go) and measured
// along its critical paths (measure.go, await.go). The difference is charged to spans and links (blame.go),
// each of which is also tested by itself (moves.go) to find the service at fault (faults.go). Attributes
// are searched for what sets the sides apart (markers.go). A live run adds the cage's counters (cage.go).
// What fails rather than slows is found over all traces, in order of time (trouble.go).
//
// The same input always gives the same answer. method.go gives the reasons for the thresholds.
package causes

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
)

// Cause has the fields of analyze.Cause, which documents them.
type Cause struct {
	Kind     string
	Service  string
	Name     string
	Share    float64
	AddedNs  int64
	Text     string
	Examples []string

	Message     string
	SinceUnixNs int64
	Spread      []string
}

// Marker has the fields of analyze.Marker, which documents them.
type Marker struct {
	Key        string
	Value      string
	Slow       int
	SlowTotal  int
	Other      int
	OtherTotal int
	Text       string
}

// Explanation is the answer to one question. No causes means that none is clear.
type Explanation struct {
	Causes  []Cause // best first
	Markers []Marker
	Hints   []string
}
