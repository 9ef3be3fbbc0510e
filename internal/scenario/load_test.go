package scenario

import (
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/target"
)

func TestDataThatRunsOutIsSaidBeforeTheRun(t *testing.T) {
	each, users := target.Workload{Data: "d.csv"}, target.Workload{Users: &target.Users{Data: "d.csv"}}
	for want, l := range map[string]Load{
		"10 rows for 11 operations": {Workload: each, Plan: load.Plan{Count: 11}},
		"10 rows for 12 operations": {Workload: each, Plan: load.Plan{Rate: 2, RampTo: 8, Duration: 2 * time.Second}, Warmup: time.Second},
		"10 rows for 20 users":      {Workload: users},
		"":                          {Workload: each, Plan: load.Plan{Count: 10}},
	} {
		if got := reusedRows(l, target.Checked{Rows: 10, Users: 20}); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%q, want %q", got, want)
		}
	}
}
