package scenario

import (
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/internal/load/target"
	"github.com/perfcage/perfcage/internal/scenario/schema"
)

func TestDataThatRunsOutIsSaidBeforeTheRun(t *testing.T) {
	for want, l := range map[string]schema.Load{
		"10 rows for 11 operations": {Data: "d.csv", Count: 11},
		"10 rows for 12 operations": {Data: "d.csv", Rate: 2, RampTo: 8, Duration: 2 * time.Second, Warmup: time.Second},
		"10 rows for 20 users":      {Users: &schema.Users{Data: "d.csv"}},
		"":                          {Data: "d.csv", Count: 10},
	} {
		if got := reusedRows(newLoad(l), target.Checked{Rows: 10, Users: 20}); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%q, want %q", got, want)
		}
	}
}
