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
