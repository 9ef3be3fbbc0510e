package report

// SpanReport is the analysis of a set of spans. Names in it are as recorded: escape them for display.
type SpanReport struct {
	Spans  int `json:"spans"`
	Traces int `json:"traces"`
	// Summary says that only the table was computed.
	Summary bool `json:"summary,omitempty"`
	// StartUnixNs and EndUnixNs bound the spans. A summary has neither.
	StartUnixNs int64 `json:"start_unix_ns,omitempty"`
	EndUnixNs   int64 `json:"end_unix_ns,omitempty"`

	// Warnings says in sentences what Quality counts. It is empty for clean input.
	Warnings []string    `json:"warnings"`
	Quality  SpanQuality `json:"quality"`
	// Notes says what the analysis left aside that is no fault of the input.
	Notes []string `json:"notes,omitempty"`

	// Operations is sorted by service, then name.
	Operations []Operation `json:"operations"`
	// Gone holds the base's operations of which there is no span now.
	Gone []Operation `json:"gone,omitempty"`
	// Groups splits Operations by the values of the attribute GroupBy.
	GroupBy string      `json:"group_by,omitempty"`
	Groups  []SpanGroup `json:"groups,omitempty"`

	// Links says which service calls which, the busiest first. A summary has none.
	Links []Link `json:"links"`
	// Heat counts the requests by when they began and how long they took. It is nil for too few.
	Heat *Heat `json:"heat,omitempty"`

	// EntryPoints holds the 50 busiest, those with true roots first.
	EntryPoints []EntryPoint  `json:"entry_points,omitempty"`
	Slowest     []SlowRequest `json:"slowest,omitempty"`
	// Examples holds a typical and a slow request of the first three entry points, and a request for
	// each leading cause, each cut down to 200 spans.
	Examples []Waterfall `json:"examples,omitempty"`
	// MoreExamples holds the other traces that the leading causes name.
	MoreExamples []Waterfall `json:"more_examples,omitempty"`
	// OperationExamples holds for each operation a slow span, a typical one and, if any failed, a failed one, for up to
	// 1,000 operations in as many traces. Those with errors come first, and then those with most time on critical paths.
	OperationExamples []Example `json:"operation_examples,omitempty"`
	// Trace is the whole waterfall that SpanOptions.Trace asked for.
	Trace *Waterfall `json:"trace,omitempty"`

	// Verdict and the three fields after it are empty unless there were SLOs.
	Verdict    Verdict     `json:"verdict,omitempty"`
	Reasons    []string    `json:"reasons,omitempty"` // why it is not a pass
	Multiplier float64     `json:"multiplier,omitempty"`
	SLOs       []SLOResult `json:"slos,omitempty"`

	// Headline is the finding in one sentence, and Catch a span SLO that the trouble misses and the time before it meets.
	Headline string `json:"headline,omitempty"`
	Catch    string `json:"suggested_slo,omitempty"`
	// AtUnixNs is SpanOptions.At. The report is then of what came after, and its base is what came before.
	AtUnixNs int64 `json:"at_unix_ns,omitempty"`
	// Clock is the zone in which that was read, or else the local one.
	Clock

	// Causes and Markers explain the tail; if Compared, they explain the change from the base.
	Compared bool     `json:"compared,omitempty"`
	Causes   []Cause  `json:"causes"`
	Markers  []Marker `json:"markers"`
	Shift    *Shift   `json:"shift,omitempty"`
	Hints    []string `json:"hints,omitempty"` // what else the spans show, or what would show more
}

// ExitCode is the verdict's, or 0 if there were no SLOs.
func (r *SpanReport) ExitCode() int {
	if r.Verdict == "" {
		return 0
	}
	return r.Verdict.ExitCode()
}

