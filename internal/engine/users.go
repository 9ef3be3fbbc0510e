package engine

import (
	"fmt"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/text/units"
)

// userWaits counts the operations that fell due while every user was busy.
type userWaits struct{ waited, all int }

func (w *userWaits) add(samples []artifacts.Sample) {
	w.all += len(samples)
	for i := range samples {
		if s := &samples[i]; s.Outcome == artifacts.Unsent || s.Sent > s.Due+s.Late {
			w.waited++
		}
	}
}

// warning is empty unless enough operations waited to move the p99.
func (w *userWaits) warning(l scenario.Load) string {
	if l.Users == nil || w.waited*100 <= w.all {
		return ""
	}
	remedy := "load.users.count"
	if l.Users.Count > l.Concurrency {
		remedy = "load.concurrency"
	}
	return fmt.Sprintf("too few users for this rate: %s of %s operations waited for one, which counts as latency; unless the system is overloaded, raise %s",
		units.Count(w.waited), units.Count(w.all), remedy)
}
