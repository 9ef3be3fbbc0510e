package sampler

import (
	"sync"
	"time"
)

// A scope is what a set of events is for. Children are those of the calling thread, from their exec on.
type scope int

const (
	sampleChildren scope = iota // their samples, mappings, forks and exits
	followChildren              // the same without samples
	wholeHost                   // the samples of whatever runs
	followHost                  // the mappings, forks and exits of whatever runs
	followHelper                // the children's forks, execs, exits and context switches
	childFaults                 // samples of the children's page faults
	hostFaults                  // and of those of whatever runs
)

// Host samples each CPU, whatever runs on it, for all the samplers of a round; each keeps those of its own processes.
// That needs root, and spares a process the timer that is otherwise set and cancelled each time it is scheduled.
type Host struct {
	period time.Duration

	mu      sync.Mutex
	events  *events // nil if the kernel refuses, and each sampler takes its own samples
	pending map[*Sampler][][]byte
}

// OpenHost is given the length of the window, or zero if that is unknown.
func OpenHost(length time.Duration) *Host {
	h := &Host{period: usualPeriod * max(1, length/longRun), pending: map[*Sampler][][]byte{}}
	h.events, _ = openEvents(wholeHost, h.period)
	return h
}

// take returns the samples since the sampler last asked.
func (h *Host) take(s *Sampler) [][]byte {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.events == nil || s.Pprof != nil {
		return nil
	}
	fresh := h.events.read(nil)
	records := append(h.pending[s], fresh...)
	for other := range h.pending {
		h.pending[other] = append(h.pending[other], fresh...)
	}
	h.pending[s] = nil
	return records
}

// Close comes after its samplers have stopped.
func (h *Host) Close() {
	if h.events != nil {
		h.events.close()
	}
}
