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

func TestAFunctionGoesBeforeTheCollectionThatGrewWithIt(t *testing.T) {
	set := func(allocating, collecting int64) profiles.Set {
		return profiles.Set{Operations: 1000, Profiles: []*profiles.Profile{{Period: 1e6, Stacks: []profiles.Stack{
			{Functions: []string{"main.copyAll", "runtime.mallocgc"}, Value: allocating * 1e6},
			{Functions: []string{profiles.Collector}, Value: collecting * 1e6},
		}}}}
	}
	for allocating, want := range map[int64]string{300: "main.copyAll", 60: profiles.Collector} {
		found := GrownFunctions([]profiles.Difference{profiles.Compare("api", set(10, 10), set(allocating, 1000), 100, nil)})
		if len(found) == 0 || found[0].Name != want {
			t.Errorf("with %d samples in the function: %v", allocating, found)
		}
	}
}
