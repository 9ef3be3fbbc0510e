package report

// Profile summarises one pprof profile of one process. In a comparison it sets head against base,
// and its values are per operation.
type Profile struct {
	Process string `json:"process"`
	Kind    string `json:"kind"` // cpu, heap, allocs, mutex or block
	Unit    string `json:"unit"` // nanoseconds or bytes
	Total   int64  `json:"total"`
	Base    int64  `json:"base,omitempty"` // the base's total, in a comparison
	// Top holds the functions with the most value of their own; in a comparison, those that grew most.
	Top []Function `json:"top"`
	// Notes counts the samples that have no name, and says why.
	Notes []string `json:"notes,omitempty"`
	// Flame is set for CPU profiles. It is too bulky for the JSON report.
	Flame *Frame `json:"-"`
}

// Function is one function's part of a profile.
type Function struct {
	Name  string `json:"name"`
	Place string `json:"place,omitempty"` // its file and line, where they are known
	Flat  int64  `json:"flat"`            // in the function itself
	Cum   int64  `json:"cum,omitempty"`   // with all that it calls; not in a comparison
	Base  int64  `json:"base,omitempty"`  // the base's Flat, in a comparison
}

// Frame is a node of a flame graph. Value includes its children, of which the narrowest are left out.
type Frame struct {
	Name     string  `json:"name"`
	Value    int64   `json:"value"`
	Base     int64   `json:"base,omitempty"` // the base's Value, in a differential graph
	Children []Frame `json:"children,omitempty"`
}
