package scenario

import (
	"fmt"
	"reflect"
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

// A field of the schedule hides the written one of its name, so it must have been given that value.
func TestTheScheduleTakesEveryFieldThatItHides(t *testing.T) {
	l := schema.Load{Rate: 1, RampTo: 2, Seed: 3, Concurrency: 4, Count: 5, Duration: 6, Timeout: 7, Phases: []schema.Phase{{Name: "a", Rate: 8}}}
	for field, value := range reflect.ValueOf(newLoad(l).Plan).Fields() {
		given := reflect.ValueOf(l).FieldByName(field.Name)
		if given.IsValid() && (value.IsZero() || fmt.Sprint(value) != fmt.Sprint(given)) {
			t.Errorf("%s is %v, want %v", field.Name, value, given)
		}
	}
}
