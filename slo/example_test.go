package slo_test

import (
	"fmt"
	"log"
	"time"

	"github.com/perfcage/perfcage/slo"
)

func Example() {
	objective, err := slo.Parse("p99 < 80ms")
	if err != nil {
		log.Fatal(err)
	}
	samples := slo.Samples{{Latency: 20 * time.Millisecond}, {At: time.Second, Latency: 140 * time.Millisecond}}
	r := objective.Evaluate(samples, 0, 2*time.Second, 5)
	fmt.Println(r.Met, time.Duration(r.Observed), time.Duration(r.Limit), r.Evidence, r.Needed)
	// Output: true 140ms 400ms too-few 299
}
