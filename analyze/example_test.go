package analyze_test

import (
	"context"
	"fmt"
	"log"

	"github.com/perfcage/perfcage/analyze"
)

func ExampleCheck() {
	report, err := analyze.Check(context.Background(), "../artifacts/testdata/v1", analyze.CheckOptions{SLOs: []string{"errors < 1%"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Verdict, report.Reasons[0])
	// Output: fail errors < 1% was missed: 5% against 1%; 1 of 20 operations failed, most often with: status 500
}
