package engine

import (
	"testing"
	"time"
)

func TestAGeneratorIsSaturatedOnlyWhenAllItsCoresAreBusyForLong(t *testing.T) {
	for _, c := range []struct {
		used, elapsed time.Duration
		cores         int
		want          bool
	}{{1900 * time.Millisecond, time.Second, 2, true}, {time.Second, time.Second, 2, false}, {time.Millisecond, time.Millisecond, 1, false}} {
		if _, got := saturation(c.used, c.elapsed, c.cores); got != c.want {
			t.Errorf("%+v: %v", c, got)
		}
	}
}
