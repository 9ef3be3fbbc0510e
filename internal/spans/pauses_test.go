package spans

import (
	"slices"
	"testing"

	"github.com/perfcage/perfcage/artifacts"
)

func TestWhatFollowsAPauseMovesUpAndKeepsItsLength(t *testing.T) {
	// An operation: a request with late work under it, a pause, and a second request.
	s := &Store{
		Ops:   []Operation{{"api", "GET"}, {artifacts.GeneratorService, "operation"}, {artifacts.GeneratorService, artifacts.PauseSpan}},
		Op:    []uint32{1, 0, 0, 2, 0, 0},
		After: []int32{6, 3, 3, 4, 6, 6},
		Start: []int64{100, 101, 150, 110, 211, 212},
		Dur:   []int64{120, 8, 90, 100, 8, 5},
	}
	s.cutPauses()
	if !slices.Equal(s.Start, []int64{100, 101, 150, 110, 111, 112}) || !slices.Equal(s.Dur, []int64{20, 8, 90, 0, 8, 5}) {
		t.Error(s.Start, s.Dur)
	}
}
