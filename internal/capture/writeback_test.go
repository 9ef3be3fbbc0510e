package capture

import (
	"testing"
	"time"
)

func TestWritesAroundTheCapNeedBothTheProcessAndTheHostToShowThem(t *testing.T) {
	for name, c := range map[string]struct {
		uncharged, host, limit int64
		refused                bool
	}{
		"above the cap":                 {2000, 2000, 100, true},
		"within it":                     {1000, 2000, 100, false},
		"files that were removed again": {2000, 10, 100, false},
		"the writes of other programs":  {10, 2000, 100, false},
		"no cap on the bytes":           {2000, 2000, 0, false},
	} {
		last := &writeTotals{at: 10 * time.Second, uncharged: map[string]int64{"db": c.uncharged}, host: c.host}
		if err := last.exceed(&writeTotals{}, "db", c.limit); (err != nil) != c.refused {
			t.Errorf("%s: %v", name, err)
		}
	}
}
