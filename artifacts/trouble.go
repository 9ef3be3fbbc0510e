package artifacts

import "slices"

// Resource is something of its own that the harness can run out of.
type Resource uint8

// The resources. Zero is none.
const (
	Descriptors Resource = iota + 1
	Ports
)

var resourceNames = []string{"", "descriptors", "ports"}

// MarshalText gives the name that run.json uses.
func (r Resource) MarshalText() ([]byte, error) {
	if int(r) >= len(resourceNames) {
		return nil, nil
	}
	return []byte(resourceNames[r]), nil
}

// UnmarshalText reads a name that it does not know as zero, so that a later release's run opens.
func (r *Resource) UnmarshalText(name []byte) error {
	*r = Resource(max(0, slices.Index(resourceNames, string(name))))
	return nil
}

// Shortage is the measured operations that failed because the harness lacked one resource.
type Shortage struct {
	Resource   Resource `json:"resource"`
	Operations int      `json:"operations"`
	// Error is the key to their rows: what those, and no others, have in the error column of samples.csv.
	Error string `json:"error"`
}

// Stray says that programs which the run did not start answered the load, and did not pass it on.
type Stray struct {
	Ports []int `json:"ports"`
	// Arrivals is the connections and data segments that reached the system during the measurement.
	Arrivals int `json:"arrivals"`
}
