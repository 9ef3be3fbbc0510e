package system

import (
	"slices"

	"github.com/perfcage/perfcage/internal/scenario"
)

// inForce is the faults that have begun and not ended, so that the end of one does not undo another.
type inForce struct {
	paused, down, delayed map[*scenario.Member]holders
	quotas                holders
}

// holders are faults, by their index in the plan, in the order in which they began.
type holders []int

// after is what holds once e has happened, and whether e ended the last of them.
func (h holders) after(e event) (left holders, released bool) {
	if !e.end {
		return append(h, e.index), false
	}
	at := slices.Index(h, e.index)
	if at < 0 {
		return h, false
	}
	return slices.Delete(h, at, at+1), len(h) == 1
}