// SpanQuality accounts for the input, before any filter. Records is the spans that count plus the
// next four fields. A summary builds no trees, so it leaves MissingParents to MaxSkewNs at zero.
type SpanQuality struct {
	Records    int `json:"records"`
	Duplicates int `json:"duplicates"`
	Untimed    int `json:"untimed"`
	Negative   int `json:"negative"`
	Malformed  int `json:"malformed"`

	MissingParents int   `json:"missing_parents"`
	ReusedIDs      int   `json:"reused_ids"`
	Cycles         int   `json:"cycles"`
	Skewed         int   `json:"skewed"`
	MaxSkewNs      int64 `json:"max_skew_ns"`

	// Skipped counts text lines and records that hold no spans; Damaged, records that were cut or broken.
	Skipped int `json:"skipped"`
	Damaged int `json:"damaged"`
}

// Operation describes the spans of one name in one service. Percentiles are exact nearest-rank,
// and include failed spans.
type Operation struct {
	Service string `json:"service"`
	Name    string `json:"name"`
	Count   int    `json:"count"`
	Errors  int    `json:"errors"`
	// Unknown counts the spans of which the input does not say whether they failed.
	Unknown int   `json:"errors_unknown,omitempty"`
	P50Ns   int64 `json:"p50_ns"`
	P90Ns   int64 `json:"p90_ns"`
	P95Ns   int64 `json:"p95_ns"`
	P99Ns   int64 `json:"p99_ns"`
	MaxNs   int64 `json:"max_ns"`
	TotalNs int64 `json:"total_ns"`
	// PerTrace is the mean number of calls in the traces that have any.
	PerTrace    float64 `json:"per_trace"`
	MaxPerTrace int     `json:"max_per_trace"`
	// OwnTime is nil in a summary.
	*OwnTime
	// Base is the same operation in the base, if there is one and it has any. Change is P50Ns over the base's, less one.
	Base   *Operation `json:"base,omitempty"`
	Change *float64   `json:"change,omitempty"`
}

// Example is a trace that has one span of an operation.
type Example struct {
	Service string `json:"service"`
	Name    string `json:"name"`
	// Label is "slow" for a span near the p99 or above it, "typical" for one near the p50, or "failed".
	Label   string `json:"label"`
	TraceID string `json:"trace_id"`
	// Waterfall is the trace, cut down if it is large, and Span the place of that span in it. Examples share waterfalls.
	Waterfall *Waterfall `json:"-"`
	Span      int        `json:"-"`
}

// OwnTime is the time that spans spent in none of their children, summed over all of them.
type OwnTime struct {
	OwnNs int64 `json:"own_ns"`
	// CriticalNs is the time on the critical path in which no child was on it.
	CriticalNs int64 `json:"critical_ns"`
}

// Link is the calls from one service to another. Its latency is what the caller saw, where it has a span for the call.
type Link struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Count  int    `json:"count"` // zero for one that only the base has
	Errors int    `json:"errors"`
	P50Ns  int64  `json:"p50_ns"`
	P99Ns  int64  `json:"p99_ns"`
	// PerTrace is Count over all traces.
	PerTrace float64 `json:"per_trace"`
	// Base and Change are as for an Operation. Changed says in a few words what differs, if anything clearly does.
	Base    *Link    `json:"base,omitempty"`
	Change  *float64 `json:"change,omitempty"`
	Changed string   `json:"changed,omitempty"`
}

// Heat is requests in columns of equal time, and in rows of latency. With SpanOptions.At it covers both sides.
type Heat struct {
	StartUnixNs int64 `json:"start_unix_ns"`
	StepNs      int64 `json:"step_ns"`
	// BoundsNs rise in equal ratios, and row i lies between i and i+1.
	BoundsNs []int64 `json:"bounds_ns"`
	Counts   [][]int `json:"counts"` // by column, then row
	Errors   []int   `json:"errors"` // by column: the requests with a failed span
}

// SpanGroup is the part of an operation that has one value of an attribute.
type SpanGroup struct {
	Value string `json:"value"`
	// Missing marks the group of spans that lack the attribute.
	Missing bool `json:"missing,omitempty"`
	Operation
}

