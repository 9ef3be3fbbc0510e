package report

// Marker is an attribute value that sets slow traces apart from the others, or the traces after a
// change from those before it. The counts are of the traces examined, a sample in a large input.
type Marker struct {
	Key        string `json:"key"`
	Value      string `json:"value"`
	Slow       int    `json:"slow"` // slow traces that have the value
	SlowTotal  int    `json:"slow_total"`
	Other      int    `json:"other"` // other traces that have it
	OtherTotal int    `json:"other_total"`
	Text       string `json:"text"` // the same as one sentence
}

// Shift is a moment at which latency moved. Its causes and markers explain after against before.
type Shift struct {
	AtUnixNs int64    `json:"at_unix_ns"`
	Metric   string   `json:"metric"` // what moved, such as p50
	BeforeNs int64    `json:"before_ns"`
	AfterNs  int64    `json:"after_ns"`
	Text     string   `json:"text"` // the same as one sentence
	Causes   []Cause  `json:"causes"`
	Markers  []Marker `json:"markers"`
}

// Cause is one reason why requests were slow, or became slower.
type Cause struct {
	// Kind is slower, link, errors, retries, silent, more-calls, mix, throttling, oom, memory-pressure, queueing, function or step;
	// and against a base also connections, waiting, disk, memory, cpu or startup.
	Kind     string   `json:"kind"`
	Service  string   `json:"service"`            // at fault, or the process
	Name     string   `json:"name"`               // of the span or the function
	Share    float64  `json:"share"`              // 0 to 1: of the added time, or for errors of the failing requests, and for retries and silent of all requests
	AddedNs  int64    `json:"added_ns,omitempty"` // per request
	Text     string   `json:"text"`               // the cause as one plain sentence
	Examples []string `json:"examples,omitempty"` // trace ids, in hex

	// A function that grew has the dependency or runtime that it is in, with both versions if they differ,
	// and the user's function that leads to it.
	Package     string `json:"package,omitempty"`
	BaseVersion string `json:"base_version,omitempty"`
	HeadVersion string `json:"head_version,omitempty"`
	Caller      string `json:"caller,omitempty"`

	// Errors have their commonest message, the time at which they began if they did within the input,
	// and the services that they spread to.
	Message     string   `json:"message,omitempty"`
	SinceUnixNs int64    `json:"since_unix_ns,omitempty"`
	Spread      []string `json:"spread,omitempty"`
}
