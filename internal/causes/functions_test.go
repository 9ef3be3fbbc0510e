package causes

import (
	"strings"
	"testing"

	"github.com/perfcage/perfcage/internal/profiles"
)

func TestGarbageCollectionSpreadOverProcessesIsNamed(t *testing.T) {
	const period = 10e6
	set := func(collecting int64) profiles.Set {
		return profiles.Set{Operations: 1000, Profiles: []*profiles.Profile{{Period: period, Stacks: []profiles.Stack{
			{Functions: []string{"main.serve"}, Value: 50 * period},
			{Functions: []string{profiles.Collector}, Value: collecting * period},
			{Functions: []string{"main.serve", "runtime.mallocgc", "runtime.gcAssistAlloc"}, Value: collecting * period},
		}}}}
	}
	for collecting, want := range map[int64]bool{1: false, 5: true} {
		var differences []profiles.Difference
		for _, process := range []string{"a", "b", "c"} {
			differences = append(differences, profiles.Compare(process, set(1), set(collecting), 100, nil))
		}
		found := GrownFunctions(differences)
		if got := len(found) > 0 && strings.Contains(found[0].Text, "garbage collection"); got != want {
			t.Errorf("with %d samples for 1: %v", collecting, found)
		}
	}
}
