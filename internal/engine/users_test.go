package engine

import (
	"strings"
	"testing"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/scenario/schema"
)

func TestTooFewUsersIsSaidPastOneOperationInAHundred(t *testing.T) {
	var w userWaits
	var l scenario.Load
	l.Users = &schema.Users{}
	w.add(append(make([]artifacts.Sample, 98), artifacts.Sample{Due: 1, Late: 2, Sent: 3}, artifacts.Sample{Due: 1, Late: 2, Sent: 9}))
	if got := w.warning(l); got != "" {
		t.Error(got)
	}
	w.add([]artifacts.Sample{{Outcome: artifacts.Unsent}})
	if got := w.warning(l); !strings.Contains(got, "2 of 101") || !strings.HasSuffix(got, "raise load.users.count") || w.warning(scenario.Load{}) != "" {
		t.Error(got)
	}
}