// EntryPoint describes the requests whose root span is one operation.
type EntryPoint struct {
	Service string `json:"service"`
	Name    string `json:"name"`
	// Orphans says that these roots name a parent that was not found, so they may be parts of requests.
	Orphans bool  `json:"orphans,omitempty"`
	Count   int   `json:"count"`
	P50Ns   int64 `json:"p50_ns"`
	P99Ns   int64 `json:"p99_ns"`
	// Typical is the middle half of the requests by length. Tail is the slowest 1%, widened to
	// five requests while that is at most a tenth.
	Typical CriticalPath `json:"typical"`
	Tail    CriticalPath `json:"tail"`
}

// CriticalPath is the mean critical path of some requests. Its steps sum to MeanNs.
type CriticalPath struct {
	Requests int   `json:"requests"`
	MeanNs   int64 `json:"mean_ns"`
	// Steps has the largest first. Past 20, the rest is one last step, marked Other.
	Steps []PathStep `json:"steps"`
}

// PathStep is one operation's own time on a critical path, per request.
type PathStep struct {
	Service string  `json:"service"`
	Name    string  `json:"name"`
	Other   bool    `json:"other,omitempty"`
	MeanNs  int64   `json:"mean_ns"`
	Share   float64 `json:"share"` // 0 to 1
}

// SlowRequest is one of the slowest traces, measured by its longest root.
type SlowRequest struct {
	TraceID     string `json:"trace_id"`
	Service     string `json:"service"`
	Name        string `json:"name"`
	StartUnixNs int64  `json:"start_unix_ns"`
	DurationNs  int64  `json:"duration_ns"`
	Spans       int    `json:"spans"`
	Errors      int    `json:"errors"`
	// Largest is the largest step of its critical path.
	Largest PathStep `json:"largest"`
}

// Waterfall is a trace laid out in time, each span after its parent.
type Waterfall struct {
	TraceID string `json:"trace_id"`
	// Label is "typical", "slow" or "cause" in an example.
	Label       string          `json:"label,omitempty"`
	StartUnixNs int64           `json:"start_unix_ns"`
	DurationNs  int64           `json:"duration_ns"` // from the earliest start to the latest end
	Spans       []WaterfallSpan `json:"spans"`
	// Omitted counts the spans left out of an example; those with the least critical time go first.
	Omitted int `json:"omitted,omitempty"`
}

// Attribute is a key with its value, as text whatever its type was.
type Attribute struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// SpanEvent is a moment within a span.
type SpanEvent struct {
	Name       string      `json:"name"`
	OffsetNs   int64       `json:"offset_ns"` // from the waterfall's start
	Attributes []Attribute `json:"attributes,omitempty"`
}

// WaterfallSpan is one bar of a waterfall.
type WaterfallSpan struct {
	Service    string `json:"service"`
	Name       string `json:"name"`
	Depth      int    `json:"depth"`     // 0 for a root
	OffsetNs   int64  `json:"offset_ns"` // from the waterfall's start
	DurationNs int64  `json:"duration_ns"`
	Error      bool   `json:"error,omitempty"`
	// Async says that its parent did not wait for it, and Orphan that its parent is missing.
	Async  bool `json:"async,omitempty"`
	Orphan bool `json:"orphan,omitempty"`

	Message    string      `json:"message,omitempty"` // of its status, or of its exception
	Kind       string      `json:"kind,omitempty"`    // such as server
	Attributes []Attribute `json:"attributes,omitempty"`
	Events     []SpanEvent `json:"events,omitempty"`
	// Critical holds the stretches, as offsets from and to, in which this span is itself on the
	// critical path, and CriticalNs their sum. An example keeps at most 200 stretches a span.
	CriticalNs int64      `json:"critical_ns"`
	Critical   [][2]int64 `json:"critical,omitempty"`
}
