package artifacts_test

import (
	"fmt"
	"log"

	"github.com/perfcage/perfcage/artifacts"
)

func Example() {
	run, err := artifacts.Open("testdata/v1")
	if err != nil {
		log.Fatal(err)
	}
	outcomes := map[artifacts.Outcome]int{}
	if err := run.Samples(func(s artifacts.Sample) { outcomes[s.Outcome]++ }); err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.Scenario.Name, run.State, outcomes)
	// Output: golden complete map[ok:19 failed:1]
}
