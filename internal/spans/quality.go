package spans

import "fmt"

// The limits on input. Past the first five, reading stops with a LimitError.
const (
	MaxDepth      = 1000      // JSON values nested in one another
	MaxRecord     = 256 << 20 // bytes of one JSON string, line of other text or protobuf record
	MaxOperations = 250_000   // distinct pairs of service and span name
	MaxName       = 1 << 20   // bytes of a span or service name
	MaxSpans      = 1<<31 - 2

	// MaxValues is the most distinct values that one attribute key may have. A key with more holds
	// ids, which tell nothing about a group of spans, and is left out altogether.
	MaxValues = 10_000
	// MaxKeys is the most attribute keys that are kept.
	MaxKeys = 10_000
	// MaxValueLen is how many bytes of an attribute's key or value are kept.
	MaxValueLen = 256

	maxAttrsPerSpan = 4096
	maxProblems     = 20
)

// A LimitError refuses input that is past one of the limits.
type LimitError string

func (e LimitError) Error() string { return string(e) }

var (
	errTooDeep = LimitError(fmt.Sprintf("values are nested more than %d deep, which is the limit", MaxDepth))
	errTooLong = LimitError(fmt.Sprintf("one JSON string, line of text or protobuf record is larger than %d MiB, which is the limit",
		MaxRecord>>20))
	errNameLength = LimitError(fmt.Sprintf("a span or service name is longer than %d MiB, which is the limit", MaxName>>20))
	errSpanCount  = LimitError(fmt.Sprintf("more than %d spans, which is the limit", MaxSpans))
	errOperations = LimitError(fmt.Sprintf("more than %d distinct operations, which is the limit; "+
		"span names probably hold ids or URLs, which belong in attributes", MaxOperations))
)

// Quality accounts for everything in the input that did not become a span in a whole tree.
// Records = spans + Duplicates + Untimed + Negative + Malformed.
type Quality struct {
	Records    int // span records found
	Duplicates int
	Untimed    int // no start or no end
	Negative   int // ends before it starts
	Malformed  int // a time, id or name of the wrong type or out of range

	// These concern trees, and stay zero in a flat store.
	MissingParents int
	MissingExample string // one absent parent, as "span S of trace T"
	ReusedIDs      int    // spans that differ but share an id with an earlier one
	Cycles         int    // parent links that were cut
	Skewed         int    // spans that start before their parent, or whose server side ends after its client side
	MaxSkew        int64  // nanoseconds

	OtherSignals int // records of metrics, logs or profiles
	OtherRecords int // well-formed records that are no span
	TextLines    int // lines that are no JSON
	Damaged      int // records that were cut short or broken, and replies that are partial
	Loss         Loss

	NoOutcome int      // records that do not say whether they failed
	Unlinked  []string // the inputs in which no column for the parent was found

	// Problems describes the first damaged records and unused files, each with its file and offset,
	// and says if text was not Unicode.
	Problems []string

	Notes []string // on what a reader had to infer

	IDLikeKeys  []string // attribute keys with more than MaxValues values, sorted
	TooManyKeys bool     // keys past MaxKeys were left out
	DetailsCut  bool     // some messages, events, links or attributes were left out, for want of memory
}

func (q *Quality) problem(format string, args ...any) {
	switch {
	case len(q.Problems) < maxProblems:
		q.Problems = append(q.Problems, fmt.Sprintf(format, args...))
	case len(q.Problems) == maxProblems:
		q.Problems = append(q.Problems, "further damaged records and unused files are not listed")
	}
}

// Lost is how many records may have been spans, and are not in the store.
func (q *Quality) Lost() int { return q.Damaged + q.Untimed + q.Negative + q.Malformed }

func (q *Quality) note(format string, args ...any) {
	if len(q.Notes) < maxProblems {
		q.Notes = append(q.Notes, fmt.Sprintf(format, args...))
	}
}
